#include "backends/cuda/loop_graph.h"

#include "backends/cuda/status.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

typedef struct graph_node {
  const nm_loop *loop;
  nm_loop_launch launch;  // with its shape resolved
  cudaGraphNode_t handle; // NULL for a count of 0
} graph_node;

struct nm_loop_graph {
  const nm_device *device;
  const char *label;
  cudaGraph_t graph;
  cudaGraphExec_t executable; // made at the first launch after a node is added
  cudaGraphNode_t last;
  graph_node *nodes;
  int count;
};

nm_loop_graph *nm_loop_graph_create(const nm_device *device, const char *label, nm_error *error) {
  nm_loop_graph *graph = malloc(sizeof *graph);
  if (!graph) {
    nm_fail(error, "out of memory");
    return NULL;
  }
  *graph = (nm_loop_graph){.device = device, .label = label};
  if (NM_CUDA_CALL(cudaGraphCreate(&graph->graph, 0)) == 0)
    return graph;
  free(graph);
  return NULL;
}

static void drop_executable(nm_loop_graph *graph) {
  if (graph->executable)
    cudaGraphExecDestroy(graph->executable);
  graph->executable = NULL;
}

void nm_loop_graph_free(nm_loop_graph *graph) {
  if (!graph)
    return;
  drop_executable(graph);
  cudaGraphDestroy(graph->graph);
  free(graph->nodes);
  free(graph);
}

// They point into `pointers`, the node and the arguments.
static struct cudaKernelNodeParams node_parameters(const graph_node *node, const void *arguments, void *pointers[2]) {
  const nm_loop_shape *shape = &node->launch.shape;
  pointers[0] = (void *)arguments;
  pointers[1] = (void *)shape;
  return (struct cudaKernelNodeParams){
      .func = (void *)node->loop->kernel[shape->mode],
      .gridDim = {(unsigned)shape->grid, 1, 1},
      .blockDim = {(unsigned)shape->block, 1, 1},
      .sharedMemBytes = (unsigned)node->launch.shared_bytes,
      .kernelParams = pointers,
  };
}

static int add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to, bool overlapped, nm_error *error) {
#if CUDART_VERSION < 12030 // edges have no type yet
  (void)overlapped;
  return NM_CUDA_CALL(cudaGraphAddDependencies(graph, &from, &to, 1));
#else
  const cudaGraphEdgeData overlap = {.from_port = cudaGraphKernelNodePortProgrammatic,
                                     .type = cudaGraphDependencyTypeProgrammatic};
#if CUDART_VERSION < 13000
  return overlapped ? NM_CUDA_CALL(cudaGraphAddDependencies_v2(graph, &from, &to, &overlap, 1))
                    : NM_CUDA_CALL(cudaGraphAddDependencies(graph, &from, &to, 1));
#else
  return NM_CUDA_CALL(cudaGraphAddDependencies(graph, &from, &to, overlapped ? &overlap : NULL, 1));
#endif
#endif
}

static int add_kernel(nm_loop_graph *graph, graph_node *node, const void *arguments, nm_error *error) {
  void *pointers[2];
  const struct cudaKernelNodeParams parameters = node_parameters(node, arguments, pointers);
  if (NM_CUDA_CALL(cudaGraphAddKernelNode(&node->handle, graph->graph, NULL, 0, &parameters)) != 0)
    return -1;
  // Kernels compiled for less than sm_90 cannot wait for the one before. A toolkit runs on older drivers of its major
  // version, but those before 12.3 know no types of edge.
  const nm_device_info *info = &graph->device->info;
  const bool overlapped =
      node->launch.overlapped && info->gpu.kernel_capability >= 90 && info->gpu.cuda_driver >= 12030;
  if (graph->last && add_edge(graph->graph, graph->last, node->handle, overlapped, error) != 0) {
    cudaGraphDestroyNode(node->handle);
    return -1;
  }
  graph->last = node->handle;
  drop_executable(graph);
  return 0;
}

int nm_loop_graph_add(nm_loop_graph *graph, const nm_loop *loop, const nm_loop_launch *launch, const void *arguments,
                      nm_error *error) {
  graph_node *nodes = reallocarray(graph->nodes, nm_ceil_power_of_two(graph->count + 1), sizeof *nodes);
  if (!nodes)
    return nm_fail(error, "out of memory");
  graph->nodes = nodes;
  graph_node *node = &nodes[graph->count];
  *node = (graph_node){.loop = loop, .launch = *launch};
  if (nm_device_loop_resolve(graph->device, loop, launch, &node->launch.shape, error) != 0)
    return -1;
  if (node->launch.shape.count && add_kernel(graph, node, arguments, error) != 0)
    return -1;
  return graph->count++;
}

int nm_loop_graph_update(nm_loop_graph *graph, int node, const void *arguments, nm_error *error) {
  if (node < 0 || node >= graph->count)
    return nm_fail(error, "%s has no node %d", graph->label, node);
  cudaGraphNode_t handle = graph->nodes[node].handle;
  if (!handle)
    return 0;
  void *pointers[2];
  const struct cudaKernelNodeParams parameters = node_parameters(&graph->nodes[node], arguments, pointers);
  if (NM_CUDA_CALL(cudaGraphKernelNodeSetParams(handle, &parameters)) != 0)
    return -1;
  return graph->executable ? NM_CUDA_CALL(cudaGraphExecKernelNodeSetParams(graph->executable, handle, &parameters)) : 0;
}

// A graph cannot be launched into a capture, so its loops join that one by one.
static int queue_nodes(const nm_loop_graph *graph, nm_error *error) {
  for (const graph_node *node = graph->nodes; node && node < graph->nodes + graph->count; node++) {
    struct cudaKernelNodeParams stored;
    if (node->handle && (NM_CUDA_CALL(cudaGraphKernelNodeGetParams(node->handle, &stored)) != 0 ||
                         nm_device_for(graph->device, node->loop, &node->launch, stored.kernelParams[0], error) != 0))
      return -1;
  }
  return 0;
}

int nm_loop_graph_launch(nm_loop_graph *graph, nm_error *error) {
  enum cudaStreamCaptureStatus capture;
  if (!graph->last)
    return 0;
  if (NM_CUDA_CALL(cudaStreamIsCapturing(graph->device->stream, &capture)) != 0)
    return -1;
  if (capture != cudaStreamCaptureStatusNone)
    return queue_nodes(graph, error);
  if (!graph->executable && NM_CUDA_CALL(cudaGraphInstantiate(&graph->executable, graph->graph, 0)) != 0)
    return -1;
  nvtxRangePushA(graph->label);
  const int status = NM_CUDA_CALL(cudaGraphLaunch(graph->executable, graph->device->stream));
  nvtxRangePop();
  return status;
}
