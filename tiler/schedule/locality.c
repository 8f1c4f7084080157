#include "tiler/schedule/locality.h"

static nt_values with_loops_around(nt_job *job, nt_values values, const nt_plan *plan, const nt_statement *statement) {
  if (nt_statements_find(nt_plan_statements(job, plan), statement) < 0)
    return values;
  if (plan->kind == NT_PLAN_LOOP)
    values = nt_values_with(job, values, plan->value);
  for (int i = 0; i < plan->children.count; i++)
    values = with_loops_around(job, values, plan->children.at[i], statement);
  return values;
}

// From each instance to the one at which only the last of `values` is larger, by one.
static isl_map *next_instance(nt_job *job, nt_values values, const nt_statement *statement) {
  isl_union_set *anywhere =
      nt_keep(job, isl_union_set_from_set(isl_set_universe(isl_set_get_space(statement->domain))));
  isl_map *time = isl_map_from_union_map(isl_union_map_copy(nt_values_map(job, values, anywhere)));
  isl_multi_aff *step = isl_multi_aff_identity_on_domain_space(isl_space_range(isl_map_get_space(time)));
  isl_aff *later = isl_aff_add_constant_si(isl_multi_aff_get_at(step, values.count - 1), 1);
  step = isl_multi_aff_set_at(step, values.count - 1, later);
  isl_map *next = isl_map_apply_range(isl_map_copy(time), isl_map_from_multi_aff(step));
  return nt_keep(job, isl_map_apply_range(next, isl_map_reverse(time)));
}

// Whether the access moves by at most `reach` elements, and only within a row.
static bool moves_within(nt_job *job, isl_set *moves, int reach) {
  const int rank = isl_set_dim(moves, isl_dim_set);
  isl_set *near = isl_set_universe(isl_set_get_space(moves));
  for (int d = 0; d < rank; d++) {
    const int bound = d == rank - 1 ? reach : 0;
    near = isl_set_upper_bound_si(isl_set_lower_bound_si(near, isl_dim_set, d, -bound), isl_dim_set, d, bound);
  }
  return isl_set_is_subset(moves, nt_keep(job, near)) == isl_bool_true;
}

nt_locality nt_locality_of(nt_level level, nt_band band, int index) {
  nt_job *job = level.job;
  nt_locality locality = {0};
  nt_values others = level.outer;
  for (int i = 0; i < band.loops.count; i++)
    if (i != index)
      others = nt_values_with(job, others, band.loops.at[i]->value);
  const nt_statements deepest = nt_deepest_statements(job, nt_plan_statements(job, band.body));
  for (int s = 0; s < deepest.count; s++) {
    const nt_statement *statement = deepest.at[s];
    const nt_values fixed = with_loops_around(job, others, band.body, statement);
    isl_map *next = next_instance(job, nt_values_with(job, fixed, band.loops.at[index]->value), statement);
    for (int a = 0; a < statement->accesses.count; a++) {
      nt_access *access = statement->accesses.at[a];
      isl_map *element = isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index));
      isl_map *from = isl_map_apply_domain(isl_map_copy(next), isl_map_copy(element));
      isl_set *moves = nt_keep(job, isl_map_deltas(isl_map_apply_range(from, element)));
      const int rank = access->variable->extents.count, weight = rank * rank * rank;
      if (moves_within(job, moves, 0))
        continue;
      const bool contiguous = moves_within(job, moves, 2);
      locality.score += contiguous ? weight : -weight;
      if (!contiguous)
        NT_PUSH(job, locality.strided, access);
    }
  }
  return locality;
}

nt_loops nt_loops_in(nt_job *job, isl_union_pw_aff *value, const nt_statement *statement) {
  isl_space *space = isl_space_add_unnamed_tuple_ui(isl_set_get_space(statement->domain), 1);
  isl_pw_aff *own = nt_keep(job, isl_union_pw_aff_extract_pw_aff(value, space));
  nt_loops loops = 0;
  for (int level = 0; level < statement->depth; level++)
    loops |= (nt_loops)(isl_pw_aff_involves_dims(own, isl_dim_in, level, 1) == isl_bool_true) << level;
  return loops;
}

nt_texts nt_counters_in(nt_job *job, isl_union_pw_aff *value, const nt_statement *statement) {
  const nt_loops loops = nt_loops_in(job, value, statement);
  nt_texts counters = {0};
  for (int level = 0; level < statement->depth; level++)
    if (loops >> level & 1)
      NT_PUSH(job, counters, nt_counter_name(statement, level));
  return counters;
}

nt_accesses nt_strided_by(nt_level level, nt_plan *loop) {
  return nt_locality_of(level, (nt_band){{&loop, 1}, loop->children.at[0]}, 0).strided;
}

static int depth_of(nt_job *job, const nt_plan *plan) {
  return nt_deepest_statements(job, nt_plan_statements(job, plan)).at[0]->depth;
}

nt_plans nt_deepest_children(nt_job *job, const nt_plan *plan) {
  nt_plans deepest = {0};
  NT_EACH (nt_plan *const, child, plan->children)
    if (depth_of(job, *child) == depth_of(job, plan))
      NT_PUSH(job, deepest, *child);
  return deepest;
}

bool nt_plan_runs_along_memory(nt_level level, nt_plan *plan) {
  if (plan->kind == NT_PLAN_LOOP && !nt_plan_has_loop(plan->children.at[0]))
    return !nt_strided_by(level, plan).count;
  if (plan->kind == NT_PLAN_LOOP)
    level.outer = nt_values_with(level.job, level.outer, plan->value);
  const nt_plans deepest = nt_deepest_children(level.job, plan);
  NT_EACH (nt_plan *const, child, deepest)
    if (!nt_plan_runs_along_memory(level, *child))
      return false;
  return true;
}

bool nt_plan_is_skewed(nt_job *job, const nt_plan *plan) {
  bool skewed = false;
  const nt_statements deepest = nt_deepest_statements(job, nt_plan_statements(job, plan));
  for (int s = 0; plan->kind == NT_PLAN_LOOP && s < deepest.count; s++)
    skewed |= nt_counters_in(job, plan->value, deepest.at[s]).count > 1;
  for (int i = 0; i < plan->children.count && !skewed; i++)
    skewed = nt_plan_is_skewed(job, plan->children.at[i]);
  return skewed;
}
