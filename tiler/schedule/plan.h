// A schedule tree with one loop per node, which also says how each loop is to be run.
#pragma once

#include "tiler/analysis/dependences.h"

// Functions of the statement instances, one per loop.
typedef NT_LIST(isl_union_pw_aff *) nt_values;

typedef struct nt_plan nt_plan;
typedef NT_LIST(nt_plan *) nt_plans;

typedef enum {
  NT_PLAN_STATEMENT,
  NT_PLAN_SEQUENCE,
  NT_PLAN_LOOP,
  NT_PLAN_TILE,   // its child runs one tile, whose `axes` say when it is full
  NT_PLAN_STAGE,  // on the GPU: its child runs one step of a block's sequential tile loops, its `axes`
  NT_PLAN_KERNEL, // its child runs on the GPU. `axes` are spread over a block's threads, so no loop runs over them
  NT_PLAN_REGION, // its `statements` run in an order that is checked apart
} nt_plan_kind;

// One dimension of a tile.
typedef struct nt_axis {
  isl_union_pw_aff *value;
  const char *name;
  const nt_plan *tiles; // the loop over floor(value / tiles->tile)
  int threads;
} nt_axis;

typedef NT_LIST(nt_axis) nt_axes;

// A temporary of which each iteration of a loop declares its own.
typedef struct nt_local {
  const nt_variable *temporary;
  const nt_variable *shape; // of one copy, under its name in the code
} nt_local;

struct nt_plan {
  nt_plan_kind kind;
  nt_plans children;
  nt_statement *statement;
  nt_statements statements;

  // A loop runs its child for each value, in increasing order.
  isl_union_pw_aff *value;
  const char *name;
  bool permutable;      // with its child, which is a loop too: a run of such loops is a band
  bool parallel;        // over OpenMP threads, or over blocks
  bool collapsible;     // it is parallel too, and directly inside the loop that the threads take
  bool vector;          // over SIMD lanes
  bool uneven;          // its trips differ in cost
  bool serial_if_small; // the threads take it only where its work repays starting them
  bool wavefront;
  bool unrolled;
  bool is_split;       // its values are -1, 0 and 1, and each has code of its own, with no counter
  const char *clauses; // of a vector loop, for OpenMP; or NULL
  int tile;            // where it runs over tiles, their size
  int grid;            // where it runs over blocks, how many are requested
  NT_LIST(nt_local) locals;

  nt_axes axes;          // outermost first: the last one of a kernel is threadIdx.x
  nt_accesses strided;   // of a kernel: the reads that neighbouring threads make far apart
  int helpers;           // of a kernel: each computing thread has this many others that only help it to copy
  bool threads_exchange; // of a kernel: one thread may depend on another
  bool promotes;         // of a kernel: to registers and shared memory
};

// What the loops around a node have settled.
typedef struct nt_level {
  nt_job *job;
  const nt_scop *scop;
  nt_values outer;
  isl_union_map *open; // the dependences between instances that agree in all of `outer`
} nt_level;

nt_level nt_level_top(const nt_scop *scop);
nt_level nt_level_inside(nt_level level, isl_union_pw_aff *value);
nt_level nt_level_only(nt_level level, nt_statements statements);

// Whether an open dependence leads to a lower value.
bool nt_level_goes_back(nt_level level, isl_union_pw_aff *value);

// Whether an open dependence joins two different values.
bool nt_level_carries(nt_level level, isl_union_pw_aff *value);

// From the instances to the tuple of their values.
isl_union_map *nt_values_map(nt_job *job, nt_values values, isl_union_set *instances);
nt_values nt_values_with(nt_job *job, nt_values values, isl_union_pw_aff *another);

nt_plan *nt_plan_wrap(nt_job *job, nt_plan node, nt_plan *child);
nt_plan *nt_plan_sequence(nt_job *job, nt_plans children);
nt_statements nt_plan_statements(nt_job *job, const nt_plan *plan);
bool nt_plan_has_loop(const nt_plan *plan);

typedef struct nt_band {
  nt_plans loops; // none where the node is no loop
  nt_plan *body;
} nt_band;

nt_band nt_band_at(nt_job *job, nt_plan *plan);

// New loops, like those given, around `body`, as one band.
nt_plan *nt_band_build(nt_job *job, nt_plans loops, nt_plan *body);

nt_plans nt_plans_without(nt_job *job, nt_plans plans, int index);

// Loops with no child yet: one over the tiles of a loop, and one over the sum of the first `count` of several.
nt_plan *nt_loop_over_tiles(nt_job *job, const nt_plan *loop, int size);
nt_plan *nt_loop_over_waves(nt_job *job, nt_plans loops, int count);

// Nests those loops themselves around `body`, since axes point to them.
nt_plan *nt_loops_close(nt_job *job, nt_plans loops, nt_plan *body);

// A copy with only these statements. With `level`, also without the loops that then have one trip.
nt_plan *nt_plan_restrict(nt_job *job, nt_plan *plan, nt_statements statements, const nt_level *level);

// The order in the source.
nt_plan *nt_plan_source(nt_job *job, const nt_scop *scop, nt_statements statements);

// The order that isl's scheduler finds. It seeks deep bands, as Pluto does; with `parallel_first`, it gives up a band
// whose outer loop is sequential for a wavefront around parallel loops, as PPCG does.
nt_plan *nt_plan_compute(nt_level level, nt_statements statements, bool parallel_first);

// The source's perfectly nested loops as one band, each skewed by those around it; NULL if no small skew will do.
nt_plan *nt_plan_skewed(nt_level level, nt_statements statements);

// Makes the names of loops and axes differ from those around them and from the function's variables. `taken` holds the
// names in scope, separated by spaces; a new one joins them.
void nt_plan_settle_names(const nt_scop *scop, nt_plan *plan, const char *taken);
const char *nt_settle_name(const nt_scop *scop, const char *stem, const char **taken);

// `stem`, or a name like it, that no variable of the function has.
const char *nt_free_name(const nt_scop *scop, const char *stem);
