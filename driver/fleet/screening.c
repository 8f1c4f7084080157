#include "driver/fleet/screening.h"

#include "driver/support/memory.h"

#include <math.h>
#include <nestmark/indices.h>

// Of a GPU's free memory; and of all its memory, so that the test does not shrink round another process.
static const double FREE_SHARE = 0.93, LEAST_SHARE = 0.85;

typedef struct test_list {
  const char *benchmarks[6];
  nm_role role; // of the one variant that runs
} test_list;

static const test_list ceilings = {
    {"ceiling.triad", "ceiling.fma.f32", "ceiling.fma.f64", "ceiling.mma.f64", "ceiling.mma.bf16"}, NM_TUNED};
static const test_list links = {{"ceiling.h2d", "ceiling.d2h", "ceiling.p2p"}, NM_PEER};
static const test_list loads = {{"stress.memory", "stress.fma", "stress.mma"}, NM_TUNED};

typedef struct planner {
  nm_plan *plan;
  double memory_share;
  int stage;
} planner;

int nm_soak_windows(double seconds) {
  enum { SHORTEST_SECONDS = 15, FEWEST = 2, MOST = 24 };
  return (int)fmax(FEWEST, fmin(MOST, seconds / SHORTEST_SECONDS));
}

// Tables go from the plainest variant to the most refined. NULL if the device can run none.
static const nm_variant *choose_variant(const nm_benchmark *benchmark, const nm_device_info *device, nm_role role) {
  const nm_variant *chosen = NULL;
  for (const nm_variant *variant = benchmark->variants[device->backend]; variant && variant->name; variant++)
    if (variant->role == role && !(variant->unavailable && variant->unavailable(device)))
      chosen = variant;
  return chosen;
}

// GPUs without memory of their own test one half of the host's share, and the cores the other.
static double pattern_bytes(const planner *from, const nm_device_info *device) {
  const nm_hardware *hardware = from->plan->hardware;
  const double unused = (double)device->available_bytes;
  int sharers = 0;
  NM_EACH (const nm_device_info, gpu, hardware->gpu, hardware->gpu_count)
    sharers += gpu->gpu.shares_host_memory;
  if (device->backend == NM_OPENMP)
    return from->memory_share * unused / (sharers ? 2 : 1);
  if (device->gpu.shares_host_memory)
    return from->memory_share * unused / (2 * fmax(1, sharers));
  return fmax(FREE_SHARE * unused, LEAST_SHARE * (double)device->memory_bytes);
}

static int64_t pattern_words(const planner *from, const nm_device_info *device) {
  return nm_max(1, (int64_t)(pattern_bytes(from, device) / sizeof(uint64_t)));
}

static void add_case(const planner *from, const char *name, const test_list *list, const nm_device_info *device) {
  nm_plan *plan = from->plan;
  const nm_benchmark *benchmark = nm_registry_find(plan->registry, name);
  const nm_variant *variant = choose_variant(benchmark, device, list->role);
  if (!variant)
    return;
  nm_case next = nm_plan_usual_case(plan, benchmark, nm_device_cache_bytes(device));
  if (list == &loads)
    next.extent[0] = benchmark->sizes.quick ? next.extent[0] * device->units : pattern_words(from, device);
  next.first_row = plan->row_count;
  for (int window = 0; window < (list == &loads ? plan->request->windows : 1); window++)
    nm_plan_add_row(plan, (nm_row){.device = device, .variant = variant, .window = list == &loads ? window + 1 : 0});
  next.end_row = plan->row_count;
  plan->cases = nm_grow(plan->cases, plan->case_count, sizeof *plan->cases);
  plan->cases[plan->case_count++] = next;
}

static void add_shift(const planner *from, const test_list *list, const nm_device_info *device, nm_device_info host) {
  nm_plan *plan = from->plan;
  for (const char *const *name = list->benchmarks; *name; name++)
    add_case(from, *name, list, device);
  nm_plan_close_shift(plan, from->stage, &host);
}

// The GPUs of a NUMA node, whichever task has them, share its cores out. One that only feeds a load takes one core.
static nm_device_info host_of(const nm_plan *plan, int g, bool one_core) {
  const nm_hardware *hardware = plan->hardware;
  const nm_device_info *near = nm_hardware_near(hardware, &hardware->gpu[g]);
  const int tasks = (int)nm_max(1, plan->request->task.count);
  int before = 0, sharing = 0;
  for (int other = 0; other < hardware->gpu_count; other++)
    if (nm_hardware_near(hardware, &hardware->gpu[other]) == near) {
      sharing += tasks;
      before += other < g ? tasks : 0;
    }
  nm_device_info host = near ? *near : hardware->part[0];
  nm_cpu_part *part = &host.cpu.part;
  sharing = (int)nm_max(1, sharing);
  part->first_core += (before + plan->request->task.rank) * part->cores / sharing;
  host.units = part->cores = one_core ? 1 : (int)nm_max(1, part->cores / sharing);
  return host;
}

// Where the GPUs of other tasks are fed from is unknown, so they count on every part.
static int count_feeders(const nm_plan *plan, const nm_device_info *part) {
  const int gpus = plan->hardware->gpu_count;
  int count = gpus * (int)nm_max(0, plan->request->task.count - 1);
  for (int g = 0; g < gpus; g++)
    count += host_of(plan, g, true).index == part->index;
  return count;
}

static void add_load(const planner *from, const nm_device_info *device, nm_device_info host) {
  nm_plan *plan = from->plan;
  const int shift = plan->shift_count;
  add_shift(from, &loads, device, host);
  if (shift < plan->shift_count)
    plan->shifts[shift].feeders = device->backend == NM_CUDA ? 1 : count_feeders(plan, device);
}

static void add_cpu_ceilings(planner *from, int parts) {
  from->stage++;
  NM_EACH (const nm_device_info, part, from->plan->hardware->part, parts)
    add_shift(from, &ceilings, part, *part);
}

void nm_screening_plan(const nm_request *request, const nm_hardware *hardware, const nm_registry *registry,
                       double memory_share, nm_plan *plan) {
  *plan = (nm_plan){request, hardware, .registry = registry};
  planner from = {plan, memory_share, 0};
  const int parts = request->backends[NM_OPENMP] ? hardware->part_count : 0;
  for (int g = 0; g < hardware->gpu_count; g++)
    add_shift(&from, &ceilings, &hardware->gpu[g], host_of(plan, g, false));
  // One GPU at a time, since neighbours may share a PCIe switch.
  for (int g = 0; g < hardware->gpu_count; g++) {
    from.stage++;
    add_shift(&from, &links, &hardware->gpu[g], host_of(plan, g, false));
  }
  // Other tasks do not wait for this one, and keep cores busy until their load is over.
  const bool is_alone = request->task.count < 2;
  if (is_alone)
    add_cpu_ceilings(&from, parts);
  from.stage++;
  for (int g = 0; g < hardware->gpu_count; g++)
    add_load(&from, &hardware->gpu[g], host_of(plan, g, true));
  for (int p = 0; p < parts; p++)
    add_load(&from, &hardware->part[p], hardware->part[p]);
  if (!is_alone)
    add_cpu_ceilings(&from, parts);
  // Only now have the cases stopped moving.
  NM_EACH (const nm_case, of, plan->cases, plan->case_count)
    for (int row = of->first_row; row < of->end_row; row++)
      plan->rows[row].of = of;
}
