// Runs a stencil on the CPU, in place, a band of steps at a time.
//
// The points are cut into parts, one for each thread. In a band each part first shrinks away from its cuts, sweep by
// sweep, and so needs nothing from another; the wedges around the cuts follow. A thread goes through such a piece in
// blocks that fit its caches and slide back with each sweep, so that all they read is ready and not yet overwritten.
#pragma once

#include "../openmp.h"
#include "sweep.h"

typedef struct nm_stencil {
  const void *variables;
  const nm_sweep *sweeps;
  int sweep_count;         // at most 64
  int point_bytes;         // of all fields
  nm_slope slope;          // of a whole step; no sweep's is steeper
  int64_t period[NM_AXES]; // 0 unless the axis wraps round
  int64_t first_step, end_step;
  int last_phases; // of the last step
  nm_buffers buffers;
  char *totals;        // for each thread, those of NM_STEPS_WITH_TOTALS steps; or NULL
  size_t totals_bytes; // of one step
} nm_stencil;

typedef struct nm_bands {
  nm_region whole;
  int64_t parts[NM_AXES], block[NM_AXES];
  int64_t height; // in steps
  bool team;
  bool in_turn; // a period is too short for even one step's wedge, so each sweep runs whole
} nm_bands;

// Along each axis, either the part that has this number, or the wedge around the cut where that part begins.
typedef struct nm_piece {
  int64_t begin[NM_AXES], end[NM_AXES];
  bool wedge[NM_AXES];
  int64_t part;
} nm_piece;

static inline int64_t nm_bands_extent(const nm_bands *bands, int axis) {
  return bands->whole.end[axis] - bands->whole.begin[axis];
}

// A band's wedges must not meet.
static inline int64_t nm_bands_tallest(const nm_stencil *stencil, const nm_bands *bands, int axis, int64_t parts) {
  const int64_t width = nm_bands_extent(bands, axis) / parts;
  const int64_t spread = stencil->slope.begin[axis] + stencil->slope.end[axis];
  return (parts == 1 && !stencil->period[axis]) || (width && !spread) ? INT64_MAX : width / nm_max(spread, 1);
}

static inline void nm_bands_set_block(nm_bands *bands, int64_t z, int64_t y, int64_t x) {
  bands->block[NM_Z] = z;
  bands->block[NM_Y] = y;
  bands->block[NM_X] = x;
}

static inline int64_t nm_whole_groups(int64_t rows) {
  return nm_ceil_div(rows, NM_ROWS_TOGETHER) * NM_ROWS_TOGETHER;
}

// From one sweep to the next a block stays in a cache. Long rows count for more than the first cache does. A band is as
// tall as keeps what a block slides over near the core.
static inline void nm_bands_choose_blocks(const nm_tile_env *env, const nm_stencil *stencil, nm_bands *bands) {
  enum { LONG_ROW = 2048, FEW_ROWS = 4, MANY_ROWS = 16, PLANES = 4, ROW_SLIDE = 32, PLANE_SLIDE = 8 };
  enum { MOST_ROWS = 12 }; // of a plane's block
  const int64_t near = nm_max(1, nm_level1_bytes(env) / stencil->point_bytes);
  const int64_t far = nm_max(1, nm_level2_bytes(env) / 4 / stencil->point_bytes);
  const int64_t long_row = nm_min(nm_min(LONG_ROW, far), nm_max(1, nm_bands_extent(bands, NM_X)));
  int64_t slide = ROW_SLIDE, slope = stencil->slope.end[NM_Z];
  if (nm_bands_extent(bands, NM_Y) > 1) {
    nm_bands_set_block(bands, nm_whole_groups(PLANES),
                       nm_min(nm_max(MANY_ROWS / 2, far / long_row / PLANES), nm_max(MANY_ROWS, LONG_ROW / long_row)),
                       long_row);
    slide = PLANE_SLIDE;
  } else if (nm_bands_extent(bands, NM_Z) <= 1) {
    nm_bands_set_block(bands, 1, 1, nm_ceil_div(near, 2));
    slide = near / 8;
    slope = stencil->slope.end[NM_X];
  } else {
    nm_bands_set_block(bands, nm_whole_groups(nm_min(nm_max(FEW_ROWS, 2 * far / long_row), MOST_ROWS)), 1, long_row);
  }
  bands->height = nm_max(2, slide / nm_max(2, slope));
}

// Deals the threads' prime factors to the axes, each to the one that leaves the tallest band. Rows are cut last.
static inline void nm_bands_choose_parts(const nm_stencil *stencil, int64_t threads, nm_bands *bands) {
  enum { SHORTEST_ROW = 256 };
  bands->parts[NM_Z] = bands->parts[NM_Y] = bands->parts[NM_X] = 1;
  while (threads > 1) {
    int64_t factor = threads, tallest = -1;
    for (int64_t divisor = 2; divisor < factor; divisor++)
      while (factor % divisor == 0 && divisor < factor)
        factor /= divisor;
    int best = NM_Z;
    for (int axis = NM_Z; axis < NM_AXES; axis++) {
      const int64_t parts = bands->parts[axis] * factor;
      const int64_t height = nm_min(bands->height, nm_bands_tallest(stencil, bands, axis, parts));
      const bool short_rows = axis == NM_X && nm_bands_extent(bands, axis) < parts * SHORTEST_ROW;
      if (height > tallest && !(short_rows && tallest > 0)) {
        tallest = height;
        best = axis;
      }
    }
    if (tallest > 0) {
      bands->parts[best] *= factor;
      bands->height = tallest;
    }
    threads /= factor;
  }
}

// Where a piece stands when its band's sweeps have come so far.
static inline nm_region nm_piece_region(const nm_piece *piece, const int64_t *at_begin, const int64_t *at_end) {
  nm_region region;
  for (int axis = 0; axis < NM_AXES; axis++) {
    region.begin[axis] = piece->begin[axis] + (piece->wedge[axis] ? -at_end[axis] : at_begin[axis]);
    region.end[axis] = piece->end[axis] + (piece->wedge[axis] ? at_begin[axis] : -at_end[axis]);
  }
  return region;
}

// Where a sweep may run in one step of a block.
static inline nm_region nm_block_region(const nm_stencil *stencil, const nm_piece *piece, nm_region block, int64_t step,
                                        const nm_sweep *sweep) {
  int64_t at_begin[NM_AXES], at_end[NM_AXES];
  for (int axis = 0; axis < NM_AXES; axis++) {
    at_begin[axis] = step * stencil->slope.begin[axis] + sweep->slope.begin[axis];
    at_end[axis] = step * stencil->slope.end[axis] + sweep->slope.end[axis];
    block.begin[axis] -= at_end[axis];
    block.end[axis] -= at_end[axis];
  }
  return nm_region_common(block, nm_piece_region(piece, at_begin, at_end));
}

// The wedge around a periodic edge reaches below 0. That side of it lies at the axis's other end.
static inline void nm_run_images(const nm_stencil *stencil, const nm_sweep *sweep, const nm_work *work,
                                 nm_region region) {
  for (int images = 0; images < 1 << NM_AXES; images++) {
    nm_region image = region;
    bool exists = true;
    for (int axis = 0; axis < NM_AXES; axis++)
      if (images >> axis & 1) {
        exists &= stencil->period[axis] && region.begin[axis] < 0;
        image.begin[axis] += stencil->period[axis];
        image.end[axis] += stencil->period[axis];
      }
    if (exists) {
      image = nm_region_common(image, sweep->region);
      nm_run_sweep(sweep, work, &image);
    }
  }
}

// The last step may lack its later phases.
static inline bool nm_sweep_is_due(const nm_stencil *stencil, const nm_sweep *sweep, int64_t step) {
  return step < stencil->end_step - 1 || sweep->phase < stencil->last_phases;
}

// The work of one part in a band's step.
static inline nm_work nm_work_of(const nm_stencil *stencil, int64_t part, int64_t first_step, int64_t step) {
  char *totals =
      stencil->totals ? stencil->totals + (part * NM_STEPS_WITH_TOTALS + step) * stencil->totals_bytes : NULL;
  return (nm_work){stencil->variables, first_step + step, totals, stencil->buffers};
}

static inline void nm_run_block(const nm_stencil *stencil, const nm_piece *piece, nm_region block, int64_t first_step,
                                int64_t steps) {
  const nm_sweep *const end = stencil->sweeps + stencil->sweep_count;
  bool wraps = false;
  for (int axis = 0; axis < NM_AXES; axis++)
    wraps |= stencil->period[axis] && piece->wedge[axis] && !piece->begin[axis];
  // Most blocks never come near the sweeps that set a boundary.
  nm_region visited = block;
  for (int axis = 0; axis < NM_AXES; axis++)
    visited.begin[axis] -= steps * stencil->slope.end[axis];
  uint64_t missed = 0;
  for (int s = 0; s < stencil->sweep_count && !wraps; s++)
    missed |= (uint64_t)(stencil->sweeps[s].fusion.count == 1 &&
                         nm_region_is_empty(nm_region_common(visited, stencil->sweeps[s].region)))
              << s;
  for (int64_t step = 0; step < steps; step++) {
    const nm_work work = nm_work_of(stencil, piece->part, first_step, step);
    for (const nm_sweep *sweeps = stencil->sweeps; sweeps < end; sweeps += sweeps->fusion.count) {
      if (missed >> (sweeps - stencil->sweeps) & 1)
        continue;
      nm_region regions[NM_MOST_FUSED];
      for (int s = 0; s < sweeps->fusion.count; s++) {
        regions[s] = nm_block_region(stencil, piece, block, step, &sweeps[s]);
        regions[s] = wraps ? regions[s] : nm_region_common(regions[s], sweeps[s].region);
        if (!nm_sweep_is_due(stencil, &sweeps[s], work.step))
          regions[s].end[NM_Z] = regions[s].begin[NM_Z];
      }
      if (wraps)
        nm_run_images(stencil, sweeps, &work, regions[0]);
      else
        nm_run_sweeps(sweeps, regions, &work);
    }
  }
}

// Blocks follow each other along Z, so that each finds most of its points in the caches. Rows are cut evenly.
static inline void nm_run_piece(const nm_stencil *stencil, const nm_bands *bands, const nm_piece *piece,
                                int64_t first_step, int64_t steps) {
  int64_t begin[NM_AXES], size[NM_AXES], count[NM_AXES];
  for (int axis = 0; axis < NM_AXES; axis++) {
    const int64_t slide = steps * stencil->slope.end[axis];
    begin[axis] = nm_max(piece->begin[axis], bands->whole.begin[axis]);
    const int64_t end = piece->wedge[axis] ? piece->end[axis] + slide + steps * stencil->slope.begin[axis]
                                           : nm_min(piece->end[axis], bands->whole.end[axis] + slide);
    const int64_t length = nm_max(end - begin[axis], 1);
    count[axis] = nm_max(1, nm_ceil_div(length - (axis == NM_X ? slide : 0), bands->block[axis]));
    size[axis] = axis == NM_X ? nm_ceil_div(length, count[axis]) : bands->block[axis];
  }
  for (int64_t x = begin[NM_X]; x < begin[NM_X] + count[NM_X] * size[NM_X]; x += size[NM_X])
    for (int64_t y = begin[NM_Y]; y < begin[NM_Y] + count[NM_Y] * size[NM_Y]; y += size[NM_Y])
      for (int64_t z = begin[NM_Z]; z < begin[NM_Z] + count[NM_Z] * size[NM_Z]; z += size[NM_Z])
        nm_run_block(stencil, piece, nm_region_of(true, z, z + size[NM_Z], y, y + size[NM_Y], x, x + size[NM_X]),
                     first_step, steps);
}

// What a thread does along one axis. An axis that is cut at all is cut at both its ends too, and the first part's
// thread takes both half wedges there, so that all threads have equal work in each phase. A periodic axis is always
// cut, and those halves are one wedge.
enum { NM_PART, NM_WEDGE, NM_LAST_WEDGE, NM_PIECE_KINDS };

static inline bool nm_axis_is_cut(const nm_stencil *stencil, const nm_bands *bands, int axis) {
  return bands->parts[axis] > 1 || stencil->period[axis];
}

// `kinds` has one of those for each axis, as digits. Returns along how many it is a wedge; -1 if there is no such
// piece.
static inline int nm_find_piece(const nm_stencil *stencil, const nm_bands *bands, int64_t part, int kinds,
                                nm_piece *piece) {
  const int64_t far = INT64_MAX / 4;
  int wedges = 0;
  piece->part = part;
  for (int axis = NM_X; axis >= NM_Z; kinds /= NM_PIECE_KINDS, part /= bands->parts[axis--]) {
    const int64_t parts = bands->parts[axis], number = part % parts, extent = nm_bands_extent(bands, axis);
    const int kind = kinds % NM_PIECE_KINDS;
    const bool cut = nm_axis_is_cut(stencil, bands, axis);
    if ((kind != NM_PART && !cut) || (kind == NM_LAST_WEDGE && (number > 0 || stencil->period[axis])))
      return -1;
    const int64_t first = kind == NM_LAST_WEDGE ? parts : number, last = first + (kind == NM_PART);
    piece->begin[axis] = cut ? bands->whole.begin[axis] + extent * first / parts : -far;
    piece->end[axis] = cut ? bands->whole.begin[axis] + extent * last / parts : far;
    wedges += piece->wedge[axis] = kind != NM_PART;
  }
  return wedges;
}

// All threads of a team call this. A piece depends only on those that are wedges along fewer axes.
static inline void nm_share_band(const nm_stencil *stencil, const nm_bands *bands, int64_t first_step) {
  const int64_t steps = nm_min(bands->height, stencil->end_step - first_step);
  const int64_t parts = bands->parts[NM_Z] * bands->parts[NM_Y] * bands->parts[NM_X];
  int cut_axes = 0;
  for (int axis = 0; axis < NM_AXES; axis++)
    cut_axes += nm_axis_is_cut(stencil, bands, axis);
  for (int phase = 0; phase <= cut_axes; phase++) {
#pragma omp for schedule(static)
    for (int64_t part = 0; part < parts; part++)
      for (int kinds = 0; kinds < (cut_axes ? NM_PIECE_KINDS * NM_PIECE_KINDS * NM_PIECE_KINDS : 1); kinds++) {
        nm_piece piece;
        if (nm_find_piece(stencil, bands, part, kinds, &piece) == phase)
          nm_run_piece(stencil, bands, &piece, first_step, steps);
      }
  }
}

static inline void nm_run_in_turn(const nm_stencil *stencil, int64_t step) {
  const nm_work work = nm_work_of(stencil, 0, step, 0);
  for (int s = 0; s < stencil->sweep_count; s++)
    if (nm_sweep_is_due(stencil, &stencil->sweeps[s], step))
      nm_run_sweep(&stencil->sweeps[s], &work, &stencil->sweeps[s].region);
}

static inline nm_bands nm_plan_bands(const nm_tile_env *env, const nm_stencil *stencil) {
  enum { LEAST_UPDATES_FOR_A_TEAM = 1 << 15 };
  const int64_t steps = stencil->end_step - stencil->first_step;
  nm_bands bands = {.whole = stencil->sweeps[0].region};
  for (int s = 1; s < stencil->sweep_count; s++)
    bands.whole = nm_region_around(bands.whole, stencil->sweeps[s].region);
  for (int axis = 0; axis < NM_AXES; axis++)
    if (stencil->period[axis]) {
      bands.whole.begin[axis] = 0;
      bands.whole.end[axis] = stencil->period[axis];
    }
  const double updates = nm_region_points(bands.whole) * (double)steps * stencil->sweep_count;
  nm_bands_choose_blocks(env, stencil, &bands);
  bands.height = stencil->totals ? nm_min(bands.height, NM_STEPS_WITH_TOTALS) : bands.height;
  for (int axis = 0; axis < NM_AXES; axis++)
    bands.height = nm_min(bands.height, nm_bands_tallest(stencil, &bands, axis, 1));
  bands.in_turn = !bands.height;
  bands.team = env->units > 1 && updates >= LEAST_UPDATES_FOR_A_TEAM && !bands.in_turn;
  nm_bands_choose_parts(stencil, bands.team ? env->units : 1, &bands);
  bands.height = nm_ceil_div(steps, nm_ceil_div(steps, nm_max(bands.height, 1)));
  return bands;
}

// Runs the bands that begin from step `first` up to `end`.
static inline void nm_run_bands(const nm_stencil *stencil, const nm_bands *bands, int64_t first, int64_t end) {
#pragma omp parallel if (bands->team)
  for (int64_t step = first; step < end; step += bands->height)
    if (bands->in_turn)
      nm_run_in_turn(stencil, step);
    else
      nm_share_band(stencil, bands, step);
}
