// The harness works on GPU 0, whose stream times the call: no GPU has the sum before all have given their part.
#include "backends/cuda/nccl.h"
#include "backends/cuda/status.h"
#include "suite/stress/allreduce.h"

#include <stdlib.h>

struct participants {
  nm_nccl_communicator communicator[NM_MAX_DEVICES];
  cudaStream_t stream[NM_MAX_DEVICES];
  char *memory[NM_MAX_DEVICES]; // the input, and then the sum
};

static int gpus_of(const nm_call *call) {
  return (int)call->problem->extent[1];
}

static size_t row_bytes(const nm_call *call) {
  return call->problem->extent[0] * sizeof(float);
}

static int set_up(const nm_call *call, participants *all, int gpu, nm_error *error) {
  const size_t bytes = row_bytes(call);
  all->stream[gpu] = gpu == 0 ? (cudaStream_t)call->device->stream : nullptr;
  if (NM_CUDA_CALL(cudaSetDevice(gpu)) != 0 || NM_CUDA_CALL(cudaMalloc(&all->memory[gpu], 2 * bytes)) != 0 ||
      (gpu > 0 && NM_CUDA_CALL(cudaStreamCreateWithFlags(&all->stream[gpu], cudaStreamNonBlocking)) != 0) ||
      NM_CUDA_CALL(cudaMemcpyAsync(all->memory[gpu], (const char *)call->array[ALLREDUCE_IN] + gpu * bytes, bytes,
                                   cudaMemcpyDefault, all->stream[gpu])) != 0)
    return -1;
  return NM_CUDA_CALL(cudaStreamSynchronize(all->stream[gpu]));
}

// It leaves NaNs, so that no later call can pass on this one's sum.
static int fetch_sum(const nm_call *call, participants *all, int gpu, nm_error *error) {
  const size_t bytes = row_bytes(call);
  char *sum = all->memory[gpu] + bytes;
  if (NM_CUDA_CALL(cudaSetDevice(gpu)) != 0 ||
      NM_CUDA_CALL(cudaMemcpyAsync((char *)call->array[ALLREDUCE_OUT] + gpu * bytes, sum, bytes, cudaMemcpyDefault,
                                   all->stream[gpu])) != 0 ||
      NM_CUDA_CALL(cudaMemsetAsync(sum, 0xFF, bytes, all->stream[gpu])) != 0)
    return -1;
  return NM_CUDA_CALL(cudaStreamSynchronize(all->stream[gpu]));
}

// It ends on GPU 0, which so stays the current one.
static int on_each_gpu(const nm_call *call, decltype(set_up) *step, nm_error *error) {
  for (int gpu = gpus_of(call) - 1; gpu >= 0; gpu--)
    if (step(call, (participants *)call->state, gpu, error) != 0)
      return -1;
  return 0;
}

static int prepare(nm_call *call, nm_error *error) {
  participants *all = (participants *)(call->state = calloc(1, sizeof(participants)));
  if (!all)
    return nm_fail(error, "out of memory");
  nm_nccl_name(call->library.name, sizeof call->library.name);
  if (nm_nccl_status(nm_nccl.join_all(all->communicator, gpus_of(call), nullptr), error) != 0)
    return -1;
  return on_each_gpu(call, set_up, error);
}

// The harness captures a call to read its launch. That cannot span GPUs, so it sees none.
static int run(const nm_call *call, nm_error *error) {
  const participants *all = (const participants *)call->state;
  cudaStreamCaptureStatus capture;
  if (NM_CUDA_CALL(cudaStreamIsCapturing(all->stream[0], &capture)) != 0)
    return -1;
  if (capture != cudaStreamCaptureStatusNone)
    return 0;
  int status = nm_nccl.begin_group();
  for (int gpu = 0; gpu < gpus_of(call) && status == 0; gpu++)
    status = nm_nccl.all_reduce(all->memory[gpu], all->memory[gpu] + row_bytes(call), call->problem->extent[0],
                                NM_NCCL_FLOAT32, NM_NCCL_SUM, all->communicator[gpu], all->stream[gpu]);
  const int ended = nm_nccl.end_group();
  return nm_nccl_status(status ? status : ended, error);
}

static int collect(const nm_call *call, nm_error *error) {
  return on_each_gpu(call, fetch_sum, error);
}

static void release(nm_call *call) {
  participants *all = (participants *)call->state;
  for (int gpu = gpus_of(call) - 1; gpu >= 0; gpu--) {
    if (all->communicator[gpu])
      nm_nccl.destroy(all->communicator[gpu]);
    cudaSetDevice(gpu);
    if (gpu > 0 && all->stream[gpu])
      cudaStreamDestroy(all->stream[gpu]);
    cudaFree(all->memory[gpu]);
  }
  free(all);
}

const nm_variant nm_allreduce_cuda[] = {
    {.name = "nccl",
     .role = NM_PEER,
     .run = run,
     .timing = NM_STREAM,
     .open_library = nm_nccl_open,
     .prepare = prepare,
     .collect = collect,
     .release = release},
    {},
};
