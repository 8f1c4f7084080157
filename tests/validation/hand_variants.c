// A user's own variants, compiled as KERNELS has them compiled, through the real supervisor: each failure costs one
// row.
#include "tests/testing.h"
#include "tests/validation/subject.h"

#include "hand_rows.h" // written by CMakeLists.txt

#include <string.h>

DECLARE_NEST(scale);

typedef struct expectation {
  const char *variant;
  nm_status status;
  const char *reason;
} expectation;

static void check(nm_backend_id backend, const expectation *rows, int count) {
  static subject s;
  static const nm_hand_variant table[] = {NM_HAND_VARIANTS{0}};
  subject_describe(&s, &scale_descriptor, NULL);
  nm_add_hand_variants(&(nm_hand_variants){"generic", table}, "poly.scale", backend, s.poly.variants[backend]);
  s.poly.benchmark.variants[backend] = s.poly.variants[backend];
  nm_record_set set;
  assert_int_equal(subject_supervise(&s, backend, &set), NM_EXIT_FAILED);
  const nm_record *record = &set.records[0];
  assert_int_equal(record->row_count, 1 + count);
  for (const nm_record_row *row = record->rows; row < record->rows + record->row_count; row++) {
    bool expected = strcmp(row->variant, "reference") == 0;
    for (int r = 0; r < count; r++)
      expected |= strcmp(row->variant, rows[r].variant) == 0 && row->status == rows[r].status &&
                  strstr(row->reason, rows[r].reason);
    if (!expected)
      fail_msg("%s has the status %d: %s", row->variant, row->status, row->reason);
  }
  nm_records_free(&set);
}

static void on_the_cpu(void **state) {
  (void)state;
#if defined(__x86_64__)
  const expectation wide = {"wide", NM_STATUS_SKIPPED, "does not compile"};
#else
  const expectation wide = {"wide", NM_STATUS_PASS, ""};
#endif
  const expectation rows[] = {{"plain", NM_STATUS_PASS, ""},
                              {"right", NM_STATUS_PASS, ""},
                              {"wrong", NM_STATUS_WRONG, "y["},
                              {"crash", NM_STATUS_ERROR, "signal"},
                              {"scribble", NM_STATUS_WRONG, "it changes x"},
                              wide};
  check(NM_OPENMP, rows, NM_LENGTH(rows));
}

static void on_the_gpu(void **state) {
  (void)state;
  const expectation rows[] = {{"right", NM_STATUS_PASS, ""},
                              {"wrong", NM_STATUS_WRONG, "y["},
                              {"waits", NM_STATUS_ERROR, "it must only queue work"}};
  check(NM_CUDA, rows, NM_LENGTH(rows));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_the_gpu)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
