// The probe of the ceiling that binds a case, sampled in turn with that case's variants. A machine's speed drifts, so a
// share of a ceiling that was sampled at another time can be far from the truth. Results are as for a trial, with the
// cause in trial.outcome.reason.
#pragma once

#include "driver/measuring/trial.h"

typedef struct nm_companion {
  const nm_row *probe; // NULL: there is none
  nm_case of;          // the probe's, or a smaller one
  nm_row row;
  nm_workload workload;
  nm_placement placement;
  nm_trial trial;
} nm_companion;

// The fastest probe of the ceiling that binds the row, by the medians so far: one for each row of the plan, or 0. NULL
// if none has passed, or if it does not fit in memory beside the row.
const nm_row *nm_companion_choose(const nm_plan *plan, const nm_row *row, const double *medians);

// Sets the probe up, which took so long a call before, and validates it. The companion must not move until it is freed,
// even if this fails.
int nm_companion_start(nm_companion *companion, double probe_seconds, const nm_placement *beside,
                       double sample_seconds);
void nm_companion_free(nm_companion *companion);

// Gives a row the undisturbed samples of the rounds that it took part in.
void nm_companion_lend(const nm_companion *companion, const nm_plan *plan, nm_outcome *outcome);
