// Finds the inner loops of a pass that cover whole rows of its arrays, so that one longer loop can take their place.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/contraction/contraction.h"
#include "tiler/patterns/reduction/reduction.h"

// Whether the last `count` loops are the last subscripts, in order, and all but the first of them cover their extent.
static bool runs_on(nt_job *job, const nt_access *access, const nt_interval *sides, int count) {
  const int rank = access->variable->extents.count, depth = access->statement->depth;
  for (int back = 1; back <= count; back++) {
    for (int d = 0; d < rank; d++)
      if (nt_subscript_step(access, d, depth - back) != (d == rank - back))
        return false;
    if (back == count)
      continue;
    isl_pw_aff *extent = rank > back ? access->variable->extents.at[rank - back] : NULL;
    if (!extent || isl_set_is_empty(nt_keep(job, isl_pw_aff_ne_set(isl_pw_aff_copy(sides[depth - back].count),
                                                                   isl_pw_aff_copy(extent)))) != isl_bool_true)
      return false;
  }
  return true;
}

static bool all_run_on(nt_job *job, const nt_phase *pass, const nt_interval *sides, int count) {
  const int depth = nt_depth_of_loops(pass->columns);
  const nt_loops levels = nt_outer_loops(depth) & ~nt_outer_loops(depth - count);
  if (count > depth || levels & ~pass->columns)
    return false;
  NT_EACH (nt_statement *const, statement, pass->statements) {
    if (nt_counters_used((*statement)->value) & levels)
      return false;
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const nt_variable *variable = (*access)->variable;
      const bool is_private = nt_variables_hold(pass->privates, variable);
      if (is_private && variable->dimensions.count)
        return false;
      if (!is_private && !nt_element_at(job, *access, nt_outer_loops(depth - count)) &&
          !(nt_access_is_linear(*access) && runs_on(job, *access, sides, count)))
        return false;
    }
  }
  return true;
}

int nt_coalescible_loops(const nt_rows *region, const nt_phase *pass) {
  nt_job *job = region->scop->job;
  const nt_loops levels = region->rows | pass->columns;
  if (__builtin_popcount(pass->columns) < 2 || !nt_is_flat(region, pass) ||
      nt_least_depth(pass->statements) < nt_depth_of_loops(levels))
    return 1;
  nt_interval sides[NT_MAX_DEPTH];
  if (!nt_fills_one_box(job, pass->statements, levels, sides))
    return 1;
  int count = 1;
  while (all_run_on(job, pass, sides, count + 1))
    count++;
  return count;
}
