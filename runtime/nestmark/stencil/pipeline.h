// Runs a pipeline with no time loop on the CPU, in overlapped tiles. A thread takes a tile through all the sweeps, and
// each sweep also computes the halo that later ones read. What passes between them stays in the thread's buffers.
#pragma once

#include "../openmp.h"
#include "sweep.h"

typedef struct nm_halo {
  int before[NM_AXES], after[NM_AXES];
} nm_halo;

// A field of the source that passes through a buffer, because tiles compute some of its points twice.
typedef struct nm_staged_field {
  void *start;            // its point 0
  int64_t pitch[NM_AXES]; // in elements
  int element_bytes, earlier_bytes;
  nm_region read, written; // what is read but not written comes from the array
} nm_staged_field;

typedef struct nm_tiling {
  nm_region whole;
  nm_halo halo; // the widest
  int64_t size[NM_AXES], count[NM_AXES];
  int threads;
  int64_t thread_bytes; // of scratch memory
} nm_tiling;

typedef struct nm_pipeline {
  const void *variables;
  const nm_sweep *sweeps;
  const nm_halo *halos;
  int sweep_count;
  const nm_staged_field *staged;
  int staged_count;
  char *buffers;
  char *totals; // as in nm_stencil
  size_t totals_bytes;
} nm_pipeline;

static inline nm_region nm_region_with_halo(nm_region region, const nm_halo *halo) {
  for (int axis = 0; axis < NM_AXES; axis++) {
    region.begin[axis] -= halo->before[axis];
    region.end[axis] += halo->after[axis];
  }
  return region;
}

// A tile's fields fit the second cache, unless its halo would then cost too much. Rows are long, for the prefetcher.
static inline nm_tiling nm_tiling_of(const nm_tile_env *env, nm_region whole, nm_halo halo, int point_bytes,
                                     int buffer_bytes) {
  enum { LONG_ROW = 4096, MOST_LAYERS = 48, LEAST_HALOS = 4, TILES_PER_THREAD = 4 };
  nm_tiling tiling = {whole, halo, .threads = 1};
  const double points = nm_region_points(whole), bytes = points * point_bytes;
  if (nm_worth_a_team(env, bytes < INT32_MAX ? (int64_t)bytes : INT32_MAX))
    tiling.threads = env->units;
  const double share = tiling.threads > 1 ? points / tiling.threads / TILES_PER_THREAD : points;
  int64_t room = (int64_t)fmin((double)nm_level2_bytes(env) / 2 / point_bytes, share);
  for (int axis = NM_X; axis >= NM_Z; axis--) {
    const int64_t extent = nm_max(1, whole.end[axis] - whole.begin[axis]);
    const int64_t least = nm_max(1, (int64_t)LEAST_HALOS * (halo.before[axis] + halo.after[axis]));
    const int64_t wanted = axis == NM_X   ? nm_min(LONG_ROW, room)
                           : axis == NM_Z ? nm_min(MOST_LAYERS, room)
                           : least > 1    ? (int64_t)sqrt((double)room)
                                          : 1;
    tiling.count[axis] = nm_ceil_div(extent, nm_max(wanted, least));
    tiling.size[axis] = nm_ceil_div(extent, tiling.count[axis]);
    if (axis == NM_Z && tiling.size[axis] < extent)
      tiling.size[axis] = nm_ceil_div(tiling.size[axis], NM_ROWS_TOGETHER) * NM_ROWS_TOGETHER;
    tiling.count[axis] = nm_ceil_div(extent, tiling.size[axis]);
    room /= tiling.size[axis];
  }
  const nm_region tile = nm_region_of(true, 0, tiling.size[NM_Z], 0, tiling.size[NM_Y], 0, tiling.size[NM_X]);
  tiling.thread_bytes = nm_buffers_over(nm_region_with_halo(tile, &halo), NULL).length * buffer_bytes;
  return tiling;
}

static inline int64_t nm_tiling_bytes(nm_tiling tiling) {
  return tiling.thread_bytes * tiling.threads;
}

NM_INLINE void nm_copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                                size_t bytes) {
  for (int64_t i = 0; i < count; i++)
    memcpy(to + i * to_step * bytes, from + i * from_step * bytes, bytes);
}

// The steps are in elements.
static inline void nm_copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                               size_t bytes) {
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, count * bytes);
  else if (bytes == sizeof(double))
    nm_copy_elements(to, to_step, from, from_step, count, sizeof(double));
  else if (bytes == sizeof(float))
    nm_copy_elements(to, to_step, from, from_step, count, sizeof(float));
  else if (bytes == sizeof(short))
    nm_copy_elements(to, to_step, from, from_step, count, sizeof(short));
  else
    nm_copy_elements(to, to_step, from, from_step, count, 1);
}

static inline void nm_stage(const nm_staged_field *field, const nm_buffers *buffers, nm_region box, bool to_array) {
  const int64_t x = box.begin[NM_X], count = box.end[NM_X] - x, bytes = field->element_bytes, *pitch = field->pitch;
  for (int64_t z = box.begin[NM_Z]; count > 0 && z < box.end[NM_Z]; z++)
    for (int64_t y = box.begin[NM_Y]; y < box.end[NM_Y]; y++) {
      char *array = (char *)field->start + (z * pitch[NM_Z] + y * pitch[NM_Y] + x * pitch[NM_X]) * bytes;
      char *buffer = (char *)nm_buffer(buffers, field->earlier_bytes) + nm_buffer_index(buffers, z, y, x) * bytes;
      if (to_array)
        nm_copy_row(array, pitch[NM_X], buffer, 1, count, bytes);
      else
        nm_copy_row(buffer, 1, array, pitch[NM_X], count, bytes);
    }
}

static inline void nm_run_tile(const nm_pipeline *pipeline, const nm_tiling *tiling, nm_region tile, int thread) {
  const nm_region all = nm_region_with_halo(tile, &tiling->halo);
  nm_work work = {pipeline->variables, .step = 0};
  if (pipeline->totals)
    work.totals = pipeline->totals + (size_t)thread * NM_STEPS_WITH_TOTALS * pipeline->totals_bytes;
  if (pipeline->buffers)
    work.buffers = nm_buffers_over(all, pipeline->buffers + thread * tiling->thread_bytes);
  for (int f = 0; f < pipeline->staged_count; f++) {
    const nm_staged_field *field = &pipeline->staged[f];
    const nm_region read = nm_region_common(all, field->read), written = nm_region_common(read, field->written);
    for (int side = 0; side < NM_SIDES; side++)
      nm_stage(field, &work.buffers, nm_region_beside(read, written, side), false);
  }
  for (int s = 0; s < pipeline->sweep_count; s++) {
    const nm_region box = nm_region_common(nm_region_with_halo(tile, &pipeline->halos[s]), pipeline->sweeps[s].region);
    nm_run_sweep(&pipeline->sweeps[s], &work, &box);
  }
  for (int f = 0; f < pipeline->staged_count; f++)
    nm_stage(&pipeline->staged[f], &work.buffers, nm_region_common(tile, pipeline->staged[f].written), true);
}

// A thread's tiles follow each other along Z, so that each finds its halo in the caches.
static inline void nm_run_pipeline(const nm_pipeline *pipeline, nm_tiling tiling) {
  const int64_t *count = tiling.count, tiles = count[NM_Z] * count[NM_Y] * count[NM_X];
#pragma omp parallel for schedule(static) if (tiling.threads > 1)
  for (int thread = 0; thread < tiling.threads; thread++)
    for (int64_t number = tiles * thread / tiling.threads; number < tiles * (thread + 1) / tiling.threads; number++) {
      nm_region tile;
      int64_t rest = number;
      for (int axis = 0; axis < NM_AXES; rest /= count[axis++]) {
        tile.begin[axis] = tiling.whole.begin[axis] + rest % count[axis] * tiling.size[axis];
        tile.end[axis] = tile.begin[axis] + tiling.size[axis];
      }
      nm_run_tile(pipeline, &tiling, tile, thread);
    }
}
