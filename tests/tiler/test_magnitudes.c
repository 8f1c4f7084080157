// The patterns that take no scalars out of a sum: results near either end of the range are the source's, and so are
// those of empty loops. test_contraction.c has the same for products.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

static void check(nest *n, int64_t first, int64_t second) {
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), (int64_t[]){first, second}, false);
    if (failure)
      fail_msg("%s at %d, %d: %s", target == NT_CUDA ? "cuda" : "openmp", (int)first, (int)second, failure);
  }
}

static void matvec_keeps_each_term_as_written(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "// nestmark: H 1e20..2e20; h 1e20..2e20; T 1e-25..2e-25; t 1e-25..2e-25; under 1e-30..2e-30\n"
            "void f(int n, int m, const float H[n][m], const float h[m], const float T[n][m], const float t[n],"
            " float over[n], float under[m]) {\n#pragma scop\n"
            "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {"
            " over[i] += 6.674e-11 * H[i][j] * h[j] * (1000 / m); under[j] += 1e20F * T[i][j] * t[i] * (100 / n); }\n"
            "#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_non_null(strstr(n.code[NT_OPENMP], "matvec/"));
  n.tolerance = 1e-5;
  n.relative = true;
  check(&n, 37, 300);
  check(&n, 0, 5);
  check(&n, 5, 0);
  nest_unload(&n);
}

enum { ORDER = 70 };

static double scale;

// A heavy diagonal keeps every element of the factors far from 0.
static void scale_matrix(const nm_tile_array *array, void *data, int64_t length) {
  (void)array;
  for (int64_t i = 0; i < length; i++)
    ((float *)data)[i] = (float)((((float *)data)[i] + (i % (ORDER + 1) ? 0.0 : 1000.0)) * scale);
}

static void lu_factors_a_matrix_of_any_scale(void **state) {
  (void)state;
  static const double scales[] = {1e35, 1e-33};
  nest n;
  nest_load(&n,
            "// nestmark: A 1..2\nvoid f(int n, float A[n][n]) {\n#pragma scop\n"
            "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) { A[i][k] /= A[k][k];"
            " for (int j = k + 1; j < n; j++) A[i][j] -= A[i][k] * A[k][j]; }\n#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_non_null(strstr(n.code[NT_OPENMP], "nm_lu_factor"));
  n.plant = scale_matrix;
  n.tolerance = 1e-4;
  n.relative = true;
  for (size_t s = 0; s < sizeof scales / sizeof *scales; s++) {
    scale = scales[s];
    check(&n, ORDER, 0);
  }
  nest_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(matvec_keeps_each_term_as_written),
      cmocka_unit_test(lu_factors_a_matrix_of_any_scale),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
