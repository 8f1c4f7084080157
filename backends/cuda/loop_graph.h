// A CUDA graph of loops that run one after another. The host launches it once, instead of once per loop.
#pragma once

#include "backends/loops.h"

typedef struct nm_loop_graph nm_loop_graph;

// NULL on failure. The label is what profilers show for a launch; it and the device must outlive the graph.
nm_loop_graph *nm_loop_graph_create(const nm_device *device, const char *label, nm_error *error);
void nm_loop_graph_free(nm_loop_graph *graph);

// As nm_parallel_for, but the loop becomes the graph's next node. Returns the node's number, or -1.
int nm_loop_graph_add(nm_loop_graph *graph, const nm_loop *loop, const nm_loop_launch *launch, const void *arguments,
                      nm_error *error);

// Gives a node new arguments, for later launches.
int nm_loop_graph_update(nm_loop_graph *graph, int node, const void *arguments, nm_error *error);

// Queues the graph on the device's stream.
int nm_loop_graph_launch(nm_loop_graph *graph, nm_error *error);
