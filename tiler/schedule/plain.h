// What a careful person does to a nest with OpenMP, short of tiling it for the caches. No arithmetic changes its order.
#pragma once

#include "tiler/schedule/plan.h"

// Brings parallel loops out of sequential ones, so that threads start once, and interleaves chains of dependences.
nt_plan *nt_plain_arrange(nt_level level, nt_plan *plan);

// Cuts each sequential loop that this makes parallel into the iterations before, at and after an outer loop's value.
nt_plan *nt_plan_split_at_pivots(nt_level level, nt_plan *plan);

// Once the threads have their loops: deals equal iterations out statically, leaves little work to one thread,
// and leaves short loops to the compiler, which unrolls them.
void nt_plain_share_out(nt_level level, nt_plan *plan);

// The values of the plan's loops around a statement, outermost first, without tiles and splits.
nt_values nt_point_loops(nt_job *job, const nt_plan *plan, const nt_statement *statement);

// A loop over strips of a loop that no dependence crosses, with the loop itself moved innermost.
nt_plan *nt_plan_sink_strips(nt_job *job, const nt_plan *loop, int size);
