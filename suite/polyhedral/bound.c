// Each element's bound is the smaller of two: twice its worst error, and a multiple of its sampled errors. The first is
// certain and cheap, but ignores that errors cancel; the second is tried, with ever more samples, while it is needed.
#include "suite/polyhedral/bound.h"

#include <inttypes.h>
#include <math.h>
#include <nestmark/cells.h>
#include <stdlib.h>

enum {
  FEWEST_PASSES = 3,
  MOST_PASSES = 12,
  TOLERATED_PERCENT = 1, // of an output's results may have coarse bounds, as those beside a branch in doubt do
  PARALLEL_ELEMENTS = 1 << 14,
};

static const double false_alarm = 1e-13; // the chance that a right element lies outside its sampled bound
static const double fine_limit = 0.01;   // bounds wider than this are worth more samples
static const double coarse_limit = 0.05; // those wider than this let mistakes pass

static const char advice[] = "choose other inputs or sizes in the nest's `nestmark:` comment";

typedef struct derivation {
  nm_passes passes;
  nm_problem *problem;
  void *const *expected;
  double *norms[NM_MAX_ARRAYS];
} derivation;

double nm_poly_bound_bytes(const nm_tile_descriptor *nest, const nm_problem *problem) {
  if (!nest->track)
    return 0;
  double bytes = nm_pass_bytes(nest, problem);
  for (int a = 0; a < problem->array_count; a++) {
    const nm_array *array = &problem->array[a];
    if (array->access != NM_IN) // its bounds and its norms
      bytes += 2 * sizeof(double) * nm_array_bytes(array) / (double)nm_type_bytes(array->type);
  }
  return bytes;
}

static int check_finite(const nm_array *array, const void *expected, nm_error *cause) {
  const int64_t length = nm_array_length(array);
  int64_t count = 0;
#pragma omp parallel for reduction(+ : count) if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++)
    count += !isfinite(nm_element_get(array->type, expected, i));
  if (count)
    nm_fail(cause,
            "the reference is not finite in %" PRId64 " of the %" PRId64
            " elements of %s, so no result can be judged: %s",
            count, length, array->name, advice);
  return count > 0;
}

// A zeroed double for each element of each output.
static int allocate_per_element(const nm_problem *problem, double **arrays, nm_error *error) {
  bool complete = true;
  for (int a = 0; a < problem->array_count; a++)
    if (problem->array[a].access != NM_IN) {
      arrays[a] = calloc(nm_array_length(&problem->array[a]) + 1, sizeof(double));
      complete &= arrays[a] != NULL;
    }
  return complete ? 0 : nm_fail(error, "no memory to derive the error bound");
}

// Integers that are less than 1 apart are equal.
static double whole_if_need_be(nm_type type, double bound) {
  return nm_type_is_floating(type) ? bound : floor(bound);
}

// The reference has an error, and so has the variant.
static void double_bounds(const nm_array *array) {
  const int64_t length = nm_array_length(array);
#pragma omp parallel for if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++)
    array->bounds[i] = whole_if_need_be(array->type, 2 * array->bounds[i]);
}

// Samples take roundings for random, which those of an iteration at rest are not; so they prove nothing very small.
static void lower_bounds(const nm_array *array, const void *expected, const double *norms, double factor) {
  const int64_t length = nm_array_length(array);
  const double least = NM_DRIFT_ROUNDOFFS * nm_type_roundoff(array->type);
#pragma omp parallel for if (length >= PARALLEL_ELEMENTS)
  for (int64_t i = 0; i < length; i++) {
    const double bound = factor * norms[i] + least * fabs(nm_element_get(array->type, expected, i));
    if (bound < array->bounds[i])
      array->bounds[i] = whole_if_need_be(array->type, bound);
  }
}

static int bound_by_worst_case(const derivation *d, nm_error *error) {
  double *bounds[NM_MAX_ARRAYS] = {0};
  const int status = allocate_per_element(d->problem, bounds, error);
  for (int a = 0; a < d->problem->array_count; a++)
    d->problem->array[a].bounds = bounds[a];
  if (status != 0 || nm_pass_worst(&d->passes, bounds, error) != 0)
    return -1;
  for (int a = 0; a < d->problem->array_count; a++)
    if (bounds[a])
      double_bounds(&d->problem->array[a]);
  return 0;
}

// A normal error passes t times the norm of k others like it with a chance below (1 + t^2)^(-k/2). The difference of
// two results is the root of 2 larger than the error of one.
static double factor_for(int passes) {
  return sqrt(2 * (pow(false_alarm, -2.0 / (passes * NM_TILE_SAMPLES)) - 1));
}

static nm_resolution resolution_of(const derivation *d, int a, double limit) {
  return nm_resolution_of(&d->problem->array[a], d->passes.inputs[a], d->expected[a], limit);
}

// Worst cases within this need no samples.
static double tight_limit(nm_type type) {
  return type == NM_F32 ? 1e-3 : type == NM_F64 ? 1e-9 : 0;
}

static bool is_tight(const derivation *d) {
  for (int a = 0; a < d->problem->array_count; a++) {
    const nm_array *array = &d->problem->array[a];
    if (array->bounds && resolution_of(d, a, tight_limit(array->type)).coarse)
      return false;
  }
  return true;
}

// The first output with too many bounds beyond the limit, or -1.
static int find_coarse(const derivation *d, double limit) {
  for (int a = 0; a < d->problem->array_count; a++) {
    const nm_resolution found = d->problem->array[a].bounds ? resolution_of(d, a, limit) : (nm_resolution){0};
    if (100 * found.coarse > TOLERATED_PERCENT * found.results)
      return a;
  }
  return -1;
}

static int bound_by_samples(derivation *d, nm_error *error) {
  if (allocate_per_element(d->problem, d->norms, error) != 0)
    return -1;
  for (int done = 0, passes = FEWEST_PASSES; passes <= MOST_PASSES; done = passes, passes *= 2) {
    if (nm_pass_samples(&d->passes, done, passes, d->norms, error) != 0)
      return -1;
    for (int a = 0; a < d->problem->array_count; a++)
      if (d->norms[a])
        lower_bounds(&d->problem->array[a], d->expected[a], d->norms[a], factor_for(passes));
    if (find_coarse(d, fine_limit) < 0)
      break;
  }
  return 0;
}

static int check_resolution(const derivation *d, nm_error *cause) {
  const int a = find_coarse(d, coarse_limit);
  if (a < 0)
    return 0;
  const nm_resolution found = resolution_of(d, a, coarse_limit);
  nm_fail(cause,
          "too ill-conditioned to tell right from wrong: rounding alone could change %" PRId64 " of the %" PRId64
          " results in %s as much as a mistake would; %s",
          found.coarse, found.results, d->problem->array[a].name, advice);
  return 1;
}

int nm_poly_bound(const nm_call *reference, void *const *inputs, nm_problem *problem, nm_error *error) {
  derivation d = {{reference->benchmark->context, problem, inputs, reference->device}, problem, reference->array, {0}};
  for (int a = 0; a < problem->array_count; a++)
    if (problem->array[a].access != NM_IN && check_finite(&problem->array[a], d.expected[a], error) != 0)
      return 1;
  if (!d.passes.nest->track)
    return 0;
  if (bound_by_worst_case(&d, error) != 0)
    return -1;
  if (is_tight(&d))
    return 0;
  const int status = bound_by_samples(&d, error);
  for (int a = 0; a < NM_MAX_ARRAYS; a++)
    free(d.norms[a]);
  return status != 0 ? -1 : check_resolution(&d, error);
}
