// Only a failure for lack of memory is called one.
#include "tests/testing.h"
#include "tiler/tiler.h"

#include <errno.h>

// malloc can leave ENOMEM behind when its second way of getting memory works.
static void assert_refused_for_its_own_cause(const char *body, unsigned long operations, const char *cause) {
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "f.c");
  isl_ctx_set_max_operations(job.isl, operations);
  const char *source = nt_format(&job, "void f(int n, double x[n]) {\n#pragma scop\n%s\n#pragma endscop\n}\n", body);
  errno = ENOMEM;
  assert_int_equal(nt_compile(&job, (nt_source){source, strlen(source), "f.c"}, (nt_options){0}, &output), -1);
  assert_non_null(strstr(job.error.text, cause));
  assert_false(job.out_of_memory);
  nt_job_end(&job);
}

static void an_old_errno_hides_no_cause(void **state) {
  (void)state;
  assert_refused_for_its_own_cause("x[n] = y;", NT_MAX_ISL_OPERATIONS, "'y'");
  assert_refused_for_its_own_cause("for (int i = 0; i < n; i++) x[i] = 1;", 50, "too intricate");
}

static void a_failed_allocation_in_isl_is_noticed(void **state) {
  (void)state;
  nt_job job;
  nt_job_begin(&job, "f.c");
  isl_ctx_set_error(job.isl, isl_error_alloc);
  assert_true(nt_job_failed(&job) && job.out_of_memory);
  nt_job_end(&job);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_old_errno_hides_no_cause),
                                     cmocka_unit_test(a_failed_allocation_in_isl_is_noticed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
