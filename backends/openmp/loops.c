#include "backends/openmp/loops.h"

#include "backends/openmp/team.h"

#include <nestmark/openmp/vector.h>

// Long enough for the prefetchers to get going, and to hide the cost of handing a block out.
enum { LONGEST_BLOCK = 16384, BLOCKS_PER_THREAD = 8 };

static int64_t whole_lines(int64_t indices) {
  return nm_max(1, nm_ceil_div(indices, NM_LINE_FLOATS)) * NM_LINE_FLOATS;
}

void nm_openmp_loop_resolve(const nm_device *device, nm_loop_shape *shape) {
  const int64_t threads = device->info.units;
  if (shape->mode == NM_STATIC)
    shape->block = whole_lines(nm_ceil_div(shape->count, threads));
  else if (!shape->block)
    shape->block = nm_min(LONGEST_BLOCK, whole_lines(shape->count / (threads * BLOCKS_PER_THREAD)));
  if (shape->mode != NM_GRID_STRIDE)
    shape->grid = nm_ceil_div(shape->count, shape->block);
  else if (!shape->grid)
    shape->grid = threads;
}

static void run_block(const nm_loop *loop, const void *arguments, nm_loop_block block, int64_t number) {
  block.begin = number * block.shape->block;
  block.end = nm_min(block.shape->count, block.begin + block.shape->block);
  loop->run_block(arguments, &block);
}

static void run_dynamic_blocks(const nm_loop *loop, const void *arguments, nm_loop_block block) {
#pragma omp parallel for schedule(dynamic)
  for (int64_t number = 0; number < block.shape->grid; number++)
    run_block(loop, arguments, block, number);
}

static void run_grid_stride(const nm_loop *loop, const void *arguments, nm_loop_block block) {
  const int64_t grid = block.shape->grid, blocks = nm_ceil_div(block.shape->count, block.shape->block);
#pragma omp parallel for schedule(static, 1) firstprivate(block)
  for (int64_t first = 0; first < nm_min(grid, blocks); first++)
    for (block.round = 0; first + block.round * grid < blocks; block.round++)
      run_block(loop, arguments, block, first + block.round * grid);
}

void nm_openmp_loop_run(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch,
                        const nm_loop_shape *shape, const void *arguments) {
  const int64_t bytes = shape->count * loop->map_bytes * (loop->map_inputs + 1);
  const nm_loop_block whole = {.shape = shape, .end = shape->count, .streaming = nm_exceeds_caches(device, bytes)};
  if (loop->map_bytes && !nm_worth_a_team(device, nm_max(bytes, shape->count * launch->work_bytes)))
    loop->run_block(arguments, &whole);
  else if (shape->mode == NM_DYNAMIC_BLOCKS)
    run_dynamic_blocks(loop, arguments, whole);
  else
    run_grid_stride(loop, arguments, whole); // a static loop is one round of it
}
