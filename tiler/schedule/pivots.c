// Index-set splitting (Griebl, Feautrier and Lengauer, 2000), for one case: a loop whose iterations depend only on the
// one that an outer counter names, as the rows of Floyd-Warshall do on the pivot's.
#include "tiler/schedule/plain.h"

// -1 before the pivot, 0 at it and 1 after it.
static isl_union_pw_aff *side_of(nt_job *job, isl_union_pw_aff *value, isl_union_pw_aff *pivot) {
  isl_union_pw_aff *distance = isl_union_pw_aff_sub(isl_union_pw_aff_copy(value), isl_union_pw_aff_copy(pivot));
  isl_union_pw_multi_aff *sign =
      isl_union_pw_multi_aff_read_from_str(job->isl, "{ [d] -> [-1] : d < 0; [0] -> [0]; [d] -> [1] : d > 0 }");
  sign = isl_union_pw_multi_aff_pullback_union_pw_multi_aff(sign, isl_union_pw_multi_aff_from_union_pw_aff(distance));
  isl_union_pw_aff *side = isl_union_pw_multi_aff_get_union_pw_aff(sign, 0);
  isl_union_pw_multi_aff_free(sign);
  return nt_keep(job, side);
}

// A split around the loop, within whose parts it is parallel; or NULL.
static nt_plan *split_for(nt_level level, nt_values pivots, nt_plan *loop) {
  nt_job *job = level.job;
  NT_EACH (isl_union_pw_aff *const, pivot, pivots) {
    isl_union_pw_aff *side = side_of(job, loop->value, *pivot);
    if (!nt_level_carries(nt_level_inside(level, side), loop->value))
      return nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_LOOP, .value = side, .name = "side", .is_split = true}, loop);
  }
  return NULL;
}

static nt_plan *split_loops(nt_level level, nt_values pivots, nt_plan *plan) {
  nt_plan *split = NULL;
  level = nt_level_only(level, nt_plan_statements(level.job, plan));
  if (plan->kind == NT_PLAN_LOOP) {
    split = nt_level_carries(level, plan->value) ? split_for(level, pivots, plan) : NULL;
    level = nt_level_inside(level, plan->value);
    pivots = nt_values_with(level.job, pivots, plan->value);
  }
  NT_EACH (nt_plan *, child, plan->children)
    *child = split_loops(level, pivots, *child);
  return split ? split : plan;
}

nt_plan *nt_plan_split_at_pivots(nt_level level, nt_plan *plan) {
  return split_loops(level, (nt_values){0}, plan);
}
