// Linked round nestmark: GPUs that compute in host memory, small sizes, and a clock that gives every call 1 ms.
//   STAND_IN_GPUS, STAND_IN_BUS    how many CUDA and the PCI bus show
//   STAND_IN_SLOW                  this GPU takes three times as long; STAND_IN_SLOW_HOST: all on this host
//   STAND_IN_DRIFT                 it rounds wrongly in the second call of its load, and never again
//   STAND_IN_ALIAS                 two pages of its memory are one
//   STAND_IN_FAULT                 its triad faults
//   STAND_IN_NAN, STAND_IN_HANG, STAND_IN_FULL, STAND_IN_BROKEN
//   STAND_IN_BAD_PEER, STAND_IN_IOMMU   its copies to a peer are lost; an IOMMU translates them
//   STAND_IN_INTEGRATED            it shares the host's memory
//   STAND_IN_CARD_WIDTH            the lanes that Linux says all cards have
//   STAND_IN_BUSY                  this many in three of the CPU's samples are disturbed, and take twice as long.
//   Unless all
//                                  are, only the first of a load is
//   STAND_IN_SLOW_PEER             STAND_IN_SLOW is slow only in its copies to this GPU
//   STAND_IN_NO_LIBRARY            the matrix products lack their library
//   STAND_IN_ROOT                  has the host's /sys and /proc; STAND_IN_LATER_ROOT: when they are read again
//   STAND_IN_NUMA                  the NUMA node that the GPUs are near
//   STAND_IN_BOUND                 cores that the launch left out count
#include "tests/fleet/stand_in.h"

#include "backends/cuda/internal.h"
#include "backends/host.h"
#include "suite/registry.h"
#include "suite/stress/stress.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY = 1 << 20 };

__typeof__(nm_backend_get) __real_nm_backend_get, __wrap_nm_backend_get;
__typeof__(nm_registry_add_stress) __real_nm_registry_add_stress, __wrap_nm_registry_add_stress;
int __wrap_nm_pci_gpu_count(const char *root);
__typeof__(nm_now) __real_nm_now, __wrap_nm_now;

__typeof__(nm_host_read_health) __real_nm_host_read_health, __wrap_nm_host_read_health;
__typeof__(nm_host_read_identity) __real_nm_host_read_identity, __wrap_nm_host_read_identity;

// This machine's own ports and memory have no say in a test.
static const char *root_from(const char *variable) {
  return getenv(variable) ? getenv(variable) : "/nonexistent";
}

void __wrap_nm_host_read_health(const char *root, nm_host_health *health) {
  (void)root;
  static int readings;
  __real_nm_host_read_health(root_from(readings++ ? "STAND_IN_LATER_ROOT" : "STAND_IN_ROOT"), health);
}

void __wrap_nm_host_read_identity(const char *root, nm_host_identity *identity) {
  (void)root;
  __real_nm_host_read_identity(root_from("STAND_IN_ROOT"), identity);
}

// Each disturbed sample moves the clock on, so that no test waits out the harness's patience.
static double seconds_skipped;

double __wrap_nm_now(void) {
  return __real_nm_now() + seconds_skipped;
}

static bool has(const nm_device_info *info, const char *fault) {
  return info->backend == NM_CUDA && setting(fault, -1) == place_of(info->id);
}

static int list_cpu(int threads, nm_device_info *cpu, nm_error *error) {
  const int count = __real_nm_backend_get(NM_OPENMP)->list(threads, cpu, error);
  if (!getenv("STAND_IN_BOUND"))
    cpu->cpu.cores_installed = cpu->cpu.cores_allowed;
  return count;
}

static int list_gpus(int threads, nm_device_info *gpus, nm_error *error) {
  (void)threads;
  const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *host = getenv("SLURMD_NODENAME");
  int count = 0;
  for (int place = 0; place < setting("STAND_IN_GPUS", 0); place++) {
    if (visible && !strchr(visible, '0' + place))
      continue;
    gpus[count] = (nm_device_info){NM_CUDA,
                                   count,
                                   "Stand-in G1",
                                   .units = 2,
                                   .memory_bytes = MEMORY,
                                   .gpu.numa_node = setting("STAND_IN_NUMA", -1),
                                   .gpu.card_pcie_width = setting("STAND_IN_CARD_WIDTH", 16)};
    snprintf(gpus[count].id, sizeof gpus->id, "GPU-%s-%d", host ? host : "here", place);
    gpus[count].gpu.shares_host_memory = has(&gpus[count], "STAND_IN_INTEGRATED");
    gpus[count].gpu.peer_through_iommu = has(&gpus[count], "STAND_IN_IOMMU");
    nm_nvml_describe(&gpus[count]);
    count++;
  }
  for (int from = 0; from < count; from++)
    for (int to = 0; to < count; to++)
      gpus[from].gpu.paths[to] = (nm_peer_path){from != to, .is_nvlink = getenv("STAND_IN_NVLINKS")};
  return count ? count : nm_fail(error, "the driver does not answer");
}

static int open_gpu(const nm_device_info *info, nm_device *device, nm_error *error) {
  *device = (nm_device){.info = *info};
  device->info.available_bytes = has(info, "STAND_IN_FULL") ? MEMORY / 2 : MEMORY;
  return has(info, "STAND_IN_BROKEN") ? nm_fail(error, "it has fallen off the bus") : 0;
}

static void *allocate(const nm_device *device, size_t bytes, nm_place place, nm_error *error) {
  char *memory = __real_nm_backend_get(NM_OPENMP)->allocate(device, bytes, place, error);
  const long page = sysconf(_SC_PAGESIZE);
  if (!memory || bytes < MEMORY / 2 || !has(&device->info, "STAND_IN_ALIAS"))
    return memory;
  const int file = memfd_create("page", 0);
  for (int copy = 2; copy <= 4 && ftruncate(file, page) == 0; copy += 2)
    if (mmap(memory + copy * page, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
      abort();
  return memory;
}

// As in CUDA, every later call of the process fails too.
static bool is_lost_to_fault(const nm_device *device, const nm_call *call) {
  static bool is_spoiled;
  is_spoiled |= has(&device->info, "STAND_IN_FAULT") && strcmp(call->benchmark->name, "ceiling.triad") == 0;
  return is_spoiled;
}

// Samples are counted from the first that is asked about.
static int samples_taken;

static bool is_busy(const nm_device *device, const nm_batch *batch) {
  const int place = batch->is_balanced && samples_taken > 0 ? 2 : samples_taken % 3;
  return device->info.backend == NM_OPENMP && place < setting("STAND_IN_BUSY", 0);
}

static bool disturbed(const nm_device *device, const nm_batch *batch, double seconds) {
  (void)seconds;
  const bool is_disturbed = device->info.backend == NM_CUDA ? nm_nvml_is_shared(device) : is_busy(device, batch);
  samples_taken++;
  seconds_skipped += is_disturbed ? 0.02 : 0;
  return is_disturbed;
}

static int run(const nm_device *device, nm_batch *batch, double *seconds, nm_error *error) {
  static int burns;
  const nm_call *call = batch->context;
  const bool is_burn = strcmp(call->benchmark->name, "stress.fma") == 0;
  const char *host = getenv("SLURMD_NODENAME"), *slow_host = getenv("STAND_IN_SLOW_HOST");
  const int slow_peer = setting("STAND_IN_SLOW_PEER", -1);
  const bool is_on_slow_path =
      slow_peer < 0 || (strcmp(call->benchmark->name, "ceiling.p2p") == 0 && device->info.gpu.peer == slow_peer);
  const bool lacks_tensor_cores = getenv("NVIDIA_TF32_OVERRIDE") && strstr(call->benchmark->name, ".tf32");
  const bool is_slow = lacks_tensor_cores || (has(&device->info, "STAND_IN_SLOW") && is_on_slow_path) ||
                       (host && slow_host && strcmp(host, slow_host) == 0);
  while (has(&device->info, "STAND_IN_HANG"))
    pause();
  if (is_lost_to_fault(device, call))
    return nm_fail(error, "an illegal memory access was encountered");
  const bool loses_copy = has(&device->info, "STAND_IN_BAD_PEER") && strcmp(call->benchmark->name, "ceiling.p2p") == 0;
  if (is_burn && has(&device->info, "STAND_IN_NAN"))
    ((nm_fma_table *)call->array[STRESS_INPUT])->start[7] = NAN;
  fesetround(is_burn && ++burns == 2 && has(&device->info, "STAND_IN_DRIFT") ? FE_UPWARD : FE_TONEAREST);
  const int status = loses_copy ? 0 : nm_batch_issue(batch, error);
  fesetround(FE_TONEAREST);
  *seconds = batch->calls * (is_slow ? 3e-3 : is_busy(device, batch) ? 2e-3 : 1e-3);
  return status;
}

static bool never_throttled(const nm_device *device) {
  (void)device;
  return false;
}

const nm_backend *__wrap_nm_backend_get(nm_backend_id id) {
  static nm_backend backends[NM_BACKEND_COUNT];
  nm_backend *cpu = &backends[NM_OPENMP], *gpu = &backends[NM_CUDA];
  if (cpu->list)
    return &backends[id];
  *cpu = *__real_nm_backend_get(NM_OPENMP);
  cpu->list = list_cpu;
  cpu->run = run;
  cpu->throttled = never_throttled;
  cpu->disturbed = disturbed;
  *gpu = *cpu;
  gpu->list = list_gpus;
  gpu->open = open_gpu;
  gpu->allocate = allocate;
  gpu->watch = nm_nvml_watch;
  gpu->collect = nm_nvml_collect;
  gpu->unwatch = nm_nvml_unwatch;
  return &backends[id];
}

// The calls of a batch all give the same answer, so one is enough.
static int run_reference(const nm_call *call, nm_error *error) {
  (void)error;
  if (call->index == 0)
    call->benchmark->reference(call);
  return 0;
}

static const char *open_library(void) {
  return getenv("STAND_IN_NO_LIBRARY") ? "no such library" : NULL;
}

void __wrap_nm_registry_add_stress(int isa, nm_registry *registry) {
  static const nm_variant by_library[] = {{"stand-in", NM_TUNED, run_reference, .open_library = open_library}, {0}};
  static const nm_variant by_reference[] = {
      {"stand-in", NM_TUNED, .run = run_reference}, {"stand-in", NM_PEER, .run = run_reference}, {0}};
  static nm_benchmark changed[NM_MAX_BENCHMARKS];
  __real_nm_registry_add_stress(isa, registry);
  for (int b = 0; b < registry->count; b++) {
    nm_benchmark *benchmark = &changed[b];
    *benchmark = *registry->benchmark[b];
    const nm_variant *on_cpu = benchmark->variants[NM_OPENMP];
    const bool is_load = benchmark->explain && on_cpu->name;
    benchmark->variants[NM_CUDA] = is_load ? on_cpu : strstr(benchmark->name, ".gemm.") ? by_library : by_reference;
    benchmark->sizes = (nm_sizes){.quick = benchmark->sizes.quick ? "16" : NULL};
    registry->benchmark[b] = benchmark;
  }
}

int __wrap_nm_pci_gpu_count(const char *root) {
  (void)root;
  return setting("STAND_IN_BUS", setting("STAND_IN_GPUS", 0));
}
