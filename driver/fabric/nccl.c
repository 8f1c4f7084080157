#include "backends/cuda/nccl.h"
#include "backends/cuda/status.h"
#include "driver/fabric/gpu.h"
#include "driver/fabric/rank.h"
#include "driver/planning/launcher.h"

#include <stdlib.h>

enum { MOST_MESSAGES = 64 };

static nm_nccl_communicator communicator;
static cudaStream_t stream;
static uint32_t *receipt; // one word, that says that a stream of messages has arrived
static int rank_count;

static void require(int status) {
  nm_error error;
  if (nm_nccl_status(status, &error) != 0)
    nm_rank_fail(&error);
}

// NCCL connects to a peer inside the first call that needs it.
static void begin_calls(void) {
  nm_rank_begin(NM_BLOCKED);
}

static void await_calls(void) {
  nm_error error;
  cudaError_t status;
  nm_rank_begin(NM_POLLING);
  while ((status = cudaStreamQuery(stream)) == cudaErrorNotReady) {
    int later = 0;
    require(nm_nccl.later_status(communicator, &later));
    require(later);
    nm_rank_poll();
  }
  if (nm_cuda_status(status, "an NCCL call", &error) != 0)
    nm_rank_fail(&error);
}

static void send(const uint32_t *from, int64_t words, int peer) {
  require(nm_nccl.send(from, words, NM_NCCL_UINT32, peer, communicator, stream));
}

static void receive(uint32_t *to, int64_t words, int peer) {
  require(nm_nccl.receive(to, words, NM_NCCL_UINT32, peer, communicator, stream));
}

static void ping_pong(const nm_transport *via, int peer, bool serves, int64_t words, int count) {
  begin_calls();
  for (int m = 0; m < count; m++) {
    if (serves)
      send(via->out, words, peer);
    receive(via->in + m * words, words, peer);
    if (!serves)
      send(via->out, words, peer);
  }
  await_calls();
}

static void stream_messages(const nm_transport *via, int peer, bool sends, bool receives, int64_t words, int count) {
  begin_calls();
  require(nm_nccl.begin_group());
  for (int m = 0; m < count; m++) {
    if (sends)
      send(via->out, words, peer);
    if (receives)
      receive(via->in + m * words, words, peer);
  }
  require(nm_nccl.end_group());
  if (!sends)
    send(receipt, 1, peer);
  if (!receives)
    receive(receipt, 1, peer);
  await_calls();
}

static void all_reduce(const nm_transport *via, int64_t words, int count) {
  begin_calls();
  for (int m = 0; m < count; m++)
    require(
        nm_nccl.all_reduce(via->out, via->in + m * words, words, NM_NCCL_UINT32, NM_NCCL_SUM, communicator, stream));
  await_calls();
}

static void all_to_all(const nm_transport *via, int64_t words, int count) {
  begin_calls();
  for (int64_t m = 0; m < count; m++) {
    require(nm_nccl.begin_group());
    for (int peer = 0; peer < rank_count; peer++) {
      send(via->out + peer * words, words, peer);
      receive(via->in + (m * rank_count + peer) * words, words, peer);
    }
    require(nm_nccl.end_group());
  }
  await_calls();
}

int nm_nccl_prepare(nm_device *gpu, nm_error *error) {
  static nm_device_info visible[NM_MAX_DEVICES];
  const nm_backend *backend = nm_backend_get(NM_CUDA);
  const int count = backend->list(0, visible, error);
  if (count < 0)
    return -1;
  int own = 0;
  while (!nm_task_owns(nm_task_of_launcher(), own, count))
    own++;
  const char *missing = nm_nccl_open();
  return missing ? nm_fail(error, "%s", missing) : backend->open(&visible[own], gpu, error);
}

void nm_nccl_join(const nm_device *gpu, int rank, int ranks, nm_transport *transport) {
  nm_error error;
  nm_nccl_id id = {0};
  stream = gpu->stream;
  rank_count = ranks;
  receipt = nm_backend_get(NM_CUDA)->allocate(gpu, sizeof *receipt, NM_ON_DEVICE, &error);
  if (!receipt)
    nm_rank_fail(&error);
  if (rank == 0)
    require(nm_nccl.create_id(&id));
  nm_rank_broadcast(&id, sizeof id, 0);
  begin_calls();
  require(nm_nccl.join(&communicator, ranks, id, rank));
  *transport = (nm_transport){.name = "nccl",
                              .device = &gpu->info,
                              .memory = &nm_gpu_memory,
                              .most_messages = MOST_MESSAGES,
                              .ping_pong = ping_pong,
                              .stream = stream_messages,
                              .all_reduce = all_reduce,
                              .all_to_all = all_to_all};
}

void nm_nccl_leave(void) {
  begin_calls();
  require(nm_nccl.destroy(communicator));
  nm_backend_get(NM_CUDA)->release(receipt, sizeof *receipt, NM_ON_DEVICE);
}
