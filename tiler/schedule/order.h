// The order in which a pattern says that it runs a region, for the check to hold against the source.
#pragma once

#include "tiler/analysis/conflicts.h"
#include "tiler/schedule/plan.h"

typedef struct nt_order {
  nt_plan *plan;
  NT_LIST(nt_accesses) totals; // each group only combines terms into totals, so its accesses may come in any order
  nt_accesses inputs;          // reads that are done before any of the region's writes
  nt_variables copied;         // temporaries that get storage of their own for each life
} nt_order;

// Runs the components one after another, each with all the loops that its statements share in parallel. Every
// reduction is reordered, and every temporary that lives for one iteration of those loops is copied.
nt_order nt_order_in_parallel(const nt_scop *scop, nt_components components);

// Parallel loops over these levels of the statements, around `body`.
nt_plan *nt_plan_parallel_loops(nt_job *job, nt_statements statements, nt_loops levels, nt_plan *body);

// The source's order of the instances that have the same counters at these levels.
nt_plan *nt_plan_within(const nt_scop *scop, nt_statements statements, nt_loops levels);
