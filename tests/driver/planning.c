#include "tests/testing.h"

#include "driver/planning/plan.h"
#include "driver/support/memory.h"

#include <string.h>

static nm_registry registry;
static nm_hardware hardware;
static nm_request request;
static nm_plan plan;

// Eight separate L3 caches of 32 MiB.
static int set_up(void **state) {
  (void)state;
  nm_registry_load(0, &registry);
  hardware = (nm_hardware){.cpu = {.units = 64, .cache[2] = {32 << 20, 8}, .available_bytes = 1LL << 40}};
  request = (nm_request){.backends = {true, true}, .profile = NM_STANDARD};
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  nm_plan_free(&plan);
  return 0;
}

static void make_plan(const char *pattern) {
  static const char *patterns[1];
  patterns[0] = pattern;
  request.patterns = patterns;
  request.pattern_count = 1;
  nm_error error;
  assert_int_equal(nm_plan_make(&request, &hardware, &registry, &plan, &error), 0);
}

static const nm_case *find_case(const nm_benchmark *benchmark, int64_t n) {
  NM_EACH (const nm_case, of, plan.cases, plan.case_count)
    if (of->benchmark == benchmark && of->extent[0] == n)
      return of;
  return NULL;
}

static void large_arrays_are_four_times_all_the_caches(void **state) {
  (void)state;
  make_plan("reduce.sum.f*");
  assert_non_null(find_case(nm_registry_find(&registry, "reduce.sum.f32"), 1 << 28));
  assert_non_null(find_case(nm_registry_find(&registry, "reduce.sum.f64"), 1 << 27));
  NM_EACH (const nm_case, of, plan.cases, plan.case_count) {
    const nm_problem problem = nm_case_problem(of);
    assert_int_equal(nm_problem_is_cached(&problem, 256 << 20), problem.bytes < 0x1p30);
    assert_int_equal(nm_problem_is_cached(&problem, nm_device_cache_bytes(&(nm_device_info){0})),
                     problem.bytes < 0x1p30);
  }
}

static void a_ceiling_runs_whole_at_the_size_of_what_it_judges(void **state) {
  (void)state;
  make_plan("reshuffle/soa");
  const nm_case *ceiling = find_case(nm_registry_find(&registry, "ceiling.copy"), 4096L * 16);
  const nm_case *judged = find_case(nm_registry_find(&registry, "reshuffle"), 4096);
  assert_true(ceiling && ceiling->end_row - ceiling->first_row > 3);
  assert_true(judged && judged->end_row - judged->first_row == 2);
  assert_ptr_equal(ceiling + 1, judged);
}

static void only_a_run_on_a_gpu_takes_the_sizes_that_fill_one(void **state) {
  const nm_benchmark *gemm = nm_registry_find(&registry, "poly.gemm");
  make_plan("poly.gemm");
  assert_true(find_case(gemm, 1000) && !find_case(gemm, 2048));
  tear_down(state);
  hardware.gpu_count = 1;
  hardware.gpu[0].backend = NM_CUDA;
  make_plan("poly.gemm");
  assert_true(!find_case(gemm, 1000) && find_case(gemm, 2048));
  tear_down(state);
  request.profile = NM_FULL;
  make_plan("poly.gemm");
  assert_true(find_case(gemm, 1000) && find_case(gemm, 2048) && find_case(gemm, 4096));
}

// This reads every size of every descriptor, and every ceiling's name.
static void each_profile_covers_every_benchmark_and_its_ceilings(void **state) {
  int rows_before = 0;
  for (request.profile = NM_QUICK; request.profile < NM_PROFILE_COUNT; request.profile++) {
    make_plan("*");
    assert_true(plan.row_count > rows_before);
    rows_before = plan.row_count;
    bool planned[NM_MAX_BENCHMARKS] = {0};
    NM_EACH (const nm_case, of, plan.cases, plan.case_count) {
      planned[of->order] = of->end_row > of->first_row;
      nm_case ceilings[NM_MAX_CEILINGS];
      const int count = nm_case_ceilings(&plan, of, ceilings);
      const char *name = of->benchmark->name;
      assert_int_equal(count > 0, strncmp(name, "ceiling.", 8) != 0 && strcmp(name, "for.irregular") != 0);
      for (int c = 0; c < count; c++)
        assert_true(!ceilings[c].benchmark->variants[NM_OPENMP] ||
                    find_case(ceilings[c].benchmark, ceilings[c].extent[0]));
    }
    for (int b = 0; b < registry.count; b++)
      assert_int_equal(planned[b], registry.benchmark[b]->variants[NM_OPENMP] != NULL);
    tear_down(state);
  }
}

static void a_size_that_cannot_fit_is_refused_with_its_bytes(void **state) {
  (void)state;
  nm_error error;
  make_plan("for.triad");
  hardware.cpu.available_bytes = 4LL << 30; // three arrays and the reference's result
  assert_int_equal(nm_plan_check_memory(&plan, &error), 0);
  hardware.cpu.available_bytes--;
  assert_int_equal(nm_plan_check_memory(&plan, &error), -1);
  assert_non_null(strstr(error.text, "for.triad at n=268435456 needs 4294967296 bytes"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(large_arrays_are_four_times_all_the_caches, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_ceiling_runs_whole_at_the_size_of_what_it_judges, set_up, tear_down),
      cmocka_unit_test_setup_teardown(only_a_run_on_a_gpu_takes_the_sizes_that_fill_one, set_up, tear_down),
      cmocka_unit_test_setup_teardown(each_profile_covers_every_benchmark_and_its_ceilings, set_up, tear_down),
      cmocka_unit_test_setup_teardown(a_size_that_cannot_fit_is_refused_with_its_bytes, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
