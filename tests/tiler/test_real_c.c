// C as people write it reaches the patterns in the forms that they know, and makes benchmarks that can be validated.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/read/irregular.h"

static const char *function_of(nt_job *job, const char *head, const char *loops) {
  return nt_format(job, "%s {\n#pragma scop\n%s\n#pragma endscop\n}\n", head, loops);
}

#define EACH_I_J "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) "

static void flat_subscripts_get_their_rows(void **state) {
  (void)state;
  // The loops; the extents of `a`; and the condition on the sizes.
  static const char *const cases[][3] = {
      {EACH_I_J "a[i * m + j] = a[(i - 1) * m + j - 1];", "n m", NULL},
      {EACH_I_J "a[j + p * i] = 1;", "n p", "p >= m"},
      {EACH_I_J "a[(i + 1) * (m + 2) + j + 1] = 1;", "n + 1 m + 2", NULL},
      {EACH_I_J "a[i * m + m - j] = 1;", "n m", NULL},
      {EACH_I_J "for (int k = 0; k < p; k++) a[i * m * p + j * p + k] = 1;", "n m p", NULL},
      {EACH_I_J "for (int c = 0; c < 3; c++) a[3 * (i * m + j) + c] = 1;", "n m 3", NULL},
      {"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i * n + j] = a[i * n + i];", "n n", NULL},
      {"for (int i = 0; i < n; i++) for (int j = 0; j < 100; j++) a[i * 100 + j] = 1;", "n 100", NULL},
      {"for (int i = 0; i < n; i++) for (int j = 0; j < 5; j++) a[2 * i + j] += 1;", "2 * n + 3", NULL},
      {"for (int i = 0; i < n * m; i++) a[i] = 1;", "nm_size0", NULL},
      {"for (int i = 0; i < n; i++) a[(i + n - 1) % n] = i;", "n", NULL},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *source = function_of(&job, "void f(int n, int m, int p, double *a)", cases[i][0]);
    const nt_scop *scop = nt_analyse(&job, (nt_source){source, strlen(source), "f.c"}, &(nt_hints){0});
    if (!scop) {
      fail_msg("%s", job.error.text);
      return;
    }
    const nt_variable *a = scop->function.variables.at[3];
    nt_texts extents = {0};
    for (int d = 0; d < a->extents.count; d++)
      NT_PUSH(&job, extents, nt_text_of_extent(&job, a, d));
    assert_string_equal(nt_join(&job, extents, " "), cases[i][1]);
    const char *condition = nt_text_of_condition(&job, scop->valid_sizes, NULL);
    assert_true(cases[i][2] ? condition && strstr(condition, cases[i][2]) : !condition);
    assert_false(nt_any_irregular(scop->statements));
    nt_job_end(&job);
  }
}

static const char *code_of(nt_job *job, nt_target target, const char *head, const char *loops) {
  const char *source = function_of(job, head, loops);
  const nt_options options = {.target = target, .prefix = "f"};
  nt_output output;
  assert_int_equal(nt_compile(job, (nt_source){source, strlen(source), "f.c"}, options, &output), 0);
  return output.code;
}

static void a_flat_product_has_the_code_of_one_with_rows(void **state) {
  (void)state;
#define EACH_I_J_K "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) "
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    assert_string_equal(code_of(&job, target, "void f(int n, double *A, double *B, double *C)",
                                EACH_I_J_K "C[i * n + j] += A[i * n + k] * B[k * n + j];"),
                        code_of(&job, target, "void f(int n, double A[n][n], double B[n][n], double C[n][n])",
                                EACH_I_J_K "C[i][j] += A[i][k] * B[k][j];"));
    nt_job_end(&job);
  }
}

// Arrays border on memory that cannot be touched, so an index that is not valid crashes.
static void index_arrays_get_valid_inputs(void **state) {
  (void)state;
  nest n;
  nest_load_file(&n, SOURCE_FOLDER "/tests/tiler/programs/sparse.c", (nt_options){.skip_ablations = true});
  assert_int_equal(nest_check(&n, 4, 70), 4);
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
    nt_output output;
    const nt_source source = {n.source, strlen(n.source), "f.c"};
    assert_int_equal(nt_compile(&n.job, source, (nt_options){.target = target}, &output), 0);
    assert_string_equal(output.warnings, ""); // so all of it runs in parallel
  }
  // Each step has two operations for each of the 5 n entries, and 3 n more. A point has 4 neighbours on average.
  assert_int_equal(n.descriptor->count((int64_t[]){3, 100}).operations,
                   3 * (2 * 500 + 3 * 100) + 4 * 100 * 3 * 2 + 2 * 100 * 100);
  nest_unload(&n);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(flat_subscripts_get_their_rows),
      cmocka_unit_test(a_flat_product_has_the_code_of_one_with_rows),
      cmocka_unit_test(index_arrays_get_valid_inputs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
