// What the examples do differently on the GPU.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef ON_GPU
#include <cuda_runtime_api.h>
#endif

static inline void quit_on(const char *failure) {
  if (failure) {
    fprintf(stderr, "%s\n", failure);
    exit(EXIT_FAILURE);
  }
}

#ifdef ON_GPU

static inline void check_cuda(cudaError_t status) {
  quit_on(status == cudaSuccess ? NULL : cudaGetErrorString(status));
}

// Zeros that both the host and the device can reach.
static inline void *allocate(size_t bytes) {
  void *memory = NULL;
  check_cuda(cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal));
  return memset(memory, 0, bytes);
}

static inline void release(void *memory) {
  check_cuda(cudaFree(memory));
}

static inline void wait_for_device(void) {
  check_cuda(cudaDeviceSynchronize());
}

#else

static inline void *allocate(size_t bytes) {
  void *memory = calloc(bytes, 1);
  quit_on(memory ? NULL : "out of memory");
  return memory;
}

static inline void release(void *memory) {
  free(memory);
}

static inline void wait_for_device(void) {}

#endif
