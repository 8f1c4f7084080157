// What became of one row of the plan: the message that a worker sends.
#pragma once

#include "driver/records/record.h"
#include "suite/benchmark.h"

#include <limits.h>

// Of a row's undisturbed samples, and of the disturbed ones that are kept.
enum { NM_MAX_SAMPLES = 100, NM_MAX_DISTURBED = 100, NM_SAMPLE_ROOM = NM_MAX_SAMPLES + NM_MAX_DISTURBED };

enum { NM_MAX_COMPANION_SAMPLES = 24 };

typedef enum { NM_STOPPED_CONVERGED, NM_STOPPED_TIME, NM_STOPPED_ONCE } nm_stop_reason;

typedef struct nm_outcome {
  int row;
  nm_status status;
  nm_error reason;
  bool unreached, timed_out, has_telemetry;
  nm_telemetry telemetry;
  // The rest is for a row that passed.
  nm_timing timing;
  nm_stop_reason stopped;
  int calls_per_sample, sample_count, disturbed_count; // the last are among the second
  double samples[NM_SAMPLE_ROOM];                      // seconds per call
  bool throttled[NM_SAMPLE_ROOM], disturbed[NM_SAMPLE_ROOM];
  int companion_row, companion_count; // the probe of a ceiling that was sampled in turn with it
  double companion_work;              // of one call, in its ceiling's unit
  double companion_samples[NM_MAX_COMPANION_SAMPLES];
  nm_launch_info launch;
  nm_library_info library;
  double transfer_seconds;
  int64_t validated_calls; // of a load
} nm_outcome;

static inline int nm_undisturbed_count(const nm_outcome *outcome) {
  return outcome->sample_count - outcome->disturbed_count;
}

// However long a sample is, there is one, and it is taken again once if it was disturbed.
static inline bool nm_needs_sample(const nm_outcome *outcome) {
  return nm_undisturbed_count(outcome) == 0 && outcome->disturbed_count < 2;
}

// Whether taking samples again has left too few to trust.
static inline bool nm_stayed_disturbed(const nm_outcome *outcome) {
  const int undisturbed = nm_undisturbed_count(outcome);
  return undisturbed < NM_SAMPLES_FOR_INTERVAL && undisturbed < outcome->disturbed_count;
}

_Static_assert(sizeof(nm_outcome) <= PIPE_BUF, "a worker's message must arrive whole");
