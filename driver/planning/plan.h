// Every row that a run will record, decided before any work starts.
#pragma once

#include "driver/planning/hardware.h"
#include "suite/registry.h"

enum { NM_MAX_CEILINGS = 3 };

// One benchmark at one size. Its rows follow each other: the reference's, and then those of each device in turn. An
// acceptance has no rows for the reference.
typedef struct nm_case {
  const nm_benchmark *benchmark;
  int order; // of the benchmark in the registry
  int64_t extent[NM_MAX_EXTENTS];
  bool is_limit; // another case needs it as a ceiling, so all its variants run
  bool sweeps_shapes;
  int first_row, end_row;
} nm_case;

typedef struct nm_row {
  const nm_case *of;
  const nm_device_info *device;
  const nm_variant *variant; // NULL: the reference
  nm_shape shape;            // a point of a sweep
  int window;                // of a load, from 1; 0 for an ordinary measurement
  const nm_peer_path *path;  // one of the device's, for a copy to a chosen peer; otherwise NULL
} nm_row;

static inline int nm_row_peer(const nm_row *row) {
  return (int)(row->path - row->device->gpu.paths);
}

// The cases of one worker. Stages follow each other, and the shifts of a stage run at once.
typedef struct nm_shift {
  int stage;
  nm_device_info host; // the cores that make its inputs and answers
  int first_case, end_case, first_row, end_row;
  int feeders; // of a load: how many of its threads may share a core with another worker
} nm_shift;

typedef struct nm_plan {
  const nm_request *request;
  const nm_hardware *hardware;
  const nm_registry *registry;
  nm_case *cases;
  nm_row *rows;
  nm_shift *shifts;
  int case_count, row_count, shift_count;
} nm_plan;

// Fails on a pattern that matches nothing, or a size that names an extent which the chosen benchmarks lack.
int nm_request_check(const nm_request *request, const nm_registry *registry, nm_error *error);

// Whether the request's patterns choose a variant; a NULL one asks about any.
bool nm_request_selects(const nm_request *request, const nm_benchmark *benchmark, const nm_variant *variant);

// The plan points at its arguments. It fails on a size that a benchmark cannot take. Free it either way.
int nm_plan_make(const nm_request *request, const nm_hardware *hardware, const nm_registry *registry, nm_plan *plan,
                 nm_error *error);
void nm_plan_free(nm_plan *plan);

// For other planners. A benchmark at the profile's size, or on its ladder beyond caches of this size.
nm_case nm_plan_usual_case(const nm_plan *plan, const nm_benchmark *benchmark, int64_t cache_bytes);
void nm_plan_add_row(nm_plan *plan, nm_row row);
// Makes a shift of the cases since the last one, if there are any.
void nm_plan_close_shift(nm_plan *plan, int stage, const nm_device_info *host);

// Fails, with the bytes needed, if a case cannot fit on the host or on a device.
int nm_plan_check_memory(const nm_plan *plan, nm_error *error);

// Whether two rows of one device fit in memory at once, with room to spare.
bool nm_plan_fits_both(const nm_plan *plan, const nm_row *row, const nm_row *other);

// The ceilings that may bind a case, as a benchmark and its extents. Returns how many.
int nm_case_ceilings(const nm_plan *plan, const nm_case *of, nm_case ceilings[NM_MAX_CEILINGS]);

// The case's problem for one set of inputs.
int nm_case_describe(const nm_case *of, int input_set, nm_problem *problem, nm_error *error);

// The timed problem of a case that is in a plan, and so is known to have one.
nm_problem nm_case_problem(const nm_case *of);

double nm_problem_footprint(const nm_problem *problem);

// Whether the problem is too small to defeat caches of this size.
bool nm_problem_is_cached(const nm_problem *problem, int64_t cache_bytes);
