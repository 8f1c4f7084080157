// Dependences, the check that guards every plan, and what --explain says.
#include "tests/testing.h"
#include "tiler/schedule/check.h"
#include "tiler/tiler.h"

static nt_source source_of(nt_job *job, const char *loops) {
  nt_job_begin(job, "f.c");
  const char *text = nt_format(
      job, "void f(int n, double A[n][n], double B[n][n], double C[n][n]) {\n#pragma scop\n%s\n#pragma endscop\n}",
      loops);
  return (nt_source){text, strlen(text), "f.c"};
}

static nt_scop *analyse(nt_job *job, const char *loops) {
  nt_scop *scop = nt_analyse(job, source_of(job, loops), &(nt_hints){0});
  assert_non_null(scop);
  return scop;
}

#define EACH_IJ "for (int i = 1; i < n; i++) for (int j = 1; j < n - 1; j++) "
#define PRODUCT EACH_IJ "for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];"

static void assert_relation(nt_job *job, isl_union_map *relation, const char *expected) {
  isl_union_map *parsed =
      nt_keep(job, isl_union_map_read_from_str(job->isl, nt_keep_text(job, isl_union_map_to_str(relation))));
  assert_int_equal(isl_union_map_is_equal(parsed, nt_keep(job, isl_union_map_read_from_str(job->isl, expected))),
                   isl_bool_true);
}

static void dependences_are_exact(void **state) {
  (void)state;
  nt_job job;
  const nt_scop *scop = analyse(&job, "for (int i = 0; i < n; i++) { A[0][0] = B[0][i]; B[0][n - 1 - i] = A[0][0]; }");
  assert_relation(&job, scop->flow, "[n] -> { S0[i] -> S1[i] : 0 <= i < n; S1[i] -> S0[n - 1 - i] : 0 <= 2i < n - 1 }");
  assert_relation(&job, scop->anti,
                  "[n] -> { S1[i] -> S0[i + 1] : 0 <= i < n - 1; S0[i] -> S1[n - 1 - i] : 0 <= 2i <= n - 1 }");
  assert_relation(&job, scop->output, "[n] -> { S0[i] -> S0[i + 1] : 0 <= i < n - 1 }");
  nt_job_end(&job);
}

// Its reads are analysed as one piece, yet each has its own last writer.
static void dependences_of_neighbouring_reads_are_exact(void **state) {
  (void)state;
  nt_job job;
  const nt_scop *scop =
      analyse(&job, "for (int i = 10; i < n - 1; i++) A[0][i] = A[0][i + 1] + A[0][i] + A[0][i - 1] + "
                    "A[0][i - 2] + A[0][i - 3] + A[0][i - 4] + A[0][i - 5] + A[0][i - 6] + "
                    "A[0][i - 7] + A[0][i - 8] + A[0][i - 9] + A[0][i - 10];");
  assert_true(nt_is_wide(scop->statements.at[0]));
  assert_relation(&job, scop->flow, "[n] -> { S0[i] -> S0[j] : i >= 10 and i < j <= i + 10 and j < n - 1 }");
  assert_relation(&job, scop->anti, "[n] -> { S0[i] -> S0[i + 1] : 10 <= i < n - 2 }");
  nt_job_end(&job);
}

static void run_in_parallel(nt_job *job, nt_plan *outer) {
  (void)job;
  outer->parallel = true;
}

static void exchange_loops(nt_job *job, nt_plan *outer) {
  (void)job;
  isl_union_pw_aff *value = outer->value;
  outer->value = outer->children.at[0]->value, outer->children.at[0]->value = value;
}

static void exchange_statements(nt_job *job, nt_plan *outer) {
  nt_plan *body = outer->children.at[0]->children.at[0];
  *body = *nt_plan_sequence(job, (nt_plans){(nt_plan *[]){body->children.at[1], body->children.at[0]}, 2});
}

static void lose_a_statement(nt_job *job, nt_plan *outer) {
  (void)job;
  outer->children.at[0]->children.at[0]->children.count--;
}

static void illegal_plans_are_caught(void **state) {
  (void)state;
  static const struct {
    void (*damage)(nt_job *job, nt_plan *outer);
    const char *cause;
  } cases[] = {{run_in_parallel, "a parallel loop carries it"},
               {exchange_loops, "a loop runs them backwards"},
               {exchange_statements, "a sequence runs them backwards"},
               {lose_a_statement, "each statement once"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    nt_job job;
    const nt_scop *scop = analyse(&job, EACH_IJ "{ A[i][j] = A[i - 1][j + 1]; B[i][j] = A[i][j]; }");
    nt_plan *plan = nt_plan_source(&job, scop, scop->statements);
    nt_plan_check(scop, scop->statements, plan);
    assert_false(nt_job_failed(&job));
    cases[i].damage(&job, plan);
    nt_plan_check(scop, scop->statements, plan);
    assert_true(nt_job_failed(&job));
    assert_non_null(strstr(job.error.text, cases[i].cause));
    nt_job_end(&job);
  }
}

// `facts` ends with NULL.
static void assert_explains(const char *loops, nt_target target, const char *const *facts) {
  nt_job job;
  nt_output output;
  assert_int_equal(
      nt_compile(&job, source_of(&job, loops), (nt_options){.target = target, .schedule = NT_TILED}, &output), 0);
  for (; *facts; facts++)
    if (!strstr(output.explanation, *facts))
      fail_msg("no '%s' in\n%s", *facts, output.explanation);
  nt_job_end(&job);
}

static void explanations(void **state) {
  (void)state;
  assert_explains(PRODUCT, NT_CUDA,
                  (const char *[]){"flow   S0 -> S0, at a distance in (i, j, k) of (0, 0, 1)", "tiles of 64",
                                   "parallel in i over 16 threads and j over 16 threads",
                                   "grid.y = nm_min(256, (n + 63) / 64)", "17024 bytes of shared memory",
                                   "C_private: registers", "barrier: S0 reads A_shared after the copy in wrote it",
                                   NULL});
  assert_explains(PRODUCT, NT_OPENMP,
                  (const char *[]){"parallel, over threads", "for j; parallel, over vector lanes", NULL});
  assert_explains(EACH_IJ "A[i][j] = A[i - 1][j] + A[i][j - 1];", NT_OPENMP,
                  (const char *[]){"wavefronts", "parallel, over threads", NULL});
  assert_explains(EACH_IJ "{ double s = 0; for (int k = 0; k < n; k++) s += A[k][j]; C[i][j] = s; }", NT_CUDA,
                  (const char *[]){"s gets a copy for each iteration",
                                   "parallel in i over 16 threads and j over 16 threads", NULL});
  // Two sums, one after the other, in the same shared bytes.
  assert_explains(EACH_IJ "{ for (int k = 0; k < n; k++) C[i][j] += A[i][k]; C[i][j] *= 2; for (int k = 0; k < n; k++) "
                          "C[i][j] += B[k][j]; }",
                  NT_CUDA,
                  (const char *[]){"A_shared: 64 x 16 elements, padded, in bytes [0, 8704)",
                                   "B_shared: 16 x 64 elements, padded, in bytes [0, 8320)", NULL});
}

static void assert_plain_code(const char *loops, const char *expected, bool is_there) {
  nt_job job;
  nt_output output;
  assert_int_equal(
      nt_compile(&job, source_of(&job, loops), (nt_options){.target = NT_OPENMP, .schedule = NT_PLAIN}, &output), 0);
  if ((strstr(output.code, expected) != NULL) != is_there)
    fail_msg("'%s' is %s\n%s", expected, is_there ? "not in" : "in", output.code);
  nt_job_end(&job);
}

static void plain_starts_threads_once_and_deals_equal_rows_statically(void **state) {
  (void)state;
  const char *column_sums = EACH_IJ "C[0][j] += A[i][j];";
  assert_plain_code(column_sums, "if (parallel : (int64_t)3 * (n - 1) * (n - 2) >= 131072)\n    for (int64_t j_tile",
                    true);
  assert_plain_code(EACH_IJ "{ C[0][j] += A[i][j]; B[0][i] += A[i][j]; }", "131072)\n    for (int64_t i_tile", true);
  const char *elimination = "for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) for (int j = k + 1; j < n; "
                            "j++) A[i][j] -= A[i][k] * A[k][j];";
  assert_plain_code(elimination, "schedule(static)", true);
  assert_plain_code(elimination, "schedule(dynamic)", false);
  assert_plain_code("for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) C[i][j] = A[i][j];", "schedule(dynamic)",
                    true);
}

#define UP_TO(i, end) "for (int " #i " = 0; " #i " < " #end "; " #i "++) "

static void plain_keeps_a_temporary_of_one_iteration_out_of_memory(void **state) {
  (void)state;
  const char *window = EACH_IJ "{ double s = 0, w[2];" UP_TO(d, 2) "{ w[d] = A[i][j + d]; s += w[d]; }" UP_TO(
      d, 2) "w[d] /= s; C[i][j] = w[0] * w[1]; }";
  assert_plain_code(window, "double s_local = 0;", true);
  assert_plain_code(window, "double w_local[2];", true);
  assert_plain_code(window, "nm_scratch_take(&nm_cursor, (n", false);
  assert_plain_code(window, "omp simd", false);
  // Interleaved sums are alive together.
  assert_plain_code(UP_TO(i, n) "{ double s = 0;" UP_TO(j, n) "s += A[i][j]; C[0][i] = s; }", "s_local", false);
}

static void plain_starts_no_region_for_one_thread_within_a_loop(void **state) {
  (void)state;
  const char *rows = EACH_IJ "A[i][j] = A[i - 1][j - 1] + A[i - 1][j + 1];";
  assert_plain_code(rows, "if ((int64_t)3 * (n - 2) >= 131072) {", true);
  assert_plain_code(rows, "if (parallel", false);
}

static void plain_tests_no_stride_in_a_vector_loop(void **state) {
  (void)state;
  const char *chessboard = UP_TO(i, n) "for (int j = i % 2; j < n; j += 2) C[i][j] = A[i][j];";
  assert_plain_code(chessboard, "j += 2)\n      C[i * n + j] = A[i * n + j];", true);
}

static void plain_walks_along_memory_where_the_source_has_no_parallel_loop(void **state) {
  (void)state;
  const char *closure = UP_TO(k, n) UP_TO(i, n) UP_TO(j, n) "A[i][j] += A[i][k] * A[k][j];";
  assert_plain_code(closure, "omp parallel for schedule(static)\n      for (int64_t i = k + 1; i < n; i++)", true);
  assert_plain_code(closure, "omp simd\n        for (int64_t j = k + 1; j < n; j++)", true);
  const char *factors = UP_TO(i, n) UP_TO(j, i) "{" UP_TO(k, j) "A[i][j] -= A[i][k] * A[j][k]; A[i][j] /= A[j][j]; }";
  assert_plain_code(factors, "omp parallel for schedule(static)\n      for (int64_t i_tile", true);
  assert_plain_code(factors, "if (j == k)", false);
  assert_plain_code(factors, "omp simd", false);
  const char *substitution = UP_TO(i, n) "{" UP_TO(j, i) "C[0][i] -= A[i][j] * C[0][j]; C[0][i] /= A[i][i]; }";
  assert_plain_code(substitution, "omp parallel", false);
}

static void plain_takes_columns_a_strip_at_a_time(void **state) {
  (void)state;
  const char *centring = UP_TO(j, n) "{" UP_TO(i, n) "C[0][j] += A[i][j];" UP_TO(i, n) "A[i][j] -= C[0][j]; }";
  assert_plain_code(centring, "j++)\n          A[i * n + j] -= C[0 * n + j];", true);
}

// Of its one temporary; -1 if it has none.
static int rank_of_copies(const char *loops) {
  nt_job job;
  nt_job_begin(&job, "f.c");
  const char *text = nt_format(
      &job, "void f(int steps, int n, int m, double A[m][n], double P[n][3], double w[n]) {\n#pragma scop\n%s\n%s",
      loops, "#pragma endscop\n}");
  const nt_scop *scop = nt_analyse(&job, (nt_source){text, strlen(text), "f.c"}, &(nt_hints){0});
  assert_non_null(scop);
  const int rank = scop->temporaries.count ? scop->temporaries.at[0]->extents.count : -1;
  nt_job_end(&job);
  return rank;
}

#define THROUGH_W(from, to) "{" UP_TO(j, n) "w[j] = " from ";" UP_TO(j, n) to " += w[j]; }"
#define SUM_OF_INPUTS "{ double s = 0; " UP_TO(k, 3) "s += P[j][k]; w[j] = w[j] * t + s; }"

static void optional_copies_are_no_larger_than_a_parameter(void **state) {
  (void)state;
  assert_int_equal(rank_of_copies(UP_TO(i, m) THROUGH_W("A[i][j]", "A[i][0]")), 2);
  assert_int_equal(rank_of_copies(UP_TO(i, n) THROUGH_W("P[j][0]", "P[i][1]")), -1);
  assert_int_equal(rank_of_copies(UP_TO(i, m) "if (i % 3 != 1)" THROUGH_W("A[i][j]", "A[i][0]")), -1);
  assert_int_equal(rank_of_copies(UP_TO(t, m) UP_TO(j, n) SUM_OF_INPUTS), 2);
  assert_int_equal(rank_of_copies(UP_TO(t, steps) UP_TO(j, n) SUM_OF_INPUTS), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(dependences_are_exact),
                                     cmocka_unit_test(dependences_of_neighbouring_reads_are_exact),
                                     cmocka_unit_test(illegal_plans_are_caught),
                                     cmocka_unit_test(explanations),
                                     cmocka_unit_test(plain_starts_threads_once_and_deals_equal_rows_statically),
                                     cmocka_unit_test(plain_keeps_a_temporary_of_one_iteration_out_of_memory),
                                     cmocka_unit_test(plain_starts_no_region_for_one_thread_within_a_loop),
                                     cmocka_unit_test(plain_tests_no_stride_in_a_vector_loop),
                                     cmocka_unit_test(plain_takes_columns_a_strip_at_a_time),
                                     cmocka_unit_test(plain_walks_along_memory_where_the_source_has_no_parallel_loop),
                                     cmocka_unit_test(optional_copies_are_no_larger_than_a_parameter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
