// One parallel_for for both backends. A body is an NM_INLINE function in a header; a .c file makes an nm_loop of it
// with backends/openmp/parallel_for.h, and a .cu file with backends/cuda/parallel_for.cuh. There are three kinds:
//
//   index    void body(const Arguments *, int64_t index)
//   details  void body(const Arguments *, const nm_loop_details *)
//   map      T body(const Arguments *, int64_t index, const T *inputs)
//
// A map's Arguments begin with an nm_map. The backend makes its loads and stores, and so can make them wide.
#pragma once

#include "backends/backend.h"

#include <nestmark/indices.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  NM_DYNAMIC_BLOCKS, // as many blocks as the count needs, each run by whichever unit is free
  NM_GRID_STRIDE,    // a fixed grid whose blocks take turns
  NM_STATIC,         // CPU only: one contiguous part per thread
} nm_loop_mode;

typedef struct nm_loop_shape {
  int64_t count;
  nm_loop_mode mode;
  int64_t grid, block; // 0: the backend chooses. Dynamic blocks always choose their grid.
} nm_loop_shape;

typedef struct nm_loop_details {
  int64_t index, total;
  nm_loop_mode mode;
  int64_t round, rounds; // passes of the grid over the count
  int64_t active;        // indices in this block
  bool final;            // this block holds the last index
} nm_loop_details;

enum { NM_MAX_MAP_INPUTS = 4 };

// Arrays of one type. The output is an input, or overlaps none.
typedef struct nm_map {
  void *output;
  const void *input[NM_MAX_MAP_INPUTS];
} nm_map;

// Indices [begin, end) of one block, on the CPU.
typedef struct nm_loop_block {
  const nm_loop_shape *shape;
  int64_t begin, end, round;
  bool streaming; // the loop's data does not fit in the caches
} nm_loop_block;

typedef struct nm_loop {
  const char *label; // what profilers show
  int map_bytes;     // a map: of one element; otherwise 0
  int map_inputs;
  void (*run_block)(const void *arguments, const nm_loop_block *block); // CPU
  const void *kernel[2];                                                // GPU, by mode
} nm_loop;

typedef struct nm_loop_launch {
  nm_loop_shape shape;
  // The rest is optional.
  void *stream;        // instead of the device's
  size_t shared_bytes; // dynamic shared memory per block
  const char *label;   // instead of the loop's
  bool overlapped;     // the GPU may set it up while the kernel before still runs; the body must not use restrict
  int work_bytes;      // for a CPU map: what an element costs, as bytes moved in the same time, if more than it moves
} nm_loop_launch;

// The shape that a launch will have, with nothing left to choose. A map's blocks count threads, not indices, on the
// GPU.
int nm_loop_resolve(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch, nm_loop_shape *shape,
                    nm_error *error);

// Runs the body for every index. On the GPU this only queues the kernel; the arguments are copied before it returns.
int nm_parallel_for(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch, const void *arguments,
                    nm_error *error);

// The details of `index`, in the block that starts at `base`.
NM_INLINE nm_loop_details nm_loop_details_at(const nm_loop_shape *shape, int64_t index, int64_t base, int64_t round,
                                             int64_t rounds) {
  const nm_loop_details details = {index,
                                   shape->count,
                                   shape->mode,
                                   round,
                                   rounds,
                                   nm_min(shape->block, shape->count - base),
                                   base + shape->block >= shape->count};
  return details;
}

NM_INLINE int64_t nm_loop_rounds(const nm_loop_shape *shape) {
  return nm_ceil_div(nm_ceil_div(shape->count, shape->block), shape->grid);
}

#ifdef __cplusplus
}
#endif
