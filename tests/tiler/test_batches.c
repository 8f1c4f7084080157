// Batches of small problems on the CPU, lines that run on through memory, and blocks of accumulators.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <math.h>

static void load(nest *n, const char *parameters, const char *loops, int isa) {
  char source[4096];
  snprintf(source, sizeof source, "#include <math.h>\nvoid f(int m, int n, %s) {\n#pragma scop\n%s\n#pragma endscop\n}",
           parameters, loops);
  nest_load_optimised(n, source, (nt_options){.skip_tiled = true}, isa);
}

static void expect_code(const nest *n, const char *text, int times) {
  if (occurrences(n->code[NT_OPENMP], text) != times)
    fail_msg("expected '%s' %d times in\n%s", text, times, n->code[NT_OPENMP]);
}

static void check_and_unload(nest *n) {
  static const int64_t sizes[][2] = {{1, 1}, {3, 0}, {2, 19}, {19, 2}, {7, 131}, {5, 270}};
  for (size_t s = 0; s < NM_LENGTH(sizes); s++)
    for (n->env.units = 1; n->env.units <= 3; n->env.units += 2) {
      const char *failure = nest_compare(n, nest_variant(n, NT_OPENMP, "tuned"), sizes[s], s % 2);
      if (failure)
        fail_msg("on %d threads at%s: %s", n->env.units, nest_size_text(n, sizes[s]), failure);
    }
  nest_unload(n);
}

static void a_loop_along_memory_goes_innermost(void **state) {
  (void)state;
  nest n;
  load(&n, "const float T[n][n], float D[m][20][n]",
       "for (int b = 0; b < m; b++) for (int t = 1; t < 20; t++) for (int s = 0; s < n; s++) { float best = -9;"
       " for (int p = 0; p < n; p++) best = fmaxf(best, D[b][t - 1][p] + T[p][s]); D[b][t][s] = best; }",
       0);
  assert_non_null(strstr(n.code[NT_OPENMP], "float best_lanes[128]"));
  check_and_unload(&n);
}

static void plant_nans(const nm_tile_array *array, void *data, int64_t length) {
  for (int64_t i = 0; array->access == NM_TILE_IN && i < length; i += array->name[0] == 's' ? 2 : 5)
    ((float *)data)[i] = NAN;
}

// fmaxf replaces a start that is NaN, which OpenMP's own maximum would keep.
static void an_inner_total_has_a_part_for_each_lane(void **state) {
  (void)state;
  nest n;
  load(&n, "const float start[m][n], const float W[m][32 * n], float top[m][n]",
       "for (int r = 0; r < m; r++) for (int g = 0; g < n; g++) { float most = start[r][g];"
       " for (int k = 32 * g; k < 32 * g + 32; k++) most = fmaxf(most, W[r][k]); top[r][g] = most; }",
       1);
  expect_code(&n, "reduction(max : most_part)", 1);
  n.plant = plant_nans;
  check_and_unload(&n);
}

// The first loop over x needs only the row before. The second needs its own row, and the third an array of its own.
static void lanes_take_no_loop_with_a_dependence(void **state) {
  (void)state;
  nest n;
  load(&n, "int A[m][20][n], int B[m][20][n]",
       "for (int b = 0; b < m; b++) for (int y = 1; y < 20; y++) {"
       " for (int x = 1; x < n; x++) { int v = B[b][y - 1][x - 1]; if (x < n - 1) v ^= B[b][y - 1][x + 1];"
       " A[b][y][x] = v; }"
       " for (int x = 1; x < n; x++) B[b][y][x] = B[b][y][x - 1] / 2 + A[b][y][x] % 9;"
       " for (int x = 1; x < n; x++) { int pair[2]; pair[0] = B[b][y][x]; pair[1] = x; B[b][y][x] = pair[x % 2]; } }",
       2);
  expect_code(&n, "omp simd private(v)", 1);
  assert_int_equal(occurrences(strstr(n.explanation[NT_OPENMP], "Schedule: tuned"), "over vector lanes"), 1);
  check_and_unload(&n);
}

static void the_lanes_take_the_results_of_a_sliding_window(void **state) {
  (void)state;
  nest n;
  load(&n, "const float x[m][n], float y[m][n]",
       "for (int b = 0; b < m; b++) { float power[n]; for (int t = 0; t < n; t++) power[t] = x[b][t] * x[b][t];"
       " for (int t = 29; t < n; t++) { float sum = 0; for (int k = 0; k < 30; k++) sum += power[t - k];"
       " y[b][t] = sum; } }",
       0);
  assert_non_null(strstr(n.code[NT_OPENMP], "float sum_lanes[128]"));
  n.tolerance = 1e-6;
  check_and_unload(&n);
}

// Inside the loop over k, the loop over g would have one iteration.
static void a_loop_stays_outside_those_that_follow_its_counter(void **state) {
  (void)state;
  nest n;
  load(&n, "const int W[m][32 * n], const int scale[m][n], int Q[m][32 * n]",
       "for (int r = 0; r < m; r++) for (int g = 0; g < n; g++) for (int k = 32 * g; k < 32 * g + 32; k++)"
       " Q[r][k] = W[r][k] ^ scale[r][g];",
       0);
  assert_null(strstr(n.explanation[NT_OPENMP], "for g; parallel, over vector lanes"));
  check_and_unload(&n);
}

static void two_sums_of_one_array_share_a_pass(void **state) {
  (void)state;
  nest n;
  load(&n, "const int g[m][20][n], int stack[m][n], int energy[m][n]",
       "for (int c = 0; c < m; c++) for (int h = 0; h < 20; h++) for (int t = 0; t < n; t++)"
       " { stack[c][t] ^= g[c][h][t] + stack[c][t] % 3; energy[c][t] ^= g[c][h][t] % 99 + energy[c][t] % 5; }",
       0);
  assert_non_null(strstr(n.explanation[NT_OPENMP], ": S0, S1, from line"));
  check_and_unload(&n);
}

// In both, only the innermost loop is parallel.
static void columns_keep_their_threads_and_vectors(void **state) {
  (void)state;
  static const char *const loops[] = {
      "for (int g = 0; g < m; g++) { int depth[n]; for (int c = 0; c < n; c++) depth[c] = 0;"
      " for (int l = 0; l < 20; l++) for (int c = 0; c < n; c++)"
      " { depth[c] ^= A[g][l][c]; F[l][c] = F[l][c] / 2 + depth[c] % 9; } }",
      "for (int g = 0; g < m; g++) for (int l = 0; l < 20; l++) for (int c = 0; c < n; c++)"
      " { const int v = A[g][l][c] % 9 + F[l][c] / 3 + G[g][c] / 3; F[l][c] = v; G[g][c] = v + 1; }"};
  for (size_t l = 0; l < NM_LENGTH(loops); l++) {
    nest n;
    load(&n, "const int A[m][20][n], int F[20][n], int G[m][n]", loops[l], 0);
    const char *tuned = strstr(n.explanation[NT_OPENMP], "Schedule: tuned");
    assert_non_null(strstr(tuned, "for c; parallel, over vector lanes"));
    assert_null(strstr(tuned, "in order:"));
    check_and_unload(&n);
  }
}

// Unrolled whole, this would keep the compiler busy for minutes.
static void a_large_tensor_keeps_its_outer_loops(void **state) {
  (void)state;
  nest n;
  load(&n, "const int D[8][8], const int u[m][8][8][8], int v[m][8][8][8], int w[n]",
       "for (int e = 0; e < m; e++) for (int k = 0; k < 8; k++) for (int j = 0; j < 8; j++)"
       " for (int i = 0; i < 8; i++) { int s = 0; for (int l = 0; l < 8; l++) s += D[i][l] % 9 * (u[e][k][l][j] % 9);"
       " v[e][k][j][i] = s; }",
       0);
  expect_code(&n, "GCC unroll", 1);
  check_and_unload(&n);
}

// Only the first nest covers whole rows, with no use of a counter and no operand that repeats.
static void whole_rows_become_one_line(void **state) {
  (void)state;
  static const char *const bodies[] = {"0; j < n; j++) B[i][j] = A[i][j] % 7;", "1; j < n; j++) B[i][j] = A[i][j];",
                                       "0; j < n; j++) B[i][j] = A[i][j] ^ i;",
                                       "0; j < n; j++) B[i][j] = A[i][j] ^ A[0][j];"};
  for (size_t b = 0; b < NM_LENGTH(bodies); b++) {
    char loops[256];
    snprintf(loops, sizeof loops, "for (int i = 1; i < m; i++) for (int j = %s", bodies[b]);
    nest n;
    load(&n, "const int A[m][n], int B[m][n]", loops, (int)b);
    assert_int_equal(strstr(n.code[NT_OPENMP], "nm_first_segment(nm_own.team, 1, ") != NULL, b == 0);
    check_and_unload(&n);
  }
}

static void long_sums_take_blocks_of_accumulators(void **state) {
  (void)state;
  nest n;
  load(&n, "const double X[3][m][n], double sum[3], double top[3]",
       "for (int c = 0; c < 3; c++) for (int i = 0; i < m; i++) for (int j = 0; j < n; j++)"
       " { sum[c] += X[c][i][j]; top[c] = fmax(top[c], X[c][i][j]); }",
       0);
  assert_non_null(strstr(n.code[NT_OPENMP], "double nm_lanes0[32]"));
  n.tolerance = 1e-13;
  check_and_unload(&n);
}

static void plant_halves(const nm_tile_array *array, void *data, int64_t length) {
  static const double halves[] = {0.5,     -0.5,       2.5,  -1.5, 0x1.fffffep-2, 0x1.fffffffffffffp-2,
                                  8388609, 0x1p52 + 1, -0.25};
  for (int64_t i = 0; array->name[0] == 'x' && i < length; i++)
    ((double *)data)[i] = halves[i % NM_LENGTH(halves)];
}

// The last choice only looks like a magnitude.
static void rounding_and_magnitudes_are_exact(void **state) {
  (void)state;
  nest n;
  load(&n, "const double x[n], const int k[n + 1], double y[n], float z[n], int a[3][n]",
       "for (int i = 0; i < n; i++) { y[i] = round(x[i]); z[i] = roundf(x[i]); const int d = k[i] - k[i + 1];"
       " a[0][i] = d < 0 ? -d : d; a[1][i] = d >= 0 ? d : -d; a[2][i] = d < 0 ? -(k[i + 1] - k[i]) : d; }",
       0);
  assert_non_null(strstr(n.code[NT_OPENMP], "nm_vector_roundf"));
  assert_non_null(strstr(n.code[NT_OPENMP], "__builtin_abs"));
  n.plant = plant_halves;
  check_and_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_along_memory_goes_innermost),
      cmocka_unit_test(an_inner_total_has_a_part_for_each_lane),
      cmocka_unit_test(lanes_take_no_loop_with_a_dependence),
      cmocka_unit_test(a_large_tensor_keeps_its_outer_loops),
      cmocka_unit_test(whole_rows_become_one_line),
      cmocka_unit_test(long_sums_take_blocks_of_accumulators),
      cmocka_unit_test(the_lanes_take_the_results_of_a_sliding_window),
      cmocka_unit_test(a_loop_stays_outside_those_that_follow_its_counter),
      cmocka_unit_test(two_sums_of_one_array_share_a_pass),
      cmocka_unit_test(columns_keep_their_threads_and_vectors),
      cmocka_unit_test(rounding_and_magnitudes_are_exact),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
