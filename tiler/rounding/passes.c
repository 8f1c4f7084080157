// Writes the source's loops and variables around the tracked arithmetic, once for each kind of pass.
#include "tiler/emit/serial.h"
#include "tiler/read/if_conversion.h"
#include "tiler/rounding/rounding.h"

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

// OpenMP takes only some of the loops that C does, so the iterations are counted first.
static nt_code *write_shared_loop(pass_writer *w, const nt_syntax *loop, place inside, nt_variables privates) {
  nt_job *job = w->job;
  const nt_variable *counter = loop->target->variable;
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "const uint64_t nm_key = nm_next_key(&nm_own);");
  NT_ADD_LINE(job, code, "nm_iteration_count nm_counted = {0};");
  nt_code_add(job, code,
              nt_code_source_loop(
                  job, loop, nt_code_line(job, nt_format(job, "nm_count_iteration(&nm_counted, %s);", counter->name))));

  nt_code *iteration = nt_code_block(job, true);
  NT_ADD_LINE(job, iteration, "const %s %s = nm_counted.first + nm_iteration * nm_counted.step;", counter->type->name,
              counter->name);
  NT_ADD_LINE(job, iteration, "nm_tracker nm_own = nm_tracker_create(nm_sampled, nm_careful, nm_key + nm_iteration);");
  NT_EACH (nt_variable *const, local, privates) {
    declare_local(w, *local, "omp_get_thread_num()", iteration);
    if ((*local)->dimensions.count)
      NT_PUSH(job, w->copied, *local);
  }
  nt_code_add(job, iteration, write_syntax(w, loop->children.at[0], inside));
  const nt_code head = {.type = "int64_t",
                        .name = "nm_iteration",
                        .first = "0",
                        .limit = "nm_counted.iterations",
                        .step = 1,
                        .pragma = "omp parallel for schedule(guided) num_threads(nm_pass->threads)"};
  nt_code_add(job, code, nt_code_for(job, head, iteration));
  return code;
}

static nt_code *write_loop(pass_writer *w, const nt_syntax *loop, place at) {
  nt_variables privates = {0};
  // Threads are worth starting only for a nest of loops, and not many more times than it has points.
  const bool is_large = depth_of(loop) >= 2 && depth_of(loop) >= at.level;
  const bool shares =
      !at.on_threads && is_large && nt_iterations_are_independent(w->tracking->scop, loop, at.level, &privates);
  const place inside = {.loop = loop, .level = at.level + 1, .on_threads = at.on_threads || shares};
  if (shares)
    return write_shared_loop(w, loop, inside, privates);
  return nt_code_source_loop(w->job, loop, write_syntax(w, loop->children.at[0], inside));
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
