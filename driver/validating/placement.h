// A workload's arrays on one device. All variants share them, so that memory does not grow with their number.
#pragma once

#include "driver/validating/workload.h"

typedef struct nm_placement {
  nm_workload *workload;
  const nm_device *device;
  nm_buffer buffer[NM_MAX_ARRAYS];     // not created for an input that the CPU reads from the workload
  nm_buffer transposed[NM_MAX_ARRAYS]; // inputs of column-major variants
  nm_buffer staging;                   // a GPU's: pinned host memory for the largest array
  bool pinned[NM_MAX_ARRAYS + 1];      // the workload's inputs, and last the staging
} nm_placement;

// Free the placement even if this fails.
int nm_placement_create(nm_placement *placement, nm_workload *workload, const nm_device *device, nm_error *error);
void nm_placement_free(nm_placement *placement);

// The buffer that a variant sees as array `a`.
const nm_buffer *nm_placement_buffer(const nm_placement *placement, int a, bool column_major);

// Gives the call its arrays, in its variant's layout.
int nm_placement_bind(nm_placement *placement, nm_call *call, nm_error *error);

// Gives in-place arrays their inputs back.
int nm_placement_restore(const nm_placement *placement, bool column_major, nm_error *error);

// Also poisons the outputs, so that no answer is left from an earlier call.
int nm_placement_reset(const nm_placement *placement, bool column_major, nm_error *error);

// Rebuilds the inputs too, after a variant that may have written anywhere.
int nm_placement_repair(nm_placement *placement, nm_error *error);

// 0 if every output and guard zone is right; 1 if not, with the cause; -1 if they could not be read.
int nm_placement_check(const nm_placement *placement, bool column_major, nm_error *error);

// The median time to copy the inputs to a GPU and the outputs back.
int nm_placement_time_transfers(const nm_placement *placement, double *seconds, nm_error *error);

typedef struct nm_input_sums {
  uint64_t of[NM_MAX_ARRAYS];
} nm_input_sums;

// Checksums of the NM_IN arrays. The check returns 1, with the array's name, if one has changed since.
int nm_placement_sum_inputs(const nm_placement *placement, nm_input_sums *sums, nm_error *error);
int nm_placement_check_inputs(const nm_placement *placement, const nm_input_sums *before, nm_error *error);
