#include "driver/planning/plan.h"

#include "driver/support/memory.h"

#include <math.h>
#include <nestmark/indices.h>
#include <stdlib.h>
#include <string.h>

// The devices whose variants run, into `devices`. Returns how many.
static int list_devices(const nm_plan *plan, const nm_device_info **devices) {
  int count = 0;
  if (plan->request->backends[NM_OPENMP])
    devices[count++] = &plan->hardware->cpu;
  for (int g = 0; g < plan->hardware->gpu_count; g++)
    devices[count++] = &plan->hardware->gpu[g];
  return count;
}

static int64_t largest_caches(const nm_plan *plan) {
  const nm_device_info *devices[NM_MAX_DEVICES + 1];
  const int count = list_devices(plan, devices);
  int64_t bytes = count ? 0 : nm_device_cache_bytes(&plan->hardware->cpu);
  for (int d = 0; d < count; d++)
    bytes = nm_max(bytes, nm_device_cache_bytes(devices[d]));
  return bytes;
}

// Applies the next size of a descriptor's list, and moves past it. False at the end.
static bool next_size(const char **list, nm_case *next) {
  if (!*list || !*(*list += strspn(*list, " ")))
    return false;
  const int length = (int)strcspn(*list, " ");
  char *text = nm_format("%.*s", length, *list);
  nm_size size;
  nm_error unreadable;
  const bool read = nm_size_parse(text, &size, &unreadable) == 0;
  if (read)
    nm_size_apply(&size, next->benchmark, next->extent);
  free(text);
  *list += length;
  return read;
}

// A benchmark at the size that the profile would run it at, short of the ladder.
static nm_case usual_case(const nm_plan *plan, const nm_benchmark *benchmark) {
  nm_case usual = {.benchmark = benchmark};
  while (plan->registry->benchmark[usual.order] != benchmark)
    usual.order++;
  const char *quick = benchmark->sizes.quick, *standard = benchmark->sizes.standard;
  next_size(&quick, &usual);
  if (plan->request->profile != NM_QUICK)
    next_size(&standard, &usual);
  return usual;
}

static int add_case(nm_plan *plan, const nm_case *wanted, nm_error *error) {
  NM_EACH (nm_case, known, plan->cases, plan->case_count)
    if (known->benchmark == wanted->benchmark && memcmp(known->extent, wanted->extent, sizeof known->extent) == 0) {
      known->is_limit |= wanted->is_limit;
      known->sweeps_shapes |= wanted->sweeps_shapes;
      return 0;
    }
  nm_problem problem;
  if (nm_case_describe(wanted, 0, &problem, error) != 0)
    return -1;
  plan->cases = nm_grow(plan->cases, plan->case_count, sizeof *plan->cases);
  plan->cases[plan->case_count++] = *wanted;
  return 0;
}

static int add_listed(nm_plan *plan, nm_case next, const char *list, nm_error *error) {
  while (next_size(&list, &next))
    if (add_case(plan, &next, error) != 0)
      return -1;
  return 0;
}

// The first rung beyond the caches, or the top one.
static nm_case climb(nm_case rung, int64_t cache_bytes) {
  const char *ladder = rung.benchmark->sizes.ladder;
  for (bool cached = true; cached && next_size(&ladder, &rung);) {
    const nm_problem problem = nm_case_problem(&rung);
    cached = nm_problem_is_cached(&problem, cache_bytes);
  }
  return rung;
}

static int add_rung(nm_plan *plan, nm_case usual, nm_error *error) {
  const nm_case rung = climb(usual, largest_caches(plan));
  return usual.benchmark->sizes.ladder ? add_case(plan, &rung, error) : 0;
}

nm_case nm_plan_usual_case(const nm_plan *plan, const nm_benchmark *benchmark, int64_t cache_bytes) {
  return climb(usual_case(plan, benchmark), cache_bytes);
}

static int add_profile_sizes(nm_plan *plan, nm_case next, nm_error *error) {
  const nm_sizes *sizes = &next.benchmark->sizes;
  if (add_listed(plan, next, sizes->quick, error) != 0)
    return -1;
  if (plan->request->profile == NM_QUICK)
    return 0;
  const char *middling = plan->hardware->gpu_count && sizes->gpu ? sizes->gpu : sizes->standard;
  if (add_listed(plan, next, middling, error) != 0 || add_rung(plan, next, error) != 0)
    return -1;
  if (plan->request->profile == NM_STANDARD)
    return 0;
  if (add_listed(plan, next, sizes->standard, error) != 0 || add_listed(plan, next, sizes->full, error) != 0)
    return -1;
  next.sweeps_shapes = true;
  return add_listed(plan, next, sizes->shapes, error);
}

static int add_requested_sizes(nm_plan *plan, const nm_case *usual, nm_error *error) {
  const nm_request *request = plan->request;
  NM_EACH (const nm_size, size, request->sizes, request->size_count) {
    nm_case next = *usual;
    next.sweeps_shapes = request->profile == NM_FULL;
    if (nm_size_apply(size, next.benchmark, next.extent) == 0 && next.benchmark->extents[0]) {
      char example[NM_SIZE_TEXT];
      nm_size_format(next.benchmark, next.extent, example);
      return nm_fail(error, "the size '%s' sets no extent of %s, which takes %s", size->text, next.benchmark->name,
                     example);
    }
    if (add_case(plan, &next, error) != 0)
      return -1;
  }
  return 0;
}

int nm_case_ceilings(const nm_plan *plan, const nm_case *of, nm_case ceilings[NM_MAX_CEILINGS]) {
  const nm_problem problem = nm_case_problem(of);
  const double bytes = fmin(problem.bytes, nm_problem_footprint(&problem));
  int count = 0;
  for (int c = 0; c < NM_MAX_CEILINGS && of->benchmark->ceilings[c] && bytes > 0 && !plan->request->is_turn; c++) {
    nm_case *ceiling = &ceilings[count++];
    *ceiling = usual_case(plan, nm_registry_find(plan->registry, of->benchmark->ceilings[c]));
    ceiling->is_limit = true;
    // Bandwidth depends on which cache the data fits in, so it is measured on as much data as the case has.
    if (ceiling->benchmark->rate == NM_BYTE_RATE) {
      const double bytes_each = nm_case_problem(ceiling).bytes / (double)ceiling->extent[0];
      ceiling->extent[0] = (int64_t)fmin(0x1p62, ceil(bytes / bytes_each));
    }
  }
  return count;
}

void nm_plan_add_row(nm_plan *plan, nm_row row) {
  plan->rows = nm_grow(plan->rows, plan->row_count, sizeof *plan->rows);
  plan->rows[plan->row_count++] = row;
}

// Grids are multiples of the device's units, since any other leaves some of them idle in the last round.
static void add_sweep(nm_plan *plan, nm_row row) {
  static const int blocks[NM_BACKEND_COUNT][7] = {{64, 256, 1024, 4096, 16384}, {32, 64, 128, 256, 512, 1024}};
  static const int grids[NM_BACKEND_COUNT][7] = {{1, 4, 16}, {1, 2, 4, 8, 16, 32}}, no_grid[2] = {1};
  for (const int *grid = row.variant->sweeps_grid ? grids[row.device->backend] : no_grid; *grid; grid++)
    for (const int *block = blocks[row.device->backend]; *block; block++) {
      row.shape = (nm_shape){row.variant->sweeps_grid ? *grid * row.device->units : 0, *block};
      nm_plan_add_row(plan, row);
    }
}

// A case on which no device has anything to do gets no row, unless the reference alone was asked for.
static void add_rows(nm_plan *plan, nm_case *of) {
  const nm_device_info *devices[NM_MAX_DEVICES + 1];
  const int device_count = list_devices(plan, devices);
  const double bytes = nm_case_problem(of).bytes;
  of->first_row = plan->row_count;
  nm_plan_add_row(plan, (nm_row){of, .device = &plan->hardware->cpu});
  for (int d = 0; d < device_count; d++)
    for (const nm_variant *variant = of->benchmark->variants[devices[d]->backend]; variant && variant->name;
         variant++) {
      if ((!of->is_limit && !nm_request_selects(plan->request, of->benchmark, variant)) ||
          (variant->max_bytes > 0 && bytes > variant->max_bytes))
        continue;
      const nm_row row = {of, devices[d], .variant = variant};
      nm_plan_add_row(plan, row);
      if (of->sweeps_shapes && variant->sweeps_block)
        add_sweep(plan, row);
    }
  if (device_count && plan->row_count == of->first_row + 1)
    plan->row_count--;
  of->end_row = plan->row_count;
}

static int in_registry_order(const void *left, const void *right) {
  const nm_case *a = left, *b = right;
  for (int e = 0; e < NM_MAX_EXTENTS && a->order == b->order; e++)
    if (a->extent[e] != b->extent[e])
      return a->extent[e] < b->extent[e] ? -1 : 1;
  return a->order - b->order;
}

// Moves the case that equals `wanted`, unless it is placed already, to the end of those that are.
static void place_next(nm_plan *plan, int *placed, const nm_case *wanted) {
  for (int c = *placed; c < plan->case_count; c++)
    if (in_registry_order(&plan->cases[c], wanted) == 0) {
      const nm_case found = plan->cases[c];
      memmove(&plan->cases[*placed + 1], &plan->cases[*placed], (c - *placed) * sizeof found);
      plan->cases[(*placed)++] = found;
      return;
    }
}

// A ceiling runs just before the first case that it judges, and the others last: so the two see the same machine, and a
// short budget is not spent on ceilings alone.
static void order_cases(nm_plan *plan) {
  if (plan->case_count)
    qsort(plan->cases, plan->case_count, sizeof *plan->cases, in_registry_order);
  for (int c = 0, placed = 0; c < plan->case_count; c++) {
    const nm_case next = plan->cases[c];
    if (c < placed || (!next.benchmark->ceilings[0] && !next.benchmark->baseline))
      continue;
    nm_case ceilings[NM_MAX_CEILINGS];
    for (int i = 0, count = nm_case_ceilings(plan, &next, ceilings); i < count; i++)
      place_next(plan, &placed, &ceilings[i]);
    place_next(plan, &placed, &next);
  }
}

// Keeps the cases that have a variant to run, and adds their ceilings. It leaves no rows.
static int settle_cases(nm_plan *plan, nm_error *error) {
  int kept = 0;
  for (int c = 0; c < plan->case_count; c++) {
    add_rows(plan, &plan->cases[c]);
    if (plan->cases[c].end_row > plan->cases[c].first_row)
      plan->cases[kept++] = plan->cases[c];
  }
  const bool has_variants = plan->row_count > kept;
  plan->case_count = kept;
  plan->row_count = 0;
  for (int c = 0; c < kept && has_variants; c++) {
    nm_case ceilings[NM_MAX_CEILINGS];
    for (int i = 0, count = nm_case_ceilings(plan, &plan->cases[c], ceilings); i < count; i++)
      if (add_case(plan, &ceilings[i], error) != 0)
        return -1;
  }
  return 0;
}

void nm_plan_close_shift(nm_plan *plan, int stage, const nm_device_info *host) {
  const int first = plan->shift_count ? plan->shifts[plan->shift_count - 1].end_case : 0;
  if (first == plan->case_count)
    return;
  plan->shifts = nm_grow(plan->shifts, plan->shift_count, sizeof *plan->shifts);
  plan->shifts[plan->shift_count++] =
      (nm_shift){stage, *host, first, plan->case_count, plan->cases[first].first_row, .end_row = plan->row_count};
}

int nm_plan_make(const nm_request *request, const nm_hardware *hardware, const nm_registry *registry, nm_plan *plan,
                 nm_error *error) {
  *plan = (nm_plan){request, hardware, .registry = registry};
  for (int b = 0; b < registry->count; b++) {
    if (!nm_request_selects(request, registry->benchmark[b], NULL))
      continue;
    const nm_case usual = usual_case(plan, registry->benchmark[b]);
    if ((request->size_count ? add_requested_sizes(plan, &usual, error) : add_profile_sizes(plan, usual, error)) != 0)
      return -1;
  }
  if (settle_cases(plan, error) != 0)
    return -1;
  order_cases(plan);
  for (int c = 0; c < plan->case_count; c++)
    add_rows(plan, &plan->cases[c]);
  nm_plan_close_shift(plan, 0, &hardware->cpu);
  return 0;
}

void nm_plan_free(nm_plan *plan) {
  free(plan->cases);
  free(plan->rows);
  free(plan->shifts);
  *plan = (nm_plan){0};
}
