// The error bound of a loop nest. At a small size the reference is set against the same source in long double; that
// error, relative to an element's size plus its array's mean size, is taken to grow linearly with the depth of the
// arithmetic, as the worst case of a sum does.
#include "suite/polyhedral/adaptor.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { SMALL_EXTENT = 32 };

// Two for the two results that are compared, each with its own error; four for other data and order of rounding.
static const double margin = 8;
// Past this a wrong result could pass, so no bound is wider, and a reference that is this far off itself is refused.
static const double widest_bound = 1e-3;

typedef struct trial {
  nm_problem problem;
  void *plain[NM_MAX_ARRAYS], *precise[NM_MAX_ARRAYS];
} trial;

static bool is_floating(const nm_array *array) {
  return array->type == NM_F32 || array->type == NM_F64;
}

static double mean_magnitude(const nm_array *array, const void *data) {
  const int64_t length = nm_array_length(array);
  double mean = 0;
#pragma omp parallel for reduction(+ : mean) if (length > 1 << 16)
  for (int64_t i = 0; i < length; i++)
    mean += fabs(nm_element_get(array->type, data, i)) / (double)length;
  return isfinite(mean) ? mean : 0;
}

// The problem with every extent cut down, as little as it takes for the nest to accept it.
static int shrink(const nm_benchmark *benchmark, const nm_problem *problem, nm_problem *small, nm_error *error) {
  for (int64_t most = SMALL_EXTENT;; most *= 2) {
    bool cut = false;
    *small = (nm_problem){0};
    for (int e = 0; e < NM_MAX_EXTENTS; e++) {
      cut |= problem->extent[e] > most;
      small->extent[e] = problem->extent[e] > most ? most : problem->extent[e];
    }
    const int status = benchmark->describe(benchmark, small, error);
    if (status == 0 || !cut)
      return status;
  }
}

static int fill_trial(trial *t, nm_error *error) {
  for (int a = 0; a < t->problem.array_count; a++) {
    const nm_array *array = &t->problem.array[a];
    const int64_t length = nm_array_length(array);
    t->plain[a] = calloc(length + 1, nm_type_bytes(array->type));
    long double *precise = t->precise[a] = calloc(length + 1, sizeof *precise);
    if (!t->plain[a] || !precise)
      return nm_fail(error, "no memory to derive the error bound");
    array->fill(array, a + 1, 0, length, t->plain[a]);
    if (!is_floating(array))
      array->fill(array, a + 1, 0, length, precise);
    for (int64_t i = 0; is_floating(array) && i < length; i++)
      precise[i] = nm_element_get(array->type, t->plain[a], i);
  }
  return 0;
}

// No less than half a unit in the last place, which a lucky trial might not show.
static double trial_error(const trial *t, int a) {
  const nm_array *array = &t->problem.array[a];
  const long double *precise = t->precise[a];
  const double mean = mean_magnitude(array, t->plain[a]);
  double worst = (array->type == NM_F32 ? FLT_EPSILON : DBL_EPSILON) / 2;
  for (int64_t i = 0; i < nm_array_length(array); i++) {
    const long double difference = fabsl(nm_element_get(array->type, t->plain[a], i) - precise[i]);
    if (difference > 0)
      worst = fmax(worst, (double)(difference / (fabsl(precise[i]) + mean)));
  }
  return worst;
}

// How much deeper the arithmetic is than in the trial. The mean over all outputs would let a large and shallow one hide
// the long sums of a small one or of a temporary, whose error it may inherit; so the deepest counts too, up to the
// growth of a single loop.
static double growth_of(const nm_tile_descriptor *nest, const nm_problem *small, const nm_problem *problem) {
  double longest = 1;
  for (int e = 0; e < nest->size_count; e++)
    longest = fmax(longest, (double)problem->extent[e] / fmax(1, (double)small->extent[e]));
  const nm_tile_counts real = nest->count(problem->extent), tried = nest->count(small->extent);
  double elements = INFINITY;
  for (int a = 0; a < problem->array_count; a++)
    if (problem->array[a].access != NM_IN && is_floating(&problem->array[a]))
      elements = fmin(elements, nm_array_bytes(&problem->array[a]) / nm_array_bytes(&small->array[a]));
  const double work = real.instances / tried.instances, mean = work / (real.results / tried.results);
  const double deepest = fmax(work / elements, real.local_sum / fmax(1, tried.local_sum));
  return fmax(fmax(1, mean), fmin(longest, deepest));
}

static int set_bounds(const trial *t, const nm_call *reference, nm_problem *problem, nm_error *error) {
  const double growth = growth_of(reference->benchmark->context, &t->problem, problem);
  for (int a = 0; a < problem->array_count; a++) {
    nm_array *array = &problem->array[a];
    if (array->access == NM_IN || !is_floating(array))
      continue;
    const double own = trial_error(t, a);
    if (margin * own > widest_bound)
      return nm_fail(error,
                     "rounding alone changes %s by %.1e of its size, so no result can be judged: give the nest "
                     "better conditioned inputs with a `nestmark:` comment",
                     array->name, own);
    array->relative = fmin(margin * own * growth, widest_bound);
    array->absolute = array->relative * mean_magnitude(array, reference->array[a]);
  }
  return 0;
}

int nm_poly_bound(const nm_call *reference, nm_problem *problem, nm_error *error) {
  const nm_tile_descriptor *nest = reference->benchmark->context;
  trial t = {0};
  int status = -1;
  if (shrink(reference->benchmark, problem, &t.problem, error) == 0 && fill_trial(&t, error) == 0) {
    nest->reference(t.problem.extent, t.plain);
    nest->precise(t.problem.extent, t.precise);
    status = set_bounds(&t, reference, problem, error);
  }
  for (int a = 0; a < NM_MAX_ARRAYS; a++) {
    free(t.plain[a]);
    free(t.precise[a]);
  }
  return status;
}
