#include "suite/polyhedral/hand_variants.h"

#include <stdlib.h>
#include <string.h>

static int run(const nm_call *call, nm_error *error) {
  const nm_hand_variant *variant = call->variant->context;
  (void)error;
  variant->function(call->problem->extent, call->array);
  return 0;
}

static const char *does_not_compile(const nm_device_info *device) {
  (void)device;
  return "its file does not compile for this instruction set";
}

#if NM_HAVE_CUDA

#include "backends/cuda/status.h"

// Work on another stream would not be timed, and a wait cannot be part of a graph.
static int check_that_it_only_queues(const nm_call *call, nm_error *error) {
  cudaGraph_t graph;
  size_t nodes = 0;
  if (NM_CUDA_CALL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal)) != 0)
    return -1;
  run(call, error);
  const int launched = NM_CUDA_CALL(cudaGetLastError());
  if (cudaStreamEndCapture(cudaStreamPerThread, &graph) != cudaSuccess)
    return nm_fail(error, "it must only queue work on the default stream: it may not wait for the GPU, call "
                          "cudaMalloc or cudaMemcpy, or leave another stream unjoined");
  const int counted = launched != 0 ? -1 : NM_CUDA_CALL(cudaGraphGetNodes(graph, NULL, &nodes));
  cudaGraphDestroy(graph);
  return counted != 0 || nodes ? counted : nm_fail(error, "it queues no work on the default stream");
}

// The function has no parameter for a stream, so the harness times it on the one that its launches go to.
static int move_to_default_stream(nm_call *call, nm_error *error) {
  nm_device *device = call->state = malloc(sizeof *device);
  if (!device)
    return nm_fail(error, "out of memory");
  *device = (nm_device){call->device->info, cudaStreamPerThread};
  call->device = device;
  return check_that_it_only_queues(call, error);
}

static void release(nm_call *call) {
  free(call->state);
}

#endif

static nm_variant adapt(const nm_hand_variant *hand, nm_backend_id backend) {
  nm_variant variant = {hand->name, NM_CLASSIC, run, hand, .by_user = true};
  variant.unavailable = hand->function ? NULL : does_not_compile;
  if (backend == NM_CUDA) {
    variant.prepare = NM_IF_CUDA(move_to_default_stream);
    variant.release = NM_IF_CUDA(release);
  }
  return variant;
}

void nm_add_hand_variants(const nm_hand_variants *all, const char *benchmark, nm_backend_id backend,
                          nm_variant *variants) {
  if (!all)
    return;
  while (variants->name)
    variants++;
  for (const nm_hand_variant *variant = all->table; variant->benchmark; variant++)
    if (strcmp(variant->benchmark, benchmark) == 0 &&
        strcmp(variant->built_for, backend == NM_CUDA ? "cuda" : all->isa) == 0)
      *variants++ = adapt(variant, backend);
}
