// Queuing a loop's kernel from C.
#pragma once

#include "backends/backend.h"
#include "backends/cuda/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nm_kernel_launch {
  const void *kernel;
  int64_t grid;
  int block;
  size_t shared_bytes;
  void **arguments;
  bool overlapped;
} nm_kernel_launch;

// Kernels compiled for less than sm_90 cannot wait for the one before, so they are launched in turn.
static inline bool nm_kernel_overlaps(const nm_device *device, const nm_kernel_launch *launch) {
  return launch->overlapped && device->info.gpu.kernel_capability >= 90;
}

// Fails for a grid beyond CUDA's limit, which would otherwise wrap round.
int nm_kernel_check(const nm_kernel_launch *launch, nm_error *error);

// An empty grid launches nothing.
int nm_kernel_queue(const nm_device *device, void *stream, const nm_kernel_launch *launch, nm_error *error);

#ifdef __cplusplus
}
#endif
