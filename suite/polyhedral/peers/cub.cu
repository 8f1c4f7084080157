// CUB's scan. It is part of the CUDA Toolkit's headers, and so is compiled in.
#include "backends/cuda/status.h"
#include "suite/benchmark.h"

#include <cub/device/device_scan.cuh>

enum { X, TOTAL };

static cudaError_t scan(const nm_call *call, void *workspace, size_t &bytes) {
  double *totals = workspace ? (double *)call->array[TOTAL] + 1 : nullptr;
  return cub::DeviceScan::InclusiveSum(workspace, bytes, (const double *)call->array[X], totals,
                                       (int)call->problem->extent[0], (cudaStream_t)call->device->stream);
}

// If the query fails, so does the scan.
static size_t scratch_bytes(const nm_call *call) {
  size_t bytes = 1;
  scan(call, nullptr, bytes);
  return bytes;
}

static int run(const nm_call *call, nm_error *error) {
  size_t bytes = call->scratch_bytes;
  if (NM_CUDA_CALL(cudaMemsetAsync(call->array[TOTAL], 0, sizeof(double), (cudaStream_t)call->device->stream)) != 0)
    return -1;
  return NM_CUDA_CALL(scan(call, call->scratch, bytes));
}

static constexpr nm_variant peer() {
  nm_variant variant = {"cub", NM_PEER, run};
  variant.scratch_bytes = scratch_bytes;
  return variant;
}

extern "C" const nm_variant nm_cub_prefix_sum = peer();
