// The sizes that a nest is given, and those that it refuses.
#include "tests/testing.h"
#include "tests/validation/subject.h"

#include <string.h>

DECLARE_NEST(dead_overrun);
DECLARE_NEST(dead_reads);
DECLARE_NEST(gram_schmidt);
DECLARE_NEST(halo);
DECLARE_NEST(one_cell);
DECLARE_NEST(split);

static subject s;

static bool takes(const nm_tile_descriptor *nest, const char *size) {
  nm_problem problem;
  subject_describe(&s, nest, size);
  if (nm_case_describe(&s.of, 0, &problem, &s.error) == 0)
    return true;
  assert_non_null(strstr(s.error.text, "the loops overrun an array unless"));
  return false;
}

static void dead_statements_stay_within_their_arrays(void **state) {
  (void)state;
  assert_true(takes(&dead_overrun_descriptor, "n=10,m=10"));
  assert_false(takes(&dead_overrun_descriptor, "n=10,m=11"));
  assert_true(takes(&dead_reads_descriptor, "n=10,m=10,k=13"));
  assert_false(takes(&dead_reads_descriptor, "n=9,m=10,k=13"));
  assert_false(takes(&dead_reads_descriptor, "n=10,m=10,k=12"));
}

static void dead_arrays_get_their_stack(void **state) {
  (void)state;
  subject_describe(&s, &dead_overrun_descriptor, "n=8000000,m=1");
  assert_true(nm_case_problem(&s.of).local_bytes == 8000000.0 * sizeof(double));
}

static void check_defaults(const nm_tile_descriptor *nest, const char *quick, const char *standard) {
  subject_describe(&s, nest, NULL);
  assert_string_equal(s.of.benchmark->sizes.quick, quick);
  assert_string_equal(s.of.benchmark->sizes.standard, standard);
}

static void default_sizes_give_every_loop_work(void **state) {
  (void)state;
  check_defaults(&one_cell_descriptor, "x_min=2,x_max=250,y_min=2,y_max=250", "x_min=2,x_max=4000,y_min=2,y_max=4000");
  check_defaults(&halo_descriptor, "n=16000,h=2,offset=2", "n=8000000,h=2,offset=2");
  check_defaults(&split_descriptor, "n=100000,middle=50000,few=13", "n=8000000,middle=4000000,few=13");
  check_defaults(&gram_schmidt_descriptor, "67", "640");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(dead_statements_stay_within_their_arrays),
                                     cmocka_unit_test(dead_arrays_get_their_stack),
                                     cmocka_unit_test(default_sizes_give_every_loop_work)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
