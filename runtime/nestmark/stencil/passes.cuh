// Divides a stencil's steps into passes over memory, and each pass into blocks.
#pragma once

#include "../cuda.cuh"
#include "region.h"

// What the tiler has built into a kernel.
struct nm_stencil_pipeline {
  int steps;                           // of a pass, at most
  int trip_cost;                       // for a thread at a boundary, in operations
  int lag;                             // the trips from a layer's load to its last store
  int resident;                        // blocks on a multiprocessor
  int width[NM_AXES];                  // of a tile along Y and X
  int before[NM_AXES], after[NM_AXES]; // how much of it is overlap, which the steps spoil
};

struct nm_stencil_pass {
  nm_stencil_pipeline pipeline;
  int64_t extent[NM_AXES];
  int stride[NM_AXES]; // from a tile to the next
  unsigned tiles[NM_AXES];
  unsigned helpers; // further blocks in each row of tiles: none, or one for either end
  int64_t first_step;
  int steps;
  bool last;

  // The places whose results a block stores. Tiles at a boundary take twice as long as others, so they start first, and
  // those at the ends of a row give the later half of their layers to a helper.
  __device__ nm_region places_of(unsigned block) const {
    const unsigned in_row = block % (tiles[NM_X] + helpers), row = block / (tiles[NM_X] + helpers);
    const unsigned order[] = {row / tiles[NM_Y], row % tiles[NM_Y], in_row < helpers ? in_row : in_row - helpers};
    nm_region own;
#pragma unroll
    for (int axis = NM_Z; axis <= NM_X; axis++) {
      const unsigned number = (order[axis] ? order[axis] : tiles[axis]) - 1;
      const int64_t begin = (int64_t)number * stride[axis] + (axis == NM_Z ? 0 : pipeline.before[axis]);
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

// A pass cannot work in place, since tiles read their neighbours' places: it goes from the arrays to copies of them,
// or back. An odd number of passes begins at the copies.
struct nm_stencil_plan {
  nm_stencil_pass shape;
  int64_t steps, passes, blocks, slots;

  nm_stencil_plan(const nm_tile_env *env, const nm_stencil_pipeline &pipeline, const nm_region &whole,
                  int64_t first_step, int64_t end_step)
      : shape(), steps(end_step - first_step), passes(nm_ceil_div(steps, pipeline.steps)), blocks(1),
        slots(nm_max(env->units, 1) * pipeline.resident) {
    shape.pipeline = pipeline, shape.first_step = first_step;
    for (int axis = NM_X; axis >= NM_Z; axis--) {
      // Nothing spoils a tile from beyond the arrays' edges.
      const int overlap = axis == NM_Z ? 0 : pipeline.before[axis] + pipeline.after[axis];
      shape.extent[axis] = whole.end[axis];
      shape.stride[axis] = axis == NM_Z ? choose_layers() : pipeline.width[axis] - overlap;
      const int64_t tiles = nm_max(1, nm_ceil_div(shape.extent[axis] - overlap, shape.stride[axis]));
      shape.tiles[axis] = (unsigned)tiles;
      // Helpers would only add work where most tiles are at a boundary, as in three dimensions.
      if (axis == NM_X && tiles >= 4 && whole.end[NM_Y] == 1 && whole.end[NM_Z] > 1)
        shape.helpers = 2;
      blocks = nm_times(blocks, axis == NM_X ? tiles + shape.helpers : tiles);
    }
  }

  nm_stencil_pass pass(int64_t number) const {
    nm_stencil_pass pass = shape;
    pass.first_step += number * shape.pipeline.steps;
    pass.steps = (int)nm_min(shape.pipeline.steps, steps - number * shape.pipeline.steps);
    pass.last = number == passes - 1;
    return pass;
  }

  bool reads_copies(int64_t number) const {
    return (passes - number) % 2;
  }

  template <typename T> const char *prepare(const nm_tile_env *env, T *copy, const T *array, int64_t length) const {
    const cudaStream_t stream = (cudaStream_t)env->stream;
    return reads_copies(0)
               ? nm_status(cudaMemcpyAsync(copy, array, length * sizeof(T), cudaMemcpyDeviceToDevice, stream))
               : NULL;
  }

  // Whether this is faster than `launches` for each step, which together move `place_bytes` for each place. The rates
  // are an H100's; only their ratios matter.
  bool beats_plain(const nm_region &swept, int launches, int place_bytes) const {
    const double launch_ns = 1400, pass_ns = 3000, unit_bytes_per_ns = 20;
    const double operation_ns = 0.6 + 0.4 * fmin(1, (double)blocks / (double)slots); // a lone warp runs faster
    const double copy_cost = 0.6, short_pass_cost = 0.5; // in passes: one that is not full has no inner trips
    const double count =
        (double)passes + reads_copies(0) * copy_cost + (steps % shape.pipeline.steps > 0) * short_pass_cost;
    const double tiled = pass_ns + trips(blocks, shape.stride[NM_Z]) * shape.pipeline.trip_cost * operation_ns;
    const double unit_bytes = nm_region_places(swept) * place_bytes * shape.pipeline.resident / (double)slots;
    const double plain = launches * launch_ns + unit_bytes / unit_bytes_per_ns;
    return is_possible() && count * tiled < (double)steps * plain;
  }

private:
  // Only a second step shows which fields carry values between steps. Pitches are of 32 bits.
  bool is_possible() const {
    const bool one_row = shape.extent[NM_Z] == 1 && shape.extent[NM_Y] == 1;
    const int64_t layer_bytes = nm_times(nm_times(shape.extent[NM_Y], shape.extent[NM_X]), sizeof(double));
    return steps > 1 && blocks <= INT_MAX && (one_row || layer_bytes <= INT_MAX);
  }

  // Tiles at a boundary are slower, so the last wave ends raggedly.
  double trips(int64_t tiles, int64_t layers) const {
    const double ragged_end = shape.helpers ? 0.3 : 0.6;
    return ((double)nm_ceil_div(tiles, slots) + ragged_end) *
           (double)(layers + shape.pipeline.before[NM_Z] + shape.pipeline.lag);
  }

  // Each cut along Z costs the trips that fill a pipeline, but may use multiprocessors that would be idle.
  int choose_layers() const {
    const int64_t most_layers = 1 << 24, most_waves = 8, extent = nm_max(shape.extent[NM_Z], 1);
    const double least_gain = 1.03; // a block's start has a cost of its own
    int64_t best = nm_min(extent, most_layers);
    for (int64_t waves = 1; waves <= most_waves; waves++) {
      const int64_t layers = nm_min(nm_ceil_div(extent, nm_max(1, waves * slots / blocks)), most_layers);
      if (least_gain * trips(blocks * nm_ceil_div(extent, layers), layers) <
          trips(blocks * nm_ceil_div(extent, best), best))
        best = layers;
    }
    return (int)best;
  }
};
