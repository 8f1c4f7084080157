// Independent lines, on either target. Neighbouring lines form a group, and are its lanes. A sweep takes them through
// their steps together, a tile of steps at a time.
#pragma once

#include "../tile.h"
#include "spans.h"

// The elements of an array that a sweep reads or writes: one for each lane at each of `steps`.
typedef struct nm_stream {
  void *array;
  int64_t origin, lane_stride, step_stride; // in elements; the origin is the first lane's at step 0
  nm_span steps;
} nm_stream;

NM_INLINE nm_stream nm_stream_of(const void *array, int64_t origin, int64_t lane_stride, int64_t step_stride,
                                 nm_span steps) {
  const nm_stream stream = {(void *)array, origin, lane_stride, step_stride, steps};
  return stream;
}

// Tiles start at multiples of their length, which keeps them aligned if the array is.
NM_INLINE int64_t nm_first_tile_of(nm_span steps, int tile) {
  return nm_floor_div(steps.begin, tile) * tile;
}
