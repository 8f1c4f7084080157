// What a careful person does to a nest with OpenMP, short of tiling it for the caches. No arithmetic changes its order.
#pragma once

#include "tiler/schedule/plan.h"

// Brings parallel loops out of sequential ones, so that threads start once, and interleaves chains of dependences.
nt_plan *nt_plain_arrange(nt_level level, nt_plan *plan);

// Once the threads have their loops: deals equal iterations out statically, and leaves little work to one thread.
void nt_plain_share_out(nt_level level, nt_plan *plan);

// The values of the plan's loops around a statement, outermost first, without those over tiles.
nt_values nt_point_loops(nt_job *job, const nt_plan *plan, const nt_statement *statement);

// A loop over strips of a loop that no dependence crosses, with the loop itself moved innermost.
nt_plan *nt_plan_sink_strips(nt_job *job, const nt_plan *loop, int size);
