// The partition of a function into regions: what --explain lists, what the check catches, and what is left serial.
#include "tests/testing.h"
#include "tiler/schedule/check.h"
#include "tiler/schedule/partition.h"
#include "tiler/tiler.h"

#include <fnmatch.h>

#define UP_TO(counter, end) "for (int " #counter " = 0; " #counter " < " #end "; " #counter "++) "
#define STEPS UP_TO(t, steps)
#define INSIDE "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) "
#define SWEEP(to, from) INSIDE #to "[i][j] = " #from "[i - 1][j] + " #from "[i][j + 1] - " #from "[i + 1][j - 1];"
#define STENCIL(a, b) STEPS "{" SWEEP(b, a) SWEEP(a, b) "}\n"
#define PRODUCT(c, a, b, n) UP_TO(i, n) UP_TO(j, n) UP_TO(k, n) #c "[i][j] += " #a "[i][k] * " #b "[k][j];\n"
#define SUM UP_TO(i, n) "s[0] += x[i];\n"
#define SCALE UP_TO(i, n) "x[i] *= s[0];\n"
#define CHAOS "for (int i = 1; i < n; i++) x[i] = x[i - 1] * x[i - 1] + 1;\n"

// The loops start on line 3.
static nt_source source_of(nt_job *job, const char *loops) {
  nt_job_begin(job, "f.c");
  const char *text = nt_format(job,
                               "void f(int steps, int n, int m, double A[n][n], double B[n][n], double C[n][n], "
                               "double D[n][n], double P[m][m], double Q[m][m], double x[n], double s[1]) {\n"
                               "#pragma scop\n%s\n#pragma endscop\n}",
                               loops);
  return (nt_source){text, strlen(text), "f.c"};
}

static nt_output compile(nt_job *job, const char *loops, nt_target target, nt_schedule_choice schedule) {
  nt_output output;
  if (nt_compile(job, source_of(job, loops), (nt_options){.target = target, .schedule = schedule}, &output) != 0)
    fail_msg("%s", job->error.text);
  return output;
}

// "stencil for contraction": the regions, and the sequential loops that some stand in, in --explain's order.
static const char *listed_regions(nt_job *job, const char *explanation) {
  nt_texts words = {0};
  char *rest = nt_format(job, "%s", strstr(explanation, "Schedule: "));
  for (const char *line; (line = strsep(&rest, "\n"));) {
    line += strspn(line, " ");
    if (strstr(line, ", from line ") || strstr(line, ", in order:"))
      NT_PUSH(job, words, nt_format(job, "%.*s", (int)strcspn(line, ": "), line));
  }
  return nt_join(job, words, " ");
}

static void each_part_gets_its_pattern(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {STENCIL(A, B) STENCIL(C, D), "stencil stencil"},
      {STENCIL(A, B) PRODUCT(P, Q, Q, m), "stencil contraction"},
      {PRODUCT(P, Q, Q, 3) STENCIL(A, B), "* stencil"},
      {PRODUCT(C, A, B, n) SUM PRODUCT(A, C, D, n), "contraction reduction contraction"},
      {STEPS "{" PRODUCT(C, A, B, n) PRODUCT(A, C, D, n) "}", "for contraction*"},
      {UP_TO(r, m) "{" STENCIL(A, B) PRODUCT(A, B, C, n) "}", "for stencil contraction"},
      {STEPS "{" INSIDE "s[0] += A[i][j];" INSIDE "A[i][j] *= s[0]; }", "for reduction map"},
      {SCALE CHAOS, "map recurrence"},
      {STEPS UP_TO(r, m) "{ double c = -3;" UP_TO(i, n) "{ c = A[i][0] > 0 ? c + A[i][0] : 0; x[i] = c; } s[0] = c; }",
       "*recurrence*"},
  };
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
      nt_job job;
      const char *explanation = compile(&job, cases[c][0], target, NT_TUNED).explanation;
      if (fnmatch(cases[c][1], listed_regions(&job, explanation), 0) != 0)
        fail_msg("the regions are not '%s':\n%s", cases[c][1], explanation);
      nt_job_end(&job);
    }
}

// A team for each result would read the whole window for it.
static void a_filter_is_left_to_tiles(void **state) {
  (void)state;
  nt_job job;
  const char *loops = UP_TO(c, n) UP_TO(i, n - m) UP_TO(k, m) "A[c][i] += P[0][k] * B[c][i + k];";
  assert_null(strstr(compile(&job, loops, NT_CUDA, NT_TUNED).explanation, "a team of threads"));
  nt_job_end(&job);
}

static void a_region_names_its_statements_and_line(void **state) {
  (void)state;
  nt_job job;
  const char *explanation = compile(&job, SUM STENCIL(A, B), NT_OPENMP, NT_TUNED).explanation;
  assert_non_null(strstr(explanation, "Schedule: tuned (reduction, stencil)\n  reduction: S0, from line 3\n"));
  assert_non_null(strstr(explanation, "\n  stencil: S1, S2, from line 4\n"));
  nt_job_end(&job);
}

static void only_a_large_serial_part_is_warned_of(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {SCALE CHAOS, "f.c:4:*: warning: this statement runs on one thread*"},
      {SUM, ""},
      {"for (int i = 1; i < n; i++) x[i] += x[i - 1];", ""},
      {CHAOS SWEEP(A, B), ""},
  };
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
    for (int kind = 0; kind < 3 * NT_TARGET_COUNT; kind++) {
      nt_job job;
      const char *warnings = compile(&job, cases[c][0], kind % NT_TARGET_COUNT, kind / NT_TARGET_COUNT).warnings;
      if (fnmatch(cases[c][1], warnings, 0) != 0)
        fail_msg("the warnings are '%s' for\n%s", warnings, cases[c][0]);
      nt_job_end(&job);
    }
}

static void plain_sums_are_as_a_person_writes_them(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {SUM, "*pragma omp parallel for* reduction(+ : *"},
      {STEPS "{ double m = 0;" INSIDE "{ B[i][j] = A[i - 1][j]; m += B[i][j] - A[i][j]; }" SWEEP(A, B) "x[0] += m; }",
       "*pragma omp parallel for* reduction(+ : *"},
      {UP_TO(i, n) "s[0] *= x[i];", "*pragma omp parallel for* reduction(\\* : *"},
      {INSIDE "if (A[i][j] > s[0]) s[0] = A[i][j];", "*pragma omp parallel for* reduction(*max* : *"}};
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    nt_job job;
    const char *code = compile(&job, cases[c][0], NT_OPENMP, NT_PLAIN).code;
    if (fnmatch(cases[c][1], code, 0) != 0)
      fail_msg("no '%s' in\n%s", cases[c][1], code);
    nt_job_end(&job);
  }
}

static void exchange_parts(const nt_scop *scop, nt_parts *parts) {
  (void)scop;
  const nt_part first = parts->at[0];
  parts->at[0] = parts->at[1];
  parts->at[1] = first;
}

static void lose_a_part(const nt_scop *scop, nt_parts *parts) {
  (void)scop;
  parts->count--;
}

static void repeat_a_part(const nt_scop *scop, nt_parts *parts) {
  const nt_part last = parts->at[parts->count - 1];
  NT_PUSH(scop->job, *parts, last);
}

static void exchange_parts_in_the_loop(const nt_scop *scop, nt_parts *parts) {
  exchange_parts(scop, &parts->at[0].body);
}

static void give_each_statement_its_own_loop(const nt_scop *scop, nt_parts *parts) {
  *parts = (nt_parts){0};
  NT_EACH (nt_statement *, statement, scop->statements)
    NT_PUSH(scop->job, *parts, (nt_part){.region.statements = {statement, 1}});
}

static void claim_no_totals(const nt_scop *scop, nt_parts *parts) {
  (void)scop;
  parts->at[0].region.order.totals.count = 0;
}

// The order of a pattern that takes all statements, and runs all their loops in parallel.
static nt_order *claim_all(const nt_scop *scop, nt_parts *parts) {
  nt_components whole = {0};
  NT_PUSH(scop->job, whole, scop->statements);
  const nt_region region = {"map", scop->statements, .order = nt_order_in_parallel(scop, whole)};
  *parts = (nt_parts){NT_NEW(scop->job, nt_part, .region = region), 1};
  return &parts->at[0].region.order;
}

static void claim_parallel(const nt_scop *scop, nt_parts *parts) {
  claim_all(scop, parts);
}

static void claim_all_accesses_as_a_total(const nt_scop *scop, nt_parts *parts) {
  nt_accesses all = {0};
  NT_EACH (nt_statement *const, statement, scop->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      NT_PUSH(scop->job, all, *access);
  claim_all(scop, parts)->totals.at[0] = all;
}

static void claim_a_result_as_an_input(const nt_scop *scop, nt_parts *parts) {
  nt_order *order = claim_all(scop, parts);
  NT_PUSH(scop->job, order->inputs, scop->statements.at[0]->accesses.at[0]);
}

static void claim_a_copy_of_what_is_carried(const nt_scop *scop, nt_parts *parts) {
  nt_order *order = claim_all(scop, parts);
  scop->temporaries.at[0]->private_depth = 1;
  NT_PUSH(scop->job, order->copied, scop->temporaries.at[0]);
}

static void damaged_partitions_and_orders_fail_the_check(void **state) {
  (void)state;
  static const char carried[] = "a parallel loop carries it", backwards[] = "a sequence runs them backwards";
  static const struct {
    const char *loops;
    void (*damage)(const nt_scop *scop, nt_parts *parts);
    const char *cause;
  } cases[] = {
      {SUM SCALE, exchange_parts, backwards},
      {SUM SCALE, lose_a_part, "each statement once"},
      {SUM SCALE, repeat_a_part, "each statement once"},
      {STEPS "{" SUM SCALE "}", exchange_parts_in_the_loop, backwards},
      {STEPS "{" SUM SCALE "}", give_each_statement_its_own_loop, backwards},
      {SUM, claim_no_totals, carried},
      {CHAOS, claim_parallel, carried},
      {UP_TO(i, n) "s[0] = x[i] - s[0];", claim_all_accesses_as_a_total, carried},
      {UP_TO(i, n) "{ s[0] += x[i]; s[0] *= x[i]; }", claim_all_accesses_as_a_total, carried},
      {UP_TO(i, n) "{ s[0] += x[i]; x[i] = s[0]; }", claim_all_accesses_as_a_total, carried},
      {CHAOS, claim_a_result_as_an_input, "it reads a value too early"},
      {"double last;" UP_TO(i, n) "{ if (i == 0) last = 0; x[i] -= last; last = x[i] * x[i]; }",
       claim_a_copy_of_what_is_carried, "a private copy would lose the value"},
  };
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    nt_job job;
    const nt_scop *scop = nt_analyse(&job, source_of(&job, cases[c].loops), &(nt_hints){0});
    assert_non_null(scop);
    nt_parts parts = nt_partition(scop, scop->statements, &(nt_options){0});
    nt_partition_check(scop, scop->statements, parts);
    assert_false(nt_job_failed(&job));
    cases[c].damage(scop, &parts);
    nt_partition_check(scop, scop->statements, parts);
    if (!nt_job_failed(&job) || !strstr(job.error.text, cases[c].cause))
      fail_msg("case %zu: the check says '%s', not '%s'", c, job.error.text, cases[c].cause);
    nt_job_end(&job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_part_gets_its_pattern),
      cmocka_unit_test(a_filter_is_left_to_tiles),
      cmocka_unit_test(a_region_names_its_statements_and_line),
      cmocka_unit_test(only_a_large_serial_part_is_warned_of),
      cmocka_unit_test(plain_sums_are_as_a_person_writes_them),
      cmocka_unit_test(damaged_partitions_and_orders_fail_the_check),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
