// Gives a nest's rounding analysis its cells, runs it, and reads the errors that it leaves.
#include "suite/polyhedral/bound.h"

#include "suite/inputs.h"

#include <math.h>
#include <nestmark/cells.h>
#include <nestmark/tile.h>
#include <omp.h>
#include <string.h>

enum { PARALLEL_ELEMENTS = 1 << 14, MOST_SIDE_BY_SIDE = 6 };

typedef struct analysis {
  const nm_tile_descriptor *nest;
  const nm_problem *problem;
  void *const *inputs;
  void *arrays[NM_MAX_ARRAYS];
  nm_tile_tracking pass;
  size_t bytes; // that were allocated
} analysis;

static bool is_narrow(const nm_array *array) {
  return array->type == NM_F32;
}

// 0 for an input, which has no cells.
static size_t cell_bytes(const analysis *run, int a) {
  const nm_array *array = &run->problem->array[a];
  const size_t words = NM_CELL_WORDS(run->pass.sampled, run->nest->arrays[a].holds_sums);
  return array->access == NM_IN ? 0 : words * (is_narrow(array) ? sizeof(float) : sizeof(double));
}

static double pass_bytes(const analysis *run) {
  double bytes = run->nest->tracking_bytes(run->problem->extent, &run->pass);
  for (int a = 0; a < run->problem->array_count; a++) {
    const nm_array *array = &run->problem->array[a];
    bytes += nm_array_bytes(array) / (double)nm_type_bytes(array->type) * (double)cell_bytes(run, a);
  }
  return bytes;
}

double nm_pass_bytes(const nm_tile_descriptor *nest, const nm_problem *problem) {
  return pass_bytes(&(analysis){nest, problem, .pass = {.sampled = true, .threads = omp_get_max_threads()}});
}

// One block holds the scratch memory and then the cells of each output.
static int allocate(analysis *run, const nm_device *host, nm_error *error) {
  run->bytes = (size_t)pass_bytes(run) + (size_t)NM_MAX_ARRAYS * NM_TILE_ALIGNMENT;
  run->pass.arrays = run->arrays;
  run->pass.scratch = nm_backend_get(NM_OPENMP)->allocate(host, run->bytes, NM_ON_DEVICE, error);
  if (!run->pass.scratch)
    return nm_fail(error, "no memory to derive the error bound: %s", error->text);
  char *cursor = run->pass.scratch + (size_t)run->nest->tracking_bytes(run->problem->extent, &run->pass);
  for (int a = 0; a < run->problem->array_count; a++) {
    const size_t bytes = cell_bytes(run, a);
    run->arrays[a] = bytes ? nm_scratch_take(&cursor, nm_array_length(&run->problem->array[a]), bytes) : run->inputs[a];
  }
  return 0;
}

static void fill_cells(const analysis *run, int a) {
  const nm_array *array = &run->problem->array[a];
  const int64_t length = nm_array_length(array);
  const size_t bytes = cell_bytes(run, a);
#pragma omp parallel for if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++) {
    char *cell = (char *)run->arrays[a] + i * bytes;
    memset(cell, 0, bytes);
    if (run->inputs[a])
      nm_cell_set_word(cell, is_narrow(array), 0, nm_element_get(array->type, run->inputs[a], i));
  }
}

// Scaled, since the squares of a double's errors may overflow or vanish.
static double norm_with(double norm, const void *cell, bool narrow) {
  double total = norm;
  for (int s = 0; s < NM_TILE_SAMPLES; s++)
    total += fabs(nm_cell_error(cell, narrow, s));
  if (total == 0 || !isfinite(total))
    return total;
  double squares = (norm / total) * (norm / total);
  for (int s = 0; s < NM_TILE_SAMPLES; s++) {
    const double share = nm_cell_error(cell, narrow, s) / total;
    squares += share * share;
  }
  return total * sqrt(squares);
}

static void read_errors(const analysis *run, int a, double *errors) {
  const nm_array *array = &run->problem->array[a];
  const int64_t length = nm_array_length(array);
  const size_t bytes = cell_bytes(run, a);
#pragma omp parallel for if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++) {
    const char *cell = (const char *)run->arrays[a] + i * bytes;
    const double error =
        run->pass.sampled ? norm_with(errors[i], cell, is_narrow(array)) : nm_cell_error(cell, is_narrow(array), 0);
    errors[i] = isnan(error) ? INFINITY : error;
  }
}

static void run_side_by_side(analysis *runs, int count, int first, double *const *errors) {
  const nm_problem *problem = runs[0].problem;
  for (int r = 0; r < count; r++) {
    runs[r].pass.key = nm_random_bits(0, first + r);
    for (int a = 0; a < problem->array_count; a++)
      if (problem->array[a].access != NM_IN)
        fill_cells(&runs[r], a);
  }
  if (count == 1) {
    runs[0].nest->track(problem->extent, &runs[0].pass);
  } else {
#pragma omp parallel for schedule(static, 1)
    for (int r = 0; r < count; r++)
      runs[r].nest->track(problem->extent, &runs[r].pass);
  }
  for (int r = 0; r < count; r++)
    for (int a = 0; a < problem->array_count; a++)
      if (problem->array[a].access != NM_IN)
        read_errors(&runs[r], a, errors[a]);
}

// A nest that cannot keep the threads busy gives each its own pass, as far as memory is plentiful.
static int passes_at_once(const nm_passes *of, int passes) {
  const double room = (double)of->host->info.available_bytes / 2 / nm_pass_bytes(of->nest, of->problem);
  const double most = fmin(fmin(passes, MOST_SIDE_BY_SIDE), fmin(omp_get_max_threads(), room));
  return of->nest->tracks_serially && most >= 2 ? (int)most : 1;
}

static int run_passes(const nm_passes *of, bool sampled, int first, int end, double *const *errors, nm_error *error) {
  const int count = passes_at_once(of, end - first);
  const nm_tile_tracking pass = {.sampled = sampled, .threads = count > 1 ? 1 : omp_get_max_threads()};
  analysis runs[MOST_SIDE_BY_SIDE];
  int ready = 0;
  for (; ready < count; ready++) {
    runs[ready] = (analysis){of->nest, of->problem, of->inputs, .pass = pass};
    if (allocate(&runs[ready], of->host, error) != 0)
      break;
  }
  for (int number = first; number < end && ready > 0; number += ready)
    run_side_by_side(runs, (int)nm_min(ready, end - number), number, errors);
  for (int r = 0; r < ready; r++)
    nm_backend_get(NM_OPENMP)->release(runs[r].pass.scratch, runs[r].bytes, NM_ON_DEVICE);
  return ready > 0 ? 0 : -1;
}

int nm_pass_worst(const nm_passes *of, double *const *errors, nm_error *error) {
  return run_passes(of, false, 0, 1, errors, error);
}

int nm_pass_samples(const nm_passes *of, int first, int end, double *const *norms, nm_error *error) {
  return run_passes(of, true, first, end, norms, error);
}
