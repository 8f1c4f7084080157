// The poly family as the harness sees it: inputs, and error bounds that are tight yet not below the reference's own
// error.
#include "suite/registry.h"
#include "tests/testing.h"

#include <math.h>
#include <nestmark/descriptor.h>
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
  assert_int_equal(benchmark->bound(&w->call, &w->problem, &error), 0);
}

static void release(workload *w) {
  for (int a = 0; a < w->problem.array_count; a++)
    free(w->call.array[a]);
}

static void bound_grows_with_depth_and_stays_tight(void **state) {
  (void)state;
  workload shallow, deep;
  run_reference(&shallow, named("poly.gemm"), 32);
  run_reference(&deep, named("poly.gemm"), 329);
  const double bound = shallow.problem.array[0].relative;
  assert_true(bound > 8 * 0x1p-53 && bound < 32 * 0x1p-52); // above the floor, below a sum's worst case
  assert_true(fabs(deep.problem.array[0].relative / bound - 330.0 / 33) < 1e-9);
  assert_true(deep.problem.array[1].relative == 0 && deep.problem.array[1].absolute == 0); // A is an input
  release(&shallow);
  release(&deep);
}

// Of its last array's bound, as the sizes grow twentyfold, if these were its counts.
static double growth_of_atax(nm_tile_counts (*count)(const int64_t *sizes)) {
  nm_benchmark benchmark = *named("poly.atax");
  nm_tile_descriptor nest = *(const nm_tile_descriptor *)benchmark.context;
  nest.count = count, benchmark.context = &nest;
  workload shallow, deep;
  run_reference(&shallow, &benchmark, 32);
  run_reference(&deep, &benchmark, 640);
  release(&shallow);
  release(&deep);
  const int last = deep.problem.array_count - 1;
  return deep.problem.array[last].relative / shallow.problem.array[last].relative;
}

// As if atax rewrote its matrix too, as gemver does.
static nm_tile_counts with_a_large_output(const int64_t *sizes) {
  nm_tile_counts counts = ((const nm_tile_descriptor *)named("poly.atax")->context)->count(sizes);
  counts.results += (double)sizes[0] * (double)sizes[1];
  return counts;
}

static void a_large_shallow_output_hides_no_long_sum(void **state) {
  (void)state;
  assert_between(growth_of_atax(with_a_large_output), 19, 20);
}

// As if only a temporary's sums grew longer.
static nm_tile_counts with_a_local_sum(const int64_t *sizes) {
  return (nm_tile_counts){.instances = (double)sizes[0], .results = (double)sizes[0], .local_sum = (double)sizes[1]};
}

static void a_long_sum_in_a_temporary_counts(void **state) {
  (void)state;
  assert_between(growth_of_atax(with_a_local_sum), 19, 20);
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
  assert_true(w.problem.array[0].relative < 1e-13);
  release(&w);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bound_grows_with_depth_and_stays_tight),
      cmocka_unit_test(a_large_shallow_output_hides_no_long_sum), cmocka_unit_test(a_long_sum_in_a_temporary_counts),
      cmocka_unit_test(only_matrix_products_are_set_against_tensor_cores), cmocka_unit_test(lu_needs_no_pivoting)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
