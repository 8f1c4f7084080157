// Sets an output's bounds against the mistakes that they should show.
#include "suite/polyhedral/bound.h"

#include "suite/inputs.h"

#include <math.h>
#include <stdlib.h>

enum { MEDIAN_SAMPLES = 1023, PARALLEL_ELEMENTS = 1 << 14 };

static int ascending(const void *left, const void *right) {
  const double a = *(const double *)left;
  const double b = *(const double *)right;
  return (a > b) - (a < b);
}

// Of the elements other than 0, from an even sample of them. A mean would follow a few huge ones.
static double median_magnitude(const nm_array *array, const void *data) {
  const int64_t length = nm_array_length(array);
  double magnitudes[MEDIAN_SAMPLES];
  int count = 0;
  for (int64_t part = 0; part < MEDIAN_SAMPLES; part++) {
    const int64_t begin = length * part / MEDIAN_SAMPLES;
    const int64_t size = length * (part + 1) / MEDIAN_SAMPLES - begin;
    const int64_t start = (int64_t)(nm_random_fraction(0, part) * (double)size);
    double magnitude = 0;
    for (int64_t i = 0; i < size && magnitude == 0; i++)
      magnitude = fabs(nm_element_get(array->type, data, begin + (start + i) % size));
    if (magnitude > 0)
      magnitudes[count++] = magnitude;
  }
  qsort(magnitudes, count, sizeof *magnitudes, ascending);
  return count ? magnitudes[count / 2] : 0;
}

// Long sums of like terms lie close together, and a bound must still tell them apart. Equal results need not be.
static double widest_useful_bound(const nm_array *array, const void *data) {
  const int64_t length = nm_array_length(array);
  double least = INFINITY;
  double most = -INFINITY;
#pragma omp parallel for reduction(min : least) reduction(max : most) if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++) {
    const double value = nm_element_get(array->type, data, i);
    least = value < least ? value : least;
    most = value > most ? value : most;
  }
  return nm_elements_differ(array->type, least, most) ? most / 4 - least / 4 : INFINITY;
}

nm_resolution nm_resolution_of(const nm_array *array, const void *input, const void *expected, double limit) {
  const int64_t length = nm_array_length(array);
  const double median = median_magnitude(array, expected);
  const double widest = widest_useful_bound(array, expected);
  int64_t results = 0;
  int64_t coarse = 0;
#pragma omp parallel for reduction(+ : results, coarse) if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++) {
    const double value = nm_element_get(array->type, expected, i);
    const double bound = array->bounds[i];
    results += !input || bound > 0 || nm_element_get(array->type, input, i) != value;
    coarse += bound > limit * (fabs(value) + median) || bound > widest;
  }
  return (nm_resolution){results, coarse};
}
