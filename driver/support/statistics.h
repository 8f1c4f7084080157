#pragma once

#include <stddef.h>

// The fewest samples whose extremes hold the median with 95% confidence.
enum { NM_SAMPLES_FOR_INTERVAL = 6 };

typedef struct nm_estimate {
  double median;
  double low, high; // the 95% rank interval of the median; NaN below NM_SAMPLES_FOR_INTERVAL
} nm_estimate;

void nm_sort_rising(double *values, size_t count);

// Assumes no distribution. All NaN for no samples.
nm_estimate nm_estimate_median(const double *samples, size_t count);
