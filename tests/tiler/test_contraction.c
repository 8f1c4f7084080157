// The contraction schedule: what it accepts gives the source's results on both targets, and near misses are declined.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/patterns/contraction/schedule.h"

#include <math.h>

enum { MAX_SIZES = 4 };

static void check_sizes(nest *n, nt_target target, const int64_t *sizes, bool mirrored) {
  const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), sizes, mirrored);
  if (failure)
    fail_msg("%s at %d, %d, %d, %d: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", (int)sizes[0], (int)sizes[1],
             (int)sizes[2], (int)sizes[3], failure, n->source);
}

static void load(nest *n, const char *name, int products, double tolerance) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", SOURCE_FOLDER, name);
  nest_load_file(n, path, (nt_options){.skip_tiled = true});
  assert_int_equal(occurrences(n->code[NT_OPENMP], "nm_multiply_"), products);
  n->tolerance = tolerance;
}

// Random sizes from 0, teams, and caches so small that the sizes span several slabs and blocks.
static void check_random_sizes(nest *n, const int largest[MAX_SIZES], int trials) {
  uint64_t state = 0;
  for (int trial = 0; trial < trials; trial++) {
    int64_t sizes[MAX_SIZES] = {0};
    for (int e = 0; e < n->descriptor->size_count; e++)
      sizes[e] = trial == 0 ? largest[e] : draw(&state, 0, draw(&state, 0, 2) ? largest[e] : 3);
    n->env.units = 1 + (trial + 2) % 3;
    n->env.cache_bytes[0] = trial % 2 ? 0 : 1024;
    n->env.cache_bytes[1] = trial % 2 ? 0 : 4096;
    for (nt_target target = 0; target < (trial < trials / 5 ? NT_TARGET_COUNT : 1); target++)
      check_sizes(n, target, sizes, trial / 2 % 2);
  }
}

// It stays loaded.
static void check_file(nest *n, const char *name, int products, const int largest[MAX_SIZES], double tolerance) {
  load(n, name, products, tolerance);
  check_random_sizes(n, largest, 40);
}

static void check_both(nest *n, int units, const int64_t *sizes) {
  n->env.units = units;
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
    check_sizes(n, target, sizes, false);
}

static void gemm(void **state) {
  (void)state;
  nest n;
  check_file(&n, "reference/polyhedral/gemm.c", 1, (int[MAX_SIZES]){70, 90, 70}, 1e-13);
  n.env.units = 1;
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){4101, 7, 4}, false); // two slabs of rows
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){5, 4101, 4}, false);
  n.env.units = 4;
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){9, 13, 1100}, false); // threads share the depth
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){64, 64, 257}, true);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){2, 1, 40001}, false);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){9, 67, 1100}, false);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){2, 300, 200}, false); // thin, and shared by a team
  n.env.units = 1;
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){127, 126, 82}, false); // a large tile, aligned
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){127, 125, 17}, false);
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){13 * 64 - 5, 65, 2}, true); // two bands of tiles
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){70, 70, 0}, true);
  n.env.units = 4;
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){9, 67, 277}, false);
  assert_int_equal(n.shim->grid[0].y, 4); // blocks share the depth
  nest_unload(&n);
}

static void layouts_and_types(void **state) {
  (void)state;
  nest n;
  check_file(&n, "tests/tiler/contraction/layouts.c", 3, (int[MAX_SIZES]){70, 60, 40}, 1e-5);
  n.env.units = 1;
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){124, 120, 20}, false);
  nest_unload(&n);
}

static void triangles(void **state) {
  (void)state;
  nest n;
  check_file(&n, "tests/tiler/contraction/triangles.c", 4, (int[MAX_SIZES]){75, 67}, 1e-13);
  n.env.units = 3, n.env.cache_bytes[0] = 1024, n.env.cache_bytes[1] = 4096;
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){201, 13}, false); // too large for patches
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){30, 170}, true);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){33, 201}, false); // threads share the depth of a triangle
  n.env.units = 8;
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){11, 259}, true); // so do blocks
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){259, 3}, false);
  nest_unload(&n);
}

static void tensors(void **state) {
  (void)state;
  nest n;
  check_file(&n, "tests/tiler/contraction/tensors.c", 2, (int[MAX_SIZES]){5, 21, 37, 19}, 1e-13);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){2, 5, 37, 19}, false);
  n.env.units = 4;
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){2, 3, 5, 260}, false); // batches, each with shares of its depth
  assert_int_equal(n.shim->grid[0].y, 4);
  nest_unload(&n);
}

// Both ways on the GPU, where loops stand around a product whose operand is computed.
static void small_products_take_one_launch(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int b, int n, int m, int d, double x, double C[b][n][2][m], const double A[b][n][2][d],"
            " const double w[d], const double B[b][d][2][m]) {\n#pragma scop\n"
            "for (int p = 0; p < b; p++) for (int i = 0; i < n; i++) for (int q = 0; q < 2; q++)"
            " for (int j = 1; j < m; j++) { C[p][i][q][j] *= -x;"
            " for (int k = 1; k < d; k++) C[p][i][q][j] -= A[p][i][q][k] * w[k] * B[p][k][q][j]; }\n"
            "#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  n.tolerance = 1e-13;
  for (int64_t depth = 0; depth < 4; depth++) {
    check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){5, 3, 7, depth}, depth % 2);
    assert_int_equal(n.shim->launches, 1);
  }
  check_sizes(&n, NT_CUDA, (int64_t[MAX_SIZES]){2, 3, 7, 200}, false);
  assert_int_equal(n.shim->launches, 4);
  nest_unload(&n);
}

static void a_double_factor_makes_the_arithmetic_double(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/contraction/gravity.c", 1, 1e-5);
  assert_non_null(strstr(n.code[NT_OPENMP], "nm_multiply_f64"));
  assert_non_null(strstr(n.code[NT_CUDA], "nm_multiply<double"));
  check_random_sizes(&n, (int[MAX_SIZES]){70, 60, 40}, 10);
  check_both(&n, 1, (int64_t[MAX_SIZES]){64, 64, 200});
  nest_unload(&n);
}

static void scalars_leave_results_in_the_range_of_the_source(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/contraction/extremes.c", 8, 1e-5);
  n.relative = true;
  check_random_sizes(&n, (int[MAX_SIZES]){30, 40, 20}, 10);
  check_both(&n, 1, (int64_t[MAX_SIZES]){50, 50, 9});   // whole tiles
  check_both(&n, 4, (int64_t[MAX_SIZES]){16, 17, 300}); // the depth is shared
  check_both(&n, 1, (int64_t[MAX_SIZES]){2, 1030, 3});  // thin
  nest_unload(&n);
}

static void scalars_of_an_empty_sum_are_not_evaluated(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/contraction/empty-sum.c", 3, 1e-13);
  for (int sizes = 0; sizes < 8; sizes++)
    check_both(&n, 2, (int64_t[MAX_SIZES]){sizes & 1 ? 9 : 0, sizes & 2 ? 10 : 0, sizes & 4 ? 11 : 0});
  nest_unload(&n);
}

static void plant_nan_and_infinity(const nm_tile_array *array, void *data, int64_t length) {
  const nm_type type = array->element_bytes == 4 ? NM_F32 : NM_F64;
  if (array->access == NM_TILE_IN && length) {
    nm_element_set(type, data, length / 2, NAN);
    nm_element_set(type, data, length / 7, INFINITY);
    nm_element_set(type, data, length - 1, -INFINITY);
  }
}

static void a_triangle_keeps_results_from_nan_and_infinity(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/contraction/masked.c", 2, 1e-5);
  n.plant = plant_nan_and_infinity;
  check_random_sizes(&n, (int[MAX_SIZES]){45, 37}, 20);
  check_both(&n, 1, (int64_t[MAX_SIZES]){120, 100}); // large tiles
  check_both(&n, 3, (int64_t[MAX_SIZES]){260, 9});
  nest_unload(&n);
}

static int64_t scratch_bytes(const nest *n, nt_target target, int units, const int64_t *sizes) {
  return (int64_t)nest_variant(n, target, "tuned")->scratch_bytes(&(nm_tile_env){.units = units}, sizes);
}

static void copies_stay_within_a_few_times_the_arrays(void **state) {
  (void)state;
  enum { BYTES_PER_UNIT = 34 << 20 }; // the most that a thread packs: 4,096 lines of 4 KiB of each operand
  nest n;
  load(&n, "tests/tiler/contraction/filter.c", 1, 1e-4);
  assert_int_equal(scratch_bytes(&n, NT_OPENMP, 16, (int64_t[]){4096, 31, 1}), 0);
  assert_int_equal(scratch_bytes(&n, NT_CUDA, 132, (int64_t[]){4096, 31, 1}), 0);
  uint64_t seed = 0;
  for (int trial = 0; trial < 1000; trial++) {
    const int64_t side = draw(&seed, 1, 5000), taps = draw(&seed, 1, 200), filters = draw(&seed, 1, 100);
    const int64_t arrays = 8 * ((side + taps) * (side + taps) + filters * (taps * taps + side * side));
    const int units = draw(&seed, 1, 8);
    assert_between(scratch_bytes(&n, trial % NT_TARGET_COUNT, units, (int64_t[]){side, taps, filters}), 0,
                   3 * arrays + (int64_t)units * BYTES_PER_UNIT);
  }
  check_both(&n, 1, (int64_t[MAX_SIZES]){25, 13, 24});
  assert_between(n.shim->launches, 4, 16); // a copy and a product for each of several chunks
  nest_unload(&n);
}

static void chunks_cut_any_side_of_a_product(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/contraction/windows.c", 2, 1e-4);
  check_random_sizes(&n, (int[MAX_SIZES]){30, 40, 20}, 10);
  check_both(&n, 1, (int64_t[MAX_SIZES]){33, 35, 601}); // the depth
  assert_between(n.shim->launches, 10, 40);
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){6, 701, 203}, false); // columns
  check_sizes(&n, NT_OPENMP, (int64_t[MAX_SIZES]){301, 6, 250}, false); // rows
  nest_unload(&n);
}

static const char *around(nt_job *job, const char *loops) {
  return nt_format(job,
                   "void f(int n, double x, double A[n][n], double B[n][n], double C[n][n], double D[n][n],"
                   " float F[n][n], int K[n][n], long L[n][n], double W[n][2 * n]) {\n"
                   "#pragma scop\n%s\n#pragma endscop\n}",
                   loops);
}

static void assert_explained(const char *loops, const char *expected, bool present) {
  nt_job job;
  nt_job_begin(&job, "f.c");
  const char *text = around(&job, loops);
  nt_output output;
  if (nt_compile(&job, (nt_source){text, strlen(text), "f.c"}, (nt_options){0}, &output) != 0)
    fail_msg("%s\n%s", job.error.text, loops);
  if ((strstr(output.explanation, expected) != NULL) != present)
    fail_msg("%s\n%s", loops, output.explanation);
  nt_job_end(&job);
}

#define EACH(i) "for (int " #i " = 0; " #i " < n; " #i "++) "
#define IJK EACH(i) EACH(j) EACH(k)
#define PRODUCT IJK "C[i][j] += A[i][k] * B[k][j];"

static void near_misses_are_declined(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {IJK "C[i][j] = A[i][k] * B[k][j];", "does not add"},
      {IJK "C[i][j] = A[i][k] * B[k][j] - C[i][j];", "does not add"},
      {IJK "C[i][j] = x * C[i][j] + A[i][k] * B[k][j];", "does not add"},
      {IJK "C[i][j] = x * (C[i][j] + A[i][k] * B[k][j]);", "does not add"},
      {IJK "C[i][j] = C[j][i] + A[i][k] * B[k][j];", "does not add"},
      {IJK "C[i][j] += C[i][j] + A[i][k] * B[k][j];", "does not add"},
      {IJK "K[i][j] += A[i][k] * B[k][j];", "does not add"}, // it truncates at each step
      {IJK "K[i][j] += K[i][k] * K[k][j] / 2;", "no product"},
      {IJK "C[i][j] += A[i][k] * B[k][j] + x;", "no product"},
      {IJK "C[i][j] += (A[i][k] - B[k][j]) * (A[i][k] - B[k][j]);", "no product"},
      {IJK "C[i][j] += A[i][k] * B[k][j] * D[i][j];", "no loop that only one"},
      {IJK "C[i][j] += C[i][k] * B[k][j];", "written itself"},
      {IJK "K[i][j] += (int)L[i][k] * (int)L[k][j];", "wider"},
      {IJK "L[i][j] += K[i][k] * K[k][j];", "not double"},
      {IJK "W[i][i + j] += A[i][k] * B[k][j];", "along a row"},
      {IJK "W[i][2 * j] += A[i][k] * B[k][j];", "along a row"},
      {IJK "if (k != j) C[i][j] += A[i][k] * B[k][j];", "neither a box"},
      {IJK "if (k % 2) C[i][j] += A[i][k] * B[k][j];", "neither a box"},
      {IJK "if (i + j < n) C[i][j] += A[i][k] * B[k][j];", "neither a box"},
      {IJK "if (j >= i - 2 && j <= i + 2) C[i][j] += A[i][k] * B[k][j];", "neither a box"},
      {IJK "{ C[i][j] += A[i][k] * B[k][j]; D[i][j] += C[i][j]; }", "cycle"},
      {EACH(i) EACH(k) "{ double a = C[i][k]; " EACH(j) "C[i][j] += a * B[k][j]; }", "cycle"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *objection = nest_objections(&job, &nt_contraction_pattern, around(&job, cases[i][0]));
    if (!objection || !strstr(objection, cases[i][1]))
      fail_msg("%s: %s", cases[i][0], objection ? objection : "accepted");
    nt_job_end(&job);
    assert_explained(cases[i][0], "is a contraction", false);
  }
}

static void only_an_exact_start_is_taken_over(void **state) {
  (void)state;
  static const char *const others[] = {
      EACH(i) EACH(j) "C[i][j] = 1;" PRODUCT,
      EACH(i) EACH(j) "C[i][j] = 0.5;" PRODUCT,
      EACH(i) EACH(j) "C[i][j] *= D[i][j];" PRODUCT,
      EACH(i) EACH(j) "C[i][j] /= x;" PRODUCT,
      EACH(i) EACH(j) "C[i][j] = C[i][j] * x * x;" PRODUCT,
      EACH(i) EACH(j) "F[i][j] *= x;" IJK "F[i][j] += (float)K[i][k] * K[k][j];",
      EACH(i) EACH(j) "C[i][j] = x / C[i][j];" PRODUCT,
      EACH(i) EACH(j) "D[i][j] = 0 * C[i][j];" PRODUCT,
      EACH(i) EACH(j) "if (j <= i) C[i][j] = 0;" PRODUCT,
      EACH(i) EACH(j) "C[i][j] = 0;" IJK "if (j <= i) C[i][j] += A[i][k] * B[k][j];",
      EACH(i) EACH(j) "C[i][j] *= x;" EACH(i) EACH(j) "D[i][j] = C[i][j];" PRODUCT,
      EACH(i) EACH(j) "C[i][j] *= x;" IJK "if (k > i) C[i][j] += A[i][k] * C[k][j];",
      IJK "C[i][j] *= x;" PRODUCT,
  };
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
    assert_explained(others[i], "is a contraction", true);
    assert_explained(others[i], "takes over", false);
  }
  assert_explained(EACH(i) EACH(j) "C[j][i] = 0;" EACH(i) EACH(j) "A[i][j] = 1;" PRODUCT, "takes over S0", true);
}

static void sums_of_inputs_leave_a_sequential_loop(void **state) {
  (void)state;
  assert_explained(EACH(i) EACH(j) "{ double s = 0; " EACH(k) "s += A[i][k] * B[k][j]; C[0][j] = C[0][j] * x + s; }",
                   "is a contraction", true);
  assert_explained(EACH(i) EACH(j) "{ double s = 0; " EACH(k) "s += A[i][k] * C[k][j]; C[0][j] = C[0][j] * x + s; }",
                   "is a contraction", false);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gemm),
      cmocka_unit_test(layouts_and_types),
      cmocka_unit_test(triangles),
      cmocka_unit_test(tensors),
      cmocka_unit_test(small_products_take_one_launch),
      cmocka_unit_test(a_double_factor_makes_the_arithmetic_double),
      cmocka_unit_test(scalars_leave_results_in_the_range_of_the_source),
      cmocka_unit_test(scalars_of_an_empty_sum_are_not_evaluated),
      cmocka_unit_test(a_triangle_keeps_results_from_nan_and_infinity),
      cmocka_unit_test(copies_stay_within_a_few_times_the_arrays),
      cmocka_unit_test(chunks_cut_any_side_of_a_product),
      cmocka_unit_test(sums_of_inputs_leave_a_sequential_loop),
      cmocka_unit_test(near_misses_are_declined),
      cmocka_unit_test(only_an_exact_start_is_taken_over),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
