#include "driver/measuring/companion.h"

#include "driver/support/memory.h"

#include <string.h>
#include <sys/param.h>

static double work_of(const nm_problem *problem, nm_rate rate) {
  return rate == NM_BYTE_RATE ? problem->bytes : rate == NM_FLOP_RATE ? problem->flops : problem->launches;
}

static const nm_row *fastest_probe(const nm_plan *plan, const nm_case *ceiling, const nm_device_info *device,
                                   const double *medians) {
  int best = -1;
  NM_EACH (const nm_case, of, plan->cases, plan->case_count) {
    if (of->benchmark != ceiling->benchmark || memcmp(of->extent, ceiling->extent, sizeof of->extent) != 0)
      continue;
    for (int r = of->first_row; r < of->end_row; r++)
      if (plan->rows[r].device == device && !plan->rows[r].shape.block && medians[r] > 0 &&
          (best < 0 || medians[r] < medians[best]))
        best = r;
  }
  return best < 0 ? NULL : &plan->rows[best];
}

// As in a report: of the ceilings in one unit the highest counts, and of the units the one that takes longest.
const nm_row *nm_companion_choose(const nm_plan *plan, const nm_row *row, const double *medians) {
  enum { UNITS = NM_LAUNCH_RATE + 1 };
  const nm_problem problem = nm_case_problem(row->of);
  nm_case ceilings[NM_MAX_CEILINGS];
  const nm_row *highest[UNITS] = {0};
  double seconds[UNITS] = {0};
  for (int c = 0, count = nm_case_ceilings(plan, row->of, ceilings); c < count; c++) {
    const nm_row *probe = fastest_probe(plan, &ceilings[c], row->device, medians);
    if (!probe)
      continue;
    const nm_rate unit = ceilings[c].benchmark->rate;
    const nm_problem own = nm_case_problem(&ceilings[c]);
    const double needed = medians[probe - plan->rows] * work_of(&problem, unit) / work_of(&own, unit);
    if (!highest[unit] || needed < seconds[unit]) {
      highest[unit] = probe;
      seconds[unit] = needed;
    }
  }
  int binding = 0;
  for (int unit = 1; unit < UNITS; unit++)
    binding = seconds[unit] > seconds[binding] ? unit : binding;
  return seconds[binding] > 0 && nm_plan_fits_both(plan, row, highest[binding]) ? highest[binding] : NULL;
}

int nm_companion_start(nm_companion *companion, double probe_seconds, const nm_placement *beside,
                       double sample_seconds) {
  // An arithmetic ceiling has lanes enough for a GPU. A few cores reach the same rate on fewer, in shorter turns.
  static const double long_enough = 4e-3;
  companion->of = *companion->probe->of;
  companion->row = *companion->probe;
  companion->row.of = &companion->of;
  const bool may_shrink = companion->of.benchmark->rate == NM_FLOP_RATE && beside->device->info.backend == NM_OPENMP;
  for (; may_shrink && probe_seconds > 2 * long_enough && companion->of.extent[0] > 1; probe_seconds /= 2)
    companion->of.extent[0] /= 2;
  nm_trial *trial = &companion->trial;
  nm_error *error = &trial->outcome.reason;
  const nm_workload *other = beside->workload;
  if (nm_workload_create(&companion->workload, &companion->of, 0, other->seed, other->host, error) != 0 ||
      nm_placement_create(&companion->placement, &companion->workload, beside->device, error) != 0 ||
      nm_trial_create(trial, &companion->row, &companion->placement) != 0)
    return -1;
  const int verdict = nm_trial_validate(trial, &(nm_injection){.fault = NM_NO_FAULT});
  return verdict != 0 ? verdict : nm_trial_calibrate(trial, sample_seconds);
}

void nm_companion_free(nm_companion *companion) {
  nm_trial_free(&companion->trial);
  nm_placement_free(&companion->placement);
  nm_workload_free(&companion->workload);
}

void nm_companion_lend(const nm_companion *companion, const nm_plan *plan, nm_outcome *outcome) {
  const nm_outcome *own = &companion->trial.outcome;
  double undisturbed[NM_SAMPLE_ROOM];
  int count = 0;
  for (int s = 0; s < MIN(own->sample_count, outcome->sample_count); s++)
    if (!own->disturbed[s])
      undisturbed[count++] = own->samples[s];
  outcome->companion_row = count ? (int)(companion->probe - plan->rows) : 0;
  outcome->companion_work = count ? work_of(&companion->workload.problem, companion->of.benchmark->rate) : 0;
  outcome->companion_count = MIN(count, NM_MAX_COMPANION_SAMPLES);
  for (int s = 0; s < outcome->companion_count; s++)
    outcome->companion_samples[s] = undisturbed[s * count / outcome->companion_count];
}
