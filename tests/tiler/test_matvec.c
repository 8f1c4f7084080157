// The matvec pattern: what it accepts gives the source's results on both targets, and near misses are declined.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/patterns/matvec/schedule.h"

enum { RANDOM_NESTS = 3 };

static void check_sizes(nest *n, nt_target target, int units, int64_t first, int64_t second) {
  n->env.units = units;
  const char *failure = nest_compare(n, nest_variant(n, target, "tuned"), (int64_t[]){first, second}, first % 2);
  if (failure)
    fail_msg("%s at %d, %d on %d units: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", (int)first, (int)second, units,
             failure, n->source);
}

// The GPU leaves the passes that only sum rows to the reduction pattern. The shim runs one block at a time, so there a
// revisit of several strips reads the matrix twice.
static void check_file(const char *name, int passes, int of_rows, double tolerance) {
  static const int small[][2] = {{0, 5}, {5, 0}, {1, 1}, {3, 17}, {70, 9}};
  char path[4096];
  nest n;
  snprintf(path, sizeof path, "%s/%s", SOURCE_FOLDER, name);
  nest_load_file(&n, path, (nt_options){.skip_tiled = true});
  assert_int_equal(occurrences(n.code[NT_OPENMP], "matvec/pass.h"), passes);
  assert_int_equal(occurrences(n.code[NT_CUDA], ">::run("), passes - of_rows);
  n.tolerance = tolerance;
  for (size_t s = 0; s < sizeof small / sizeof *small; s++)
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
      check_sizes(&n, target, 2, small[s][0], small[s][1]);
  check_sizes(&n, NT_OPENMP, 3, 203, 157);
  if (n.descriptor->size_count == 2) {
    check_sizes(&n, NT_OPENMP, 3, 11, 3301); // the threads share out columns
    check_sizes(&n, NT_OPENMP, 3, 3301, 11);
    check_sizes(&n, NT_CUDA, 1, 14, 300); // a row takes several warps, and there are several groups
    check_sizes(&n, NT_CUDA, 2, 4, 2100); // several strips
  }
  nest_unload(&n);
}

static void independent_sums_share_a_pass(void **state) {
  (void)state;
  check_file("tests/tiler/matvec/bicg.c", 1, 0, 1e-13);
  check_file("tests/tiler/matvec/gesummv.c", 1, 1, 1e-13);
}

static void a_row_is_used_again_once_its_sum_is_known(void **state) {
  (void)state;
  check_file("reference/polyhedral/atax.c", 1, 0, 1e-13);
  check_file("tests/tiler/matvec/gradient.c", 1, 0, 1e-4);
  check_file("tests/tiler/matvec/normalise.c", 1, 0, 1e-13);
}

static void a_column_sum_ends_the_pass(void **state) {
  (void)state;
  check_file("tests/tiler/matvec/gemver.c", 2, 1, 1e-13);
  check_file("tests/tiler/matvec/transposed.c", 2, 1, 1e-13);
}

static void a_pass_runs_only_where_its_matrix_has_elements(void **state) {
  (void)state;
  check_file("tests/tiler/matvec/guarded.c", 1, 1, 1e-13);
}

static const char *source_of(nt_job *job, const char *loops) {
  return nt_format(job,
                   "void f(int n, double A[n][n], const double B[n][n], double x[n], double y[n], double z[n],"
                   " int k[n]) {\ndouble t;\n#pragma scop\n%s\n#pragma endscop\n}",
                   loops);
}

static const char *explanation_of(nt_job *job, const char *source) {
  nt_output output;
  isl_ctx_reset_operations(job->isl);
  if (nt_compile(job, (nt_source){source, strlen(source), "f.c"}, (nt_options){0}, &output) != 0)
    fail_msg("%s\n%s", job->error.text, source);
  return output.explanation;
}

#define EACH(i) "for (int " #i " = 0; " #i " < n; " #i "++) "
#define IJ EACH(i) EACH(j)

static void near_misses_are_declined(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {IJ "y[i] = A[i][j] * x[j] - y[i];", "is a floating-point sum"},
      {IJ "y[i] = 0.5 * y[i] + A[i][j];", "is a floating-point sum"},
      {IJ "y[i] += A[i][j] * y[j];", "is a floating-point sum"},
      {IJ "y[i] = y[j] + A[i][j];", "is a floating-point sum"},
      {IJ "k[i] += A[i][j] * x[j];", "is a floating-point sum"}, // it truncates at each step
      {IJ "if (j <= i) y[i] += A[i][j] * x[j];", "whole rectangle"},
      {IJ "if (j % 2) y[i] += A[i][j] * x[j];", "whole rectangle"},
      {IJ "y[i] += A[i][j] * B[j][i];", "whole rectangle"},
      {IJ "y[i / 2] += A[i][j];", "whole rectangle"},
      {IJ "y[0] += A[i][j];", "whole rectangle"},
      {IJ "y[i] += x[j] > 9 ? A[i][j + 1] : 0;", "whole rectangle"},
      {IJ "{ y[i] += A[i][j]; x[j] += y[i]; }", "earlier iteration of S1 through y"},
      {EACH(i) "{" EACH(j) "y[j] += A[i][j]; z[i] = y[0];" EACH(j) "y[j] += B[i][j]; }",
       "earlier iteration of S1 through y"},
      {EACH(i) "{" EACH(j) "y[i] += A[i][j] * x[j]; x[i] = y[i]; }", "earlier iteration of S1 through x"},
      {"t = 0;" EACH(i) "{" EACH(j) "y[j] += t * A[i][j]; t = x[i]; }", "earlier iteration of S2 through t"},
      {EACH(i) "{ t = z[i] + y[0]; x[i] = t * t;" EACH(j) "y[j] += A[i][j]; }", "earlier iteration"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *objections = nest_objections(&job, &nt_matvec_pattern, source_of(&job, cases[i][0]));
    if (!objections || !strstr(objections, cases[i][1]))
      fail_msg("%s\n%s", cases[i][0], objections ? objections : "is taken");
    nt_job_end(&job);
  }
}

// One outer loop, with statements that share three vectors and a matrix in every way.
static const char *random_loop(nt_job *job, uint64_t *seed) {
  const char *body = "";
  for (int count = draw(seed, 1, 2); count > 0; count--) {
    const int first = draw(seed, 0, 2);
    const char target = "xyz"[first], other = "xyz"[(first + draw(seed, 1, 2)) % 3];
    const char own = "ij"[draw(seed, 0, 1)], index = "ij"[draw(seed, 0, 1)];
    const char *element = draw(seed, 0, 3) ? "[i][j]" : "[j][i]";
    const char *const forms[] = {
        nt_format(job, "%c[i] = 0.5 * %c[i] + %c[i];", target, target, other),
        nt_format(job, "%c[i] = %c[%s];", target, other, draw(seed, 0, 1) ? "0" : "n - 1 - i"),
        nt_format(job, EACH(j) "A%s = 0.5 * A%s + %c[%c];", element, element, other, index),
        nt_format(job, EACH(j) "{ t = B%s / n; %c[%c] += t * %c[%c]; }", element, target, own, other, index),
        nt_format(job, "t = %c[i];" EACH(j) "t += B%s / n;" EACH(j) "%c[j] += t * A%s / n;", other, element, target,
                  element),
        nt_format(job, EACH(j) "%c[%c] += A%s * %c[%c] / n;", target, own, element, other, index)};
    body = nt_format(job, "%s %s", body, forms[draw(seed, 0, 5)]);
  }
  return nt_format(job, EACH(i) "{%s }\n", body);
}

static void random_nests_keep_their_results(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int checked = 0, drawn = 0; checked < RANDOM_NESTS; drawn++) {
    assert_true(drawn < 10 * RANDOM_NESTS);
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *loops = "";
    for (int l = 0; l < 3; l++)
      loops = nt_format(&job, "%s%s", loops, random_loop(&job, &seed));
    if (strstr(explanation_of(&job, source_of(&job, loops)), "one pass over")) {
      nest n;
      nest_load(&n, source_of(&job, loops), (nt_options){.skip_tiled = true});
      n.tolerance = 1e-12;
      check_sizes(&n, NT_OPENMP, 3, 171, 0);
      check_sizes(&n, NT_CUDA, 1, 53, 0);
      nest_unload(&n);
      checked++;
    }
    nt_job_end(&job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(independent_sums_share_a_pass),
      cmocka_unit_test(a_row_is_used_again_once_its_sum_is_known),
      cmocka_unit_test(a_column_sum_ends_the_pass),
      cmocka_unit_test(near_misses_are_declined),
      cmocka_unit_test(random_nests_keep_their_results),
      cmocka_unit_test(a_pass_runs_only_where_its_matrix_has_elements),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
