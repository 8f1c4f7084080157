// Inside a parallel region, generated code gets a team of one, however many threads it has planned for.
#include "tests/suite/fixture.h"

#include "driver/measuring/trial.h"

static void check_inside_a_region(const nm_case *of, const nm_variant *variant, nm_placement *placement) {
  nm_trial trial;
  int status = -1;
  assert_succeeds(nm_trial_create(&trial, &(nm_row){of, &placement->device->info, .variant = variant}, placement));
  assert_succeeds(nm_placement_reset(placement, false, &failure));
#pragma omp parallel
#pragma omp single
  status = variant->run(&trial.call, &failure);
  if (status != 0 || nm_placement_check(placement, false, &failure) != 0)
    fail_msg("%s/%s: %s", of->benchmark->name, variant->name, failure.text);
  nm_trial_free(&trial);
}

static void a_caller_may_be_one_thread_of_a_team(void **state) {
  (void)state;
  static const struct {
    const char *name;
    int64_t extent[3];
  } cases[] = {{"poly.gemm", {200, 200, 100}}, {"poly.atax", {900, 900}},    {"poly.atax", {8, 90000}},
               {"poly.jacobi-2d", {5, 300}},   {"poly.seidel-2d", {9, 600}}, {"poly.lu", {400}}};
  static nm_workload workload;
  static nm_placement placement;
  use_threads(2);
  nm_device planned = device;
  planned.info.units = 5;
  for (int c = 0; c < NM_LENGTH(cases); c++) {
    const int64_t *extent = cases[c].extent;
    const nm_case of = {find_benchmark(0, cases[c].name), .extent = {extent[0], extent[1], extent[2]}};
    assert_succeeds(nm_workload_create(&workload, &of, 0, 1, &device, &failure));
    assert_succeeds(nm_placement_create(&placement, &workload, &planned, &failure));
    check_inside_a_region(&of, find_variant(cases[c].name, "tiled"), &placement);
    check_inside_a_region(&of, find_variant(cases[c].name, "tuned"), &placement);
    nm_placement_free(&placement);
    nm_workload_free(&workload);
  }
}

int test_nesting(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_caller_may_be_one_thread_of_a_team)};
  return cmocka_run_group_tests_name("nesting", tests, NULL, NULL);
}
