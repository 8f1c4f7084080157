// Transpositions, the GPU's kernels for small tensors, and the CPU's vector math and streaming.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <math.h>

static void check(nest *n, const int64_t *sizes) {
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), sizes, sizes[0] % 2);
    if (failure)
      fail_msg("%s at%s: %s", target == NT_CUDA ? "cuda" : "openmp", nest_size_text(n, sizes), failure);
  }
}

// A permutation of three loops with two types, and a transposition in place.
static void transpositions_go_through_tiles(void **state) {
  (void)state;
  nest n;
  nest_load(
      &n,
      "void f(int n, int m, const double A[n][3][m], const float B[3][m][n], short C[m][3][n], float S[n][n]) {\n"
      "#pragma scop\n"
      "for (int i = 1; i < n; i++) for (int p = 0; p < 3; p++) for (int j = 0; j < m; j++)"
      " C[j][p][i] = 100 * A[i][p][j] + B[p][j][i] * i;\n"
      "for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) { float t = S[i][j]; S[i][j] = S[j][i]; S[j][i] = t; }\n"
      "#pragma endscop\n}",
      (nt_options){.skip_tiled = true});
  const char *first = strstr(n.code[NT_CUDA], "> nm_own(");
  assert_true(first && strstr(first + 1, "nm_transposing_tile<"));
  assert_non_null(strstr(n.code[NT_CUDA], "nm_own.exchange(S_item"));
  check(&n, (int64_t[]){70, 67});
  check(&n, (int64_t[]){33, 17});
  check(&n, (int64_t[]){5, 40}); // too few lines for tiles
  nest_unload(&n);
}

static void a_thread_keeps_its_place_in_small_tensors(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int n, const double D[9][5], const double u[n][3][5], double v[n][3][9]) {\n#pragma scop\n"
            "for (int e = 1; e < n; e++) for (int j = 0; j < 3; j++) for (int i = 0; i < 9; i++) { double s = 0;"
            " for (int l = 0; l < 5; l++) s += D[i][l] * u[e - 1][j][l]; v[e][j][i] = s; }\n#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_non_null(strstr(n.code[NT_CUDA], "nm_tensor_team<27>"));
  n.env.units = 1;
  check(&n, (int64_t[]){1});
  check(&n, (int64_t[]){702});
  nest_unload(&n);
}

// The rows of each image depend on those before. The second nest has ragged lines.
static void a_sequential_loop_leaves_the_parallel_ones_around_it(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int n, int m, const int e[n][m][m], int M[n][m][m], int w[n][m]) {\n#pragma scop\n"
            "for (int b = 0; b < n; b++) for (int y = m - 2; y >= 0; y--) for (int x = 1; x < m - 1; x++)"
            " M[b][y][x] = (e[b][y][x] + M[b][y + 1][x - 1] + M[b][y + 1][x + 1]) / 2;\n"
            "for (int b = 0; b < n; b++) for (int x = 0; x < m; x++) { w[b][x] = 0;"
            " for (int d = 0; d < 3; d++) w[b][x] = 2 * w[b][x] + (x >= d ? e[b][x][x - d] : 1); }\n"
            "#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_non_null(strstr(n.explanation[NT_CUDA], "  for y, on line"));
  assert_non_null(strstr(n.code[NT_CUDA], "nm_leaves_lanes_idle"));
  check(&n, (int64_t[]){3, 35});
  check(&n, (int64_t[]){2, 32});
  nest_unload(&n);
}

static void plant_special_values(const nm_tile_array *array, void *data, int64_t length) {
  static const float special[] = {NAN, INFINITY, 0, -1, 1e-42F, NAN, -INFINITY};
  for (int64_t i = 0; array->access == NM_TILE_IN && i < length; i += array->name[0] == 'x' ? 2 : 3)
    ((float *)data)[i] = special[i % NM_LENGTH(special)];
}

static void vector_math_keeps_special_values(void **state) {
  (void)state;
  for (int isa = 0; isa < 3; isa++) {
    nest n;
    nest_load_optimised(
        &n,
        "#include <math.h>\nvoid f(int n, const float x[n], const float y[n], float r[6][n]) {\n#pragma scop\n"
        "for (int i = 0; i < n; i++) { r[0][i] = fminf(x[i], y[i]); r[1][i] = fmaxf(x[i], y[i]);"
        " r[2][i] = y[i] / sqrtf(x[i]); r[3][i] = expf(x[i]); r[4][i] = logf(x[i]); r[5][i] = powf(x[i], y[i]); }\n"
        "#pragma endscop\n}",
        (nt_options){.skip_tiled = true}, isa);
    assert_non_null(strstr(n.code[NT_OPENMP], "nm_vector_expf"));
    n.plant = plant_special_values;
    n.tolerance = 1e-6;
    check(&n, (int64_t[]){211});
    nest_unload(&n);
  }
}

// With caches this small every size exceeds them, and a scan takes several rounds.
static void check_beyond_caches(const char *source, const char *mechanism, double tolerance, int isa) {
  nest n;
  nest_load_optimised(&n, source, (nt_options){.skip_tiled = true}, isa);
  assert_non_null(strstr(n.code[NT_OPENMP], mechanism));
  n.tolerance = tolerance;
  n.env.cache_bytes[1] = 1 << 14;
  static const int64_t sizes[][2] = {{259, 301}, {2, 70001}, {384, 256}, {67, 131}};
  for (size_t s = 0; s < NM_LENGTH(sizes); s++)
    for (n.env.units = 1; n.env.units <= 3; n.env.units += 2) {
      const char *failure = nest_compare(&n, nest_variant(&n, NT_OPENMP, "tuned"), sizes[s], s % 2);
      if (failure)
        fail_msg("on %d threads at%s: %s", n.env.units, nest_size_text(&n, sizes[s]), failure);
    }
  nest_unload(&n);
}

// Whole lines, lines with a border, several runs of one array, and writes with gaps, which cannot be streamed.
static void outputs_are_streamed_at_any_alignment(void **state) {
  (void)state;
  check_beyond_caches("void f(int m, int n, const int A[m][n], char B[m][n], short C[4][m][n], long D[m][n],"
                      " int E[m][n][8]) {\n#pragma scop\n"
                      "for (int i = 0; i < m; i++) for (int j = 1; j < n - 2; j++) { int h[3]; B[i][j] = A[i][j] & 63;"
                      " for (int q = 0; q < 3; q++) h[q] = A[i][j + q] & 255;"
                      " for (int q = 1; q < 4; q++) C[q][i][j] = h[3 - q] + q; }\n"
                      "for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) if (j % 3) D[i][j] = A[i][j];\n"
                      "for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) for (int k = 0; k < 8; k++)"
                      " E[i][j][k] = D[i][j] % 7 + k;\n#pragma endscop\n}",
                      "nm_output_stream nm_streams1[3]", 0, 0);
}

static void transpositions_are_cut_at_cache_lines(void **state) {
  (void)state;
  check_beyond_caches("void f(int m, int n, const float A[2][m][n], const double S[n][m], float B[2][n][m],"
                      " double C[2][n][m]) {\n#pragma scop\n"
                      "for (int p = 0; p < 2; p++) for (int i = 1; i < m; i++) for (int j = 0; j < n; j++)"
                      " { B[p][j][i] = A[p][i][j]; C[p][j][i] += S[j][i] - A[p][i - 1][j]; }\n#pragma endscop\n}",
                      "nm_places_in_tile", 0, 1);
}

static void rows_and_scans_keep_their_totals_in_chunks(void **state) {
  (void)state;
  for (int isa = 0; isa < 3; isa++)
    check_beyond_caches(
        "#include <math.h>\nvoid f(int m, int n, const double X[m][n], const float x[n], const int k[n],"
        " double Y[m][n], double Z[m][n], float y[n], int top[n], double last[1]) {\n#pragma scop\n"
        "for (int i = 0; i < m; i++) { double most = 0, sum = 0;"
        " for (int j = 0; j < n; j++) { most = fmax(most, X[i][j]); sum += X[i][j]; }"
        " for (int j = 0; j < n; j++) Y[i][j] = X[i][j] * most + sum; }\n"
        "double s = 1; for (int i = 0; i < m; i++) for (int j = 0; j < n; j++)"
        " { Z[i][j] = s; s += X[i][j]; } last[0] = s;\n"
        "y[0] = 3; for (int j = 1; j < n; j++) y[j] = y[j - 1] + (x[j] > 0.5f);\n"
        "for (int j = n - 2; j >= 0; j--) top[j] = top[j + 1] ^ k[j];\n#pragma endscop\n}",
        "nm_sums_before_floats", 1e-12, isa);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(transpositions_go_through_tiles),
      cmocka_unit_test(a_thread_keeps_its_place_in_small_tensors),
      cmocka_unit_test(a_sequential_loop_leaves_the_parallel_ones_around_it),
      cmocka_unit_test(vector_math_keeps_special_values),
      cmocka_unit_test(outputs_are_streamed_at_any_alignment),
      cmocka_unit_test(transpositions_are_cut_at_cache_lines),
      cmocka_unit_test(rows_and_scans_keep_their_totals_in_chunks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
