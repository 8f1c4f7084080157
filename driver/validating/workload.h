// A problem's inputs and right answers, in host memory.
#pragma once

#include "driver/planning/plan.h"
#include "driver/validating/buffer.h"

typedef struct nm_workload {
  const nm_benchmark *benchmark;
  const nm_device *host;
  uint64_t seed;
  nm_problem problem;
  nm_buffer input[NM_MAX_ARRAYS];    // NM_IN and NM_IN_OUT
  nm_buffer expected[NM_MAX_ARRAYS]; // NM_OUT and NM_IN_OUT
  double reference_seconds;
  bool was_saved; // its results come from an earlier run, so there is no such time
  nm_error doubt; // why its bounds cannot tell a wrong result from a right one; empty if they can
} nm_workload;

// Makes the inputs and runs the reference. Free the workload even if this fails.
int nm_workload_create(nm_workload *workload, const nm_case *of, int input_set, uint64_t seed, const nm_device *host,
                       nm_error *error);
void nm_workload_free(nm_workload *workload);

// The two halves of nm_workload_create.
int nm_workload_pose(nm_workload *workload, const nm_case *of, int input_set, uint64_t seed, const nm_device *host,
                     nm_error *error);
int nm_workload_solve(nm_workload *workload, nm_error *error);

// Makes the inputs and their guard zones again.
int nm_workload_regenerate(const nm_workload *workload, nm_error *error);

typedef enum {
  NM_WORKLOAD_FIT,
  NM_WORKLOAD_INCONCLUSIVE, // with these inputs, a wrong result could not be told from a right one
  NM_WORKLOAD_FAULTY,       // the reference itself is wrong
} nm_fitness;

// Whether the reference's answers can judge a variant, and if not, why.
nm_fitness nm_workload_check(const nm_workload *workload, nm_error *error);

// Runs the reference again for a variant's call, where the right answer depends on its shape.
int nm_workload_follow(nm_workload *workload, const nm_call *call, nm_error *error);
