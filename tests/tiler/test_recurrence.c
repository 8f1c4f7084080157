// Independent lines and blocked recurrences: what they take and decline, and their results on both targets.
#include "tests/testing.h"
#include "tests/tiler/wavefront/checks.h"

#define LINES FOR(i, 1, n - 1) FOR(j, 9, n - 9)

static void lines_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {LINES "A[i][j] = B[i][j] / A[i][j - 6] + A[i][j + 2];", NULL},
      {LINES "A[j][i] = A[j - 1][i] * B[i][j] + B[0][j] * A[0][i];", NULL},
      {FOR(j, 1, n) FOR(i, 0, n) "A[i][j] = 1 / A[i][j - 1];", NULL},
      {LINES "A[i][j] = 1 / A[i][j - 9];", "within 8 steps"},
      {LINES "A[i][j] = A[i][j - 1] / A[i][9];", "within 8 steps"},
      {LINES "{ A[i][j] = 1 / A[i][j - 1]; A[i][j + 1] /= A[i][j]; }", NULL},
      {LINES "{ A[i][j] = 1 / A[i][j - 1]; A[i][j + 3] /= A[i][j]; }", "leaves gaps"},
      {LINES "A[i][j] = A[i - 1][j] / A[i][j - 1];", ""},
      {LINES "A[i][j] = A[i][j - 1] + B[i][j];", ""},
      {FOR(i, 0, n) FOR(j, 1, i) "A[i][j] = 1 / A[i][j - 1];", ""},
  };
  CHECK_VERDICTS(nt_lines_pattern, verdicts);
}

#define SUBTRACT "B[i][r] -= A[i][k] * B[k][r];"
#define SCALE(row) "B[" #row "][r] /= A[" #row "][" #row "];"
#define NO_SUBSTITUTION "all earlier ones"

static void substitutions_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {FOR(i, 0, n) "{" FOR(k, 0, i) FOR(r, 0, n) SUBTRACT FOR(r, 0, n) SCALE(i) "}", NULL},
      {FOR(k, 0, n) FOR(r, 0, n) "{" SCALE(k) FOR(i, k + 1, n) SUBTRACT "}", NULL},
      {FOR(r, 0, n) "for (int i = n - 1; i >= 2; i--)" FOR(k, i + 1, n) SUBTRACT, NULL},
      {FOR(i, 0, n) "{" FOR(k, 0, i) "B[0][i] += A[0][i - k] * B[0][k]; B[0][i] = tanh(B[0][i]); }", NULL},
      {FOR(r, 0, n) FOR(i, 0, n) FOR(k, i + 1, n) SUBTRACT, NO_SUBSTITUTION},
      {FOR(r, 0, n) FOR(i, 0, n) FOR(k, 0, i - 1) SUBTRACT, NO_SUBSTITUTION},
      {FOR(r, 0, n) FOR(i, 0, n) FOR(k, 0, i + 1) SUBTRACT, NO_SUBSTITUTION},
      {FOR(r, 0, n) FOR(i, 0, n) "{" SCALE(i) FOR(k, 0, i) SUBTRACT SCALE(i) "}", NULL},
      {FOR(r, 0, n) FOR(k, 0, n) "{" FOR(i, k + 1, n) SUBTRACT SCALE(k) "}", NULL},
      {FOR(r, 0, n) FOR(i, 1, n) "{" FOR(k, 1, i) SUBTRACT "B[i][r] /= B[i - 1][r]; }", NO_SUBSTITUTION},
      {FOR(r, 1, n) FOR(i, 0, n) "{" FOR(k, 0, i) SUBTRACT "B[i][r] /= B[i][r - 1]; }", NO_SUBSTITUTION},
      {FOR(r, 0, n) FOR(i, 0, n) "{" FOR(k, 0, i) SUBTRACT "if (i != 4) " SCALE(i) "}", NO_SUBSTITUTION},
  };
  CHECK_VERDICTS(nt_substitution_pattern, verdicts);
}

#define CUBE FOR(k, 0, n) FOR(i, 0, n) FOR(j, 0, n)
#define CONNECT "N[i][j] |= N[i][k] & N[k][j];"

static void closures_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {CUBE CONNECT, NULL},
      {CUBE "if (i != j && j != k) A[i][j] = fmax(A[i][j], fmin(A[i][k], A[k][j]) * B[k][k]);", NULL},
      {FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) CONNECT, "pivot's row and column"},
      {CUBE "N[i][j] |= N[i][k] & N[j][k];", "pivot's row and column"},
      {CUBE "N[i][j] |= N[i][k] & N[k][j] & N[k][k];", "pivot's row and column"},
      {FOR(k, 0, n) FOR(i, 0, n) FOR(j, 0, i) CONNECT, "the same indices"},
      {FOR(k, 1, n) FOR(i, 0, n) FOR(j, 0, n) CONNECT, "the same indices"},
      {FOR(k, 0, n) "for (int i = n - 1; i >= 0; i--)" FOR(j, 0, n) CONNECT, ""},
  };
  CHECK_VERDICTS(nt_closure_pattern, verdicts);
}

#define UPWARDS "for (int i = n - 1; i >= 0; i--)" FOR(j, i + 1, n)
#define JOIN "A[i][j] += A[i][k] * A[k + 1][j];"
#define NO_TABLE "on two sides"
#define SEARCH(found) "{ w = A[i][k] * A[k + 1][j]; if (w > A[i][j]) { A[i][j] = w; N[i][j] = " found "; } }"

static void tables_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {UPWARDS FOR(k, i, j) JOIN, NULL},
      {UPWARDS FOR(k, i, j) SEARCH("k"), NULL},
      {FOR(d, 1, n) FOR(i, 0, n - d) FOR(k, 0, d) "N[d][i] |= N[k][i] & N[d - k - 1][i + k + 1];", NULL},
      {FOR(i, 0, n)
           FOR(j, 0, n) "{" FOR(k, 0, i) "A[i][j] += B[i][k] * A[k][j];" FOR(k, 0, j) "A[i][j] += A[i][k] * B[k][j]; }",
       NULL},
      {UPWARDS FOR(k, i, j) SEARCH("N[i][j] + 1"), NO_TABLE},
      {UPWARDS FOR(k, i, j) "A[i][j] += A[i][k + 1] * A[k + 1][j];", NO_TABLE},
      {UPWARDS "{" FOR(k, i, j) JOIN "if (j < n - 1) A[i][j] += A[i + 1][j + 1]; }", NO_TABLE},
      {UPWARDS FOR(k, i, j) "A[i][j] = A[i][j] / 2 + A[i][k] * A[k + 1][j];", NO_TABLE},
      {FOR(i, 1, n) FOR(j, 0, n) FOR(k, 0, n) "A[i][j] += B[j][k] * A[i - 1][k];", NO_TABLE},
  };
  CHECK_VERDICTS(nt_table_pattern, verdicts);
}

#define LATER_COLUMNS(statements)                                                                                      \
  FOR(k, 0, n) FOR(j, k + 1, n) "{ w = 0;" FOR(i, 0, n) "w += A[i][k] * A[i][j];" statements "}"

static const char *match_pipeline_on_gpu(nt_offer offer, nt_region *region) {
  offer.options = &(nt_options){.target = NT_CUDA};
  return nt_pipeline_pattern.match(offer, region);
}

static void pipelines_are_told_from_near_misses(void **state) {
  (void)state;
  static const verdict verdicts[] = {
      {LATER_COLUMNS(FOR(i, 0, n) "A[i][j] -= w * A[i][k];"), NULL},
      {LATER_COLUMNS(FOR(i, 0, n) "A[i][j] -= w * A[i][j - 1];"), "unfinished column"},
      {LATER_COLUMNS(FOR(i, 0, n) "A[i][k] -= w * A[i][j];"), "unfinished column"},
      {LATER_COLUMNS(FOR(i, 1, n) "A[i][j] -= w * A[i - 1][j];"), ""},
  };
  static const nt_pattern on_gpu = {.match = match_pipeline_on_gpu};
  CHECK_VERDICTS(on_gpu, verdicts);
}

static void lines_leave_the_same_bits(void **state) {
  (void)state;
  CHECK_NEST(NEST("lines"), "lines", 0, {0, 9}, {5, 0}, {1, 40}, {4, 1}, {7, 5}, {33, 70}, {70, 33}, {530, 131});
}

static void substitutions_solve_the_same_systems(void **state) {
  (void)state;
  CHECK_REORDERED_NEST(NEST("substitutions"), "substitution", 1e-13, {0, 3}, {1, 1}, {6, 2}, {7, 33}, {2, 140},
                       {5, 135}, {1, 700}, {170, 101});
}

static void closures_leave_the_same_bits(void **state) {
  (void)state;
  CHECK_NEST(NEST("closures"), "closure", 0, {1}, {2}, {41}, {66}, {150});
}

static void tables_leave_the_same_cells(void **state) {
  (void)state;
  CHECK_REORDERED_NEST(NEST("tables"), "table", 1e-14, {1}, {2}, {4}, {67}, {163});
}

static void steps_in_one_kernel_leave_the_same_results(void **state) {
  (void)state;
  nest n;
  nest_load_file(&n, SOURCE_FOLDER "/" NEST("steps"), (nt_options){.skip_tiled = true});
  n.tolerance = 1e-12;
  // The last is too long for one block's chain, and for a column in shared memory.
  static const trial trials[] = {{0, 0}, {1, 1}, {9, 11}, {150, 5}, {30000, 1}};
  static const int kernels = 7;
  for (size_t t = 0; t < sizeof trials / sizeof *trials; t++) {
    assert_null(nest_compare(&n, nest_variant(&n, NT_CUDA, "tuned"), trials[t], t % 2));
    assert_true(trials[t][0] > 1000 ? n.shim->launches > kernels : n.shim->launches <= kernels);
  }
  nest_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(lines_are_told_from_near_misses),
                                     cmocka_unit_test(substitutions_are_told_from_near_misses),
                                     cmocka_unit_test(closures_are_told_from_near_misses),
                                     cmocka_unit_test(tables_are_told_from_near_misses),
                                     cmocka_unit_test(pipelines_are_told_from_near_misses),
                                     cmocka_unit_test(lines_leave_the_same_bits),
                                     cmocka_unit_test(substitutions_solve_the_same_systems),
                                     cmocka_unit_test(closures_leave_the_same_bits),
                                     cmocka_unit_test(tables_leave_the_same_cells),
                                     cmocka_unit_test(steps_in_one_kernel_leave_the_same_results)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
