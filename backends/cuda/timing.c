// Timing a batch between two events, and reading its launches from a graph.
#include "backends/cuda/internal.h"
#include "backends/cuda/status.h"
#include "backends/lost_time.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

typedef struct recording {
  cudaEvent_t start, stop;
  cudaGraphExec_t replay; // NM_REPLAY only
  double seconds_lost;    // by the host, while it issued the calls
} recording;

// In a graph the events are nodes too, so the host's time to launch it lies outside them.
static int issue(cudaStream_t stream, const nm_batch *batch, unsigned event_flags, nm_error *error) {
  const recording *events = batch->recording;
  if (events && NM_CUDA_CALL(cudaEventRecordWithFlags(events->start, stream, event_flags)) != 0)
    return -1;
  if (nm_batch_issue(batch, error) != 0 || NM_CUDA_CALL(cudaGetLastError()) != 0)
    return -1;
  return events ? NM_CUDA_CALL(cudaEventRecordWithFlags(events->stop, stream, event_flags)) : 0;
}

static int capture(cudaStream_t stream, const nm_batch *batch, cudaGraph_t *graph, nm_error *error) {
  if (NM_CUDA_CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed)) != 0)
    return -1;
  const int issued = issue(stream, batch, cudaEventRecordExternal, error);
  const cudaError_t ended = cudaStreamEndCapture(stream, graph);
  if (issued == 0)
    return nm_cuda_status(ended, "cudaStreamEndCapture", error);
  if (ended == cudaSuccess)
    cudaGraphDestroy(*graph);
  return -1;
}

static int record(cudaStream_t stream, nm_batch *batch, nm_error *error) {
  recording *made = batch->recording = calloc(1, sizeof *made);
  if (!made)
    return nm_fail(error, "out of memory");
  if (NM_CUDA_CALL(cudaEventCreate(&made->start)) != 0 || NM_CUDA_CALL(cudaEventCreate(&made->stop)) != 0)
    return -1;
  if (batch->timing != NM_REPLAY)
    return 0;
  cudaGraph_t graph;
  if (capture(stream, batch, &graph, error) != 0)
    return -1;
  const int status = NM_CUDA_CALL(cudaGraphInstantiate(&made->replay, graph, 0));
  cudaGraphDestroy(graph);
  return status;
}

// The GPU waits for a host that is late with a launch.
static int issue_from_host(cudaStream_t stream, nm_batch *batch, nm_error *error) {
  const double clock_step = nm_thread_clock_step();
  const nm_thread_times before = nm_thread_times_before();
  const int status = issue(stream, batch, cudaEventRecordDefault, error);
  ((recording *)batch->recording)->seconds_lost = nm_seconds_lost(before, nm_thread_times_after(), clock_step);
  return status;
}

int nm_cuda_run(const nm_device *device, nm_batch *batch, double *seconds, nm_error *error) {
  if (!batch->recording && record(device->stream, batch, error) != 0)
    return -1;
  const recording *recorded = batch->recording;
  const int queued = recorded->replay ? NM_CUDA_CALL(cudaGraphLaunch(recorded->replay, device->stream))
                                      : issue_from_host(device->stream, batch, error);
  float milliseconds = 0;
  if (queued != 0 || NM_CUDA_CALL(cudaStreamSynchronize(device->stream)) != 0 ||
      NM_CUDA_CALL(cudaEventElapsedTime(&milliseconds, recorded->start, recorded->stop)) != 0)
    return -1;
  *seconds = 1e-3 * milliseconds;
  return 0;
}

bool nm_cuda_disturbed(const nm_device *device, const nm_batch *batch, double seconds) {
  recording *recorded = batch->recording;
  return nm_nvml_is_shared(device) || nm_losses_disturb(&recorded->seconds_lost, 1, batch, seconds);
}

void nm_cuda_forget(nm_batch *batch) {
  recording *recorded = batch->recording;
  if (!recorded)
    return;
  if (recorded->replay)
    cudaGraphExecDestroy(recorded->replay);
  if (recorded->start)
    cudaEventDestroy(recorded->start);
  if (recorded->stop)
    cudaEventDestroy(recorded->stop);
  free(recorded);
  batch->recording = NULL;
}

static double count_threads(const nm_launch_info *launch) {
  double threads = 1;
  for (int axis = 0; axis < 3; axis++)
    threads *= (double)launch->grid[axis] * launch->block[axis];
  return threads;
}

// Asks the driver: the runtime knows only this program's kernels, not a library's.
static int read_launch(CUgraphNode node, nm_launch_info *launch, nm_error *error) {
  static void *driver;
  driver = driver ? driver : dlopen("libcuda.so.1", RTLD_NOW);
  __typeof__(cuGraphKernelNodeGetParams) *get_kernel = driver ? dlsym(driver, "cuGraphKernelNodeGetParams_v2") : NULL;
  __typeof__(cuFuncGetAttribute) *get_attribute = driver ? dlsym(driver, "cuFuncGetAttribute") : NULL;
  CUDA_KERNEL_NODE_PARAMS kernel;
  if (!get_kernel || !get_attribute || get_kernel(node, &kernel) != CUDA_SUCCESS ||
      get_attribute(&launch->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel.func) != CUDA_SUCCESS ||
      get_attribute(&launch->shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.func) != CUDA_SUCCESS)
    return nm_fail(error, "the NVIDIA driver cannot describe a kernel's launch");
  const unsigned grid[] = {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ};
  const unsigned block[] = {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ};
  for (int axis = 0; axis < 3; axis++)
    launch->grid[axis] = (int)grid[axis], launch->block[axis] = (int)block[axis];
  launch->shared_bytes += (int)kernel.sharedMemBytes;
  return 0;
}

static int inspect_node(cudaGraphNode_t node, nm_launch_info *widest, nm_error *error) {
  enum cudaGraphNodeType type;
  if (NM_CUDA_CALL(cudaGraphNodeGetType(node, &type)) != 0)
    return -1;
  if (type != cudaGraphNodeTypeKernel)
    return 0;
  nm_launch_info launch = {.kernels = ++widest->kernels};
  if (read_launch(node, &launch, error) != 0)
    return -1;
  if (count_threads(&launch) > count_threads(widest))
    *widest = launch;
  return 0;
}

static int inspect_graph(cudaGraph_t graph, nm_launch_info *info, nm_error *error) {
  size_t count = 0;
  if (NM_CUDA_CALL(cudaGraphGetNodes(graph, NULL, &count)) != 0)
    return -1;
  if (count == 0)
    return 0;
  cudaGraphNode_t *nodes = calloc(count, sizeof(cudaGraphNode_t));
  if (!nodes)
    return nm_fail(error, "out of memory");
  int status = NM_CUDA_CALL(cudaGraphGetNodes(graph, nodes, &count));
  for (size_t i = 0; i < count && status == 0; i++)
    status = inspect_node(nodes[i], info, error);
  free(nodes);
  return status;
}

// The launches are read from a capture that never runs, so no variant, a vendor's included, reports its own.
int nm_cuda_inspect(const nm_device *device, const nm_batch *batch, nm_launch_info *info, nm_error *error) {
  const nm_batch one_call = {.work = batch->work, .context = batch->context, .calls = 1};
  cudaGraph_t graph;
  *info = (nm_launch_info){0};
  if (capture(device->stream, &one_call, &graph, error) != 0)
    return -1;
  const int status = inspect_graph(graph, info, error);
  cudaGraphDestroy(graph);
  return status;
}
