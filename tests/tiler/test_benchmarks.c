// The poly family as the harness sees it. tests/validation has its error bounds.
#include "suite/registry.h"
#include "tests/testing.h"

#include <math.h>
#include <stdlib.h>

typedef struct workload {
  nm_problem problem;
  nm_call call;
} workload;

static const nm_benchmark *named(const char *name) {
  static nm_registry registry;
  nm_registry_load(0, &registry);
  const nm_benchmark *benchmark = nm_registry_find(&registry, name);
  assert_non_null(benchmark);
  return benchmark;
}

static void run_reference(workload *w, const nm_benchmark *benchmark, int64_t extent) {
  nm_error error;
  *w = (workload){.call = {.benchmark = benchmark, .problem = &w->problem}};
  for (int e = 0; benchmark->extents[e]; e++)
    w->problem.extent[e] = extent;
  assert_int_equal(benchmark->describe(benchmark, &w->problem, &error), 0);
  for (int a = 0; a < w->problem.array_count; a++) {
    const nm_array *array = &w->problem.array[a];
    const int64_t length = nm_array_length(array);
    w->call.array[a] = calloc(length, nm_type_bytes(array->type));
    array->fill(array, a, 0, length / 3, w->call.array[a]); // in parts, as threads do
    array->fill(array, a, length / 3, length, w->call.array[a]);
  }
  benchmark->reference(&w->call);
}

static void release(workload *w) {
  for (int a = 0; a < w->problem.array_count; a++)
    free(w->call.array[a]);
}

static void only_matrix_products_are_set_against_tensor_cores(void **state) {
  (void)state;
  assert_string_equal(named("poly.syrk")->ceilings[2], "ceiling.mma.f64");
  assert_string_equal(named("poly.lu")->ceilings[2], "ceiling.mma.f64");
  assert_null(named("poly.atax")->ceilings[2]);
}

// Without a dominant diagonal, multipliers of any size would appear.
static void lu_needs_no_pivoting(void **state) {
  (void)state;
  enum { N = 101 };
  workload w;
  run_reference(&w, named("poly.lu"), N);
  const double(*factors)[N] = w.call.array[0];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < i; j++)
      assert_true(fabs(factors[i][j]) < 2.0 / N);
  release(&w);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_matrix_products_are_set_against_tensor_cores),
                                     cmocka_unit_test(lu_needs_no_pivoting)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
