// A nest that cannot be judged, through the real supervisor, the record and its reader.
#include "driver/reports/verdict.h"
#include "tests/testing.h"
#include "tests/validation/subject.h"

#include <string.h>

DECLARE_NEST(logistic);

static void one_inconclusive_size_makes_the_run_incomplete(void **state) {
  (void)state;
  static subject s;
  subject_describe(&s, &logistic_descriptor, NULL);
  s.poly.benchmark.sizes.quick = "steps=5,n=100 steps=100,n=100";
  nm_record_set set;
  assert_int_equal(subject_supervise(&s, NM_OPENMP, &set), NM_EXIT_INCOMPLETE);
  const nm_record *record = &set.records[0];
  assert_null(record->defect);
  assert_int_equal(record->row_count, 4);
  for (int r = 0; r < record->row_count; r++) {
    const bool is_chaotic = strstr(record->rows[r].size, "steps=100");
    assert_int_equal(record->rows[r].status, is_chaotic ? NM_STATUS_INCONCLUSIVE : NM_STATUS_PASS);
    assert_int_equal(strstr(record->rows[r].reason, "`nestmark:` comment") != NULL, is_chaotic);
  }
  const nm_verdict verdict = nm_judge_records(&set.pool, &set);
  assert_string_equal(verdict.word, "INCOMPLETE");
  assert_non_null(strstr(verdict.summary, "2 inconclusive"));
  nm_records_free(&set);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(one_inconclusive_size_makes_the_run_incomplete)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
