// The effective grid: its formula against enumeration, and the launches that generated code makes.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/targets/cuda/grid.h"

#include <isl/point.h>
#include <nestmark/tile.h>

// 0 where the formula is undefined: there is no launch.
static long evaluate(isl_pw_aff *grid, int n) {
  isl_ctx *isl = isl_pw_aff_get_ctx(grid);
  isl_point *point = isl_point_set_coordinate_val(isl_point_zero(isl_pw_aff_get_domain_space(grid)), isl_dim_param, 0,
                                                  isl_val_int_from_si(isl, n));
  isl_val *value = isl_pw_aff_eval(isl_pw_aff_copy(grid), point);
  const long result = isl_val_is_nan(value) ? 0 : isl_val_get_num_si(value);
  isl_val_free(value);
  return result;
}

static void formula_equals_enumeration(void **state) {
  (void)state;
  uint64_t seed = 0;
  for (int trial = 0; trial < 60; trial++) {
    const int slope = draw(&seed, -1, 1), start = draw(&seed, -40, 40), growth = draw(&seed, 1, 2),
              length = draw(&seed, -20, 20);
    const int step = draw(&seed, 0, 3) ? 1 : draw(&seed, 2, 12), tile = draw(&seed, 1, 9), request = draw(&seed, 1, 7);
    nt_job job;
    nt_job_begin(&job, "");
    const char *text =
        nt_format(&job, "[n] -> { [t] : exists k : t = floor((%d n + %d + %d k) / %d) and 0 <= %d k < %d n + %d }",
                  slope, start, step, tile, step, growth, length);
    isl_pw_aff *grid = nt_effective_grid(&job, nt_keep(&job, isl_set_read_from_str(job.isl, text)), request);
    assert_false(nt_job_failed(&job));
    for (int n = 0; n < 40; n++) {
      int64_t expected = 0;
      for (int offset = 0; offset < growth * n + length; offset += step)
        expected = nm_max(expected, 1 + nm_floor_mod(nm_floor_div(slope * n + start + offset, tile), request));
      assert_int_equal(evaluate(grid, n), expected);
    }
    nt_job_end(&job);
  }
}

// Records the launches of one call, and runs none.
static const shim_record *launches(nest *n, const char *variant, const int64_t *sizes) {
  *n->shim = (shim_record){.only_record = true};
  assert_null(nest_variant(n, NT_CUDA, variant)->run(&(nm_tile_env){0}, sizes, (void *[2]){0}));
  return n->shim;
}

static void load(nest *n, const char *parameters, const char *loops, int tile, int request) {
  char source[1024];
  snprintf(source, sizeof source, "void f(%s) {\n#pragma scop\n%s\n#pragma endscop\n}\n", parameters, loops);
  nest_load(n, source, (nt_options){.tile = {1, {tile}}, .grid = {1, {request}}});
}

static void grid_shrinks_to_the_work(void **state) {
  (void)state;
  static const int64_t cases[][2] = {{1, 1}, {32, 1}, {33, 2}, {100, 4}, {(1 << 20) + 1, 32768}};
  nest n;
  load(&n, "int n, int m, float A[n][m]", "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[i][j] *= 2;", 32,
       32768);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_int_equal(launches(&n, "tiled", (int64_t[]){1, cases[i][0]})->grid[0].x, cases[i][1]);
  assert_memory_equal(launches(&n, "tiled", (int64_t[]){100, 40})->grid, (&(shim_grid){2, 4, 1}), sizeof(shim_grid));
  assert_memory_equal(launches(&n, "tiled-full-grid", (int64_t[]){100, 40})->grid, (&(shim_grid){32768, 32768, 1}),
                      sizeof(shim_grid));
  assert_int_equal(launches(&n, "tiled", (int64_t[]){0, 40})->launches, 0);
  nest_unload(&n);

  load(&n, "long n, long m, float A[n][m]", "for (long i = 0; i < n; i++) for (long j = 0; j < m; j++) A[i][j] *= 2;",
       32, 1 << 30);
  assert_memory_equal(launches(&n, "tiled", (int64_t[]){1L << 33, 1L << 33})->grid, (&(shim_grid){1 << 28, 65535, 1}),
                      sizeof(shim_grid));
  nest_unload(&n);
}

static void tiles_wrap_over_the_request(void **state) {
  (void)state;
  static const int64_t cases[][3] = {{0, 999, 4}, {96, 159, 4}, {128, 159, 1}};
  nest n;
  load(&n, "int low, int high, float A[1000]", "for (int i = low; i <= high; i++) A[i] *= 2;", 32, 4);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_int_equal(launches(&n, "tiled", cases[i])->grid[0].x, cases[i][2]);
  nest_unload(&n);
}

static void grid_follows_the_host_loop(void **state) {
  (void)state;
  nest n;
  load(&n, "int first, int last, float A[101][100]",
       "for (int h = first; h <= last; h++) for (int i = h + 1; i < 100; i++) A[h + 1][i] = A[h][i] + A[h][100 + h - "
       "i];",
       32, 4);
  assert_int_equal(launches(&n, "tiled", (int64_t[]){95, 99})->launches, 4); // none for h = 99
  assert_int_equal(n.shim->grid[0].x, 4);
  nest_unload(&n);
}

static void each_wave_launches_its_smallest_box(void **state) {
  (void)state;
  enum { TILE = 4, REQUEST = 5 };
  nest n;
  load(&n, "int steps, int n, float A[n][n]",
       "for (int t = 0; t < steps; t++) for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)\n"
       "  A[i][j] = A[i - 1][j + 1] + A[i][j - 1] + A[i][j + 1] + A[i + 1][j - 1] + A[i + 1][j + 1] + A[i - 1][j - 1];",
       TILE, REQUEST);
  for (int size = 2; size < 30; size++) {
    const int steps = 1 + size * 7 % 23;
    shim_grid waves[SHIM_MAX_LAUNCHES] = {0};
    for (int t = 0; t < steps; t++)
      for (int i = 1; i < size - 1; i++)
        for (int j = 1; j < size - 1; j++) {
          shim_grid *wave = &waves[t / TILE + (t + i) / TILE + (2 * t + i + j) / TILE];
          *wave = (shim_grid){(unsigned)nm_max(wave->x, (t + i) / TILE % REQUEST + 1),
                              (unsigned)nm_max(wave->y, t / TILE % REQUEST + 1), 1};
        }
    const shim_record *record = launches(&n, "tiled", (int64_t[]){steps, size});
    int launched = 0;
    for (int w = 0; w < SHIM_MAX_LAUNCHES; w++)
      if (waves[w].x)
        assert_memory_equal(&record->grid[launched++], &waves[w], sizeof *waves);
    assert_int_equal(record->launches, launched);
  }
  nest_unload(&n);
}

static void a_kernel_may_have_no_parallel_loop(void **state) {
  (void)state;
  nest n;
  load(&n, "int n, float A[n]", "for (int i = 1; i < n; i++) A[i] += 0.5f * A[i - 1];", 32, 4);
  assert_int_equal(nest_check(&n, 2, 100), 2);
  assert_int_equal(launches(&n, "tiled", (int64_t[]){100})->launches, 1);
  assert_memory_equal(n.shim->grid, (&(shim_grid){1, 1, 1}), sizeof(shim_grid));
  nest_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(formula_equals_enumeration),          cmocka_unit_test(grid_shrinks_to_the_work),
      cmocka_unit_test(tiles_wrap_over_the_request),         cmocka_unit_test(grid_follows_the_host_loop),
      cmocka_unit_test(each_wave_launches_its_smallest_box), cmocka_unit_test(a_kernel_may_have_no_parallel_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
