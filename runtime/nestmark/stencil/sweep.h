// The sweeps of a stencil on the CPU, and how those that share a loop divide their places with it.
#pragma once

#include "fusion.h"

// How far a sweep has to stay behind the start of its step, along each axis: at a piece's end, and at its beginning.
typedef struct nm_slope {
  int end[NM_AXES], begin[NM_AXES];
} nm_slope;

typedef void nm_loops(const void *variables, int64_t step, const nm_region *region);

// Loops that run `count` sweeps at once, in whole vectors and whole groups of rows.
typedef struct nm_fusion {
  int count;
  nm_loops *run; // NULL: they run in turn
  int64_t history, lanes;
  int64_t skew; // of the first sweep's field from a whole vector
} nm_fusion;

typedef struct nm_sweep {
  nm_loops *run;
  nm_region region;
  nm_slope slope;
  nm_fusion fusion; // with the next sweeps, whose own is not used; a count of 1 if there is none
} nm_sweep;

// `pitch` is the length of the field's rows. Where they lie about a multiple of 4 KiB apart, all that the loop touches
// would compete for the same few lines of the first cache.
static inline nm_fusion nm_fusion_of(int count, nm_loops *run, int history, const void *field, size_t element_bytes,
                                     int64_t pitch) {
  enum { PAGE = 4096, NEAR = 256 };
  const bool crowded = ((uint64_t)pitch * element_bytes + NEAR) % PAGE < 2 * (uint64_t)NEAR;
  const size_t lanes = NM_VECTOR_BYTES / element_bytes;
  return (nm_fusion){count, crowded ? NULL : run, history, (int64_t)lanes,
                     (int64_t)((uintptr_t)field / element_bytes % lanes)};
}

// How far a sweep stays behind the loop that it shares.
static inline int64_t nm_fused_lag(const nm_sweep *sweep, int axis, int64_t lanes) {
  return sweep->slope.end[axis] * (axis == NM_X ? lanes : 1);
}

static inline void nm_run_sweep(const nm_sweep *sweep, const void *variables, int64_t step, const nm_region *region) {
  if (!nm_region_is_empty(*region))
    sweep->run(variables, step, region);
}

// Finds the places that the shared loop can take. False if there are none, or rows are too short to repay their rims.
// A row leaves room at its start for the loop's history.
static inline bool nm_find_core(const nm_sweep *sweeps, const nm_region *regions, nm_region *core) {
  enum { LEAST_VECTORS = 64 };
  const nm_fusion *fusion = &sweeps->fusion;
  for (int axis = 0; axis < NM_AXES; axis++) {
    int64_t begin = INT64_MIN, end = INT64_MAX;
    for (int s = 0; s < fusion->count; s++) {
      const int64_t lag = nm_fused_lag(&sweeps[s], axis, fusion->lanes);
      begin = nm_max(begin, regions[s].begin[axis] + lag), end = nm_min(end, regions[s].end[axis] + lag);
    }
    if (axis == NM_X) {
      begin += (fusion->history - 1) * fusion->lanes;
      begin += -(fusion->skew + begin) & (fusion->lanes - 1);
      end -= (end - begin) & (fusion->lanes - 1);
    }
    if (axis == NM_Z)
      end -= (end - begin) % NM_ROWS_TOGETHER;
    if (end - begin < (axis == NM_X ? LEAST_VECTORS * fusion->lanes : 1))
      return false;
    core->begin[axis] = begin, core->end[axis] = end;
  }
  return true;
}

// Runs each sweep on the part of its region that lies before or after the core along `axis`, and level with it along
// the outer axes.
static inline void nm_run_rim(const nm_sweep *sweeps, const nm_region *regions, const void *variables, int64_t step,
                              const nm_region *core, int axis, bool after) {
  for (int s = 0; s < sweeps->fusion.count; s++) {
    nm_region rim;
    for (int a = 0; a < NM_AXES; a++) {
      const int64_t lag = nm_fused_lag(&sweeps[s], a, sweeps->fusion.lanes);
      rim.begin[a] = a < axis ? core->begin[a] - lag : a == axis && after ? core->end[a] - lag : regions[s].begin[a];
      rim.end[a] = a < axis ? core->end[a] - lag : a == axis && !after ? core->begin[a] - lag : regions[s].end[a];
    }
    nm_run_sweep(&sweeps[s], variables, step, &rim);
  }
}

// Runs a sweep and those that are fused with it, each on its region. Among the shared loop's places no dependence
// points backwards along any axis, so the core and the boxes around it may run in the order in which they lie.
static inline void nm_run_sweeps(const nm_sweep *sweeps, const nm_region *regions, const void *variables,
                                 int64_t step) {
  nm_region core;
  if (!sweeps->fusion.run || !nm_find_core(sweeps, regions, &core)) {
    for (int s = 0; s < sweeps->fusion.count; s++)
      nm_run_sweep(&sweeps[s], variables, step, &regions[s]);
    return;
  }
  for (int axis = NM_Z; axis <= NM_X; axis++)
    nm_run_rim(sweeps, regions, variables, step, &core, axis, false);
  sweeps->fusion.run(variables, step, &core);
  for (int axis = NM_X; axis >= NM_Z; axis--)
    nm_run_rim(sweeps, regions, variables, step, &core, axis, true);
}
