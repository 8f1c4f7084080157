// Reads one statement as a step of a pass over a matrix.
#include "tiler/patterns/matvec/matvec.h"

#include "tiler/analysis/subscripts.h"

#include <isl/local_space.h>

static const nt_access *added_read(const nt_expr *expr, const nt_variable *variable) {
  if (expr->kind == NT_ACCESS)
    return expr->access->variable == variable ? expr->access : NULL;
  if (expr->kind != NT_BINARY || !nt_is_one_of(expr->text, "+ -"))
    return NULL;
  const nt_access *left = added_read(expr->operands.at[0], variable);
  return left || *expr->text == '-' ? left : added_read(expr->operands.at[1], variable);
}

const nt_access *nt_matvec_total(const nt_statement *statement) {
  const nt_variable *variable = statement->write->variable;
  int uses = 0;
  for (int a = 0; a < statement->accesses.count; a++)
    uses += statement->accesses.at[a]->variable == variable;
  const bool may_be = statement->depth == 2 && uses == 2 && variable->type->floating;
  const nt_access *total = may_be ? added_read(statement->value, variable) : NULL;
  return total && isl_map_is_equal(total->relation, statement->write->relation) == isl_bool_true ? total : NULL;
}

bool nt_matvec_is_local(const nt_variable *variable) {
  return variable->role == NT_TEMPORARY && !variable->dimensions.count && variable->private_depth == 2;
}

bool nt_operands_coincide(const nt_operand *a, const nt_operand *b) {
  if (a->access->variable != b->access->variable)
    return false;
  isl_pw_multi_aff *first = isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(a->subscripts));
  isl_pw_multi_aff *second = isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(b->subscripts));
  const bool equal = isl_pw_multi_aff_is_equal(first, second) == isl_bool_true;
  isl_pw_multi_aff_free(first);
  isl_pw_multi_aff_free(second);
  return equal;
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

// [row, column] -> S[counters]
static isl_multi_aff *counters_of(nt_job *job, const nt_step *step) {
  isl_space *instances = isl_set_get_space(step->statement->domain);
  isl_space *matrix = isl_space_add_unnamed_tuple_ui(isl_space_params(isl_space_copy(instances)), NT_MATRIX_AXES);
  isl_multi_aff *counters = isl_multi_aff_zero(isl_space_map_from_domain_and_range(isl_space_copy(matrix), instances));
  for (int level = 0; level < step->statement->depth; level++) {
    isl_local_space *point = isl_local_space_from_space(isl_space_copy(matrix));
    counters = isl_multi_aff_set_at(counters, level, isl_aff_var_on_domain(point, isl_dim_set, step->axis[level]));
  }
  isl_space_free(matrix);
  return nt_keep(job, counters);
}

// NULL unless they are linear, and safe to load from.
static isl_multi_aff *subscripts_of(const nt_scop *scop, const nt_step *step, const nt_access *access) {
  nt_job *job = scop->job;
  isl_multi_aff *subscripts = counters_of(job, step);
  if (!nt_matvec_is_local(access->variable)) {
    isl_multi_aff *linear = nt_linear_subscripts(job, access);
    if (!linear || !(access->is_certain || is_always_in_bounds(scop, access)))
      return NULL;
    subscripts =
        nt_keep(job, isl_multi_aff_pullback_multi_aff(isl_multi_aff_copy(linear), isl_multi_aff_copy(subscripts)));
  }
  return nt_keep(job, isl_multi_aff_reset_tuple_id(isl_multi_aff_copy(subscripts), isl_dim_out));
}

static bool moves_along(const nt_operand *operand, nt_matrix_axis axis) {
  return isl_multi_aff_involves_dims(operand->subscripts, isl_dim_in, axis, 1) == isl_bool_true;
}

// Whether only the last subscript moves with the column, and only the others with the row.
static bool is_row_major(const nt_operand *operand) {
  const int rank = isl_multi_aff_size(operand->subscripts);
  bool row_major = true;
  for (int d = 0; d < rank; d++) {
    isl_aff *subscript = isl_multi_aff_get_at(operand->subscripts, d);
    const nt_matrix_axis other = d == rank - 1 ? NT_ROW_AXIS : NT_COLUMN_AXIS;
    row_major &= isl_aff_involves_dims(subscript, isl_dim_in, other, 1) == isl_bool_false;
    isl_aff_free(subscript);
  }
  return row_major;
}

// Whether no two instances touch one element, unless both only read it or both add to it. Linear subscripts give each
// value of a counter that they move with an element of its own.
static bool is_parallel(const nt_step *step) {
  const nt_operand *target = nt_step_target(step);
  for (const nt_operand *operand = step->operands.at; operand < target; operand++)
    if (operand->access->variable == target->access->variable && !nt_operands_coincide(operand, target))
      return false;
  const int axes = moves_along(target, NT_ROW_AXIS) + moves_along(target, NT_COLUMN_AXIS);
  return axes == step->statement->depth - target->adds;
}

// Finds the operands of a step. False if it cannot run that way.
static bool read_operands(const nt_scop *scop, nt_step *step) {
  const nt_statement *statement = step->statement;
  const nt_access *total = nt_matvec_total(statement);
  for (int a = 0; a < statement->accesses.count; a++) {
    const nt_access *access = statement->accesses.at[a];
    nt_operand operand = {access, subscripts_of(scop, step, access), .stage = step->stage,
                          .local = nt_matvec_is_local(access->variable)};
    if (!operand.subscripts)
      return false;
    operand.kind = !moves_along(&operand, NT_COLUMN_AXIS) ? NT_PER_ROW
                   : moves_along(&operand, NT_ROW_AXIS)   ? NT_PER_ELEMENT
                                                          : NT_PER_COLUMN;
    if (operand.kind == NT_PER_ELEMENT && !operand.local && !is_row_major(&operand))
      return false;
    operand.adds = total && (access == total || access->is_write) && operand.kind != NT_PER_ELEMENT;
    if (operand.adds)
      operand.stage = operand.kind == NT_PER_ROW ? NT_ROW_END : NT_COLUMN_END;
    NT_PUSH(scop->job, step->operands, operand);
  }
  return is_parallel(step) && nt_step_target(step)->stage >= step->stage;
}

nt_steps nt_matvec_steps(const nt_scop *scop, const nt_statement *statement) {
  static const struct {
    int depth;
    nt_stage stage;
    nt_matrix_axis outer;
  } ways[] = {{1, NT_ROW_END, NT_ROW_AXIS},      {1, NT_COLUMN_END, NT_COLUMN_AXIS},
              {2, NT_FIRST_VISIT, NT_ROW_AXIS},  {2, NT_FIRST_VISIT, NT_COLUMN_AXIS},
              {2, NT_SECOND_VISIT, NT_ROW_AXIS}, {2, NT_SECOND_VISIT, NT_COLUMN_AXIS}};
  nt_steps steps = {0};
  nt_interval loops[2];
  if (statement->depth > 2 || !nt_fills_box(scop->job, statement->domain, loops))
    return steps;
  for (size_t w = 0; w < sizeof ways / sizeof *ways; w++) {
    if (ways[w].depth != statement->depth)
      continue;
    const nt_matrix_axis inner = ways[w].outer == NT_ROW_AXIS ? NT_COLUMN_AXIS : NT_ROW_AXIS;
    nt_step step = {statement, ways[w].stage, .axis = {ways[w].outer, inner}};
    for (int level = 0; level < statement->depth; level++)
      step.sides[step.axis[level]] = loops[level];
    if (read_operands(scop, &step))
      NT_PUSH(scop->job, steps, step);
  }
  return steps;
}
