#include "backends/openmp/topology.h"

#include "backends/openmp/quotas.h"

#include <errno.h>
#include <nestmark/indices.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// With OMP_PROC_BIND or OMP_PLACES set, the OpenMP runtime narrows the mask to one place before main. Its list of
// places still covers what the process was given.
static int add_openmp_places(hwloc_bitmap_t cpus) {
  for (int place = 0; place < omp_get_num_places(); place++) {
    const int count = omp_get_place_num_procs(place);
    int *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
      return -1;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; i++)
      hwloc_bitmap_set(cpus, ids[i]);
    free(ids);
  }
  return 0;
}

// hwloc knows the cgroup's CPUs, but not the affinity mask. Nodes that are left without cores stay, since the only
// memory that is allowed may be theirs.
static int restrict_to_allowed(hwloc_topology_t machine) {
  hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
  const bool failed = !cpus || hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) != 0 ||
                      add_openmp_places(cpus) != 0 ||
                      hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_allowed_cpuset(machine)) != 0 ||
                      hwloc_topology_restrict(machine, cpus, 0) != 0;
  hwloc_bitmap_free(cpus);
  return failed ? -1 : 0;
}

static int core_depth(hwloc_topology_t machine) {
  return hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
}

static int count_cores(hwloc_topology_t machine) {
  return (int)hwloc_get_nbobjs_by_depth(machine, core_depth(machine));
}

bool nm_topology_allows_memory(const nm_topology *topology, int numa_node) {
  return hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology->machine), numa_node);
}

// Memory beside an allowed node, such as HBM beside DDR, is no part of a test, and may be barred.
static void count_nodes(nm_topology *topology) {
  topology->numa_nodes = 0;
  for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology->machine, HWLOC_OBJ_NUMANODE, node));)
    topology->numa_nodes += !hwloc_bitmap_iszero(node->cpuset);
  nm_cpu_part parts[NM_MAX_DEVICES];
  int64_t installed[NM_MAX_DEVICES];
  topology->barred_nodes = 0;
  for (int p = 0, count = nm_topology_parts(topology, parts, installed); p < count; p++)
    topology->barred_nodes += installed[p] && !nm_topology_allows_memory(topology, parts[p].numa_node);
}

int nm_topology_load(nm_topology *topology, nm_error *error) {
  if (hwloc_topology_init(&topology->machine) != 0)
    return nm_fail(error, "hwloc cannot start: %s", strerror(errno));
  if (hwloc_topology_set_flags(topology->machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
      hwloc_topology_load(topology->machine) == 0) {
    topology->cores_installed = count_cores(topology->machine);
    if (restrict_to_allowed(topology->machine) == 0) {
      count_nodes(topology);
      return 0;
    }
  }
  nm_fail(error, "hwloc cannot read this machine's topology: %s", strerror(errno));
  nm_topology_free(topology);
  return -1;
}

void nm_topology_free(nm_topology *topology) {
  hwloc_topology_destroy(topology->machine);
  topology->machine = NULL;
}

int nm_topology_parts(const nm_topology *topology, nm_cpu_part *parts, int64_t *memory_bytes) {
  hwloc_topology_t machine = topology->machine;
  int count = 0, next_core = 0;
  for (hwloc_obj_t node = NULL;
       count < NM_MAX_DEVICES && (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node));) {
    hwloc_obj_t first = hwloc_get_obj_inside_cpuset_by_depth(machine, node->cpuset, core_depth(machine), 0);
    if (!first || (int)first->logical_index < next_core)
      continue;
    const int cores = (int)hwloc_get_nbobjs_inside_cpuset_by_depth(machine, node->cpuset, core_depth(machine));
    memory_bytes[count] = (int64_t)node->attr->numanode.local_memory;
    parts[count++] = (nm_cpu_part){(int)first->logical_index, cores, (int)node->os_index};
    next_core = (int)first->logical_index + cores;
  }
  return count;
}

int nm_topology_narrow(nm_topology *topology, nm_cpu_part part, nm_error *error) {
  hwloc_topology_t machine = topology->machine;
  hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
  for (int core = part.first_core; cpus && core < part.first_core + part.cores && core < count_cores(machine); core++)
    hwloc_bitmap_or(cpus, cpus, hwloc_get_obj_by_depth(machine, core_depth(machine), core)->cpuset);
  const bool failed = !cpus || hwloc_topology_restrict(machine, cpus, 0) != 0;
  hwloc_bitmap_free(cpus);
  return failed ? nm_fail(error, "cannot keep to the cores of NUMA node %d: %s", part.numa_node, strerror(errno)) : 0;
}

int nm_topology_bind_memory(const nm_topology *topology, int numa_node, nm_error *error) {
  hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology->machine, numa_node);
  if (node && (!node->attr->numanode.local_memory || !nm_topology_allows_memory(topology, numa_node)))
    return 0;
  // Without STRICT, hwloc only states a preference, and Linux goes elsewhere when the node is full.
  if (node && hwloc_set_membind(topology->machine, node->nodeset, HWLOC_MEMBIND_BIND,
                                HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_STRICT) == 0)
    return 0;
  return nm_fail(error, "cannot bind memory to NUMA node %d: %s", numa_node, strerror(errno));
}

// Counts each core's first CPU, then each one's second. Cores differ in how many they have, or are allowed.
static hwloc_obj_t cpu_in_turn(hwloc_topology_t machine, int turn) {
  for (unsigned rank = 0;; rank++)
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));)
      if ((cpu->parent->type == HWLOC_OBJ_CORE ? cpu->sibling_rank : 0) == rank && turn-- == 0)
        return cpu;
}

hwloc_obj_t nm_topology_place(const nm_topology *topology, int thread, int threads) {
  hwloc_topology_t machine = topology->machine;
  const int cores = count_cores(machine), cpus = hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(machine));
  return cpu_in_turn(machine, threads < cores ? (int)((int64_t)thread * cores / threads) : thread % cpus);
}

int nm_topology_package_cpu(const nm_topology *topology, int package) {
  hwloc_const_cpuset_t cpus = hwloc_topology_get_topology_cpuset(topology->machine);
  hwloc_obj_t found = hwloc_get_obj_inside_cpuset_by_type(topology->machine, cpus, HWLOC_OBJ_PACKAGE, package);
  return found ? hwloc_bitmap_first(found->cpuset) : -1;
}

// Where instances differ, as on CPUs with two kinds of core, `bytes` is their mean.
static nm_cache describe_cache(const nm_topology *topology, hwloc_obj_type_t type, int threads) {
  hwloc_bitmap_t seen = hwloc_bitmap_alloc();
  nm_cache cache = {0};
  for (int thread = 0; seen && thread < threads; thread++) {
    hwloc_obj_t instance =
        hwloc_get_ancestor_obj_by_type(topology->machine, type, nm_topology_place(topology, thread, threads));
    if (!instance || hwloc_bitmap_isset(seen, instance->logical_index))
      continue;
    hwloc_bitmap_set(seen, instance->logical_index);
    cache.bytes += (int64_t)instance->attr->cache.size;
    cache.count++;
  }
  hwloc_bitmap_free(seen);
  if (cache.count)
    cache.bytes /= cache.count;
  return cache;
}

static void name_model(hwloc_topology_t machine, char *name, size_t bytes) {
  for (hwloc_obj_t object = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, 0); object; object = object->parent) {
    const char *model = hwloc_obj_get_info_by_name(object, "CPUModel");
    if (model) {
      snprintf(name, bytes, "%s", model);
      return;
    }
  }
  nm_describe_nameless_cpu("", name, bytes);
}

void nm_topology_describe(const nm_topology *topology, int threads, nm_device_info *info) {
  static const hwloc_obj_type_t levels[NM_CACHE_LEVELS] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE};
  hwloc_topology_t machine = topology->machine;
  *info = (nm_device_info){
      .backend = NM_OPENMP,
      .id = "cpu",
      .units = threads ? threads : count_cores(machine),
      .cpu = {.cores_installed = topology->cores_installed,
              .cores_allowed = count_cores(machine),
              .cpus_allowed = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU),
              .numa_nodes = topology->numa_nodes,
              .barred_nodes = topology->barred_nodes,
              .synthetic = !hwloc_topology_is_thissystem(machine)},
  };
  name_model(machine, info->model, sizeof info->model);
  for (int level = 0; level < NM_CACHE_LEVELS; level++)
    info->cache[level] = describe_cache(topology, levels[level], info->units);
}
