// Enough of CUDA to run the tiler's kernels on the host, as C++.
//
// A block's threads are cooperative: each runs alone up to its next barrier, in rising order in one block and in
// falling order in the next. A missing barrier therefore gives a wrong result on every run, not by chance.
#pragma once

#include "record.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ thread_local // static, and yet it may follow `extern`
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __syncthreads() shim_barrier(__LINE__)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x_ = 1, unsigned y_ = 1, unsigned z_ = 1) : x(x_), y(y_), z(z_) {}
};

typedef void *cudaStream_t;
enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration, cudaErrorLaunchFailure };
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount = 4,
  cudaDevAttrComputeCapabilityMajor = 9,
  cudaDevAttrComputeCapabilityMinor = 0,
  cudaDevAttrL2CacheSize = 1 << 20,
};

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

enum cudaLaunchAttributeID { cudaLaunchAttributeCooperative, cudaLaunchAttributeProgrammaticStreamSerialization };

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  struct {
    int cooperative, programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute *attrs;
  unsigned numAttrs;
};

extern "C" {
shim_record shim;
}

__align__(16) __shared__ unsigned char nm_shared_memory[227 << 10];

static dim3 threadIdx, blockIdx, blockDim, gridDim;

enum { SHIM_MAX_THREADS = 1024, SHIM_STACK_BYTES = 1 << 17, SHIM_ENDED = -1, SHIM_NO_STACK = -1 };
enum { SHIM_WARP_BARRIER = 1 << 24 }; // added to its line

// A context only gets a thread onto its stack, once: swapcontext makes a system call, and _longjmp does not.
static struct {
  jmp_buf scheduler, start[SHIM_MAX_THREADS], barrier[SHIM_MAX_THREADS];
  bool has_stack[SHIM_MAX_THREADS];
  char stack[SHIM_MAX_THREADS][SHIM_STACK_BYTES];
  void (*kernel)(void *arguments);
  void *arguments;
  bool turn[SHIM_MAX_THREADS]; // of each thread's shuffles
  int running;                 // SHIM_NO_STACK while a thread runs on the scheduler's own stack
  int stop;                    // the line of the barrier at which the last thread stopped, or SHIM_ENDED
} shim_block;

static inline void shim_barrier(int line) {
  if (line == shim.ignored_barrier)
    return;
  shim_block.stop = line;
  if (shim_block.running != SHIM_NO_STACK && !_setjmp(shim_block.barrier[shim_block.running]))
    _longjmp(shim_block.scheduler, 1);
}

static inline double rsqrt(double x) {
  return 1 / sqrt(x);
}

static inline float rsqrtf(float x) {
  return 1 / sqrtf(x);
}

// Only one thread runs at a time.
static inline void __threadfence() {}

template <typename T> static void atomicMin(T *least, T value) {
  *least = value < *least ? value : *least;
}

template <typename T> static void atomicMax(T *most, T value) {
  *most = value > *most ? value : *most;
}

template <typename T> static T atomicAdd(T *sum, T term) {
  return (*sum += term) - term;
}

// All of a warp's threads must come to the same shuffles and warp barriers.
#define __syncwarp() shim_barrier(SHIM_WARP_BARRIER + __LINE__)

template <typename T> static T shim_shuffle(T value, int distance) {
  static T posted[2][SHIM_MAX_THREADS]; // in turn, since a thread posts again before the last has read
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, lane = thread % 32 + distance;
  T *const board = posted[shim_block.turn[thread] ^= 1];
  board[thread] = value;
  __syncwarp();
  return lane >= 0 && lane < 32 ? board[thread + distance] : value;
}

#define __shfl_up_sync(mask, value, distance) shim_shuffle(value, -(int)(distance))
#define __shfl_down_sync(mask, value, distance) shim_shuffle(value, distance)
#define __shfl_sync(mask, value, lane) shim_shuffle(value, (int)(lane) - (int)(threadIdx.x % 32))
#define __ffs __builtin_ffs
#define __shfl_xor_sync(mask, value, bits) shim_shuffle(value, (int)(threadIdx.x ^ (bits)) - (int)threadIdx.x)

static inline bool __any_sync(unsigned, bool holds) {
  for (int bits = 1; bits < 32; bits *= 2)
    holds |= __shfl_xor_sync(~0U, holds, bits);
  return holds;
}

static inline void shim_thread() {
  _setjmp(shim_block.start[shim_block.running]);
  shim_block.kernel(shim_block.arguments);
  shim_block.stop = SHIM_ENDED;
  _longjmp(shim_block.scheduler, 1);
}

static inline dim3 shim_coordinates(size_t number, size_t count, bool falling, dim3 extents) {
  number = falling ? count - 1 - number : number;
  return dim3(number % extents.x, number / extents.x % extents.y, number / extents.x / extents.y);
}

static inline void shim_resume(unsigned thread, bool start) {
  shim_block.running = thread;
  if (_setjmp(shim_block.scheduler))
    return;
  if (shim_block.has_stack[thread])
    _longjmp(start ? shim_block.start[thread] : shim_block.barrier[thread], 1);
  shim_block.has_stack[thread] = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {shim_block.stack[thread], 0, SHIM_STACK_BYTES};
  context.uc_link = NULL;
  makecontext(&context, shim_thread, 0);
  setcontext(&context);
}

// Runs a warp up to the block's next barrier. False unless its threads meet at the same barriers.
static inline bool shim_run_warp(unsigned warp, unsigned threads, bool falling, bool start) {
  const unsigned first = 32 * warp, lanes = threads - first < 32 ? threads - first : 32;
  for (int meeting = SHIM_WARP_BARRIER; meeting >= SHIM_WARP_BARRIER; start = false)
    for (unsigned lane = 0; lane < lanes; lane++) {
      const unsigned thread = first + (falling ? lanes - 1 - lane : lane);
      threadIdx = shim_coordinates(thread, threads, false, blockDim);
      if (start && lane > 0 && meeting == SHIM_ENDED) { // a warp with no barrier needs no further stacks
        shim_block.running = SHIM_NO_STACK;
        shim_block.kernel(shim_block.arguments);
      } else {
        shim_resume(thread, start);
      }
      if (lane > 0 && shim_block.stop != meeting)
        return false;
      meeting = shim_block.stop;
    }
  return true;
}

// False unless all threads meet at the same barriers.
static inline bool shim_run_block(unsigned threads, bool falling) {
  const unsigned warps = (threads + 31) / 32;
  memset(shim_block.turn, 0, sizeof shim_block.turn);
  for (bool start = true;; start = false) {
    int meeting = 0;
    for (unsigned w = 0; w < warps; w++) {
      if (!shim_run_warp(falling ? warps - 1 - w : w, threads, falling, start) || (w > 0 && shim_block.stop != meeting))
        return false;
      meeting = shim_block.stop;
    }
    if (meeting == SHIM_ENDED)
      return true;
  }
}

static inline cudaError_t shim_run_grid(dim3 grid, dim3 block) {
  const size_t blocks = (size_t)grid.x * grid.y * grid.z, threads = (size_t)block.x * block.y * block.z;
  if (!blocks || grid.x > 0x7fffffff || grid.y > 65535 || grid.z > 65535 || !threads || threads > SHIM_MAX_THREADS ||
      block.z > 64)
    return cudaErrorInvalidConfiguration;
  if (shim.launches < SHIM_MAX_LAUNCHES)
    shim.grid[shim.launches] = {grid.x, grid.y, grid.z};
  const bool blocks_fall = shim.launches++ % 2 != shim.mirrored;
  gridDim = grid, blockDim = block;
  for (size_t b = 0; b < blocks && !shim.only_record; b++) {
    blockIdx = shim_coordinates(b, blocks, blocks_fall, grid);
    if (!shim_run_block((unsigned)threads, (b + shim.launches) % 2 != shim.mirrored))
      return cudaErrorLaunchFailure;
  }
  return cudaSuccess;
}

template <typename... Parameters, typename... Arguments>
static cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *launch, void (*kernel)(Parameters...),
                                      Arguments... arguments) {
  auto call = [&] { kernel(arguments...); };
  shim_block.arguments = &call;
  shim_block.kernel = [](void *closure) { (*static_cast<decltype(call) *>(closure))(); };
  return shim_run_grid(launch->gridDim, launch->blockDim);
}

template <typename Kernel> static cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, size_t bytes) {
  return bytes <= sizeof nm_shared_memory ? cudaSuccess : cudaErrorInvalidConfiguration;
}

struct cudaFuncAttributes {
  int ptxVersion;
};

static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *) {
  attributes->ptxVersion = 90;
  return cudaSuccess;
}

static inline cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

static inline const char *cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidConfiguration ? "invalid configuration" : "threads wait at different barriers";
}

static inline cudaError_t cudaGetDevice(int *device) {
  return *device = 0, cudaSuccess;
}

static inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  return *value = attribute, cudaSuccess;
}

// Blocks run one after another here, so code must not count on any two being resident together.
template <typename Kernel>
static cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t) {
  return *blocks = 0, cudaSuccess;
}

static inline cudaError_t cudaMalloc(void **memory, size_t bytes) {
  return (*memory = malloc(bytes)) ? cudaSuccess : cudaErrorLaunchFailure;
}

static inline cudaError_t cudaFree(void *memory) {
  return free(memory), cudaSuccess;
}

enum { cudaEnableDefault };

// The driver's one function that the runtime asks for gives each allocation an id. None is ever freed behind its back.
static inline cudaError_t cudaGetDriverEntryPoint(const char *, void **function, int) {
  *function = (void *)+[](void *id, int, unsigned long long address) {
    *(unsigned long long *)id = address;
    return 0;
  };
  return cudaSuccess;
}

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

static inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t) {
  return memcpy(to, from, bytes), cudaSuccess;
}

static inline cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t) {
  return memset(memory, byte, bytes), cudaSuccess;
}

static inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
  return cudaSuccess;
}
