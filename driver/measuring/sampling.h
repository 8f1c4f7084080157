// When to stop sampling.
#pragma once

#include "driver/measuring/trial.h"

typedef struct nm_sampling {
  double sample_seconds; // the length that a batch of short calls is made up to
  double allowance;      // seconds per row, once it has enough samples for an interval
  double limit;          // seconds per row, even if it has not
  double patience;       // further seconds per row, for samples that turn out disturbed
  int rounds;            // if not 0, every row takes so many samples, however long or disturbed they are
} nm_sampling;

// A budget's `seconds_left` is shared among the rows that are left.
nm_sampling nm_sampling_rules(const nm_request *request, nm_backend_id backend, double seconds_left, int rows_left);

bool nm_sampling_has_time(const nm_sampling *rules, const nm_trial *trial);

// Of the undisturbed samples.
nm_estimate nm_sampling_median(const nm_outcome *outcome);

// Whether the 95% interval of the undisturbed samples' median lies within 1% of it.
bool nm_sampling_converged(const nm_outcome *outcome);
