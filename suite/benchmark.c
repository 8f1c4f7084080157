#include "suite/benchmark.h"

#include <float.h>
#include <math.h>

const char *nm_variant_obstacle(const nm_variant *variant, const nm_device_info *device) {
  const char *obstacle = variant->unavailable ? variant->unavailable(device) : NULL;
  return obstacle || !variant->open_library ? obstacle : variant->open_library();
}

nm_array nm_input(const char *name, nm_type type, int64_t length, nm_fill *fill, double low, double high) {
  return (nm_array){name, type, NM_IN, 1, {length}, .fill = fill, .low = low, .high = high};
}

nm_array nm_output(const char *name, nm_type type, int64_t length, double relative_bound) {
  return (nm_array){name, type, NM_OUT, 1, {length}, .relative = relative_bound};
}

void nm_problem_set_arrays(nm_problem *problem, const nm_array *arrays, int count) {
  problem->array_count = count;
  for (int a = 0; a < count; a++) {
    problem->array[a] = arrays[a];
    problem->bytes += nm_array_bytes(&arrays[a]);
  }
}

size_t nm_type_bytes(nm_type type) {
  static const size_t bytes[] = {[NM_F32] = 4, [NM_F64] = 8, [NM_I8] = 1, [NM_I16] = 2, [NM_I32] = 4, [NM_I64] = 8};
  return bytes[type];
}

double nm_type_roundoff(nm_type type) {
  return type == NM_F32 ? FLT_EPSILON / 2 : type == NM_F64 ? DBL_EPSILON / 2 : 0;
}

bool nm_elements_differ(nm_type type, double x, double y) {
  return x != y && !(fabs(x - y) < NM_DRIFT_ROUNDOFFS * nm_type_roundoff(type) * fmax(fabs(x), fabs(y)));
}

int64_t nm_array_length(const nm_array *array) {
  uint64_t length = 1; // unsigned: huge dimensions may come before one of 0
  for (int d = 0; d < array->rank; d++)
    length *= array->dimension[d];
  return (int64_t)length;
}

double nm_array_bytes(const nm_array *array) {
  double bytes = (double)nm_type_bytes(array->type);
  for (int d = 0; d < array->rank; d++)
    bytes *= (double)array->dimension[d];
  return bytes;
}
