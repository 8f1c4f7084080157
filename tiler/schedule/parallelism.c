// Which loops of a plan can run in parallel.
#include "tiler/analysis/conflicts.h"
#include "tiler/analysis/footprint.h"
#include "tiler/analysis/reductions.h"
#include "tiler/schedule/classic.h"

nt_indices nt_parallel_loops(nt_level level, nt_band band) {
  nt_indices parallel = {0};
  level = nt_level_only(level, nt_plan_statements(level.job, band.body));
  for (int i = 0; i < band.loops.count; i++)
    if (!nt_level_carries(level, band.loops.at[i]->value))
      NT_PUSH(level.job, parallel, i);
  return parallel;
}

bool nt_plan_has_parallelism(nt_level level, nt_plan *plan, bool waves) {
  const nt_band band = nt_band_at(level.job, plan);
  if ((waves && band.loops.count > 1) || (band.loops.count && nt_parallel_loops(level, band).count))
    return true;
  if (plan->kind == NT_PLAN_LOOP)
    level = nt_level_inside(nt_level_only(level, nt_plan_statements(level.job, plan)), plan->value);
  for (int i = 0; i < plan->children.count; i++)
    if (nt_plan_has_parallelism(level, plan->children.at[i], waves))
      return true;
  return false;
}

static int sequential_depth(nt_level level, nt_plan *plan) {
  const nt_band band = nt_band_at(level.job, plan);
  if (band.loops.count && nt_parallel_loops(level, band).count)
    return 0;
  if (plan->kind == NT_PLAN_LOOP)
    level = nt_level_inside(nt_level_only(level, nt_plan_statements(level.job, plan)), plan->value);
  int deepest = 0;
  NT_EACH (nt_plan *const, child, plan->children)
    nt_raise(&deepest, sequential_depth(level, *child));
  return deepest + (plan->kind == NT_PLAN_LOOP);
}

int nt_sequential_depth(const nt_scop *scop, nt_statements statements) {
  const nt_level top = nt_level_top(scop);
  return nt_long_loops(statements) ? sequential_depth(top, nt_plan_compute(top, statements, true)) : 0;
}

const char *nt_classic_kind(const nt_scop *scop, nt_statements statements) {
  nt_job *job = scop->job;
  const nt_components components = nt_find_components(job, statements, scop->dependences);
  const char *kind = "map";
  NT_EACH (const nt_statements, component, components) {
    const nt_conflicts conflicts = nt_conflicts_among(scop, *component);
    NT_EACH (const nt_conflict *const, conflict, conflicts) {
      const nt_access *const *access = (*conflict)->access;
      if (!(*conflict)->apart)
        continue;
      if (access[0]->statement != access[1]->statement || !nt_same_element(job, access[0], access[1]) ||
          !nt_update_of(job, access[0]->statement, access[0]).op)
        return "recurrence";
      kind = "reduction";
    }
  }
  return kind;
}
