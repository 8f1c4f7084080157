#include "driver/measuring/sampling.h"

#include "driver/support/statistics.h"

#include <math.h>

enum { SAMPLES_TO_CONVERGE = 10 };

static const double TOLERANCE = 0.01;

// Inputs, the reference and validation take the rest of a budget.
static const double BUDGET_SHARE = 0.3;

nm_sampling nm_sampling_rules(const nm_request *request, nm_backend_id backend, double seconds_left, int rows_left) {
  static const nm_sampling by_profile[NM_PROFILE_COUNT] = {
      [NM_QUICK] = {0.5e-3, 0.015, 1, .patience = 0.03},
      [NM_STANDARD] = {1e-3, 0.15, 5, .patience = 0.3},
      [NM_FULL] = {1e-3, 0.2, 10, .patience = 0.4},
  };
  // An acceptance has few rows, and a node must not fail for a moment's disturbance.
  static const nm_sampling for_acceptance = {5e-3, 0.25, 3, .patience = 5};
  static const nm_sampling for_quick_check = {1e-3, 0.03, 0.1, .patience = 0.3};
  nm_sampling rules = request->windows ? for_acceptance : by_profile[request->profile];
  if (request->is_quick_check)
    rules = for_quick_check;
  if (backend == NM_CUDA) // its events add some microseconds to a sample
    rules.sample_seconds *= 2;
  if (request->is_turn) // both runs must keep in step
    rules.rounds = request->profile == NM_QUICK ? 9 : 5;
  const double share = BUDGET_SHARE * seconds_left / rows_left;
  rules.allowance = fmin(rules.allowance, share);
  rules.limit = fmin(rules.limit, 10 * share);
  rules.patience = fmin(rules.patience, share);
  return rules;
}

bool nm_sampling_has_time(const nm_sampling *rules, const nm_trial *trial) {
  const int count = nm_undisturbed_count(&trial->outcome), disturbed = trial->outcome.disturbed_count;
  if (rules->rounds)
    return trial->outcome.sample_count < rules->rounds;
  if (nm_needs_sample(&trial->outcome))
    return true;
  // Long samples get the tries that an interval needs, as they would if nothing disturbed them.
  const double patience = disturbed < NM_SAMPLES_FOR_INTERVAL ? fmax(rules->patience, rules->limit) : rules->patience;
  return count < NM_MAX_SAMPLES && trial->wasted <= patience &&
         trial->spent < (count < NM_SAMPLES_FOR_INTERVAL ? rules->limit : rules->allowance);
}

nm_estimate nm_sampling_median(const nm_outcome *outcome) {
  double undisturbed[NM_MAX_SAMPLES];
  int count = 0;
  for (int s = 0; s < outcome->sample_count; s++)
    if (!outcome->disturbed[s])
      undisturbed[count++] = outcome->samples[s];
  return nm_estimate_median(undisturbed, count);
}

bool nm_sampling_converged(const nm_outcome *outcome) {
  const nm_estimate time = nm_sampling_median(outcome);
  return nm_undisturbed_count(outcome) >= SAMPLES_TO_CONVERGE &&
         fmax(time.high - time.median, time.median - time.low) <= TOLERANCE * time.median;
}
