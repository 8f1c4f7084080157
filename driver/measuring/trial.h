// One variant on one placement: its call, its validation and its samples. The functions return 0; 1 for a wrong result;
// or -1 for an error, after which the device cannot be trusted in this process. The cause is in outcome.reason.
#pragma once

#include "driver/measuring/outcome.h"
#include "driver/validating/inject.h"

typedef struct nm_trial {
  nm_placement *placement;
  nm_call call;
  nm_buffer scratch;
  nm_batch batch;
  double last_seconds;            // of the batch, the last time it ran
  bool is_watched, was_disturbed; // the second is of that time too, and is known only with the first
  double spent, wasted;           // on undisturbed and on disturbed samples, restoring included
  int samples_marked;             // as throttled or not
  nm_outcome outcome;
} nm_trial;

// The trial must not move until it is freed, which it must be even if this fails.
int nm_trial_create(nm_trial *trial, const nm_row *row, nm_placement *placement);
void nm_trial_free(nm_trial *trial);

// Poisons the outputs, runs the batch as it stands, and compares every element.
int nm_trial_validate(nm_trial *trial, const nm_injection *injection);

// After a first validation: makes the batch what will be timed, about `sample_seconds` long, and warms it up.
int nm_trial_calibrate(nm_trial *trial, double sample_seconds);

// Brings its arrays back into the caches after work on others, where that could change its next sample.
int nm_trial_rewarm(nm_trial *trial);

int nm_trial_sample(nm_trial *trial);

// Adds the batch's last run to the samples, of which fewer than NM_MAX_SAMPLES must be undisturbed.
void nm_trial_keep_sample(nm_trial *trial);
