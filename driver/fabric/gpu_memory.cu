// Payloads are written and checked where they lie, since the way to the host is slower than the network.
#include "backends/cuda/status.h"
#include "driver/fabric/gpu.h"
#include "driver/fabric/rank.h"

enum { GRID = 1024, BLOCK = 256 };

static __device__ nm_damage found;

static __global__ void fill_kernel(uint32_t *to, int64_t words, nm_payload payload) {
  for (int64_t i = blockIdx.x * BLOCK + threadIdx.x; i < words; i += GRID * BLOCK)
    to[i] = nm_payload_word(payload, i);
}

static __global__ void check_kernel(uint32_t *received, nm_expectation expected) {
  const int64_t words = expected.copies * expected.parts * expected.words;
  for (int64_t i = blockIdx.x * BLOCK + threadIdx.x; i < words; i += GRID * BLOCK) {
    const int64_t part = i / expected.words % expected.parts;
    const int64_t index = i % expected.words;
    const uint32_t right = nm_expected_word(expected, part, index);
    if (received[i] != right && atomicAdd(&found.count, 1) == 0) {
      found.part = part;
      found.index = index;
      found.got = received[i];
      found.expected = right;
    }
    received[i] = NM_UNRECEIVED;
  }
}

// NCCL's stream does not wait for the default one.
static void finish(cudaError_t status, const char *work) {
  nm_error error;
  if (nm_cuda_status(status, work, &error) != 0 || nm_cuda_status(cudaStreamSynchronize(nullptr), work, &error) != 0)
    nm_rank_fail(&error);
}

static void fill(uint32_t *to, int64_t words, nm_payload payload) {
  fill_kernel<<<GRID, BLOCK>>>(to, words, payload);
  finish(cudaGetLastError(), "writing a message");
}

static nm_damage check(uint32_t *received, nm_expectation expected) {
  nm_damage damage = {};
  finish(cudaMemcpyToSymbol(found, &damage, sizeof damage), "checking a message");
  check_kernel<<<GRID, BLOCK>>>(received, expected);
  finish(cudaGetLastError(), "checking a message");
  finish(cudaMemcpyFromSymbol(&damage, found, sizeof damage), "checking a message");
  return damage;
}

static void copy(uint32_t *to, const uint32_t *from, int64_t words) {
  finish(cudaMemcpy(to, from, words * sizeof *to, cudaMemcpyDefault), "cudaMemcpy");
}

const nm_memory_functions nm_gpu_memory = {fill, check, copy};
