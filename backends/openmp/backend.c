#include "backends/backend.h"

#include "backends/lost_time.h"
#include "backends/openmp/quotas.h"
#include "backends/openmp/topology.h"

#include <errno.h>
#include <math.h>
#include <nestmark/openmp/team.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, PARALLEL_BYTES = 1 << 16 };

// Loaded once a process: after binding, the mask no longer says what is allowed.
static nm_topology topology;

static int load_topology(nm_error *error) {
  return topology.machine ? 0 : nm_topology_load(&topology, error);
}

// Linux counts the memory of all NUMA nodes as available, even of those that a cpuset bars.
static int64_t memory_available(void) {
  const int64_t anywhere = nm_memory_available("");
  int64_t allowed = 0;
  bool is_barred = false;
  for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology.machine, HWLOC_OBJ_NUMANODE, node));)
    if (nm_topology_allows_memory(&topology, (int)node->os_index))
      allowed += nm_max(0, nm_node_memory_available("", (int)node->os_index));
    else
      is_barred |= node->attr->numanode.local_memory > 0;
  return is_barred && allowed ? nm_min(allowed, anywhere) : anywhere;
}

static int list(int threads, nm_device_info *devices, nm_error *error) {
  if (load_topology(error) != 0)
    return -1;
  nm_topology_describe(&topology, threads, devices);
  devices->memory_bytes = nm_memory_installed("");
  devices->available_bytes = memory_available();
  return 1;
}

static int describe_part(nm_cpu_part part, nm_device_info *device, nm_error *error) {
  nm_topology narrowed = topology;
  if (hwloc_topology_dup(&narrowed.machine, topology.machine) != 0)
    return nm_fail(error, "hwloc cannot copy the topology: %s", strerror(errno));
  const int status = nm_topology_narrow(&narrowed, part, error);
  nm_topology_describe(&narrowed, 0, device);
  nm_topology_free(&narrowed);
  device->cpu.part = part;
  device->index = part.numa_node;
  snprintf(device->id, sizeof device->id, "numa%d", part.numa_node);
  return status;
}

static int list_parts(nm_device_info *devices, nm_error *error) {
  if (load_topology(error) != 0)
    return -1;
  nm_cpu_part parts[NM_MAX_DEVICES];
  int64_t installed[NM_MAX_DEVICES];
  const int count = nm_topology_parts(&topology, parts, installed);
  for (int p = 0; p < count; p++) {
    if (describe_part(parts[p], &devices[p], error) != 0)
      return -1;
    const int64_t share = memory_available() / count, own = nm_node_memory_available("", parts[p].numa_node);
    devices[p].memory_bytes = installed[p];
    devices[p].available_bytes = own < 0 || !installed[p] ? share : nm_min(own, share);
  }
  return count;
}

// Each thread's, from when the team was last bound.
static _Thread_local nm_thread_times before_batch;

// Also wakes threads that have gone to sleep, so that a sample does not pay for that.
static int bind_team(int threads, nm_error *error) {
  static _Thread_local hwloc_obj_t bound_to;
  int started = 0, cause = 0;
#pragma omp parallel reduction(+ : started) reduction(max : cause)
  {
    hwloc_obj_t cpu = nm_topology_place(&topology, omp_get_thread_num(), threads);
    if (cpu != bound_to && hwloc_set_cpubind(topology.machine, cpu->cpuset, HWLOC_CPUBIND_THREAD) != 0)
      cause = errno;
    else
      bound_to = cpu;
    started++;
    before_batch = nm_thread_times_before();
  }
  if (started != threads)
    return nm_fail(error, "OpenMP started %d of %d threads; is OMP_THREAD_LIMIT set?", started, threads);
  return cause ? nm_fail(error, "cannot bind a thread to its core: %s", strerror(cause)) : 0;
}

static int open_device(const nm_device_info *info, nm_device *device, nm_error *error) {
  *device = (nm_device){.info = *info};
  if (load_topology(error) != 0)
    return -1;
  const nm_cpu_part part = info->cpu.part;
  if (part.cores && (nm_topology_narrow(&topology, part, error) != 0 ||
                     (info->cpu.numa_nodes > 1 && nm_topology_bind_memory(&topology, part.numa_node, error) != 0)))
    return -1;
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  omp_set_num_threads(info->units);
  return bind_team(info->units, error);
}

static void close_device(nm_device *device) {
  (void)device;
}

// Linux gives huge pages only to aligned ranges, so a large mapping has a huge page to spare at its end.
static size_t mapped_bytes(size_t bytes) {
  return bytes >= HUGE_PAGE ? bytes + HUGE_PAGE : bytes + 1;
}

// A page lies on the NUMA node of the thread that touches it first. With base pages of 64 KiB a huge one is 512 MiB,
// and would hold the shares of threads on several nodes.
static bool huge_pages_suit(const nm_device_info *cpu, size_t bytes) {
  enum { PAGES_PER_NODE = 16 };
  if (cpu->cpu.numa_nodes < 2 || cpu->cpu.part.cores)
    return true;
  const int64_t page = nm_huge_page_bytes("");
  return page <= HUGE_PAGE || (int64_t)bytes >= page * PAGES_PER_NODE * cpu->cpu.numa_nodes;
}

static void *allocate(const nm_device *device, size_t bytes, nm_place place, nm_error *error) {
  (void)place;
  void *memory = mmap(NULL, mapped_bytes(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    nm_fail(error, "cannot allocate %zu bytes of host memory: %s", bytes, strerror(errno));
    return NULL;
  }
  // Only advice: it fails where there are none.
  madvise(memory, mapped_bytes(bytes), huge_pages_suit(&device->info, bytes) ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return memory;
}

static void release(void *memory, size_t bytes, nm_place place) {
  (void)place;
  munmap(memory, mapped_bytes(bytes));
}

static int copy(const nm_device *device, void *to, const void *from, size_t bytes, nm_error *error) {
  (void)device, (void)error;
#pragma omp parallel if (bytes >= PARALLEL_BYTES)
  {
    const nm_span mine = nm_team_share_by(nm_team_of_region(), (int64_t)bytes, PAGE);
    memcpy((char *)to + mine.begin, (const char *)from + mine.begin, mine.end - mine.begin);
  }
  return 0;
}

static int fill(const nm_device *device, uint32_t *to, uint32_t word, size_t words, nm_error *error) {
  (void)device, (void)error;
#pragma omp parallel for schedule(static) if (words * sizeof word >= PARALLEL_BYTES)
  for (size_t i = 0; i < words; i++)
    to[i] = word;
  return 0;
}

static int time_batch(const nm_batch *batch, double *seconds, nm_error *error) {
  const double start = nm_now();
  const int status = nm_batch_issue(batch, error);
  *seconds = nm_now() - start;
  return status;
}

// Spins, so that the core is as warm afterwards as between any other samples.
static void wait_for(double seconds) {
  for (const double start = nm_now(); nm_now() - start < seconds;)
    continue;
}

// Idle threads spin, and would take cores from the other side's. So the team blocks while the batch's own threads run.
static int time_with_team_asleep(const nm_batch *batch, double *seconds, nm_error *error) {
  int status = 0;
  pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_wrlock(&gate);
#pragma omp parallel
  {
    if (omp_get_thread_num() == 0) {
      batch->wake(batch->context);
      status = time_batch(batch, seconds, error);
      wait_for(NM_SECONDS_TO_SETTLE);
    } else {
      pthread_rwlock_rdlock(&gate);
    }
    pthread_rwlock_unlock(&gate);
  }
  pthread_rwlock_destroy(&gate);
  return status;
}

static int run(const nm_device *device, nm_batch *batch, double *seconds, nm_error *error) {
  if (bind_team(device->info.units, error) != 0)
    return -1;
  return batch->wake ? time_with_team_asleep(batch, seconds, error) : time_batch(batch, seconds, error);
}

static bool throttled(const nm_device *device) {
  (void)device;
  static int64_t events_seen;
  const int64_t before = events_seen;
  events_seen = nm_quota_events("");
  for (int package = 0, cpu; (cpu = nm_topology_package_cpu(&topology, package)) >= 0; package++)
    events_seen += nm_heat_events("", cpu);
  return events_seen != before;
}

static bool disturbed(const nm_device *device, const nm_batch *batch, double seconds) {
  static nm_steal steal;
  const nm_device_info *info = &device->info;
  if (info->units > info->cpu.cpus_allowed) // the threads take time from each other, and the row has a flag for that
    return false;
  // A team that slept had to wait for the batch's own threads, so only its first member tells anything.
  const int threads = batch->wake ? 1 : info->units;
  nm_thread_times before[threads], after[threads];
  int cpu[threads];
#pragma omp parallel if (threads > 1)
  {
    const int t = omp_get_thread_num();
    after[t] = nm_thread_times_after();
    before[t] = before_batch;
    cpu[t] = sched_getcpu();
  }
  nm_steal_update(&steal, "", nm_now());
  double lost[threads];
  for (int t = 0; t < threads; t++) {
    const double stolen = cpu[t] >= 0 && cpu[t] < NM_MOST_CPUS ? steal.share[cpu[t]] * seconds : 0;
    lost[t] = fmax(stolen, nm_seconds_lost(before[t], after[t], nm_thread_clock_step()));
  }
  return nm_losses_disturb(lost, threads, batch, seconds);
}

const nm_backend nm_openmp_backend = {
    .list = list,
    .list_parts = list_parts,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill = fill,
    .run = run,
    .throttled = throttled,
    .disturbed = disturbed,
};
