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

static int64_t pattern_words(const planner *from, const nm_device_info *device) {
  const double unused = (double)device->available_bytes;
  const double bytes = device->backend == NM_CUDA
                           ? fmax(FREE_SHARE * unused, LEAST_SHARE * (double)device->memory_bytes)
                           : from->memory_share * unused;
  return nm_max(1, (int64_t)(bytes / sizeof(uint64_t)));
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
  from.stage++;
  for (int p = 0; p < parts; p++)
    add_shift(&from, &ceilings, &hardware->part[p], hardware->part[p]);
  from.stage++;
  for (int g = 0; g < hardware->gpu_count; g++)
    add_shift(&from, &loads, &hardware->gpu[g], host_of(plan, g, true));
  for (int p = 0; p < parts; p++)
    add_shift(&from, &loads, &hardware->part[p], hardware->part[p]);
  // Only now have the cases stopped moving.
  NM_EACH (const nm_case, of, plan->cases, plan->case_count)
    for (int row = of->first_row; row < of->end_row; row++)
      plan->rows[row].of = of;
}
