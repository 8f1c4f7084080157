// General contractions keep the source's order at each point, so they must give its very bits.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/patterns/pairs/pairs.h"

#include <math.h>

static void load(nest *n, const char *name, int kernels) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", SOURCE_FOLDER, name);
  nest_load_file(n, path, (nt_options){.skip_tiled = true});
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
    assert_int_equal(occurrences(n->explanation[target], "each point runs"), kernels);
}

static void check(nest *n, nt_target target, int units, const int64_t *sizes) {
  n->env.units = units;
  const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), sizes, sizes[0] % 2);
  if (failure)
    fail_msg("%s at%s: %s", target == NT_CUDA ? "cuda" : "openmp", nest_size_text(n, sizes), failure);
}

static void plant_nans(const nm_tile_array *array, void *data, int64_t length) {
  for (int64_t i = 0; array->floating && array->element_bytes == 4 && i < length; i += array->name[0] == 'C' ? 37 : 2)
    ((float *)data)[i] = NAN;
}

static void any_operator_gives_the_bits_of_the_source(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/pairs/operators.c", 3);
  // Large, small, flat and tall tiles; and sizes that are left to plain loops.
  static const int64_t sizes[][3] = {{127, 125, 19}, {31, 63, 33}, {13, 120, 7}, {121, 14, 16}, {2, 9, 5}, {9, 9, 0}};
  for (int s = 0; s < NM_LENGTH(sizes); s++)
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
      check(&n, target, 1, sizes[s]);
  check(&n, NT_OPENMP, 3, (int64_t[]){201, 263, 133}); // several blocks and slabs
  n.plant = plant_nans;
  n.tolerance = 1e-30;
  check(&n, NT_OPENMP, 1, (int64_t[]){50, 70, 6});
  nest_unload(&n);
}

static void a_convolution_copies_no_image(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/pairs/strided.c", 1);
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    assert_null(strstr(n.code[target], "nm_operand0"));
    check(&n, target, 1, (int64_t[]){2, 9, 7});
    check(&n, target, 2, (int64_t[]){1, 7, 17});
  }
  nest_unload(&n);
}

static void padding_is_worked_out_as_operands_are_staged(void **state) {
  (void)state;
  nest n;
  load(&n, "tests/tiler/pairs/padded.c", 3);
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    check(&n, target, 1, (int64_t[]){19, 17, 3});
    check(&n, target, 1, (int64_t[]){300, 1, 2});
    check(&n, target, 1, (int64_t[]){8, 6, 15});
  }
  nest_unload(&n);
}

// The triangle that the source never reads.
static void plant_nans_below_diagonal(const nm_tile_array *array, void *data, int64_t length) {
  const int64_t side = (int64_t)sqrt((double)length);
  for (int64_t i = 0; array->name[0] == 'U' && i < length; i++)
    if (i % side < i / side)
      ((float *)data)[i] = NAN;
}

// The depth starts or ends with the row, the column or the batch, and has slabs that no point of a block takes.
static void steps_outside_a_triangle_leave_no_trace(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int m, int n, const float U[n][n], const signed char X[n][m], const unsigned short Y[n][m],"
            " float R[n][m], float C[m][n], int B[5][m][m]) {\n#pragma scop\n"
            "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = i; k < n; k++)"
            " R[i][j] += U[i][k] - X[k][j];"
            "for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) for (int k = 0; k <= j; k++)"
            " C[i][j] += U[k][j] - Y[k][i];"
            "for (int b = 0; b < 5; b++) for (int i = 0; i < m; i++) for (int j = 0; j < m; j++)"
            " for (int k = 50 * b; k < n; k++) B[b][i][j] += X[k][i] < Y[k][j];\n#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_int_equal(occurrences(n.code[NT_OPENMP], "nm_trim_slab"), 3);
  n.plant = plant_nans_below_diagonal;
  check(&n, NT_OPENMP, 1, (int64_t[]){37, 300});
  check(&n, NT_OPENMP, 3, (int64_t[]){70, 131});
  check(&n, NT_OPENMP, 2, (int64_t[]){5, 9});
  nest_unload(&n);
}

// All of the weights would take 150 times the arrays.
static void a_row_buffer_between_products_takes_a_strip_at_a_time(void **state) {
  (void)state;
  nest n;
  load(&n, "reference/polyhedral/attention.c", 1);
  n.tolerance = 1e-5;
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    assert_non_null(strstr(n.explanation[target], "is a contraction"));
    const int64_t large[] = {4, 9600, 16}, array_bytes = 4 * large[0] * large[1] * large[2] * (int64_t)sizeof(float);
    assert_between(nest_variant(&n, target, "tuned")->scratch_bytes(&(nm_tile_env){.units = 1}, large), 1,
                   4 * array_bytes);
    check(&n, target, 1, (int64_t[]){2, 301, 5}); // strips of rows
    check(&n, target, 1, (int64_t[]){7, 101, 4}); // strips of heads
    check(&n, target, 1, (int64_t[]){3, 0, 4});
  }
  nest_unload(&n);
}

static void the_nearest_of_many_takes_its_distances_from_a_strip(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int n, int m, int d, const float X[n][d], const float C[m][d], int label[n], float gap[n]) "
            "{\n#pragma scop\n"
            "for (int i = 0; i < n; i++) for (int c = 1; c < m; c++) { float s = 0;"
            " for (int k = 0; k < d; k++) s += (X[i][k] - C[c][k]) * (X[i][k] - C[c][k]);"
            " if (s < gap[i]) { gap[i] = s; label[i] = c; } }\n#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    assert_non_null(strstr(n.explanation[target], "each point runs"));
    check(&n, target, 1, (int64_t[]){401, 211, 4});
    check(&n, target, 1, (int64_t[]){5, 0, 4});
  }
  nest_unload(&n);
}

#define IJK "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) "

static void near_misses_are_declined(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {IJK "C[i][j] += C[i][k] - B[k][j];", "depend on each other"},
      {IJK "if (k <= i - j) C[i][j] += A[i][k] - B[k][j];", "rows or to the columns"},
      {IJK "{ C[i][j] += A[i][k] - B[k][j]; if (k) C[i][j] /= 2; }", "differ in their steps"},
      {IJK "C[i][j] += A[i][k] / B[k][j];", "divides integers"},
      {IJK "C[i][j] += T[i][j][k] - B[k][j];", "rows or to the columns"},
  };
  for (int c = 0; c < NM_LENGTH(cases); c++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *objection = nest_objections(&job, &nt_pairs_pattern,
                                            nt_format(&job,
                                                      "void f(int n, int A[n][n], int B[n][n + 4], int C[n][n], int "
                                                      "T[n][n][n]) {\n#pragma scop\n%s\n#pragma endscop\n}",
                                                      cases[c][0]));
    if (!objection || !strstr(objection, cases[c][1]))
      fail_msg("%s: %s", cases[c][0], objection ? objection : "accepted");
    nt_job_end(&job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_operator_gives_the_bits_of_the_source),
      cmocka_unit_test(a_convolution_copies_no_image),
      cmocka_unit_test(steps_outside_a_triangle_leave_no_trace),
      cmocka_unit_test(a_row_buffer_between_products_takes_a_strip_at_a_time),
      cmocka_unit_test(the_nearest_of_many_takes_its_distances_from_a_strip),
      cmocka_unit_test(padding_is_worked_out_as_operands_are_staged),
      cmocka_unit_test(near_misses_are_declined),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
