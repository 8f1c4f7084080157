#include "driver/fleet/screening.h"

#include "driver/support/memory.h"

#include <math.h>
#include <nestmark/indices.h>
#include <string.h>

// Of a GPU's free memory; and of all its memory, so that the test does not shrink round another process.
static const double FREE_SHARE = 0.93, LEAST_SHARE = 0.85;

// The four products of a load then take under 3% of a GPU's memory, of the 7% that the pattern leaves.
enum { MEMORY_BYTES_PER_PRODUCT_ELEMENT = 1200 };

// Of a NUMA node's pattern in a quick check, for each core.
static const double QUICK_PATTERN_BYTES = 0x1p24;

typedef struct test_list {
  const char *benchmarks[10];
  nm_role role; // of the one variant that runs
  bool is_load;
} test_list;

static const test_list ceilings = {{"ceiling.triad", "ceiling.fma.f32", "ceiling.fma.f64", "ceiling.mma.f64",
                                    "ceiling.mma.bf16", "ceiling.gemm.bf16", "ceiling.gemm.fp16", "ceiling.gemm.fp8",
                                    "ceiling.gemm.tf32"},
                                   .role = NM_TUNED};
static const test_list links = {{"ceiling.h2d", "ceiling.d2h", "ceiling.p2p"}, .role = NM_PEER};
static const test_list all_links = {{"ceiling.allreduce"}, .role = NM_PEER};
static const test_list loads = {{"stress.memory", "stress.fma", "stress.mma", "stress.gemm.bf16", "stress.gemm.fp16",
                                 "stress.gemm.fp8", "stress.gemm.tf32"},
                                NM_TUNED,
                                true};
static const test_list quick_ceilings = {{"ceiling.triad", "ceiling.fma.f32"}, .role = NM_TUNED};
static const test_list quick_loads = {{"stress.memory", "stress.fma", "stress.mma"}, NM_TUNED, true};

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
  const double most = from->plan->request->is_quick_check ? QUICK_PATTERN_BYTES * device->units : INFINITY;
  if (device->backend == NM_OPENMP)
    return fmin(most, from->memory_share * unused / (sharers ? 2 : 1));
  if (device->gpu.shares_host_memory)
    return fmin(most, from->memory_share * unused / (2 * fmax(1, sharers)));
  return fmax(FREE_SHARE * unused, LEAST_SHARE * (double)device->memory_bytes);
}

static int64_t load_size(const planner *from, const nm_case *usual, const nm_device_info *device) {
  if (!usual->benchmark->sizes.quick)
    return nm_max(1, (int64_t)(pattern_bytes(from, device) / sizeof(uint64_t)));
  if (strstr(usual->benchmark->name, ".gemm."))
    return nm_min(usual->extent[0], device->memory_bytes / MEMORY_BYTES_PER_PRODUCT_ELEMENT);
  return usual->extent[0] * device->units;
}

// A load has a row for each window, and a copy between GPUs one for each peer.
static void add_rows(nm_plan *plan, const test_list *list, const char *name, nm_row row) {
  if (list->is_load) {
    for (row.window = 1; row.window <= plan->request->windows; row.window++)
      nm_plan_add_row(plan, row);
  } else if (strcmp(name, "ceiling.p2p") == 0) {
    for (row.path = row.device->gpu.paths; nm_row_peer(&row) < NM_MAX_DEVICES; row.path++)
      if (row.path->is_open)
        nm_plan_add_row(plan, row);
  } else {
    nm_plan_add_row(plan, row);
  }
}

static void add_case(const planner *from, const char *name, const test_list *list, const nm_device_info *device) {
  nm_plan *plan = from->plan;
  const nm_benchmark *benchmark = nm_registry_find(plan->registry, name);
  const nm_variant *variant = choose_variant(benchmark, device, list->role);
  if (!variant)
    return;
  nm_case next = nm_plan_usual_case(plan, benchmark, nm_device_cache_bytes(device));
  if (list->is_load)
    next.extent[0] = load_size(from, &next, device);
  if (list == &all_links)
    next.extent[1] = plan->hardware->gpu_count;
  next.first_row = plan->row_count;
  add_rows(plan, list, name, (nm_row){.device = device, .variant = variant});
  next.end_row = plan->row_count;
  if (next.first_row == next.end_row)
    return;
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
  add_shift(from, plan->request->is_quick_check ? &quick_loads : &loads, device, host);
  if (shift < plan->shift_count)
    plan->shifts[shift].feeders = device->backend == NM_CUDA ? 1 : count_feeders(plan, device);
}

static void add_cpu_ceilings(planner *from, int parts) {
  from->stage++;
  NM_EACH (const nm_device_info, part, from->plan->hardware->part, parts)
    add_shift(from, &ceilings, part, *part);
}

// One GPU at a time, since neighbours may share a PCIe switch. The sum needs GPUs 0 to N - 1, with no other task on
// them.
static void add_links(planner *from) {
  const nm_plan *plan = from->plan;
  const nm_hardware *hardware = plan->hardware;
  const int gpus = hardware->gpu_count;
  for (int g = 0; g < gpus; g++) {
    from->stage++;
    add_shift(from, &links, &hardware->gpu[g], host_of(plan, g, false));
  }
  from->stage++;
  if (gpus > 1 && plan->request->task.count < 2 && hardware->gpu[gpus - 1].index == gpus - 1)
    add_shift(from, &all_links, &hardware->gpu[0], hardware->part[0]);
}

void nm_screening_plan(const nm_request *request, const nm_hardware *hardware, const nm_registry *registry,
                       double memory_share, nm_plan *plan) {
  *plan = (nm_plan){request, hardware, .registry = registry};
  planner from = {plan, memory_share, 0};
  const bool is_quick = request->is_quick_check;
  const int parts = request->backends[NM_OPENMP] ? hardware->part_count : 0;
  for (int g = 0; g < hardware->gpu_count; g++)
    add_shift(&from, is_quick ? &quick_ceilings : &ceilings, &hardware->gpu[g], host_of(plan, g, false));
  if (!is_quick)
    add_links(&from);
  // Other tasks do not wait for this one, and keep cores busy until their load is over.
  const bool is_alone = request->task.count < 2;
  if (is_alone && !is_quick)
    add_cpu_ceilings(&from, parts);
  from.stage++;
  for (int g = 0; g < hardware->gpu_count; g++)
    add_load(&from, &hardware->gpu[g], host_of(plan, g, true));
  for (int p = 0; p < parts; p++)
    add_load(&from, &hardware->part[p], hardware->part[p]);
  if (!is_alone && !is_quick)
    add_cpu_ceilings(&from, parts);
  // Only now have the cases stopped moving.
  NM_EACH (const nm_case, of, plan->cases, plan->case_count)
    for (int row = of->first_row; row < of->end_row; row++)
      plan->rows[row].of = of;
}
