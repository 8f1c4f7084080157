#include "driver/support/statistics.h"

#include "driver/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

void nm_sort_rising(double *values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
}

// The largest k for which fewer than k of the samples lie below the median with probability at most 2.5%.
static size_t interval_rank(size_t count) {
  double log_probability = -(double)count * M_LN2, tail = 0;
  for (size_t below = 0;; below++) {
    tail += exp(log_probability);
    if (tail > 0.025)
      return below;
    log_probability += log((double)(count - below) / (double)(below + 1));
  }
}

nm_estimate nm_estimate_median(const double *samples, size_t count) {
  nm_estimate estimate = {NAN, NAN, NAN};
  if (count == 0)
    return estimate;
  double *sorted = memcpy(nm_allocate(count, sizeof *sorted), samples, count * sizeof *sorted);
  nm_sort_rising(sorted, count);
  estimate.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  const size_t rank = interval_rank(count);
  if (rank > 0) {
    estimate.low = sorted[rank - 1];
    estimate.high = sorted[count - rank];
  }
  free(sorted);
  return estimate;
}
