// The text of a general contraction's points, on either target.
#include "tiler/emit/math.h"
#include "tiler/patterns/pairs/writer.h"
#include "tiler/schedule/schedules.h"

static const nt_element *element_of(nt_elements elements, const nt_access *access) {
  NT_EACH (const nt_element, element, elements)
    if (nt_accesses_hold(element->accesses, access))
      return element;
  return NULL;
}

const char *nt_element_name(const nt_pairs_writer *w, const nt_element *element) {
  const bool is_held = element_of(w->p->held, element->accesses.at[0]);
  int earlier = 0;
  for (const nt_element *other = is_held ? w->p->held.at : w->p->operands.at; other < element; other++)
    earlier += strcmp(nt_element_variable(other)->name, nt_element_variable(element)->name) == 0;
  return nt_free_name(w->p->scop,
                      nt_format(w->job, "%s_%s%s", nt_element_variable(element)->name, is_held ? "held" : "staged",
                                earlier ? nt_format(w->job, "%d", earlier + 1) : ""));
}

nt_code *nt_pairs_at(const nt_pairs_writer *w, nt_loop_role role, const char *number, nt_code *code) {
  nt_code *block = nt_grid_counters(w->job, &w->grid[role], w->grid[role].sides.count, nt_text_operand(w->job, number));
  nt_code_add(w->job, block, code);
  return block;
}

static isl_multi_id *names_of(const nt_pairs_writer *w, __isl_take isl_space *space, nt_loops levels) {
  return nt_counter_names(w->job, w->name, space, levels);
}

static const char *memory_text(const nt_pairs_writer *w, const nt_access *access) {
  if (nt_program_holds_by_value(w->program, access->variable))
    return access->variable->name;
  isl_multi_id *names =
      names_of(w, isl_set_get_space(access->statement->domain), nt_outer_loops(access->statement->depth));
  isl_pw_multi_aff *element =
      nt_keep(w->job, isl_pw_multi_aff_bind_domain(isl_pw_multi_aff_copy(access->index), names));
  return nt_text_of_element(w->job, access->variable, nt_text_of_point(w->job, element, NULL));
}

nt_code *nt_line_offset(const nt_pairs_writer *w, const nt_element *operand, const char *line, const char *before) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, true);
  NT_EACH (const nt_side, side, w->grid[NT_DEPTH].sides)
    nt_code_add(job, code, nt_code_constant(job, "const int64_t", side->name, side->origin));
  const char *text = nt_format(job, "%s&%s - %s;", before, memory_text(w, operand->accesses.at[0]),
                               nt_element_variable(operand)->name);
  nt_code_add(job, code, nt_pairs_at(w, operand->side, line, nt_code_line(job, text)));
  return code;
}

nt_code *nt_step_offset(const nt_pairs_writer *w, const nt_element *operand, const char *step, const char *before) {
  nt_job *job = w->job;
  nt_texts parts = {0};
  for (int d = 0; d < w->p->levels[NT_DEPTH].count; d++) {
    const nt_side *side = &w->grid[NT_DEPTH].sides.at[d];
    const char *stride = nt_level_stride(job, operand->accesses.at[0], w->p->levels[NT_DEPTH].at[d]);
    const char *distance = strcmp(side->origin, "0") == 0
                               ? side->name
                               : nt_format(job, "(%s - %s)", side->name, nt_text_operand(job, side->origin));
    if (strcmp(stride, "0") != 0)
      NT_PUSH(job, parts,
              strcmp(stride, "1") == 0 ? distance : nt_format(job, "%s * %s", distance, nt_text_operand(job, stride)));
  }
  nt_code *code = nt_code_block(job, true);
  const char *text = nt_format(job, "%s%s;", before, parts.count ? nt_join(job, parts, " + ") : "0");
  nt_code_add(job, code, nt_pairs_at(w, NT_DEPTH, step, nt_code_line(job, text)));
  return code;
}

typedef struct place {
  const nt_pairs_writer *w;
  nt_pairs_subscripts at;
} place;

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  const place *here = leaves->context;
  const nt_pairs *p = here->w->p;
  const nt_element *held = element_of(p->held, access), *operand = element_of(p->operands, access);
  if (held)
    return nt_format(here->w->job, "%s%s", nt_element_name(here->w, held), here->at.held);
  if (operand)
    return nt_format(here->w->job, "%s%s%s", here->at.operand_prefix ? here->at.operand_prefix : "",
                     nt_element_name(here->w, operand), here->at.operand[operand->side]);
  return nt_variables_hold(p->step_locals, access->variable)
             ? nt_free_name(p->scop, nt_format(here->w->job, "%s_now", access->variable->name))
             : memory_text(here->w, access);
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  return ((const place *)leaves->context)->w->name[level];
}

static const char *condition_text(const nt_pairs_writer *w, isl_set *counters) {
  isl_multi_id *names = names_of(w, isl_set_get_space(counters), nt_outer_loops(w->p->step.at[0]->depth));
  isl_set *box = nt_keep(w->job, isl_set_bind(isl_set_copy(w->p->box), isl_multi_id_copy(names)));
  return nt_text_of_condition(w->job, nt_keep(w->job, isl_set_bind(isl_set_copy(counters), names)), box);
}

nt_code *nt_operand_value(const nt_pairs_writer *w, const nt_element *operand, const char *before) {
  nt_job *job = w->job;
  const char *value = NULL;
  if (operand->test) {
    value = nt_format(
        job, "(%s) != 0",
        nt_text_of_expr(job, operand->test, &(nt_leaves){.counter = counter_text, .context = &(place){.w = w}}));
  } else if (operand->mask) {
    value = condition_text(w, operand->mask);
  } else {
    const char *condition = operand->guard ? condition_text(w, operand->guard) : NULL;
    const char *memory = memory_text(w, operand->accesses.at[0]);
    value = condition ? nt_format(job, "%s ? %s : 0", nt_text_operand(job, condition), memory) : memory;
  }
  return nt_code_line(job, nt_format(job, "%s%s;", before, value ? value : "1"));
}

static nt_expr *with_staged_tests(const nt_pairs *p, const nt_expr *expr) {
  nt_job *job = p->scop->job;
  NT_EACH (const nt_element, operand, p->operands)
    if (operand->test == expr)
      return NT_NEW(job, nt_expr, .kind = NT_ACCESS, .type = expr->type, .access = operand->accesses.at[0]);
  nt_expr *copy = nt_duplicate(job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(job, copy->operands, with_staged_tests(p, *operand));
  return copy;
}

static void add_statements(const place *here, nt_statements statements, nt_accesses running, nt_code *code) {
  nt_job *job = here->w->job;
  NT_EACH (nt_statement *const, statement, statements) {
    nt_statement written = **statement;
    written.value = (nt_expr *)nt_running_form(job, with_staged_tests(here->w->p, written.value), running);
    NT_ADD_LINE(job, code, "%s", nt_text_of_statement(job, &written, &(nt_leaves){access_text, counter_text, here}));
  }
}

nt_code *nt_pairs_step(const nt_pairs_writer *w, nt_pairs_subscripts at, nt_accesses running) {
  nt_code *code = nt_code_block(w->job, false);
  NT_EACH (nt_variable *const, local, w->p->step_locals)
    NT_ADD_LINE(w->job, code, "%s %s = 0;", (*local)->type->name,
                nt_free_name(w->p->scop, nt_format(w->job, "%s_now", (*local)->name)));
  add_statements(&(place){w, at}, w->p->step, running, code);
  return code;
}

const char *nt_pairs_condition(const nt_pairs_writer *w) {
  const nt_pairs *p = w->p;
  isl_set *box = isl_set_universe(isl_set_get_space(p->points));
  for (int level = 0, d = 0; p->point_loops >> level; level++)
    if (p->point_loops >> level & 1)
      box = nt_clip(box, d++, p->sides[level]);
  box = nt_keep(w->job, isl_set_bind(box, names_of(w, isl_set_get_space(p->points), p->point_loops)));
  isl_set *points = isl_set_bind(isl_set_copy(p->points), names_of(w, isl_set_get_space(p->points), p->point_loops));
  return nt_text_of_condition(w->job, nt_keep(w->job, points), box);
}

static nt_code *move_held(const nt_pairs_writer *w, const char *subscript, bool stores) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_element, held, w->p->held) {
    bool moves = false;
    NT_EACH (nt_access *const, access, held->accesses)
      moves |= held->in_memory && (*access)->is_write == stores;
    if (!moves)
      continue;
    const char *own = nt_format(job, "%s%s", nt_element_name(w, held), subscript);
    const char *memory = memory_text(w, held->accesses.at[0]);
    NT_ADD_LINE(job, code, "%s = %s;", stores ? memory : own, stores ? own : memory);
  }
  return code;
}

nt_code *nt_pairs_begin(const nt_pairs_writer *w, const char *held_subscript) {
  nt_code *code = move_held(w, held_subscript, false);
  add_statements(&(place){w, {.held = held_subscript}}, w->p->prologue, (nt_accesses){0}, code);
  return nt_code_if(w->job, nt_pairs_condition(w), code, NULL);
}

nt_code *nt_pairs_end(const nt_pairs_writer *w, const char *held_subscript) {
  nt_code *code = nt_code_block(w->job, false);
  add_statements(&(place){w, {.held = held_subscript}}, w->p->epilogue, (nt_accesses){0}, code);
  nt_code_add(w->job, code, move_held(w, held_subscript, true));
  return nt_code_if(w->job, nt_pairs_condition(w), code, NULL);
}

// As it is at the sizes that have a step.
static const char *size_text(const nt_pairs_writer *w, isl_pw_aff *value) {
  isl_pw_aff *simple = isl_pw_aff_gist_params(isl_pw_aff_copy(value), isl_set_copy(w->guard));
  return nt_text_of_value(w->job, nt_keep(w->job, isl_pw_aff_coalesce(simple)), w->guard);
}

static nt_side side_of(const nt_pairs_writer *w, int level) {
  const nt_interval side = w->p->sides[level];
  const bool descends = (w->p->step.at[0]->descending & ~w->p->point_loops) >> level & 1;
  return (nt_side){w->name[level], size_text(w, descends ? side.last : side.first), size_text(w, side.count),
                   descends ? -1 : 1};
}

static void explain(const nt_pairs_writer *w) {
  const char *loops[NT_ROLE_COUNT];
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++) {
    nt_texts names = {0};
    NT_EACH (const nt_side, side, w->grid[role].sides)
      NT_PUSH(w->job, names, side->name);
    loops[role] = names.count ? nt_join(w->job, names, " ") : "none";
  }
  nt_program_note(w->program, "each point runs %s as the source does: rows %s, columns %s, depth %s, batches %s",
                  nt_statement_names(w->job, w->p->statements), loops[NT_ROW], loops[NT_COLUMN], loops[NT_DEPTH],
                  loops[NT_BATCH]);
  nt_program_note(w->program, "  at sizes that do not repay tiles, it runs as plain loops");
}

void nt_write_pairs(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_pairs *p = region->match;
  nt_pairs_writer w = {job, program, p, .guard = nt_sizes_with_points(job, p->step.at[0]->domain)};
  const char *taken = "";
  for (int level = 0; level < p->step.at[0]->depth; level++)
    w.name[level] = nt_settle_name(p->scop, nt_counter_name(p->step.at[0], level), &taken);
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++) {
    w.grid[role].lines = "1";
    NT_EACH (const int, level, p->levels[role]) {
      const nt_side side = side_of(&w, *level);
      NT_PUSH(job, w.grid[role].sides, side);
      w.grid[role].lines = nt_text_times(job, w.grid[role].lines, side.count);
    }
  }
  explain(&w);
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_program_include(program, on_gpu ? "pairs/cuda.cuh" : "pairs/openmp.h");
  const char *longest = "0";
  NT_EACH (const nt_element, operand, p->operands)
    if (!nt_is_computed(operand))
      longest = nt_format(job, "nm_max(%s, %s)", longest, nt_text_of_length(job, nt_element_variable(operand)));
  nt_code *query = nt_code_block(job, false);
  NT_ADD_LINE(job, query,
              "const nm_pairs_shape nm_shape = {/* batches */ %s, /* rows */ %s, /* columns */ %s, /* depth */ %s, /* "
              "longest */ %s};",
              w.grid[NT_BATCH].lines, w.grid[NT_ROW].lines, w.grid[NT_COLUMN].lines, w.grid[NT_DEPTH].lines, longest);
  NT_ADD_LINE(job, query, "return nm_shape;");
  w.shape = nt_program_define_query(program, "nm_pairs_shape", "shape", query);
  const char *has_steps = nt_text_of_condition(job, w.guard, NULL);
  const char *repays = nt_format(job, "nm_pairs_repay(nm_env, %s)", w.shape);
  nt_code *tiles = (on_gpu ? nt_pairs_on_cuda : nt_pairs_on_openmp)(&w);
  nt_code_add(job, program->body,
              nt_code_if(job, has_steps ? nt_format(job, "(%s) && %s", has_steps, repays) : repays, tiles,
                         nt_classic_code(program, p->statements, NT_PLAIN)));
}
