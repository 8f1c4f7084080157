#include "driver/validating/inject.h"

#include "driver/validating/compare.h"
#include "suite/inputs.h"

#include <math.h>
#include <string.h>

typedef union element {
  uint64_t bits;
  uint32_t word[2];
  float f32;
  double f64;
} element;

static element element_of(const nm_workload *workload, const nm_buffer *buffers, int a, int64_t index) {
  const size_t width = nm_type_bytes(workload->problem.array[a].type);
  element value = {.word = {NM_POISON, NM_POISON}};
  if (buffers[a].data)
    memcpy(&value, buffers[a].data + index * width, width);
  return value;
}

static element expected_at(const nm_workload *workload, int a, int64_t index) {
  return element_of(workload, workload->expected, a, index);
}

// What the element holds before a call: its input, or poison.
static element initial_at(const nm_workload *workload, int a, int64_t index) {
  return element_of(workload, workload->input, a, index);
}

static bool loses_input(const nm_injection *injection, const nm_workload *workload) {
  return injection->fault == NM_FAULT_LAST && workload->benchmark->neutralise;
}

static double value_of(nm_type type, element held) {
  return nm_element_get(type, &held, 0);
}

// Damage that rounding could have done is no fault. So the search ends at the first pair of elements that differ by a
// tenth, and without one keeps the pair that differs most.
typedef struct search {
  nm_type type;
  int64_t index; // -1: none yet
  double gap;
} search;

static bool ends_search(search *best, int64_t index, element a, element b) {
  if (a.bits == b.bits)
    return false;
  const double x = value_of(best->type, a);
  const double y = value_of(best->type, b);
  const bool is_clear = !nm_type_is_floating(best->type) || !(fabs(x - y) <= 0.1 * fmax(fabs(x), fabs(y)));
  if (is_clear || (fabs(x - y) > best->gap && nm_elements_differ(best->type, x, y)))
    *best = (search){best->type, index, fabs(x - y)};
  return is_clear;
}

static bool choose_in(const nm_workload *workload, int a, nm_injection *injection) {
  const nm_array *array = &workload->problem.array[a];
  const int64_t length = nm_array_length(array);
  injection->array = a;
  injection->index = length - 1;
  if (loses_input(injection, workload))
    return array->access == NM_IN && length > 0;
  if (array->access == NM_IN || (injection->fault == NM_FAULT_NAN && !nm_type_is_floating(array->type)))
    return false;
  search changed = {array->type, -1, 0};
  for (int64_t i = length - 1; i >= 0; i--)
    if (ends_search(&changed, i, expected_at(workload, a, i), initial_at(workload, a, i)))
      break;
  injection->index = changed.index;
  if (changed.index < 0 || injection->fault != NM_FAULT_SWAP)
    return changed.index >= 0;
  search partner = {array->type, -1, 0};
  for (int64_t i = 0; i < length; i++)
    if (ends_search(&partner, i, expected_at(workload, a, i), expected_at(workload, a, changed.index)))
      break;
  injection->other = partner.index;
  return partner.index >= 0;
}

const char *nm_injection_plan(const nm_workload *workload, nm_fault fault, nm_injection *injection) {
  static const char *const obstacles[] = {
      [NM_FAULT_SKIP] = "no fault was injected: there is no work to skip",
      [NM_FAULT_LAST] = "no fault was injected: there is no element to lose",
      [NM_FAULT_SWAP] = "no fault was injected: no output has two different elements to exchange",
      [NM_FAULT_NAN] = "no fault was injected: no output is floating-point",
  };
  *injection = (nm_injection){.fault = fault};
  for (int a = 0; a < workload->problem.array_count && fault != NM_NO_FAULT; a++)
    if (choose_in(workload, a, injection))
      return NULL;
  return fault == NM_NO_FAULT ? NULL : obstacles[fault];
}

static int access_element(const nm_injection *injection, const nm_placement *placement, bool column_major,
                          int64_t index, element *value, bool writes, nm_error *error) {
  const nm_array *array = &placement->workload->problem.array[injection->array];
  const nm_buffer *buffer = nm_placement_buffer(placement, injection->array, column_major);
  const size_t width = nm_type_bytes(array->type), offset = nm_stored_index(array, column_major, index) * width;
  return writes ? nm_buffer_write(buffer, offset, value, width, error)
                : nm_buffer_read(buffer, offset, value, width, error);
}

// A lost input stays lost until the placement is repaired, as it is after any wrong result.
int nm_injection_before(const nm_injection *injection, const nm_placement *placement, bool column_major,
                        nm_error *error) {
  const nm_benchmark *benchmark = placement->workload->benchmark;
  if (!loses_input(injection, placement->workload))
    return 0;
  element neutral;
  benchmark->neutralise(benchmark, &neutral);
  return access_element(injection, placement, column_major, injection->index, &neutral, true, error);
}

int nm_injection_after(const nm_injection *injection, const nm_placement *placement, bool column_major,
                       nm_error *error) {
  const nm_workload *workload = placement->workload;
  if (injection->fault == NM_NO_FAULT || injection->fault == NM_FAULT_SKIP || loses_input(injection, workload))
    return 0;
  element damaged = initial_at(workload, injection->array, injection->index), moved;
  if (injection->fault == NM_FAULT_NAN)
    nm_element_set(workload->problem.array[injection->array].type, &damaged, 0, NAN);
  if (injection->fault == NM_FAULT_SWAP &&
      (access_element(injection, placement, column_major, injection->index, &moved, false, error) != 0 ||
       access_element(injection, placement, column_major, injection->other, &damaged, false, error) != 0 ||
       access_element(injection, placement, column_major, injection->other, &moved, true, error) != 0))
    return -1;
  return access_element(injection, placement, column_major, injection->index, &damaged, true, error);
}
