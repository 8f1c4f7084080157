// The suite's loop nests, the example, and nests that use all of the input language, run on both targets.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <math.h>

static const nt_options small_grid = {.grid = {2, {3, 2}}, .skip_ablations = true};

// At the default tile sizes; the nest stays loaded. test_random.c and test_grid.c have the ablations of `tiled`.
static void check_file(nest *n, const char *path, int largest) {
  char whole[4096];
  snprintf(whole, sizeof whole, "%s/%s", SOURCE_FOLDER, path);
  nest_load_file(n, whole, small_grid);
  assert_true(nest_check(n, 3, largest) >= 2);
}

static void assert_counts(const nest *n, const int64_t *sizes, double operations, double bytes) {
  const nm_tile_counts counts = n->descriptor->count(sizes);
  assert_true(fabs(counts.operations - operations) <= 1e-6 * operations * (sizes[0] > 4096));
  assert_true(fabs(counts.bytes - bytes) <= 1e-6 * bytes * (sizes[0] > 4096));
}

// How many barriers of `tiled` there are, and of how many the shim shows that they are needed.
static void assert_needed_barriers(nest *n, const int64_t *sizes, int present, int needed) {
  const char *code = n->code[NT_CUDA], *end = strstr(code, "// tuned");
  const nm_tile_variant *tiled = nest_variant(n, NT_CUDA, "tiled");
  int line = 1;
  for (const char *at = code; at < end; line += *at++ == '\n')
    if (strncmp(at, "__syncthreads", 13) == 0) {
      n->shim->ignored_barrier = line;
      present--;
      needed -= nest_compare(n, tiled, sizes, false) || nest_compare(n, tiled, sizes, true);
    }
  assert_int_equal(present, 0);
  assert_int_equal(needed, 0);
}

static void gemm(void **state) {
  (void)state;
  nest n;
  check_file(&n, "reference/polyhedral/gemm.c", 70);
  assert_counts(&n, (int64_t[]){10, 20, 30}, 2 * 6000 + 200, 8 * (2 * 200 + 300 + 600)); // alpha is free
  assert_int_equal(n.descriptor->arrays[0].access, NM_TILE_IN_OUT);
  assert_int_equal(n.descriptor->arrays[1].access, NM_TILE_IN);
  assert_non_null(strstr(n.descriptor->shape((int64_t[]){1L << 31, 1, 1}, NULL), "ni, of type int"));
  assert_needed_barriers(&n, (int64_t[]){70, 70, 35}, 4, 4);
  nest_unload(&n);
}

static void lu(void **state) {
  (void)state;
  nest n;
  check_file(&n, "reference/polyhedral/lu.c", 70);
  const int64_t sizes[] = {2, 100, 100000};
  for (int i = 0; i < 3; i++) {
    const double size = (double)sizes[i];
    assert_counts(&n, &sizes[i], size * (size - 1) * (4 * size + 1) / 6, 8 * (2 * size * size - size));
  }
  assert_needed_barriers(&n, (int64_t[]){161}, 4, 4);
  nest_unload(&n);
}

// In PolyBench's order no tile is full for both updates, one below the diagonal and one above.
static void row_wise_lu_has_full_tiles(void **state) {
  (void)state;
  nest n;
  check_file(&n, "tests/tiler/nests/row_wise_lu.c", 70);
  assert_non_null(strstr(n.code[NT_CUDA], "A_private"));
  assert_null(nest_compare(&n, nest_variant(&n, NT_OPENMP, "tiled"), (int64_t[]){520}, false));
  assert_null(nest_compare(&n, nest_variant(&n, NT_CUDA, "tiled"), (int64_t[]){131}, false));
  nest_unload(&n);
}

static void seidel(void **state) {
  (void)state;
  nest n;
  check_file(&n, "reference/polyhedral/seidel-2d.c", 35);
  assert_null(nest_compare(&n, nest_variant(&n, NT_CUDA, "tiled"), (int64_t[]){17, 68}, false)); // has full tiles
  assert_null(nest_compare(&n, nest_variant(&n, NT_OPENMP, "tiled"), (int64_t[]){35, 600}, false));
  // No tile is full at this size, and a thread copies in the very slots that it copied out.
  assert_needed_barriers(&n, (int64_t[]){2, 40}, 5, 2);
  nest_unload(&n);
}

static void jacobi(void **state) {
  (void)state;
  nest n;
  check_file(&n, "reference/polyhedral/jacobi-2d.c", 133);
  assert_counts(&n, (int64_t[]){3, 10}, 3 * 2 * 5 * 64, 8 * (96 + 32 + 2 * 64));
  assert_null(nest_compare(&n, nest_variant(&n, NT_OPENMP, "tiled"), (int64_t[]){35, 600}, false));
  nest_unload(&n);
}

// The row's sum is a scalar, as in PolyBench's ludcmp. Only a copy per row lets the rows advance together.
static void triangular_solve_is_parallel(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "// nestmark: L dominant\nvoid f(int n, double L[n][n], double x[n]) {\n#pragma scop\n"
            "for (int i = 0; i < n; i++) { double w = x[i]; for (int j = 0; j < i; j++) w -= L[i][j] * x[j];"
            "x[i] = w / L[i][i]; }\n#pragma endscop\n}",
            small_grid);
  assert_int_equal(nest_check(&n, 3, 70), 3);
  assert_non_null(strstr(strstr(n.code[NT_OPENMP], "// tiled"), " wave = "));
  assert_non_null(strstr(strstr(n.code[NT_CUDA], "// tiled"), " wave = "));
  nest_unload(&n);
}

static void example(void **state) {
  (void)state;
  nest n;
  check_file(&n, "examples/distances.c", 70);
  assert_counts(&n, (int64_t[]){10, 20, 30}, 3 * 6000 + 200, 4 * (300 + 600 + 200)); // `gap` counts once
  assert_string_equal(n.descriptor->standard, "n=2000,m=2000,d=128");
  assert_true(n.descriptor->arrays[0].low == -1 && n.descriptor->arrays[0].high == 1);
  nest_unload(&n);
}

static void other_kernels(void **state) {
  (void)state;
  static const struct {
    const char *path;
    int largest;
  } files[] = {{"reference/polyhedral/2mm.c", 67},       {"reference/polyhedral/atax.c", 133},
               {"reference/polyhedral/fdtd-2d.c", 133},  {"reference/polyhedral/heat-3d.c", 19},
               {"reference/polyhedral/mvt.c", 133},      {"reference/polyhedral/syrk.c", 133},
               {"tests/tiler/nests/idle_blocks.c", 40},  {"tests/tiler/nests/red_black.c", 40},
               {"tests/tiler/nests/wide_stencil.c", 70}, {"tests/tiler/nests/star_in_place.c", 24}};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    nest n;
    check_file(&n, files[i].path, files[i].largest);
    nest_unload(&n);
  }
}

static void input_language(void **state) {
  (void)state;
  static const char *const paths[] = {"tests/tiler/nests/temporaries.c", "tests/tiler/nests/control.c",
                                      "tests/tiler/nests/types.c", "tests/tiler/nests/idioms.c"};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    nest n;
    check_file(&n, paths[i], 70);
    nest_unload(&n);
  }
}

static void parameters_serve_as_work_space(void **state) {
  (void)state;
  nest n;
  check_file(&n, "tests/tiler/nests/workspace.c", 70);
  assert_non_null(strstr(n.code[NT_OPENMP], "nm_row_copies"));
  assert_non_null(strstr(n.code[NT_OPENMP], "nm_sum_copies"));
  assert_null(strstr(n.code[NT_OPENMP], "nm_carry_copies"));
  nest_unload(&n);
}

// The remainder of i must not be taken from j.
static void a_remainder_guards_inner_loops(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int n, int m, double A[n][m], double B[m][m]) {\n#pragma scop\n"
            "for (int i = 1; i < n; i++) if (i % 3 != 1) for (int j = 0; j < m; j++) if (j != 2) {\n"
            "A[i][j] = 0; for (int k = 0; k < m; k++) A[i][j] += B[k][j]; }\n#pragma endscop\n}",
            (nt_options){.skip_tiled = true});
  assert_int_equal(nest_check(&n, 3, 12), 3);
  nest_unload(&n);
}

static void sizes_that_overrun_are_refused_at_run_time(void **state) {
  (void)state;
  nest n;
  nest_load(&n,
            "void f(int n, double A[20], double B[n]) {\n#pragma scop\nfor (int i = 0; i < n; i++) B[i] = "
            "A[i];\n#pragma endscop\n}",
            small_grid);
  assert_int_equal(n.descriptor->arrays[1].access, NM_TILE_OUT);
  for (int target = 0; target < NT_TARGET_COUNT; target++) {
    const nm_tile_variant *tiled = nest_variant(&n, target, "tiled");
    assert_null(nest_compare(&n, tiled, (int64_t[]){20}, false));
    assert_string_equal(tiled->run(&(nm_tile_env){0}, (int64_t[]){21}, (void *[2]){0}),
                        "the loops overrun an array unless n <= 20");
  }
  nest_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gemm),
      cmocka_unit_test(lu),
      cmocka_unit_test(row_wise_lu_has_full_tiles),
      cmocka_unit_test(seidel),
      cmocka_unit_test(jacobi),
      cmocka_unit_test(example),
      cmocka_unit_test(other_kernels),
      cmocka_unit_test(input_language),
      cmocka_unit_test(parameters_serve_as_work_space),
      cmocka_unit_test(a_remainder_guards_inner_loops),

      cmocka_unit_test(sizes_that_overrun_are_refused_at_run_time),
      cmocka_unit_test(triangular_solve_is_parallel),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
