// Reads one statement as a step of a pass over a matrix.
#include "tiler/patterns/matvec/sweeps.h"
#include "tiler/read/affine.h"

#include <string.h>

static const nt_access *added_read(const nt_expr *expr, const nt_variable *variable) {
  if (expr->kind == NT_ACCESS)
    return expr->access->variable == variable ? expr->access : NULL;
  if (expr->kind != NT_BINARY || !nt_is_one_of(expr->text, "+ -"))
    return NULL;
  const nt_access *left = added_read(expr->operands.at[0], variable);
  return left || *expr->text == '-' ? left : added_read(expr->operands.at[1], variable);
}

const nt_access *nt_sweeps_total(const nt_statement *statement) {
  const nt_variable *variable = statement->write->variable;
  int uses = 0;
  for (int a = 0; a < statement->accesses.count; a++)
    uses += statement->accesses.at[a]->variable == variable;
  const nt_access *total = uses == 2 && variable->type->floating ? added_read(statement->value, variable) : NULL;
  return total && isl_map_is_equal(total->relation, statement->write->relation) == isl_bool_true ? total : NULL;
}

bool nt_sweeps_is_local(const nt_variable *variable) {
  return variable->role == NT_TEMPORARY && !variable->dimensions.count && variable->private_depth == 2;
}

static isl_stat take_piece(isl_set *where, isl_aff *value, void *piece) {
  isl_set_free(where);
  *(isl_aff **)piece = value;
  return isl_stat_ok;
}

// The function, extended to its whole space, if it is one affine piece with no division; otherwise NULL.
static isl_pw_aff *as_linear(nt_job *job, __isl_take isl_pw_aff *function) {
  isl_aff *piece = NULL;
  if (isl_pw_aff_n_piece(nt_keep(job, function)) != 1 || isl_pw_aff_foreach_piece(function, take_piece, &piece) < 0)
    return NULL;
  const bool divides = isl_aff_dim(piece, isl_dim_div) != 0;
  isl_pw_aff *linear = nt_keep(job, isl_pw_aff_from_aff(piece));
  return divides ? NULL : linear;
}

// Whether the statement runs at every point of a box, and at no other.
static bool find_spans(nt_job *job, const nt_statement *statement, nt_span *spans) {
  isl_set *domain = statement->domain, *box = nt_keep(job, isl_set_universe(isl_set_get_space(domain)));
  for (int level = 0; level < statement->depth; level++) {
    isl_pw_aff *first = as_linear(job, isl_pw_aff_coalesce(isl_set_dim_min(isl_set_copy(domain), level)));
    isl_pw_aff *last = as_linear(job, isl_pw_aff_coalesce(isl_set_dim_max(isl_set_copy(domain), level)));
    if (!first || !last)
      return false;
    isl_pw_aff *low = isl_pw_aff_insert_domain(isl_pw_aff_copy(first), isl_set_get_space(domain));
    isl_pw_aff *high = isl_pw_aff_insert_domain(isl_pw_aff_copy(last), isl_set_get_space(domain));
    isl_set *between = isl_set_intersect(isl_pw_aff_ge_set(nt_dimension_of(domain, level), low),
                                         isl_pw_aff_le_set(nt_dimension_of(domain, level), high));
    box = nt_keep(job, isl_set_intersect(isl_set_copy(box), between));
    isl_pw_aff *gap = isl_pw_aff_sub(isl_pw_aff_copy(last), isl_pw_aff_copy(first));
    isl_pw_aff *count = nt_keep(job, isl_pw_aff_add_constant_val(gap, isl_val_one(job->isl)));
    spans[level] = (nt_span){nt_text_of_value(job, first, NULL), nt_text_of_value(job, count, NULL)};
  }
  return isl_set_is_equal(box, domain) == isl_bool_true;
}

// A pass loads all operands first, also those that the source reads only under a condition.
static bool is_always_in_bounds(const nt_scop *scop, const nt_access *access) {
  nt_job *job = scop->job;
  isl_set *everywhere =
      isl_set_intersect_params(isl_set_copy(access->statement->domain), isl_set_copy(scop->valid_sizes));
  isl_map *index = isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index));
  isl_set *touched = nt_keep(job, isl_set_apply(isl_set_copy(everywhere), isl_map_copy(index)));
  const bool is_defined =
      isl_set_is_subset(nt_keep(job, everywhere), nt_keep(job, isl_map_domain(index))) == isl_bool_true;
  return is_defined && isl_set_is_subset(touched, nt_variable_elements(job, access->variable)) == isl_bool_true;
}

static const char *subscript_text(nt_job *job, const nt_step *step, const nt_access *access, int dimension) {
  isl_pw_aff *linear = as_linear(job, isl_pw_multi_aff_get_pw_aff(access->index, dimension));
  if (!linear)
    return NULL;
  isl_pw_aff *named = isl_pw_aff_copy(linear);
  const int depth = step->statement->depth;
  for (int level = 0; level < depth; level++)
    named = isl_pw_aff_set_dim_id(named, isl_dim_in, level, isl_id_alloc(job->isl, step->counters[level], NULL));
  named = isl_pw_aff_move_dims(isl_pw_aff_reset_tuple_id(named, isl_dim_in), isl_dim_param, 0, isl_dim_in, 0, depth);
  return nt_text_of_value(job, nt_keep(job, isl_pw_aff_project_domain_on_params(named)), NULL);
}

// NULL unless the subscripts are linear and, where both counters occur, the columns run along memory.
static const char *element_text(nt_job *job, const nt_step *step, const nt_access *access) {
  nt_texts subscripts = {0};
  bool has_row = false, crosses_memory = false;
  for (int d = 0, rank = access->variable->extents.count; d < rank; d++) {
    const char *subscript = subscript_text(job, step, access, d);
    if (!subscript)
      return NULL;
    has_row |= nt_text_mentions(subscript, NT_ROW_COUNTER);
    crosses_memory |= nt_text_mentions(subscript, d == rank - 1 ? NT_ROW_COUNTER : NT_COLUMN_COUNTER);
    NT_PUSH(job, subscripts, subscript);
  }
  const char *text = nt_text_of_element(job, access->variable, subscripts);
  return has_row && nt_text_mentions(text, NT_COLUMN_COUNTER) && crosses_memory ? NULL : text;
}

static nt_operand read_operand(const nt_program *program, const nt_step *step, const nt_access *access) {
  nt_job *job = program->job;
  const nt_variable *variable = access->variable;
  nt_operand operand = {access, .stage = step->stage, .local = nt_sweeps_is_local(variable)};
  if (operand.local)
    operand.text = nt_format(job, "%s at %s, %s", variable->name, step->counters[0], step->counters[1]);
  else if (nt_program_holds_by_value(program, variable))
    operand.text = variable->name;
  else if (access->is_certain || is_always_in_bounds(program->scop, access))
    operand.text = element_text(job, step, access);
  const bool has_row = nt_text_mentions(operand.text, NT_ROW_COUNTER);
  const bool has_column = nt_text_mentions(operand.text, NT_COLUMN_COUNTER);
  operand.kind = !has_column ? NT_PER_ROW : has_row ? NT_PER_ELEMENT : NT_PER_COLUMN;
  return operand;
}

// Whether no two instances touch one place, unless both only read it or both add to it. Linear subscripts give each
// value of a counter that they mention a place of its own.
static bool is_parallel(const nt_step *step) {
  const nt_operand *target = nt_step_target(step);
  for (const nt_operand *operand = step->operands.at; operand < target; operand++)
    if (operand->access->variable == target->access->variable && strcmp(operand->text, target->text) != 0)
      return false;
  const int counters =
      nt_text_mentions(target->text, NT_ROW_COUNTER) + nt_text_mentions(target->text, NT_COLUMN_COUNTER);
  return counters == step->statement->depth - target->adds;
}

// Completes a step whose statement, stage and counters are set. False if it cannot run that way.
static bool read_step(const nt_program *program, const nt_span *spans, nt_step *step) {
  const nt_statement *statement = step->statement;
  const nt_access *total = statement->depth == 2 ? nt_sweeps_total(statement) : NULL;
  for (int level = 0; level < statement->depth; level++)
    *(strcmp(step->counters[level], NT_ROW_COUNTER) == 0 ? &step->rows : &step->columns) = spans[level];
  for (int a = 0; a < statement->accesses.count; a++) {
    const nt_access *access = statement->accesses.at[a];
    nt_operand operand = read_operand(program, step, access);
    if (!operand.text)
      return false;
    operand.adds = total && (access == total || access->is_write) && operand.kind != NT_PER_ELEMENT;
    if (operand.adds)
      operand.stage = operand.kind == NT_PER_ROW ? NT_ROW_END : NT_COLUMN_END;
    NT_PUSH(program->job, step->operands, operand);
  }
  return is_parallel(step) && nt_step_target(step)->stage >= step->stage;
}

nt_steps nt_sweeps_steps(const nt_program *program, const nt_statement *statement) {
  static const struct {
    int depth;
    nt_stage stage;
    const char *outer, *inner;
  } ways[] = {
      {1, NT_ROW_END, NT_ROW_COUNTER, NULL},
      {1, NT_COLUMN_END, NT_COLUMN_COUNTER, NULL},
      {2, NT_FIRST_VISIT, NT_ROW_COUNTER, NT_COLUMN_COUNTER},
      {2, NT_FIRST_VISIT, NT_COLUMN_COUNTER, NT_ROW_COUNTER},
      {2, NT_SECOND_VISIT, NT_ROW_COUNTER, NT_COLUMN_COUNTER},
      {2, NT_SECOND_VISIT, NT_COLUMN_COUNTER, NT_ROW_COUNTER},
  };
  nt_steps steps = {0};
  nt_span spans[2] = {0};
  if (statement->depth > 2 || !find_spans(program->job, statement, spans))
    return steps;
  for (size_t w = 0; w < sizeof ways / sizeof *ways; w++) {
    nt_step step = {statement, ways[w].stage, .counters = {ways[w].outer, ways[w].inner}};
    if (ways[w].depth == statement->depth && read_step(program, spans, &step))
      NT_PUSH(program->job, steps, step);
  }
  return steps;
}
