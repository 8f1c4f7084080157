// What the driver works out from a problem: its size, and whether it fits.
#include "driver/planning/plan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

int nm_case_describe(const nm_case *of, int input_set, nm_problem *problem, nm_error *error) {
  *problem = (nm_problem){.input_set = input_set};
  memcpy(problem->extent, of->extent, sizeof of->extent);
  if (of->benchmark->describe(of->benchmark, problem, error) == 0)
    return 0;
  char size[NM_SIZE_TEXT];
  nm_size_format(of->benchmark, of->extent, size);
  return nm_fail(error, "%s cannot take %s: %s", of->benchmark->name, size, error->text);
}

nm_problem nm_case_problem(const nm_case *of) {
  nm_problem problem;
  nm_error none;
  nm_case_describe(of, 0, &problem, &none);
  return problem;
}

double nm_problem_footprint(const nm_problem *problem) {
  double bytes = 0;
  for (int a = 0; a < problem->array_count; a++)
    bytes += nm_array_bytes(&problem->array[a]);
  return bytes;
}

static double largest_array(const nm_problem *problem) {
  double bytes = 0;
  for (int a = 0; a < problem->array_count; a++)
    bytes = fmax(bytes, nm_array_bytes(&problem->array[a]));
  return bytes;
}

bool nm_problem_is_cached(const nm_problem *problem, int64_t cache_bytes) {
  for (int a = 0; a < problem->array_count; a++)
    if (problem->array[a].place != NM_ON_DEVICE)
      return false; // it crosses a link each time
  return largest_array(problem) < 4 * (double)cache_bytes;
}

typedef struct need {
  double host, device;
} need;

// What driver/validating allocates while one device works on a problem.
static need memory_needed(const nm_problem *problem, const nm_row *row) {
  const bool in_host_memory = row->device->backend == NM_OPENMP;
  need bytes = {.host = row->variant && !in_host_memory ? largest_array(problem) : 0};
  bytes.host += row->variant && in_host_memory ? problem->local_bytes : 0;
  bytes.host += problem->bound_bytes;
  for (int a = 0; a < problem->array_count; a++) {
    const nm_array *array = &problem->array[a];
    const double size = nm_array_bytes(array);
    bytes.host += array->access == NM_IN_OUT ? 2 * size : size;
    if (!row->variant)
      continue;
    const bool is_input = array->access == NM_IN;
    const int copies = !(is_input && in_host_memory) + (is_input && array->rank == 2 && row->variant->column_major);
    *(in_host_memory || row->device->gpu.shares_host_memory || array->place == NM_ON_HOST ? &bytes.host
                                                                                          : &bytes.device) +=
        copies * size;
  }
  return bytes;
}

static int check_fit(const nm_row *row, double needed, const nm_device_info *device, nm_error *error) {
  if (needed <= (double)device->available_bytes)
    return 0;
  char size[NM_SIZE_TEXT], place[32] = "host";
  nm_size_format(row->of->benchmark, row->of->extent, size);
  if (device->backend == NM_CUDA)
    snprintf(place, sizeof place, "GPU %d's", device->index);
  return nm_fail(error, "%s at %s needs %.0f bytes (%.1f GiB) of %s memory, and %.1f GiB is free",
                 row->of->benchmark->name, size, needed, needed / 0x1p30, place,
                 (double)device->available_bytes / 0x1p30);
}

int nm_plan_check_memory(const nm_plan *plan, nm_error *error) {
  // From the last, so that the error names what was asked for rather than the ceiling that comes with it.
  for (int c = plan->case_count - 1; c >= 0; c--) {
    const nm_problem problem = nm_case_problem(&plan->cases[c]);
    for (int r = plan->cases[c].end_row - 1; r >= plan->cases[c].first_row; r--) {
      const nm_row *row = &plan->rows[r];
      const need bytes = memory_needed(&problem, row);
      if (check_fit(row, bytes.device, row->device, error) != 0 ||
          check_fit(row, bytes.host, &plan->hardware->cpu, error) != 0)
        return -1;
    }
  }
  return 0;
}

bool nm_plan_fits_both(const nm_plan *plan, const nm_row *row, const nm_row *other) {
  static const double usable = 0.8;
  const nm_problem problems[] = {nm_case_problem(row->of), nm_case_problem(other->of)};
  const need first = memory_needed(&problems[0], row), second = memory_needed(&problems[1], other);
  return first.host + second.host <= usable * (double)plan->hardware->cpu.available_bytes &&
         first.device + second.device <= usable * (double)row->device->available_bytes;
}
