#include "tests/suite/fixture.h"

#include "backends/env.h"
#include "backends/openmp/isa.h"
#include "suite/inputs.h"
#include "suite/reduce/problem.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST = 1000003 };

static void *workspaces[NM_REDUCE_METHODS], *results;

static int set_up(void **state) {
  (void)state;
  for (int method = 0; method < NM_REDUCE_METHODS; method++)
    workspaces[method] = on_device(NULL, NM_REDUCE_WORKSPACE_BYTES);
  results = on_device(NULL, 16);
  return 0;
}

static const nm_reduce_kind *kind_of(int isa, const char *name) {
  return find_benchmark(isa, name)->context;
}

static nm_reduce_function *method_of(const nm_reduce_kind *kind, int method) {
  return kind->reducer[device.info.backend]->method[method];
}

static double reduce(const nm_reduce_kind *kind, int method, const void *input, int64_t count, nm_shape shape) {
  const size_t width = nm_type_bytes(kind->type);
  const nm_reduction reduction = {input, count, results, (char *)results + 8, workspaces[method], .shape = shape};
  const nm_tile_env env = nm_device_env(&device);
  double result;
  assert_succeeds(backend->copy(&device, results, kind->identity, width, &failure));
  assert_succeeds(nm_fail_on(nm_reduce(&env, kind->reducer[device.info.backend], method, &reduction), &failure));
  from_device(&result, results, width);
  return nm_element_get(kind->type, &result, 0);
}

static void assert_every_method(const char *name, const void *input, int64_t count, double expected) {
  const nm_reduce_kind *kind = kind_of(0, name);
  for (int method = 0; method < NM_REDUCE_METHODS; method++)
    if (method_of(kind, method) && reduce(kind, method, input, count, (nm_shape){0}) != expected)
      fail_msg("%s, method %d, %ld elements", name, method, (long)count);
}

static void the_fold_has_the_published_shapes(void **state) {
  (void)state;
  static const int cases[][3] = {{3, 1, 2}, {257, 2, 128}, {2, 1, 1}, {30000, 64, 128}, {64, 1, 32}, {0, 1, 1}};
  for (int c = 0; c < NM_LENGTH(cases); c++) {
    const nm_shape shape = nm_fold_shape(cases[c][0], NM_FOLD_BLOCKS, NM_FOLD_THREADS);
    assert_true(shape.grid == cases[c][1] && shape.block == cases[c][2]);
  }
  assert_int_equal(nm_fold_shape((1LL << 32) + 1, INT32_MAX, 512).grid, (1 << 22) + 1);
}

static void no_elements_give_the_identity(void **state) {
  (void)state;
  const void *nothing = on_device(NULL, 0);
  assert_every_method("reduce.sum.f64", nothing, 0, 0);
  assert_every_method("reduce.product.i64", nothing, 0, 1);
  assert_every_method("reduce.min.f32", nothing, 0, INFINITY);
  assert_every_method("reduce.max.f64", nothing, 0, -INFINITY);
  assert_every_method("reduce.max.i32", nothing, 0, INT32_MIN);
  assert_every_method("reduce.min.f32", on_device(&(float){INFINITY}, 4), 1, INFINITY);
  assert_every_method("reduce.max.f32", on_device(&(float){-INFINITY}, 4), 1, -INFINITY);
}

// Lengths around each power of two reach every specialisation of the fold. The input's neighbours are not zero, so
// reading one too many shows.
static void every_length_and_alignment_sums_exactly(void **state) {
  (void)state;
  static float values[LONGEST];
  static double prefix[LONGEST + 1];
  nm_fill_small_integers(&(nm_array){.type = NM_F32}, 1, 0, LONGEST, values);
  for (int i = 0; i < LONGEST; i++)
    prefix[i + 1] = prefix[i] + values[i];
  const float *input = on_device(values, sizeof values);
  for (int power = 1, trial = 0; power < LONGEST / 2; power *= 2)
    for (int count = power - 1; count <= power + 1; count++, trial++)
      assert_every_method("reduce.sum.f32", input + trial % 5, count, prefix[trial % 5 + count] - prefix[trial % 5]);
}

static double add(nm_type type, double a, double b) {
  return type == NM_F32 ? (float)a + (float)b : a + b;
}

// The order of nestmark/reduce.h, read off its words: `count` values `stride` apart, neighbours in pairs.
static double in_pairs(nm_type type, const double *values, int64_t count, int64_t stride) {
  return count == 1 ? *values
                    : add(type, in_pairs(type, values, count / 2, stride),
                          in_pairs(type, values + count / 2 * stride, count / 2, stride));
}

static double sum_by_definition(nm_type type, const void *input, int64_t count) {
  const int64_t row = NM_TILE_ROW_BYTES / (int64_t)nm_type_bytes(type), tile = NM_TILE_ROWS * row;
  const int64_t tiles = nm_ceil_power_of_two(nm_ceil_div(count, tile));
  double *padded = calloc(tiles * tile, sizeof *padded);
  for (int64_t i = 0; i < count; i++)
    padded[i] = nm_element_get(type, input, i);
  for (double *first = padded; first < padded + tiles * tile; first += tile) {
    for (int64_t lane = 0; lane < row; lane++)
      first[lane] = in_pairs(type, first + lane, NM_TILE_ROWS, row);
    for (int64_t half = row / 2; half > 0; half /= 2)
      for (int64_t lane = 0; lane < half; lane++)
        first[lane] = add(type, first[lane], first[lane + half]);
  }
  const double sum = in_pairs(type, padded, tiles, tile);
  free(padded);
  return sum;
}

// Values of many magnitudes, so that almost any other order rounds differently. They are exact in any arithmetic.
static void fill_rough(nm_type type, void *values) {
  for (int i = 0; i < LONGEST; i++)
    nm_element_set(type, values, i, ldexp(nm_random_fraction(7, i) - 0.5, (int)(nm_random_bits(8, i) % 12)));
}

static void check_reproducible(const char *name, double stored) {
  static double values[LONGEST];
  static const int counts[] = {LONGEST, 1, 31, 129, 1024, 1025, 70001}, threads[] = {1, 2, 16};
  static const nm_shape shapes[] = {{0, 0}, {1, 32}, {3, 64}, {100, 32}, {1000, 128}, {7, 512}};
  const nm_type type = kind_of(0, name)->type;
  fill_rough(type, values);
  const void *input = on_device(values, sizeof values);
  for (int c = 0; c < NM_LENGTH(counts); c++) {
    const double expected = sum_by_definition(type, values, counts[c]);
    if (c == 0 && expected != stored)
      fail_msg("%s is %a by its definition", name, expected);
    for (int t = 0; t < NM_LENGTH(threads); t++) {
      use_threads(threads[t]);
      device.info.cache[1].bytes = c % 2 ? 1 << 30 : 0; // the CPU has one path for memory and one for the caches
      for (int isa = 0; isa < nm_isa_supported(); isa++)
        for (int s = 0; s < NM_LENGTH(shapes); s++)
          assert_true(reduce(kind_of(isa, name), NM_REDUCE_REPRODUCIBLE, input, counts[c], shapes[s]) == expected);
    }
  }
  use_threads(0);
}

static void a_reproducible_sum_has_the_same_bits_everywhere(void **state) {
  (void)state;
  check_reproducible("reduce.sum.f32", -0x1.d18aac0000000p+17);
  check_reproducible("reduce.sum.f64", -0x1.d18aa90f9ca74p+17);
}

static void a_single_pass_has_the_same_bits_on_every_run(void **state) {
  (void)state;
  static float values[LONGEST];
  fill_rough(NM_F32, values);
  const void *input = on_device(values, sizeof values);
  const nm_reduce_kind *kind = kind_of(0, "reduce.sum.f32");
  const double first = reduce(kind, NM_REDUCE_SINGLE_PASS, input, LONGEST, (nm_shape){0});
  for (int run = 0; run < 50; run++)
    assert_true(reduce(kind, NM_REDUCE_SINGLE_PASS, input, LONGEST, (nm_shape){0}) == first);
}

static void a_call_that_cannot_work_is_refused(void **state) {
  (void)state;
  const nm_tile_env env = nm_device_env(&device);
  const nm_reducer *reducer = kind_of(0, "reduce.max.i32")->reducer[device.info.backend];
  const nm_reduction sound = {.result = results, .workspace = workspaces[NM_REDUCE_FOLD]};
  assert_null(nm_reduce(&env, reducer, NM_REDUCE_FOLD, &sound));
  assert_non_null(nm_reduce(&env, reducer, NM_REDUCE_REPRODUCIBLE, &sound));
  assert_non_null(nm_reduce(&env, reducer, NM_REDUCE_METHODS, &sound));
  assert_non_null(nm_reduce(&env, reducer, NM_REDUCE_ATOMIC, &sound));
  assert_non_null(nm_reduce(&env, reducer, NM_REDUCE_FOLD, &(nm_reduction){.result = results}));
  nm_reduction negative = sound;
  negative.count = -1;
  assert_non_null(nm_reduce(&env, reducer, NM_REDUCE_FOLD, &negative));
}

int test_reduce(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fold_has_the_published_shapes),
      cmocka_unit_test(a_call_that_cannot_work_is_refused),
      cmocka_unit_test(no_elements_give_the_identity),
      cmocka_unit_test(every_length_and_alignment_sums_exactly),
      cmocka_unit_test(a_reproducible_sum_has_the_same_bits_everywhere),
      cmocka_unit_test(a_single_pass_has_the_same_bits_on_every_run),
  };
  return cmocka_run_group_tests_name("reduce", tests, set_up, free_device_memory);
}
