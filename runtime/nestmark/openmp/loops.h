// Deals the blocks of a parallel_for to the threads.
#pragma once

#include "../parallel_for.h"
#include "machine.h"

// Long enough for the prefetchers to get going, and to hide the cost of handing a block out.
enum { NM_LONGEST_BLOCK = 16384, NM_BLOCKS_PER_THREAD = 8 };

static inline int64_t nm_whole_lines(int64_t indices) {
  return nm_max(1, nm_ceil_div(indices, NM_LINE_FLOATS)) * NM_LINE_FLOATS;
}

static inline const char *nm_openmp_loop_resolve(const nm_tile_env *env, const nm_loop *loop, size_t shared_bytes,
                                                 nm_loop_shape *shape) {
  (void)loop;
  (void)shared_bytes;
  const int64_t threads = nm_threads(env);
  if (shape->mode == NM_STATIC)
    shape->block = nm_whole_lines(nm_ceil_div(shape->count, threads));
  else if (!shape->block)
    shape->block = nm_min(NM_LONGEST_BLOCK, nm_whole_lines(shape->count / (threads * NM_BLOCKS_PER_THREAD)));
  if (shape->mode != NM_GRID_STRIDE)
    shape->grid = nm_ceil_div(shape->count, shape->block);
  else if (!shape->grid)
    shape->grid = threads;
  return NULL;
}

static inline void nm_run_loop_block(const nm_loop *loop, const void *arguments, nm_loop_block block, int64_t number) {
  block.begin = number * block.shape->block;
  block.end = nm_min(block.shape->count, block.begin + block.shape->block);
  loop->run_block(arguments, &block);
}

static inline void nm_run_dynamic_blocks(int threads, const nm_loop *loop, const void *arguments, nm_loop_block block) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t number = 0; number < block.shape->grid; number++)
    nm_run_loop_block(loop, arguments, block, number);
}

static inline void nm_run_grid_stride(int threads, const nm_loop *loop, const void *arguments, nm_loop_block block) {
  const int64_t grid = block.shape->grid, blocks = nm_ceil_div(block.shape->count, block.shape->block);
#pragma omp parallel for num_threads(threads) schedule(static, 1) firstprivate(block)
  for (int64_t first = 0; first < nm_min(grid, blocks); first++)
    for (block.round = 0; first + block.round * grid < blocks; block.round++)
      nm_run_loop_block(loop, arguments, block, first + block.round * grid);
}

static inline const char *nm_openmp_loop_run(const nm_tile_env *env, const nm_loop *loop, const nm_loop_launch *launch,
                                             const void *arguments) {
  const nm_loop_shape *shape = &launch->shape;
  const int64_t bytes = shape->count * loop->map_bytes * (loop->map_inputs + 1);
  const int64_t cache_bytes = launch->cache_bytes ? launch->cache_bytes : nm_last_level_bytes(env);
  const nm_loop_block whole = {shape, 0, shape->count, 0, bytes > cache_bytes};
  if (loop->map_bytes && !nm_worth_a_team(env, nm_max(bytes, shape->count * launch->work_bytes)))
    loop->run_block(arguments, &whole);
  else if (shape->mode == NM_DYNAMIC_BLOCKS)
    nm_run_dynamic_blocks(nm_threads(env), loop, arguments, whole);
  else
    nm_run_grid_stride(nm_threads(env), loop, arguments, whole); // a static loop is one round of it
  return NULL;
}
