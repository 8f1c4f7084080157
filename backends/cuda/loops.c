#include "backends/cuda/loops.h"

#include "backends/cuda/occupancy.h"

#include <nvtx3/nvToolsExt.h>

enum { DEFAULT_SHARED_LIMIT = 48 * 1024, PACK_BYTES = 16 };

// The occupancy query always prefers the largest block, but a short map needs small ones to reach every multiprocessor.
static int map_block(int64_t threads) {
  return threads <= 1 << 16 ? 128 : threads <= 1 << 22 ? 256 : 1024;
}

int nm_cuda_loop_resolve(const nm_loop *loop, size_t shared_bytes, nm_loop_shape *shape, nm_error *error) {
  if (shape->mode == NM_STATIC)
    return nm_fail(error, "%s: the GPU has no static mode", loop->label);
  const void *kernel = loop->kernel[shape->mode];
  if (shared_bytes > DEFAULT_SHARED_LIMIT &&
      NM_CUDA_CALL(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        (int)nm_min((int64_t)shared_bytes, INT32_MAX))) != 0)
    return -1;
  const int64_t per_thread = loop->map_bytes ? PACK_BYTES / loop->map_bytes : 1;
  if (loop->map_bytes && !shape->block)
    shape->block = map_block(shape->count / per_thread);
  if (!shape->block || (shape->mode == NM_GRID_STRIDE && !shape->grid)) {
    int grid = 0, block = (int)shape->block;
    if (nm_cuda_occupancy(kernel, shared_bytes, &grid, &block, error) != 0)
      return -1;
    shape->block = block;
    shape->grid = shape->grid ? shape->grid : grid;
  }
  if (shape->mode == NM_DYNAMIC_BLOCKS)
    shape->grid = nm_ceil_div(shape->count, shape->block * per_thread);
  return 0;
}

nm_kernel_launch nm_cuda_loop_kernel(const nm_loop *loop, const nm_loop_launch *launch, const nm_loop_shape *shape,
                                     const void *arguments, void *pointers[2]) {
  pointers[0] = (void *)arguments;
  pointers[1] = (void *)shape;
  return (nm_kernel_launch){
      .kernel = loop->kernel[shape->mode],
      .grid = shape->count ? shape->grid : 0,
      .block = (int)shape->block,
      .shared_bytes = launch->shared_bytes,
      .arguments = pointers,
      .overlapped = launch->overlapped,
  };
}

int nm_cuda_loop_queue(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch,
                       const nm_loop_shape *shape, const void *arguments, nm_error *error) {
  void *pointers[2];
  const nm_kernel_launch kernel = nm_cuda_loop_kernel(loop, launch, shape, arguments, pointers);
  nvtxRangePushA(launch->label ? launch->label : loop->label);
  const int status = nm_kernel_queue(device, launch->stream ? launch->stream : device->stream, &kernel, error);
  nvtxRangePop();
  return status;
}
