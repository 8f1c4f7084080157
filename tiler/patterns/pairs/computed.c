// Padding, wraps and triangles: what a tile works out for each line and step, so that its points need not.
#include "tiler/patterns/pairs/pairs.h"

static isl_set *in_space_of(nt_job *job, isl_set *counters, const nt_statement *statement) {
  return nt_keep(job, isl_set_set_tuple_id(isl_set_copy(counters), isl_set_get_tuple_id(statement->domain)));
}

static isl_set *where_inside(const nt_scop *scop, const nt_access *access) {
  isl_set *elements = isl_set_copy(nt_existing_elements(scop, access->variable));
  elements = isl_set_set_tuple_id(elements, isl_pw_multi_aff_get_tuple_id(access->index, isl_dim_out));
  return nt_keep(scop->job, isl_set_preimage_pw_multi_aff(elements, isl_pw_multi_aff_copy(access->index)));
}

bool nt_stays_inside(const nt_pairs *p, const nt_access *access, isl_set *counters) {
  nt_job *job = p->scop->job;
  isl_set *own = isl_set_copy(in_space_of(job, counters, access->statement));
  own = isl_set_intersect_params(own, isl_set_copy(nt_sizes_with_points(job, p->step.at[0]->domain)));
  own = nt_keep(job, isl_set_intersect_params(own, isl_set_copy(p->scop->valid_sizes)));
  return isl_set_is_subset(own, where_inside(p->scop, access)) == isl_bool_true;
}

static bool add_made_operand(nt_pairs *p, nt_element operand, const char *name, nt_loops loops) {
  nt_job *job = p->scop->job;
  const bool of_rows = loops & nt_loops_of_levels(p->levels[NT_ROW]);
  if (of_rows && loops & nt_loops_of_levels(p->levels[NT_COLUMN]))
    return false;
  nt_variable *variable = NT_NEW(job, nt_variable, .name = name, .type = nt_type_named("int"));
  NT_PUSH(job, operand.accesses, NT_NEW(job, nt_access, .variable = variable, .statement = p->step.at[0]));
  operand.side = of_rows ? NT_ROW : NT_COLUMN;
  NT_PUSH(job, p->operands, operand);
  return true;
}

static bool reads_memory(const nt_expr *expr) {
  bool reads = expr->kind == NT_ACCESS;
  NT_EACH (nt_expr *const, operand, expr->operands)
    reads |= reads_memory(*operand);
  return reads;
}

// One that belongs to both sides is left to the points.
static void add_tests(nt_pairs *p, const nt_expr *expr) {
  const nt_expr *test = expr->kind == NT_CHOICE ? expr->operands.at[0] : NULL;
  const nt_loops loops =
      test && !reads_memory(test) ? nt_loops_of_factors((nt_factors){&(nt_factor){test, false}, 1}) : 0;
  const bool is_staged = loops & p->point_loops && loops & ~p->point_loops &&
                         add_made_operand(p, (nt_element){.test = test}, "test", loops);
  for (int i = is_staged; i < expr->operands.count; i++)
    add_tests(p, expr->operands.at[i]);
}

bool nt_find_computed_operands(nt_pairs *p, isl_set *all_steps) {
  nt_job *job = p->scop->job;
  NT_EACH (nt_element, operand, p->operands) {
    const nt_access *access = operand->accesses.at[0];
    if (!nt_access_is_linear(access) || !nt_stays_inside(p, access, p->box))
      operand->guard = in_space_of(job, where_inside(p->scop, access), p->step.at[0]);
  }
  NT_EACH (nt_statement *const, statement, p->step)
    add_tests(p, (*statement)->value);
  isl_set *taken = p->step.at[0]->domain;
  all_steps = in_space_of(job, all_steps, p->step.at[0]);
  all_steps =
      nt_keep(job, isl_set_intersect_params(isl_set_copy(all_steps), isl_set_copy(nt_sizes_with_points(job, taken))));
  if (isl_set_is_subset(all_steps, taken) == isl_bool_true)
    return true;
  isl_set *mask = nt_keep(job, isl_set_gist(isl_set_copy(taken), isl_set_copy(all_steps)));
  nt_loops loops = 0;
  for (int level = 0; level < p->step.at[0]->depth; level++)
    loops |= (nt_loops)(isl_set_involves_dims(mask, isl_dim_set, level, 1) != isl_bool_false) << level;
  return add_made_operand(p, (nt_element){.mask = mask}, "taken", loops);
}

const nt_element *nt_mask_of(const nt_pairs *p) {
  NT_EACH (const nt_element, operand, p->operands)
    if (operand->mask)
      return operand;
  return NULL;
}
