// Writes the source's loops and variables around the tracked arithmetic, once for each kind of pass.
#include "tiler/emit/serial.h"
#include "tiler/read/if_conversion.h"
#include "tiler/rounding/rounding.h"

enum { STRIP_CELLS = 2048 }; // a strip's lanes have room on the stack for so many private values

typedef struct pass_writer {
  const nt_tracking *tracking;
  nt_job *job;
  nt_variables copied; // the local arrays of which each thread has its own
  int serial_depth;    // of the deepest statement that runs on one thread
} pass_writer;

// Where some code stands.
typedef struct place {
  const nt_syntax *loop; // the innermost one
  int level;
  bool on_threads;
  int guards; // the `if`s around it that rounding may decide; the code then has nm_takenN and nm_unsureN for their
              // number
} place;

static bool has_cells(const pass_writer *w, const nt_variable *variable) {
  return nt_variables_hold(w->tracking->tracked, variable);
}

static const char *words_of(const pass_writer *w, const nt_variable *variable) {
  return nt_format(w->job, "NM_CELL_WORDS(nm_sampled, %s)",
                   nt_variables_hold(w->tracking->sums, variable) ? "true" : "false");
}

static const char *word_type(const pass_writer *w, const nt_variable *variable) {
  return !has_cells(w, variable) ? variable->type->name : nt_has_narrow_cells(variable) ? "float" : "double";
}

// Of one copy of a local array.
static const char *bytes_of(const pass_writer *w, const nt_variable *array) {
  return nt_format(w->job, "nm_scratch_piece(%s, %s * sizeof(%s))", nt_text_of_declared_length(w->job, array),
                   has_cells(w, array) ? words_of(w, array) : "1", word_type(w, array));
}

static void declare_array(const pass_writer *w, const nt_variable *array, const char *address, nt_code *block) {
  nt_job *job = w->job;
  const char *rows = has_cells(w, array) ? nt_format(job, "[%s]", words_of(w, array)) : "";
  NT_ADD_LINE(job, block, "%s (*const restrict %s)%s = (void *)(%s);", word_type(w, array),
              has_cells(w, array) ? nt_cells_name(job, array) : array->name, rows, address);
}

// An integer may be a subscript in one place and hold a rounded value in another, so it has both forms.
static bool has_plain_form(const pass_writer *w, const nt_variable *variable) {
  return !has_cells(w, variable) || (!variable->type->floating && !variable->dimensions.count);
}

static void declare_local(const pass_writer *w, const nt_variable *local, const char *thread, nt_code *block) {
  nt_job *job = w->job;
  if (local->dimensions.count) {
    declare_array(w, local, nt_format(job, "nm_copies_%s + %s * %s", local->name, thread, bytes_of(w, local)), block);
    return;
  }
  if (has_plain_form(w, local))
    NT_ADD_LINE(job, block, "%s %s = 0;", local->type->name, local->name);
  if (has_cells(w, local))
    NT_ADD_LINE(job, block, "double %s[%s] = {0};", nt_cells_name(job, local), words_of(w, local));
}

// NULL if the assignment only names a value, or never runs.
static const nt_statement *statement_of(const pass_writer *w, const nt_syntax *assignment, place at) {
  NT_EACH (nt_statement *const, each, w->tracking->scop->statements) {
    const nt_statement *statement = *each;
    if (statement->value->kind != NT_NESTED && statement->write->variable == assignment->target->variable &&
        statement->depth == at.level && (at.level == 0 || statement->loop[at.level - 1] == at.loop) &&
        statement->position.line == assignment->position.line &&
        statement->position.column == assignment->position.column)
      return statement;
  }
  return NULL;
}

static void write_store(const pass_writer *w, const nt_statement *statement, const nt_expr *target, const char *number,
                        nt_code *block) {
  nt_job *job = w->job;
  const char *cell = nt_cell_arguments(job, target);
  const bool holds_sums = nt_variables_hold(w->tracking->sums, target->variable);
  const char *ends = "true";
  if (holds_sums && statement && nt_continues_sum(w->tracking->scop, statement, &ends))
    NT_ADD_LINE(job, block, "nm_continue_sum(&nm_own, %s, %s, %s);", nt_precision_of(target->type), cell, number);
  else
    NT_ADD_LINE(job, block, "nm_store_cell(&nm_own, %s, %s);", cell, number);
  if (holds_sums)
    nt_code_add(job, block,
                nt_code_if(job, ends, nt_code_line(job, nt_format(job, "nm_end_sum(&nm_own, %s);", cell)), NULL));
}

// Code in an arm that the source does not take runs too if that is in doubt, as far as it safely can.
static nt_code *where_safe(nt_job *job, place at, const char *safety, nt_code *code) {
  return at.guards ? nt_code_if(job, nt_format(job, "nm_taken%d || (%s)", at.guards, safety), code, NULL) : code;
}

static nt_code *write_assignment(const pass_writer *w, const nt_syntax *assignment, place at) {
  nt_job *job = w->job;
  const nt_expr *target = assignment->target;
  const nt_variable *variable = target->variable;
  nt_code *block = nt_code_block(job, has_cells(w, variable));
  const nt_number value = nt_write_number(w->tracking, nt_expr_convert(job, assignment->value, variable->type), block);
  const char *stored = at.guards ? nt_format(job, "nm_chosen(nm_taken%d, nm_unsure%d, %s, nm_load_cell(&nm_own, %s))",
                                             at.guards, at.guards, value.number, nt_cell_arguments(job, target))
                                 : value.number;
  if (has_cells(w, variable))
    write_store(w, statement_of(w, assignment, at), target, stored, block);
  if (has_plain_form(w, variable))
    NT_ADD_LINE(job, block, "%s = %s;", nt_text_of_expr(job, target, NULL), value.value);
  if (!at.guards)
    return block;
  return where_safe(
      job, at, nt_format(job, "%s && %s", nt_text_of_safety(job, target), nt_text_of_safety(job, assignment->value)),
      block);
}

static nt_code *write_syntax(pass_writer *w, const nt_syntax *syntax, place at);

static nt_code *write_doubtful_branch(pass_writer *w, const nt_syntax *branch, place at) {
  nt_job *job = w->job;
  // As one choice, its arms are set against each other rather than against the value before.
  bool may_skip = false;
  const nt_syntax *merged = nt_merge_arms(job, branch, &may_skip);
  if (merged && !(may_skip && merged->target->operands.count))
    return write_assignment(w, merged, at);
  nt_code *block = nt_code_block(job, true);
  const nt_number test = nt_write_number(w->tracking, branch->condition, block);
  place inside = at;
  const int n = ++inside.guards;
  NT_ADD_LINE(job, block, "const bool nm_crosses = nm_may_cross(%s, nm_exact(0));", test.number);
  for (int arm = 0; arm < branch->children.count; arm++) {
    const char *holds = nt_format(job, "%s %s 0", test.value, arm ? "==" : "!=");
    nt_code *code = nt_code_block(job, true);
    NT_ADD_LINE(job, code, "const bool nm_taken%d = nm_taken%d && %s;", n, n - 1, holds);
    NT_ADD_LINE(job, code, "const bool nm_unsure%d = nm_unsure%d || nm_crosses;", n, n - 1);
    nt_code_add(job, code, write_syntax(w, branch->children.at[arm], inside));
    nt_code_add(job, block, nt_code_if(job, nt_format(job, "%s || nm_crosses", holds), code, NULL));
  }
  return where_safe(job, at, nt_text_of_safety(job, branch->condition), block);
}

static int depth_of(const nt_syntax *syntax) {
  int depth = 0;
  NT_EACH (nt_syntax *const, child, syntax->children)
    nt_raise(&depth, depth_of(*child));
  return depth + (syntax->kind == NT_FOR);
}

// A loop whose iterations are independent.
typedef struct free_loop {
  const nt_syntax *syntax;
  nt_variables privates;
} free_loop;

static void declare_counter(nt_job *job, const free_loop *loop, const char *iteration, nt_code *block) {
  const nt_variable *counter = loop->syntax->target->variable;
  NT_ADD_LINE(job, block, "const %s %s = nm_counted.first + %s * nm_counted.step;", counter->type->name, counter->name,
              iteration);
}

static nt_code *write_iteration(pass_writer *w, const free_loop *loop, place inside) {
  nt_code *code = nt_code_block(w->job, false);
  declare_counter(w->job, loop, "nm_iteration", code);
  NT_EACH (nt_variable *const, local, loop->privates) {
    declare_local(w, *local, "omp_get_thread_num()", code);
    if ((*local)->dimensions.count)
      NT_PUSH(w->job, w->copied, *local);
  }
  nt_code_add(w->job, code, write_syntax(w, loop->syntax->children.at[0], inside));
  return code;
}

// Part of the loop's body, for all iterations of a strip.
static nt_code *write_lanes(pass_writer *w, const free_loop *loop, const nt_syntax *part, place at) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  if (nt_is_common_loop(loop->syntax, part)) {
    const place inside = {.loop = part, .level = at.level + 1, .on_threads = at.on_threads};
    return nt_code_source_loop(job, part, write_lanes(w, loop, part->children.at[0], inside));
  }
  if (nt_count_common_loops(loop->syntax, part)) {
    NT_EACH (nt_syntax *const, child, part->children)
      nt_code_add(job, code, write_lanes(w, loop, *child, at));
    return code;
  }
  declare_counter(job, loop, "(nm_iteration + nm_lane)", code);
  NT_EACH (nt_variable *const, local, loop->privates)
    NT_ADD_LINE(job, code, "double *const %s = nm_lanes_%s[nm_lane];", nt_cells_name(job, *local), (*local)->name);
  nt_code_add(job, code, write_syntax(w, part, at));
  return nt_code_for(job, (nt_code){.type = "int64_t", .name = "nm_lane", .first = "0", .limit = "nm_lanes", .step = 1},
                     code);
}

static int most_lanes(const free_loop *loop) {
  return 1 + STRIP_CELLS / (1 + loop->privates.count);
}

static nt_code *write_strip(pass_writer *w, const free_loop *loop, place inside) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "const int64_t nm_lanes = nm_min(nm_width, nm_counted.iterations - nm_iteration);");
  NT_EACH (nt_variable *const, local, loop->privates) {
    const char *name = (*local)->name;
    NT_ADD_LINE(job, code, "double nm_lanes_%s[nm_lanes][%s];", name, words_of(w, *local));
    NT_ADD_LINE(job, code, "memset(nm_lanes_%s, 0, sizeof nm_lanes_%s);", name, name);
  }
  nt_code_add(job, code, write_lanes(w, loop, loop->syntax->children.at[0], inside));
  return code;
}

// A lane has room only for the cells of scalars.
static bool fits_in_lanes(const pass_writer *w, nt_variables privates) {
  NT_EACH (nt_variable *const, local, privates)
    if ((*local)->dimensions.count || has_plain_form(w, *local))
      return false;
  return true;
}

// OpenMP takes only some of the loops that C does, so the iterations are counted first.
static nt_code *in_strips(nt_job *job, const nt_syntax *loop, int most, bool shares, nt_code *work) {
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "const uint64_t nm_key = nm_next_key(&nm_own);");
  NT_ADD_LINE(job, code, "nm_iteration_count nm_counted = {0};");
  const char *counting = nt_format(job, "nm_count_iteration(&nm_counted, %s);", loop->target->variable->name);
  nt_code_add(job, code, nt_code_source_loop(job, loop, nt_code_line(job, counting)));
  NT_ADD_LINE(job, code, "const int64_t nm_width = nm_strip_width(nm_counted, %d, %s);", most,
              shares ? "true" : "false");

  nt_code *body = nt_code_block(job, true);
  NT_ADD_LINE(job, body, "nm_tracker nm_own = nm_tracker_create(nm_sampled, nm_careful, nm_key + nm_iteration);");
  nt_code_add(job, body, work);
  static const char sharing[] = "omp parallel for num_threads(nm_pass->threads) "
                                "schedule(dynamic, nm_strips_in_chunk(nm_counted, nm_width, nm_pass->threads))";
  const nt_code head = {.text =
                            "int64_t nm_iteration = 0; nm_iteration < nm_counted.iterations; nm_iteration += nm_width",
                        .pragma = shares ? sharing : NULL};
  nt_code_add(job, code, nt_code_for(job, head, body));
  return code;
}

static nt_code *write_loop(pass_writer *w, const nt_syntax *syntax, place at) {
  nt_job *job = w->job;
  free_loop loop = {.syntax = syntax};
  // Threads are worth starting only for a nest of loops, and not many more times than it has points.
  const bool may_share = !at.on_threads && depth_of(syntax) >= 2 && depth_of(syntax) >= at.level;
  // A second loop finds one column in the cache, but not a strip of them.
  const bool may_strip = nt_count_common_loops(syntax, syntax->children.at[0]) == 1;
  const bool is_free =
      (may_share || may_strip) && nt_iterations_are_independent(w->tracking->scop, syntax, at.level, &loop.privates);
  const bool shares = is_free && may_share;
  const place inside = {.loop = syntax, .level = at.level + 1, .on_threads = at.on_threads || shares};
  if (is_free && may_strip && fits_in_lanes(w, loop.privates))
    return in_strips(job, syntax, most_lanes(&loop), shares, write_strip(w, &loop, inside));
  if (shares)
    return in_strips(job, syntax, 1, true, write_iteration(w, &loop, inside));
  return nt_code_source_loop(job, syntax, write_syntax(w, syntax->children.at[0], inside));
}

static nt_code *write_syntax(pass_writer *w, const nt_syntax *syntax, place at) {
  nt_job *job = w->job;
  if (syntax->kind == NT_FOR)
    return write_loop(w, syntax, at);
  if (!at.on_threads)
    nt_raise(&w->serial_depth, at.level);
  if (syntax->kind == NT_ASSIGNMENT)
    return write_assignment(w, syntax, at);
  if (nt_branches_on_errors(w->tracking, syntax))
    return write_doubtful_branch(w, syntax, at);
  nt_codes parts = {0};
  NT_EACH (nt_syntax *const, child, syntax->children)
    NT_PUSH(job, parts, write_syntax(w, *child, at));
  if (syntax->kind == NT_IF) {
    assert(parts.at);
    nt_code *otherwise = parts.count > 1 ? parts.at[1] : NULL;
    nt_code *branch = nt_code_if(job, nt_text_of_expr(job, syntax->condition, NULL), parts.at[0], otherwise);
    return where_safe(job, at, nt_text_of_safety(job, syntax->condition), branch);
  }
  nt_code *block = nt_code_block(job, false);
  NT_EACH (nt_code *const, part, parts)
    nt_code_add(job, block, *part);
  return block;
}

static nt_code *starting_with(nt_job *job, nt_codes parameters) {
  nt_code *body = nt_code_block(job, false);
  NT_EACH (nt_code *const, parameter, parameters)
    nt_code_add(job, body, *parameter);
  return body;
}

bool nt_emit_tracking(FILE *out, const nt_tracking *tracking, nt_codes parameters) {
  nt_job *job = tracking->job;
  const nt_function *function = &tracking->scop->function;
  pass_writer w = {.tracking = tracking, .job = job};
  nt_code *loops = write_syntax(&w, function->body, (place){0});
  nt_code *pass = starting_with(job, parameters);
  nt_code *sizing = starting_with(job, parameters);
  NT_ADD_LINE(job, pass, "enum { nm_careful = %s, nm_taken0 = true, nm_unsure0 = false };",
              tracking->careful ? "true" : "false");
  NT_ADD_LINE(job, pass, "nm_tracker nm_own = nm_tracker_create(nm_sampled, nm_careful, nm_pass->key);");
  NT_ADD_LINE(job, pass, "char *nm_free = nm_pass->scratch;");
  for (int i = 0, arrays = 0; i < function->variables.count; i++) {
    const nt_variable *variable = function->variables.at[i];
    if (variable->role == NT_ARRAY)
      declare_array(&w, variable, nt_format(job, "nm_pass->arrays[%d]", arrays++), pass);
    if (i < function->parameter_count || variable->is_counter)
      continue;
    if (variable->dimensions.count) {
      const char *copies = nt_variables_hold(w.copied, variable) ? "nm_pass->threads" : "1";
      NT_ADD_LINE(job, pass, "char *const nm_copies_%s = nm_free;", variable->name);
      NT_ADD_LINE(job, pass, "nm_free += %s * %s;", copies, bytes_of(&w, variable));
      NT_ADD_LINE(job, sizing, "nm_bytes += (double)%s * %s;", copies, bytes_of(&w, variable));
    }
    declare_local(&w, variable, "0", pass);
  }
  nt_code_add(job, pass, loops);

  static const char head[] = "(const int64_t *nm_sizes, const nm_tile_tracking *nm_pass)";
  const char *text = nt_code_text(job, pass);
  fprintf(out, "\nstatic void nm_track_worst%s {\n  enum { nm_sampled = false };\n%s}\n", head, text);
  fprintf(out, "\nstatic void nm_track_samples%s {\n  enum { nm_sampled = true };\n%s}\n", head, text);
  fprintf(
      out,
      "\nstatic void nm_track%s {\n  (nm_pass->sampled ? nm_track_samples : nm_track_worst)(nm_sizes, nm_pass);\n}\n",
      head);
  fprintf(out,
          "\nstatic double nm_tracking_bytes%s {\n  const bool nm_sampled = nm_pass->sampled;\n  double nm_bytes = "
          "0;\n%s  return nm_bytes;\n}\n",
          head, nt_code_text(job, sizing));
  return w.serial_depth == depth_of(function->body);
}
