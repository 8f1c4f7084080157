// The analysis gives a temporary a copy for each iteration of its parallel loops. Where a plan keeps such an iteration
// whole, the copy is a local variable of the loop's body again, which the compiler holds in registers.
#include "tiler/schedule/locals.h"

#include "tiler/analysis/footprint.h"
#include "tiler/read/irregular.h"

static int copy_rank(const nt_variable *temporary) {
  return temporary->extents.count - temporary->dimensions.count;
}

// Of one copy.
static nt_variable *shape_of(const nt_scop *scop, const nt_variable *temporary) {
  nt_variable *shape = nt_duplicate(scop->job, temporary, sizeof *temporary);
  shape->name = nt_free_name(scop, nt_format(scop->job, "%s_local", temporary->name));
  shape->extents.at += copy_rank(temporary);
  shape->extents.count = temporary->dimensions.count;
  return shape;
}

// Whether each iteration of the loops around the level uses one copy, and no value that another has written.
static bool lives_in_iteration(nt_level level, nt_statements users, const nt_variable *temporary) {
  nt_job *job = level.job;
  isl_union_map *writes = nt_scop_accesses(level.scop, temporary, true),
                *reads = nt_scop_accesses(level.scop, temporary, false);
  isl_union_map *iteration = nt_values_map(job, level.outer, nt_domain_of(job, users));
  isl_union_map *unwritten, *flow = isl_union_map_copy(nt_flow_between(level.scop, writes, reads, &unwritten));
  flow = isl_union_map_apply_range(isl_union_map_apply_domain(flow, isl_union_map_copy(iteration)),
                                   isl_union_map_copy(iteration));
  if (isl_union_map_is_identity(nt_keep(job, flow)) != isl_bool_true ||
      isl_union_map_is_empty(unwritten) != isl_bool_true)
    return false;
  isl_union_map *accesses = isl_union_map_union(isl_union_map_copy(writes), isl_union_map_copy(reads));
  const nt_maps used =
      nt_maps_of(job, nt_keep(job, isl_union_map_apply_domain(accesses, isl_union_map_copy(iteration))));
  if (used.count != 1)
    return false;
  isl_map *copies =
      isl_map_project_out(isl_map_copy(used.at[0]), isl_dim_out, copy_rank(temporary), temporary->dimensions.count);
  return isl_map_is_single_valued(nt_keep(job, copies)) == isl_bool_true;
}

// Gives it to the innermost loop that can have it.
static bool place(nt_level level, nt_plan *plan, nt_statements users, nt_local local) {
  if (nt_statements_using(level.job, nt_plan_statements(level.job, plan), local.temporary).count != users.count)
    return false;
  if (plan->kind == NT_PLAN_LOOP)
    level.outer = nt_values_with(level.job, level.outer, plan->value);
  NT_EACH (nt_plan *const, child, plan->children)
    if (place(level, *child, users, local))
      return true;
  if (plan->kind != NT_PLAN_LOOP || plan->is_split || !lives_in_iteration(level, users, local.temporary))
    return false;
  NT_PUSH(level.job, plan->locals, local);
  return true;
}

void nt_plan_find_locals(nt_level top, nt_plan *plan) {
  const nt_statements statements = nt_plan_statements(top.job, plan);
  NT_EACH (nt_variable *const, temporary, top.scop->temporaries) {
    const nt_statements users = nt_statements_using(top.job, statements, *temporary);
    if (copy_rank(*temporary) <= 0 || !users.count || nt_any_irregular(users) ||
        !nt_is_local_to(top.scop, statements, *temporary))
      continue;
    const nt_local local = {*temporary, shape_of(top.scop, *temporary)};
    if (nt_stack_elements(local.shape))
      place(top, plan, users, local);
  }
}
