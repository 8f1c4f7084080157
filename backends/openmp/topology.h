// Which CPUs this process may use, and where each thread goes.
#pragma once

#include "backends/backend.h"

#include <hwloc.h>

typedef struct nm_topology {
  hwloc_topology_t machine; // restricted to the allowed CPUs
  int cores_installed;
  int numa_nodes, barred_nodes; // that have allowed cores; and of those, with memory that is not allowed
} nm_topology;

// Call it before binding any thread: the calling thread's mask says what is allowed.
int nm_topology_load(nm_topology *topology, nm_error *error);
void nm_topology_free(nm_topology *topology);

// One part for each NUMA node, at most NM_MAX_DEVICES, and the memory installed there. A node is left out if its cores
// are those of an earlier one. Returns how many.
int nm_topology_parts(const nm_topology *topology, nm_cpu_part *parts, int64_t *memory_bytes);

// Whether the process may take memory from a NUMA node, by the system's number. A cpuset can bar it.
bool nm_topology_allows_memory(const nm_topology *topology, int numa_node);

// Keeps only the part's cores.
int nm_topology_narrow(nm_topology *topology, nm_cpu_part part, nm_error *error);

// From now on this thread, and those that it starts, take memory from one NUMA node alone. A node may have cores but
// no memory, or none that is allowed: then Linux takes it from the nearest.
int nm_topology_bind_memory(const nm_topology *topology, int numa_node, nm_error *error);

// The CPU of one thread of a team. Threads spread evenly over the cores, and share one only when all are taken.
hwloc_obj_t nm_topology_place(const nm_topology *topology, int thread, int threads);

// A CPU of one of the packages in use, by the system's number; -1 after the last package.
int nm_topology_package_cpu(const nm_topology *topology, int package);

// Fills in all but the memory. threads 0: one per allowed core.
void nm_topology_describe(const nm_topology *topology, int threads, nm_device_info *info);
