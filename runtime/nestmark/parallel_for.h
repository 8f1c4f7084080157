// One parallel_for for both backends. A body is an NM_INLINE function in a header; a .c file makes an nm_loop of it
// with openmp/parallel_for.h, and a .cu file with cuda/parallel_for.cuh. There are three kinds:
//
//   index    void body(const Arguments *, int64_t index)
//   details  void body(const Arguments *, const nm_loop_details *)
//   map      T body(const Arguments *, int64_t index, const T *inputs)
//
// A map's Arguments begin with an nm_map. The backend makes its loads and stores, and so can make them wide.
#pragma once

#include "env.h"
#include "indices.h"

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

typedef struct nm_loop_launch {
  nm_loop_shape shape;
  // The rest is optional.
  size_t shared_bytes; // dynamic shared memory per block
  const char *label;   // instead of the loop's
  bool overlapped;     // the GPU may set it up while the kernel before still runs; the body must not use restrict
  int work_bytes;      // for a CPU map: what an element costs, as bytes moved in the same time, if more than it moves
  int64_t cache_bytes; // for a CPU map: of all the last-level caches that the threads use, if they use several
} nm_loop_launch;

// It carries its backend's functions, so that C can call a loop for the GPU.
typedef struct nm_loop nm_loop;
struct nm_loop {
  const char *label; // what profilers show
  int map_bytes;     // a map: of one element; otherwise 0
  int map_inputs;
  const char *(*resolve)(const nm_tile_env *env, const nm_loop *loop, size_t shared_bytes, nm_loop_shape *shape);
  const char *(*run)(const nm_tile_env *env, const nm_loop *loop, const nm_loop_launch *resolved,
                     const void *arguments);
  void (*run_block)(const void *arguments, const nm_loop_block *block); // CPU
  const void *kernel[2];                                                // GPU, by mode
};

// The shape that a launch will have, with nothing left to choose. A map's blocks count threads, not indices, on the
// GPU. Returns NULL, or why there can be no such launch.
static inline const char *nm_loop_resolve(const nm_tile_env *env, const nm_loop *loop, const nm_loop_launch *launch,
                                          nm_loop_shape *shape) {
  *shape = launch->shape;
  if (shape->count < 0 || shape->grid < 0 || shape->block < 0 || shape->grid > INT32_MAX || shape->block > INT32_MAX ||
      (unsigned)shape->mode > NM_STATIC)
    return "a loop's count, mode, grid or block is out of range";
  if ((env->capability > 0) == (loop->run_block != NULL))
    return "the loop was compiled for another backend than the environment's";
  return loop->resolve(env, loop, launch->shared_bytes, shape);
}

// Runs the body for every index, and returns NULL or why it failed. On the GPU this only queues the kernel on the
// environment's stream; the arguments are copied before it returns.
static inline const char *nm_parallel_for(const nm_tile_env *env, const nm_loop *loop, const nm_loop_launch *launch,
                                          const void *arguments) {
  nm_loop_launch resolved = *launch;
  NM_TRY(nm_loop_resolve(env, loop, launch, &resolved.shape));
  return resolved.shape.count ? loop->run(env, loop, &resolved, arguments) : NULL;
}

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
