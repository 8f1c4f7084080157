// The stencil schedule: what it takes leaves the source's very bits, on both targets; near misses are declined.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/patterns/stencil/schedule.h"
#include "tiler/schedule/schedules.h"

#include <stdlib.h>

enum { MAX_SIZES = 4 };

// Sizes are in the order of the parameters.
typedef struct subject {
  const char *path;
  int64_t largest[MAX_SIZES]; // on the CPU
  int64_t passes[MAX_SIZES];  // on the GPU: tiles at boundaries and clear of them, and a last pass that is not full
  int launches;               // at most, at those sizes; fewer than plain sweeps would take
  double tolerance;           // of a sum that is reordered
  bool fused;                 // on the CPU, and its sizes are steps, rows and columns
} subject;

static void compare(nest *n, nt_target target, const int64_t *sizes, bool mirrored) {
  int64_t extents[8][NM_TILE_MAX_RANK];
  if (n->descriptor->shape(sizes, extents))
    return;
  const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), sizes, mirrored);
  if (failure)
    fail_msg("%s at %d, %d, %d, %d with %d units: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", (int)sizes[0],
             (int)sizes[1], (int)sizes[2], (int)sizes[3], n->env.units, failure, n->source);
}

// Tiny caches and many threads put the edges of blocks and parts everywhere.
static void check_cpu(nest *n, const int64_t *largest, int trials) {
  uint64_t state = strlen(n->source);
  for (int trial = 0; trial < trials; trial++) {
    int64_t sizes[MAX_SIZES] = {0};
    for (int e = 0; e < MAX_SIZES; e++)
      sizes[e] = trial % 3 ? draw(&state, (int)largest[e] / 2, (int)largest[e]) : draw(&state, 0, 6);
    n->env.units = draw(&state, 1, trial % 2 ? 6 : 64);
    n->env.cache_bytes[0] = n->env.cache_bytes[1] = trial % 5 ? draw(&state, 300, 4000) : 0;
    compare(n, NT_OPENMP, sizes, trial % 2);
  }
}

// Only long rows, in blocks for real caches, reach a loop that sweeps share.
static void check_fused(nest *n, int trials) {
  uint64_t state = strlen(n->source);
  assert_non_null(strstr(n->code[NT_OPENMP], "nm_fusion_of"));
  for (int trial = 0; trial < trials; trial++) {
    n->env.units = draw(&state, 1, 4);
    n->env.cache_bytes[0] = 0, n->env.cache_bytes[1] = trial % 2 ? 32 << 10 : 0;
    compare(n, NT_OPENMP, (int64_t[MAX_SIZES]){draw(&state, 1, 9), draw(&state, 9, 40), draw(&state, 280, 900)},
            trial % 2);
  }
}

static void check_gpu(nest *n, const int64_t *sizes, int launches, bool mirrored) {
  n->env.units = 1;
  compare(n, NT_CUDA, sizes, mirrored);
  assert_between(n->shim->launches, 1, launches);
  for (int64_t tiny = 0; tiny < 4; tiny++)
    compare(n, NT_CUDA, (int64_t[MAX_SIZES]){tiny, 5 - tiny, 4, 5}, !mirrored);
}

static void matches_the_source(void **state) {
  const subject *s = *state;
  nest n;
  nest_load_file(&n, s->path, (nt_options){.skip_tiled = true});
  assert_non_null(strstr(n.code[NT_OPENMP], "nestmark/stencil/"));
  n.tolerance = s->tolerance;
  check_cpu(&n, s->largest, 15);
  if (s->fused)
    check_fused(&n, 6);
  check_gpu(&n, s->passes, s->launches, s->passes[1] % 2);
  nest_unload(&n);
}

static void expect(const char *body, const char *reason) {
  nt_job job;
  nt_job_begin(&job, "source.c");
  const char *source = nt_format(&job,
                                 "void f(int steps, int n, double A[n][n], double B[n][n], double C[n][n]) {\n"
                                 "double s = 0;\n#pragma scop\n%s\n#pragma endscop\n}",
                                 body);
  const char *objection = nest_objections(&job, &nt_stencil_pattern, source);
  if (reason ? !objection || !strstr(objection, reason) : objection != NULL)
    fail_msg("%s\ngives: %s", body, objection ? objection : "no objection");
  nt_job_end(&job);
}

#define STEPS "for (int t = 0; t < steps; t++) "
#define INSIDE "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) "
#define SWEEP INSIDE "B[i][j] = A[i - 1][j] + A[i][j + 1];"
#define BACK INSIDE "A[i][j] = B[i][j];"

static void near_misses_are_declined(void **state) {
  (void)state;
  expect(STEPS "{" SWEEP BACK "}", NULL);
  expect("for (int c = 0; c < 2; c++) for (int i = 1; i < n - 1; i++) for (int j = 1 + (i + c) % 2; j < n - 1; j += 2) "
         "A[i][j] = A[i - 1][j] + A[i][j + 1];",
         NULL);
  expect(STEPS "for (int c = 0; c < 2; c++) " INSIDE "if ((i + j) % 2 == c) A[i][j] = A[i - 1][j - 1];",
         "within a sweep");
  expect(STEPS INSIDE "A[i][j] = A[i - 1][j] + A[i][j + 1];", "within a sweep");
  expect(STEPS INSIDE "A[i][j] = A[i][j + 1];", "within a sweep");
  expect(STEPS INSIDE "{ B[i][j] = A[i - 1][j]; A[i][j] = B[i][j]; }", "within a sweep");
  expect(STEPS "{" SWEEP INSIDE "A[i][j] = B[j][i]; }", "no constant offset");
  expect(STEPS "{" SWEEP BACK "for (int j = 0; j < n; j++) A[0][j] = B[n / 2][j]; }", "no constant offset");
  expect(STEPS "{" SWEEP INSIDE "if (j < i) A[i][j] = B[i][j]; }", "same box");
  expect(STEPS "{" SWEEP INSIDE "if ((i + j) % 5) A[i][j] = B[i][j]; }", "do not repeat");
  expect(STEPS "{" SWEEP "if (t % 5 == 0) " BACK "}", "do not repeat");
  expect(STEPS "{" SWEEP INSIDE "if (i > t) A[i][j] = B[i][j]; }", "same box");
  expect(STEPS "{" SWEEP "if (t > 2) " BACK "}", "same box");
  expect(STEPS INSIDE "A[i][j] += C[i - 1][j];", "neighbours");
  expect(STEPS "{" SWEEP INSIDE "s += B[i][j];" INSIDE "A[i][j] = B[i][j] / s; }", "reads 's'");
  expect(STEPS "{" SWEEP BACK INSIDE "C[0][0] += A[i][j]; }", NULL);
  expect(STEPS "{" SWEEP BACK INSIDE "C[0][i % 2] += A[i][j]; }", "neither a grid");
  expect(STEPS "{" SWEEP INSIDE "{ s += B[i][j]; A[i][j] = s; } }", "within a sweep");
  expect(STEPS "{" SWEEP INSIDE "{ s += B[i][j]; s *= A[i][j]; }" BACK "} C[0][0] = s;", "within a sweep");
}

static void scalars_are_absorbed_only_where_that_keeps_their_values(void **state) {
  (void)state;
  expect(STEPS "{" SWEEP INSIDE "{ double d = B[i][j] - A[i][j]; d *= 2; A[i][j] += d; C[i][j] = B[i][j]; } }", NULL);
  expect(STEPS "{ s = C[0][0];" SWEEP INSIDE "A[i][j] = s * B[i][j]; }", NULL);
  expect(STEPS "{" SWEEP "s = A[1][1];" INSIDE "A[i][j] = s * B[i][j]; }", "outside a sweep");
  expect(STEPS "{" SWEEP INSIDE "A[i][j] = s * B[i][j]; s = C[0][0]; }", "reads 's'");
  expect(STEPS "{ if (t > 1) s = C[0][0];" SWEEP INSIDE "A[i][j] = s * B[i][j]; }", "reads 's'");
  expect(STEPS "{ s = C[0][0];" SWEEP INSIDE "A[i][j] = s * B[i][j]; } A[0][0] = s;", "reads 's'");
}

// Its box, its offsets and one of its fields are drawn.
static const char *random_sweep(nt_job *job, uint64_t *state, int rank, int target) {
  static const char *const counters[] = {"i", "j", "k"};
  const char *loops = "", *place = "", *value = nt_format(job, "0.25 * %c", 'A' + (target + 1) % 3);
  for (int d = 0; d < rank; d++) {
    const char *c = counters[d];
    loops = nt_format(job, "%sfor (int %s = %d; %s < %c - %d; %s++) ", loops, c, draw(state, 2, 3), c,
                      rank - d == 3 ? 'l' : 'n', draw(state, 2, 4), c);
    place = nt_format(job, "%s[%s]", place, c);
    value = nt_format(job, "%s[%s + %d]", value, c, draw(state, 1, 2));
  }
  value = nt_format(job, "%s - 0.5 * %c", value, 'A' + (target + draw(state, 1, 2)) % 3);
  for (int d = 0; d < rank; d++)
    value = nt_format(job, "%s[%s - %d]", value, counters[d], draw(state, -1, 2));
  return nt_format(job, "%s%c%s %s %s;\n", loops, 'A' + target, place, draw(state, 0, 1) ? "=" : "-=", value);
}

static const char *random_source(nt_job *job, uint64_t *state, int rank) {
  static const char *const outer_extents[] = {"", "[n]", "[l][n]"};
  const char *sweeps = "", *outer = outer_extents[rank - 1];
  for (int s = 0, count = draw(state, 2, 4); s < count; s++)
    sweeps = nt_format(job, "%s%s", sweeps, random_sweep(job, state, rank, s < 2 ? s : draw(state, 0, 2)));
  return nt_format(job,
                   "void f(int steps, int n, int l, double A%s[n], double B%s[n + 1], float C%s[n + 2]) {\n"
                   "#pragma scop\n" STEPS "{\n%s}\n#pragma endscop\n}",
                   outer, outer, outer, sweeps);
}

// Lopsided offsets and unequal boxes, where a wrong slope or lag cannot hide behind a symmetry. STENCILS asks for more.
static void random_stencils_match_the_source(void **state) {
  (void)state;
  static const int64_t on_cpu[][MAX_SIZES] = {{40, 2000}, {24, 100}, {8, 36, 36}};
  static const int64_t on_gpu[][MAX_SIZES] = {{17, 3001}, {11, 125}, {5, 70, 14}};
  const char *asked = getenv("STENCILS");
  const long count = asked ? strtol(asked, NULL, 10) : 1;
  int in_passes = 0;
  for (int seed = 1; seed <= count; seed++) {
    nt_job job;
    nt_job_begin(&job, "random.c");
    uint64_t random = 1000 * (uint64_t)seed;
    nest n;
    nest_load(&n, random_source(&job, &random, 1 + seed % 3), (nt_options){.skip_tiled = true});
    check_cpu(&n, on_cpu[seed % 3], 12);
    n.env.units = 1;
    compare(&n, NT_CUDA, on_gpu[seed % 3], seed % 2);
    in_passes += n.shim->launches <= on_gpu[seed % 3][0];
    nest_unload(&n);
    nt_job_end(&job);
  }
  // Plain sweeps are the faster way for a few, but they test nothing of the passes.
  assert_between(in_passes, count - count / 4, count);
}

// Three sweeps of a plane, each from the other two fields, with drawn boxes and offsets.
static const char *random_plane(nt_job *job, uint64_t *state, const char *type) {
  const char *sweeps = "";
  for (int s = 0; s < 3; s++) {
    const char *value = nt_format(job, "%c[i + %d][j + %d]", 'A' + (s + 2) % 3, draw(state, -1, 1), draw(state, -2, 1));
    if (draw(state, 0, 3))
      value = nt_format(job, "(%c[i][j] - %s + %c[i + %d][j + %d]) / 4", 'A' + s, value, 'A' + (s + 1) % 3,
                        draw(state, -1, 1), draw(state, -1, 1));
    const int top = draw(state, 1, 3), left = draw(state, 2, 4), margin = draw(state, 1, 3);
    sweeps = nt_format(job, "%sfor (int i = %d; i < n - %d; i++) for (int j = %d; j < m - %d; j++) %c[i][j] = %s;\n",
                       sweeps, top, margin, left, 4 - margin, 'A' + s, value);
  }
  return nt_format(job,
                   "void f(int steps, int n, int m, %s A[n][m], %s B[n][m + 1], %s C[n][m]) {\n"
                   "#pragma scop\n" STEPS "{\n%s}\n#pragma endscop\n}",
                   type, type, type, sweeps);
}

// NULL unless some of the source's sweeps share a loop.
static const char *fused_sweeps(nt_job *job, const char *source) {
  nt_hints hints;
  const nt_scop *scop = nt_analyse(job, (nt_source){source, strlen(source), "source.c"}, &hints);
  assert_non_null(scop);
  nt_program *program = nt_program_create(scop, (nt_options){.target = NT_OPENMP}, "f", NULL);
  nt_write_program(program);
  assert_string_equal(program->schedule, "tuned (stencil)");
  return strstr(nt_join(job, program->notes, "\n"), "share one loop");
}

static void fused_sweeps_match_the_source(void **state) {
  (void)state;
  const char *asked = getenv("STENCILS");
  uint64_t random = 1;
  for (long left = asked ? strtol(asked, NULL, 10) : 2; left > 0;) {
    nt_job job;
    nt_job_begin(&job, "random.c");
    const char *source = random_plane(&job, &random, left % 2 ? "double" : "float");
    if (fused_sweeps(&job, source)) {
      nest n;
      nest_load(&n, source, (nt_options){.skip_tiled = true});
      check_fused(&n, 8);
      nest_unload(&n);
      left--;
    }
    nt_job_end(&job);
  }
}

static void expect_fusion(const char *type, const char *second_sweep, bool fused) {
  nt_job job;
  nt_job_begin(&job, "source.c");
  const char *source = nt_format(&job,
                                 "void f(int steps, int n, %s A[n][n], %s B[n][n], %s w[n]) {\n"
                                 "#pragma scop\n" STEPS "{" SWEEP INSIDE "%s }\n#pragma endscop\n}",
                                 type, type, type, second_sweep);
  if ((fused_sweeps(&job, source) != NULL) != fused)
    fail_msg("%s in %s is %sfused", second_sweep, type, fused ? "not " : "");
  nt_job_end(&job);
}

static void only_plain_arithmetic_is_fused(void **state) {
  (void)state;
  expect_fusion("int", "A[i][j] = B[i][j] + B[i - 1][j];", true);
  expect_fusion("int", "A[i][j] = B[i][j] + (i > 1 ? B[i - 1][j] : 0);", false);
  expect_fusion("int", "A[i][j] = B[i][j] + (i > 1 && B[i - 1][j]);", false);
  expect_fusion("float", "A[i][j] = 0.5f * B[i][j];", true);
  expect_fusion("float", "A[i][j] = 0.5 * B[i][j];", false);
  expect_fusion("double", "A[i][j] = B[i][j];", true);
  expect_fusion("double", "A[i][j] = w[i];", false);
}

#define SUITE(name) SOURCE_FOLDER "/reference/polyhedral/" name ".c"
#define OWN(name) SOURCE_FOLDER "/tests/tiler/stencil_nests/" name ".c"

int main(void) {
  static subject subjects[] = {
      {SUITE("jacobi-2d"), {40, 100}, {9, 175}, .launches = 9},
      {SUITE("fdtd-2d"), {40, 90, 70}, {29, 60, 191}, .launches = 29, .fused = true},
      {OWN("acoustic"), {20, 90, 100}, {7, 90, 183}, .launches = 7},
      {OWN("rod"), {70, 3000}, {19, 3001}, .launches = 19},
      {OWN("smooth"), {9, 24, 24, 40}, {5, 14, 89, 118}, .launches = 5},
      {OWN("life"), {30, 50, 150}, {5, 50, 450}, .launches = 5},
      {OWN("edges"), {200, 400}, {150, 701}, .launches = 3},
      {OWN("cycle"), {100, 200}, {80, 301}, .launches = 1},
      {OWN("species"), {12, 70, 90}, {6, 70, 301}, .launches = 6},
      {OWN("string"), {70, 3000}, {23, 3001}, .launches = 23, .tolerance = 1e-12},
      {OWN("chessboard"), {20, 70, 91}, {11, 101, 401}, .launches = 22},
      {OWN("brick"), {14, 20, 40}, {24, 21, 150}, .launches = 1},
      {OWN("channel"), {9, 4, 40, 50}, {7, 2, 60, 301}, .launches = 7},
  };
  enum { SUBJECTS = sizeof subjects / sizeof *subjects };
  struct CMUnitTest tests[SUBJECTS + 5] = {cmocka_unit_test(near_misses_are_declined),
                                           cmocka_unit_test(scalars_are_absorbed_only_where_that_keeps_their_values),
                                           cmocka_unit_test(random_stencils_match_the_source),
                                           cmocka_unit_test(fused_sweeps_match_the_source),
                                           cmocka_unit_test(only_plain_arithmetic_is_fused)};
  for (int i = 0; i < SUBJECTS; i++)
    tests[5 + i] =
        (struct CMUnitTest){strrchr(subjects[i].path, '/') + 1, matches_the_source, .initial_state = &subjects[i]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
