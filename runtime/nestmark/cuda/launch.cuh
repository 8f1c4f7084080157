// The one place where kernels are queued. Nothing here waits, so a graph can capture it.
#pragma once

#include "../env.h"
#include "thread.cuh"

static inline const char *nm_status(cudaError_t status) {
  if (status == cudaSuccess)
    return NULL;
  cudaGetLastError(); // or the caller's next check would report it again
  return cudaGetErrorString(status);
}

// Too large an extent saturates, so that the launch fails and does not wrap round.
static inline dim3 nm_dim(int64_t x, int64_t y = 1, int64_t z = 1) {
  return dim3((unsigned)nm_min(x, UINT32_MAX), (unsigned)nm_min(y, UINT32_MAX), (unsigned)nm_min(z, UINT32_MAX));
}

static inline const char *nm_check_grid(int64_t blocks) {
  return blocks > INT32_MAX ? "a grid is beyond CUDA's limit of 2^31 - 1 blocks" : NULL;
}

// A block's `shared_bytes`.
extern __shared__ __align__(16) unsigned char nm_shared_memory[];

typedef enum {
  NM_IN_TURN,
  NM_OVERLAPPED,  // set up while the kernel before it ends: programmatic dependent launch, from sm_90
  NM_COOPERATIVE, // all its blocks run at once, or the launch fails
} nm_launch_order;

// An overlapped kernel calls this before it touches memory, so it sees the stream's order as any other does. It must
// not read through __restrict__ pointers, whose loads the compiler may move above the wait.
static __device__ __forceinline__ void nm_await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// A kernel compiled for less than sm_90 has no such wait, even on a later GPU. One file's kernels are all compiled
// alike, so each file asks once for a kind of GPU.
static inline const char *nm_kernel_can_overlap(const nm_tile_env *env, const void *kernel, bool *can) {
  static thread_local int capability_asked, compiled_for;
  if (env->capability >= 90 && env->capability != capability_asked) {
    cudaFuncAttributes attributes;
    NM_TRY(nm_status(cudaFuncGetAttributes(&attributes, kernel)));
    compiled_for = attributes.ptxVersion;
    capability_asked = env->capability;
  }
  *can = env->capability >= 90 && compiled_for >= 90;
  return NULL;
}

static inline const char *nm_allow_shared_bytes(const void *kernel, size_t shared_bytes) {
  if (shared_bytes <= NM_DEFAULT_SHARED_BYTES)
    return NULL;
  const int bytes = (int)(shared_bytes < INT32_MAX ? shared_bytes : INT32_MAX);
  return nm_status(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

// Queues kernel(arguments...) on the environment's stream.
template <typename... Parameters, typename... Arguments>
static inline const char *nm_launch_as(const nm_tile_env *env, nm_launch_order order, void (*kernel)(Parameters...),
                                       dim3 grid, dim3 block, size_t shared_bytes, Arguments... arguments) {
  NM_TRY(nm_check_grid(grid.x));
  NM_TRY(nm_allow_shared_bytes((const void *)kernel, shared_bytes));
  cudaLaunchAttribute attribute = {};
  bool has_attribute = order == NM_COOPERATIVE;
  if (order == NM_COOPERATIVE) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else if (order == NM_OVERLAPPED) {
    NM_TRY(nm_kernel_can_overlap(env, (const void *)kernel, &has_attribute));
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t launch = {};
  launch.gridDim = grid;
  launch.blockDim = block;
  launch.dynamicSmemBytes = shared_bytes;
  launch.stream = (cudaStream_t)env->stream;
  launch.attrs = &attribute;
  launch.numAttrs = has_attribute;
  return nm_status(cudaLaunchKernelEx(&launch, kernel, arguments...));
}

template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_shared(const nm_tile_env *env, Kernel kernel, dim3 grid, dim3 block,
                                           size_t shared_bytes, Arguments... arguments) {
  return nm_launch_as(env, NM_IN_TURN, kernel, grid, block, shared_bytes, arguments...);
}

template <typename Kernel, typename... Arguments>
static inline const char *nm_launch(const nm_tile_env *env, Kernel kernel, dim3 grid, dim3 block,
                                    Arguments... arguments) {
  return nm_launch_as(env, NM_IN_TURN, kernel, grid, block, 0, arguments...);
}
