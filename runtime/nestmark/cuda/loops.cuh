// Shapes and queues the kernel of a parallel_for.
#pragma once

#include "../parallel_for.h"
#include "launch.cuh"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define NM_NVTX(call) call
#else
#define NM_NVTX(call)
#endif

// The occupancy query always prefers the largest block, but a short map needs small ones to reach every multiprocessor.
static inline int nm_map_block_threads(int64_t threads) {
  return threads <= 1 << 16 ? 128 : threads <= 1 << 22 ? 256 : 1024;
}

// Chooses what the shape leaves open: the block that keeps the most threads resident, and the grid that fills the GPU.
static inline const char *nm_fill_device(const nm_tile_env *env, const void *kernel, size_t shared_bytes,
                                         nm_loop_shape *shape) {
  int least_grid = 0, block = (int)shape->block, resident = 0;
  if (!block)
    NM_TRY(nm_status(cudaOccupancyMaxPotentialBlockSize(&least_grid, &block, kernel, shared_bytes)));
  if (block)
    NM_TRY(nm_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, block, shared_bytes)));
  if (!resident)
    return "a block of so many threads and shared bytes does not fit on this GPU";
  shape->block = block;
  shape->grid = shape->grid ? shape->grid : resident * nm_max(env->units, 1);
  return NULL;
}

static inline const char *nm_cuda_loop_resolve(const nm_tile_env *env, const nm_loop *loop, size_t shared_bytes,
                                               nm_loop_shape *shape) {
  if (shape->mode == NM_STATIC)
    return "the GPU has no static mode";
  const void *kernel = loop->kernel[shape->mode];
  NM_TRY(nm_allow_shared_bytes(kernel, shared_bytes));
  const int64_t per_thread = loop->map_bytes ? NM_WIDEST_ACCESS / loop->map_bytes : 1;
  if (loop->map_bytes && !shape->block)
    shape->block = nm_map_block_threads(shape->count / per_thread);
  if (!shape->block || (shape->mode == NM_GRID_STRIDE && !shape->grid))
    NM_TRY(nm_fill_device(env, kernel, shared_bytes, shape));
  if (shape->mode == NM_DYNAMIC_BLOCKS)
    shape->grid = nm_ceil_div(shape->count, shape->block * per_thread);
  return nm_check_grid(shape->grid);
}

template <class Arguments>
static inline const char *nm_cuda_loop_run(const nm_tile_env *env, const nm_loop *loop, const nm_loop_launch *launch,
                                           const void *arguments) {
  const nm_loop_shape shape = launch->shape;
  const auto kernel = (void (*)(Arguments, nm_loop_shape))loop->kernel[shape.mode];
  NM_NVTX(nvtxRangePushA(launch->label ? launch->label : loop->label));
  const char *failure = nm_launch_as(env, launch->overlapped ? NM_OVERLAPPED : NM_IN_TURN, kernel, nm_dim(shape.grid),
                                     nm_dim(shape.block), launch->shared_bytes, *(const Arguments *)arguments, shape);
  NM_NVTX(nvtxRangePop());
  return failure;
}
