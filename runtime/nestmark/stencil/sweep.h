// The sweeps of a stencil on the CPU, and how those that share a loop divide their points with it.
#pragma once

#include "fusion.h"

// How far a sweep has to stay behind the start of its step, along each axis: at a piece's end, and at its beginning.
typedef struct nm_slope {
  int end[NM_AXES], begin[NM_AXES];
} nm_slope;

// The fields that need no place in the source's arrays. Each has a buffer over the same box of points.
typedef struct nm_buffers {
  char *memory;
  int64_t length;      // of each, in elements
  int64_t pitch[NM_X]; // along Z and Y
  int64_t origin;      // the index of the box's first point, less which a point's index is its place in a buffer
} nm_buffers;

// Rows and buffers begin at whole cache lines, but not all in the same sets of the cache. `memory` may be NULL.
static inline nm_buffers nm_buffers_over(nm_region box, void *memory) {
  enum { LINE = NM_LINE_BYTES / sizeof(float), CROWDED = 16 * LINE };
  const int64_t width = nm_max(0, box.end[NM_X] - box.begin[NM_X]), lines = nm_ceil_div(width, LINE) * LINE;
  const int64_t row = width < 4 * LINE ? width : lines + (lines % CROWDED ? 0 : LINE);
  const int64_t layer = nm_times(row, box.end[NM_Y] - box.begin[NM_Y]);
  const int64_t length =
      (nm_ceil_div(nm_times(layer, box.end[NM_Z] - box.begin[NM_Z]), NM_LINE_BYTES) | 1) * NM_LINE_BYTES;
  const int64_t origin = memory ? box.begin[NM_Z] * layer + box.begin[NM_Y] * row + box.begin[NM_X] : 0;
  return (nm_buffers){memory, length, {layer, row}, origin};
}

// The buffer that follows those whose elements have so many bytes together.
NM_INLINE void *nm_buffer(const nm_buffers *buffers, int earlier_bytes) {
  return buffers->memory + earlier_bytes * buffers->length;
}

NM_INLINE int64_t nm_buffer_index(const nm_buffers *buffers, int64_t z, int64_t y, int64_t x) {
  return z * buffers->pitch[NM_Z] + y * buffers->pitch[NM_Y] + x - buffers->origin;
}

// What a sweep is given besides its points.
typedef struct nm_work {
  const void *variables; // the source's
  int64_t step;
  void *totals; // this thread's parts of the step's totals
  nm_buffers buffers;
} nm_work;

// The steps whose totals are kept at once.
enum { NM_STEPS_WITH_TOTALS = 32 };

typedef void nm_loops(const nm_work *work, const nm_region *region);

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
  nm_loops *run_edge; // outside the interior; NULL if `run` serves there too
  nm_region interior;
  int phase;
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

static inline void nm_run_sweep(const nm_sweep *sweep, const nm_work *work, const nm_region *region) {
  const nm_region inside = sweep->run_edge ? nm_region_common(*region, sweep->interior) : *region;
  if (!nm_region_is_empty(inside))
    sweep->run(work, &inside);
  for (int side = 0; sweep->run_edge && side < NM_SIDES; side++) {
    const nm_region edge = nm_region_beside(*region, inside, side);
    if (!nm_region_is_empty(edge))
      sweep->run_edge(work, &edge);
  }
}

// Finds the points that the shared loop can take. False if there are none, or their ends would cost more than rows so
// short save. A row leaves room at its start for the loop's history.
static inline bool nm_find_core(const nm_sweep *sweeps, const nm_region *regions, nm_region *core) {
  enum { LEAST_VECTORS = 64 };
  const nm_fusion *fusion = &sweeps->fusion;
  for (int axis = 0; axis < NM_AXES; axis++) {
    int64_t begin = INT64_MIN, end = INT64_MAX;
    for (int s = 0; s < fusion->count; s++) {
      const int64_t lag = nm_fused_lag(&sweeps[s], axis, fusion->lanes);
      begin = nm_max(begin, regions[s].begin[axis] + lag);
      end = nm_min(end, regions[s].end[axis] + lag);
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
    core->begin[axis] = begin;
    core->end[axis] = end;
  }
  return true;
}

// Runs each sweep on the part of its region that lies before or after the core along `axis`, and level with it along
// the outer axes.
static inline void nm_run_beside(const nm_sweep *sweeps, const nm_region *regions, const nm_work *work,
                                 const nm_region *core, int axis, bool after) {
  for (int s = 0; s < sweeps->fusion.count; s++) {
    nm_region box;
    for (int a = 0; a < NM_AXES; a++) {
      const int64_t lag = nm_fused_lag(&sweeps[s], a, sweeps->fusion.lanes);
      box.begin[a] = a < axis ? core->begin[a] - lag : a == axis && after ? core->end[a] - lag : regions[s].begin[a];
      box.end[a] = a < axis ? core->end[a] - lag : a == axis && !after ? core->begin[a] - lag : regions[s].end[a];
    }
    nm_run_sweep(&sweeps[s], work, &box);
  }
}

// Runs a sweep and those that are fused with it, each on its region. Among the shared loop's points no dependence
// points backwards along any axis, so the core and the boxes around it may run in the order in which they lie.
static inline void nm_run_sweeps(const nm_sweep *sweeps, const nm_region *regions, const nm_work *work) {
  nm_region core;
  if (!sweeps->fusion.run || !nm_find_core(sweeps, regions, &core)) {
    for (int s = 0; s < sweeps->fusion.count; s++)
      nm_run_sweep(&sweeps[s], work, &regions[s]);
    return;
  }
  for (int axis = NM_Z; axis <= NM_X; axis++)
    nm_run_beside(sweeps, regions, work, &core, axis, false);
  sweeps->fusion.run(work, &core);
  for (int axis = NM_X; axis >= NM_Z; axis--)
    nm_run_beside(sweeps, regions, work, &core, axis, true);
}
