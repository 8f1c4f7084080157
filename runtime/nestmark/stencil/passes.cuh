// Divides a stencil's steps into passes over memory, and each pass into blocks.
#pragma once

#include "../cuda.cuh"
#include "region.h"

// What the tiler has built into a kernel.
struct nm_stencil_pipeline {
  int steps;                           // of a pass, at most
  int phases;                          // of a step
  int iteration_cost;                  // for a thread at a boundary, in operations
  int lag;                             // the iterations from a layer's load to its last store
  int resident;                        // blocks on a multiprocessor
  int most_layers;                     // of a block
  bool copies;                         // some field cannot be updated in place
  int width[NM_AXES];                  // of a tile along Y and X
  int before[NM_AXES], after[NM_AXES]; // how much of it is halo
  unsigned periodic;                   // one bit for each axis
};

struct nm_stencil_pass {
  nm_stencil_pipeline pipeline;
  int64_t extent[NM_AXES];
  int stride[NM_AXES]; // from a tile to the next
  unsigned tiles[NM_AXES];
  unsigned helpers; // further blocks in each row of tiles: none, or one for either end
  int64_t first_step;
  int idle_steps;  // at its start, where there are too few to fill it; `first_step` counts them
  int last_phases; // of its last step
  bool last;

  __device__ bool is_full() const {
    return !idle_steps && last_phases == pipeline.phases;
  }

  __device__ bool runs(int step, int phase) const {
    return step >= idle_steps && (!phase || step < pipeline.steps - 1 || phase < last_phases);
  }

  // The first tile has no halo before it, and the last none after it, unless the axis is periodic.
  __host__ __device__ bool has_open_ends(int axis) const {
    return axis != NM_Z && !(pipeline.periodic >> axis & 1);
  }

  // The points whose results a block stores. Tiles at a boundary take twice as long as others, so they start first, and
  // those at the ends of a row give the later half of their layers to a helper.
  __device__ nm_region points_of(unsigned block) const {
    const unsigned in_row = block % (tiles[NM_X] + helpers), row = block / (tiles[NM_X] + helpers);
    const unsigned order[] = {row / tiles[NM_Y], row % tiles[NM_Y], in_row < helpers ? in_row : in_row - helpers};
    nm_region own;
#pragma unroll
    for (int axis = NM_Z; axis <= NM_X; axis++) {
      const unsigned number = (order[axis] ? order[axis] : tiles[axis]) - 1;
      const int64_t begin = (int64_t)number * stride[axis] + (has_open_ends(axis) ? pipeline.before[axis] : 0);
      own.begin[axis] = number == 0 ? 0 : begin;
      own.end[axis] = number == tiles[axis] - 1 ? extent[axis] : begin + stride[axis];
    }
    const int64_t middle = (own.begin[NM_Z] + own.end[NM_Z]) / 2;
    if (in_row < helpers)
      own.begin[NM_Z] = middle;
    else if (in_row < 2 * helpers)
      own.end[NM_Z] = middle;
    return own;
  }
};

// Where tiles read their neighbours' points of a field that changes, a pass goes from the array to a copy of it, or
// back. An odd number of passes begins at the copies.
struct nm_stencil_plan {
  nm_stencil_pass shape;
  int64_t steps, passes, blocks, slots;

  nm_stencil_plan(const nm_tile_env *env, const nm_stencil_pipeline &pipeline, const nm_region &whole,
                  int64_t first_step, int64_t end_step, int last_phases)
      : shape(), steps(end_step - first_step), passes(nm_ceil_div(steps, pipeline.steps)), blocks(1),
        slots(nm_max(env->units, 1) * pipeline.resident) {
    shape.pipeline = pipeline;
    shape.first_step = first_step;
    shape.last_phases = last_phases;
    for (int axis = NM_X; axis >= NM_Z; axis--) {
      const int halo = pipeline.before[axis] + pipeline.after[axis];
      shape.extent[axis] = whole.end[axis];
      shape.stride[axis] = axis == NM_Z ? choose_layers() : pipeline.width[axis] - halo;
      const int64_t tiles =
          nm_max(1, nm_ceil_div(shape.extent[axis] - (shape.has_open_ends(axis) ? halo : 0), shape.stride[axis]));
      shape.tiles[axis] = (unsigned)tiles;
      // Helpers would only add work where most tiles are at a boundary, as in three dimensions.
      if (axis == NM_X && tiles >= 4 && whole.end[NM_Y] == 1 && whole.end[NM_Z] > 1)
        shape.helpers = 2;
      blocks = nm_times(blocks, axis == NM_X ? tiles + shape.helpers : tiles);
    }
  }

  nm_stencil_pass pass(int64_t number) const {
    nm_stencil_pass pass = shape;
    pass.last = number == passes - 1;
    pass.idle_steps = pass.last ? (int)(passes * shape.pipeline.steps - steps) : 0;
    pass.first_step += number * shape.pipeline.steps - pass.idle_steps;
    pass.last_phases = pass.last ? shape.last_phases : shape.pipeline.phases;
    return pass;
  }

  bool reads_copies(int64_t number) const {
    return shape.pipeline.copies && (passes - number) % 2;
  }

  // Pitches, in bytes, and periods are of 32 bits. A halo may wrap round only once.
  bool is_possible(int64_t longest_pitch) const {
    bool possible = blocks <= INT_MAX && longest_pitch <= INT_MAX;
    for (int axis = NM_Z; axis <= NM_X; axis++)
      if (shape.pipeline.periodic >> axis & 1)
        possible &= shape.extent[axis] > shape.pipeline.before[axis] + shape.pipeline.after[axis] &&
                    shape.extent[axis] <= INT_MAX / 2;
    return possible;
  }

  template <typename T> const char *prepare(const nm_tile_env *env, T *copy, const T *array, int64_t length) const {
    const cudaStream_t stream = (cudaStream_t)env->stream;
    return reads_copies(0)
               ? nm_status(cudaMemcpyAsync(copy, array, length * sizeof(T), cudaMemcpyDeviceToDevice, stream))
               : NULL;
  }

  // Whether this is faster than `launches` for each step, which together move `point_bytes` for each place. The rates
  // are an H100's; only their ratios matter.
  bool beats_plain(const nm_region &swept, int launches, int point_bytes) const {
    const double launch_ns = 1400, pass_ns = 3000, unit_bytes_per_ns = 20;
    const double operation_ns = 0.6 + 0.4 * fmin(1, (double)blocks / (double)slots); // a lone warp runs faster
    const double copy_cost = 0.6, short_pass_cost = 0.5; // in passes: one that is not full has no inner iterations
    const double count =
        (double)passes + reads_copies(0) * copy_cost + (steps % shape.pipeline.steps > 0) * short_pass_cost;
    const double tiled =
        pass_ns + iterations(blocks, shape.stride[NM_Z]) * shape.pipeline.iteration_cost * operation_ns;
    const double unit_bytes = nm_region_points(swept) * point_bytes * shape.pipeline.resident / (double)slots;
    const double plain = launches * launch_ns + unit_bytes / unit_bytes_per_ns;
    return count * tiled < (double)steps * plain;
  }

private:
  // Tiles at a boundary are slower, so the last wave ends raggedly.
  double iterations(int64_t tiles, int64_t layers) const {
    const double ragged_end = shape.helpers ? 0.3 : 0.6;
    return ((double)nm_ceil_div(tiles, slots) + ragged_end) *
           (double)(layers + shape.pipeline.before[NM_Z] + shape.pipeline.lag);
  }

  // Each cut along Z costs the iterations that fill a pipeline, but may use multiprocessors that would be idle.
  int choose_layers() const {
    const int64_t most_layers = shape.pipeline.most_layers, most_waves = 8, extent = nm_max(shape.extent[NM_Z], 1);
    const double least_gain = 1.03; // a block's start has a cost of its own
    int64_t best = nm_min(extent, most_layers);
    for (int64_t waves = 1; waves <= most_waves; waves++) {
      const int64_t layers = nm_min(nm_ceil_div(extent, nm_max(1, waves * slots / blocks)), most_layers);
      if (least_gain * iterations(blocks * nm_ceil_div(extent, layers), layers) <
          iterations(blocks * nm_ceil_div(extent, best), best))
        best = layers;
    }
    return (int)best;
  }
};
