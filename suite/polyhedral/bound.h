// The error bounds of a loop nest's results. docs/method.md derives them.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/descriptor.h>

// The `bound` of every polyhedral benchmark, and the memory that it takes.
int nm_poly_bound(const nm_call *reference, void *const *inputs, nm_problem *problem, nm_error *error);
double nm_poly_bound_bytes(const nm_tile_descriptor *nest, const nm_problem *problem);

// passes.c: running the descriptor's rounding analysis.

typedef struct nm_passes {
  const nm_tile_descriptor *nest;
  const nm_problem *problem;
  void *const *inputs;
  const nm_device *host;
} nm_passes;

// The most that one pass takes.
double nm_pass_bytes(const nm_tile_descriptor *nest, const nm_problem *problem);

// Sets `errors`, for each element of each output, to its worst error.
int nm_pass_worst(const nm_passes *of, double *const *errors, nm_error *error);

// Runs the sampling passes [first, end), and adds their errors to `norms`, the root of each element's sum of squares.
int nm_pass_samples(const nm_passes *of, int first, int end, double *const *norms, nm_error *error);

// resolution.c: how much an output's bounds let pass.

typedef struct nm_resolution {
  int64_t results; // the elements that the reference changes
  int64_t coarse;  // those of them whose bound passes the limit
} nm_resolution;

// The limit is a fraction of an element's magnitude plus its array's median one. `input` may be NULL.
nm_resolution nm_resolution_of(const nm_array *array, const void *input, const void *expected, double limit);
