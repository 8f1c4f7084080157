// The classic schedules, `plain` and `tiled`. Neither changes the order of any arithmetic.
#pragma once

#include "tiler/options.h"
#include "tiler/schedule/plan.h"

nt_plan *nt_plan_for_openmp(const nt_scop *scop, nt_statements statements, const nt_options *options);
nt_plan *nt_plan_for_cuda(const nt_scop *scop, nt_statements statements, const nt_options *options);

// A kernel for a band that has a parallel loop, and host loops over waves of tiles for one that has none.
nt_plan *nt_plan_parallel_kernel(nt_level level, nt_band band, const nt_options *options);
nt_plan *nt_plan_wavefront_kernel(nt_level level, nt_band band, const nt_options *options);

// The numbers of the band's loops that carry no dependence.
typedef NT_LIST(int) nt_indices;
nt_indices nt_parallel_loops(nt_level level, nt_band band);

// Whether some loop of the plan is parallel, or, with `waves`, some band has waves of tiles that are.
bool nt_plan_has_parallelism(nt_level level, nt_plan *plan, bool waves);

// How many sequential loops isl's schedule has around its parallel ones, or around a statement that has none.
int nt_sequential_depth(const nt_scop *scop, nt_statements statements);

// Of statements that no pattern took: "map", "reduction" or "recurrence".
const char *nt_classic_kind(const nt_scop *scop, nt_statements statements);
