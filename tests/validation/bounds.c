// Right results pass, however they were rounded, and wrong ones do not.
#include "suite/registry.h"
#include "tests/testing.h"
#include "tests/validation/subject.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

DECLARE_NEST(alternating);
DECLARE_NEST(columns);
DECLARE_NEST(drift);
DECLARE_NEST(gram_schmidt);
DECLARE_NEST(logistic);
DECLARE_NEST(powers);
DECLARE_NEST(row_sums);
DECLARE_NEST(softmax);
DECLARE_NEST(thresholds);
DECLARE_NEST(wave);

enum { SEEDS = 4 };

static subject s;

static void open_fit(const nm_tile_descriptor *nest, const char *size, uint64_t seed) {
  if (subject_open(&s, nest, size, seed) != NM_WORKLOAD_FIT)
    fail_msg("%s: %s", nest->summary, s.error.text);
}

static void check_tells_right_from_wrong(const nm_tile_descriptor *nest, const char *size, nest_function *right,
                                         int seeds) {
  static const nm_fault faults[] = {NM_FAULT_SKIP, NM_FAULT_LAST, NM_FAULT_SWAP, NM_FAULT_NAN};
  for (int seed = 1; seed <= seeds; seed++) {
    open_fit(nest, size, seed);
    if (!subject_accepts(&s, right, NM_NO_FAULT))
      fail_msg("%s, seed %d: %s", nest->summary, seed, s.error.text);
    for (int f = 0; f < NM_LENGTH(faults); f++)
      if (subject_accepts(&s, right, faults[f]))
        fail_msg("%s, seed %d: fault %d passes", nest->summary, seed, f);
    subject_close(&s);
  }
}

static void check_inconclusive(const nm_tile_descriptor *nest, const char *size, const char *cause) {
  assert_int_equal(subject_open(&s, nest, size, 1), NM_WORKLOAD_INCONCLUSIVE);
  assert_non_null(strstr(s.error.text, cause));
  assert_non_null(strstr(s.error.text, "`nestmark:` comment"));
  subject_close(&s);
}

static void fused_wave(const int64_t *sizes, void *const *arrays) {
  float *u = arrays[0];
  float *v = arrays[1];
  for (int64_t t = 0; t < sizes[0]; t++) {
    for (int64_t i = 1; i < sizes[1] - 1; i++)
      v[i] = fmaf(0.3F, u[i - 1] - 2 * u[i] + u[i + 1], v[i]);
    for (int64_t i = 1; i < sizes[1] - 1; i++)
      u[i] = fmaf(0.3F, v[i], u[i]);
  }
}

static void wave_one_step_short(const int64_t *sizes, void *const *arrays) {
  fused_wave((int64_t[]){sizes[0] - 1, sizes[1]}, arrays);
}

static void errors_that_cancel_leave_a_useful_bound(void **state) {
  (void)state;
  check_tells_right_from_wrong(&wave_descriptor, NULL, fused_wave, 2);
  open_fit(&wave_descriptor, "steps=4000,n=100", 1);
  assert_true(subject_accepts(&s, fused_wave, NM_NO_FAULT));
  assert_false(subject_accepts(&s, wave_one_step_short, NM_NO_FAULT));
  subject_close(&s);
}

static void conditioning_is_that_of_the_real_size(void **state) {
  (void)state;
  check_tells_right_from_wrong(&gram_schmidt_descriptor, "90", gram_schmidt_rival_reference, SEEDS);
  check_inconclusive(&gram_schmidt_descriptor, "m=30,n=40", "ill-conditioned");
  check_tells_right_from_wrong(&logistic_descriptor, "steps=30,n=1000", logistic_rival_reference, SEEDS);
  check_inconclusive(&logistic_descriptor, "steps=100,n=1000", "ill-conditioned");
}

static void huge_elements_widen_no_other_bound(void **state) {
  (void)state;
  enum { N = 250 };
  check_tells_right_from_wrong(&powers_descriptor, NULL, powers_rival_reference, SEEDS);
  open_fit(&powers_descriptor, "250", 1);
  const double *expected = (const double *)s.workload.expected[1].data;
  // Column j has been rounded j times, in each of two results.
  for (int i = 0; i < N * N; i++)
    assert_true(fabs(s.workload.problem.array[1].bounds[i] / expected[i] - (i % N) * 0x1p-52) < 0x1p-60);
  subject_close(&s);
}

static void a_reference_that_is_not_finite_judges_nothing(void **state) {
  (void)state;
  check_inconclusive(&powers_descriptor, "n=50,m=5000", "not finite");
}

// As vector lanes add: term j goes to lane j mod `lanes`.
static float sum_in_lanes(const float *terms, int64_t count, int64_t stride, int lanes, float odd_sign) {
  float total = 0;
  for (int lane = 0; lane < lanes; lane++) {
    float sum = 0;
    for (int64_t j = lane; j < count; j += lanes)
      sum += j % 2 ? odd_sign * terms[j * stride] : terms[j * stride];
    total += sum;
  }
  return total;
}

static void alternating_in_lanes(const int64_t *sizes, void *const *arrays) {
  for (int64_t i = 0; i < sizes[0]; i++)
    ((float *)arrays[1])[i] = sum_in_lanes((float *)arrays[0] + i * sizes[1], sizes[1], 1, 2, -1);
}

static void drift_in_lanes(const int64_t *sizes, void *const *arrays) {
  for (int64_t i = 0; i < sizes[0]; i++)
    ((float *)arrays[1])[i] = sum_in_lanes((float *)arrays[0] + i, sizes[1], 0, 64, 1);
}

static void sums_may_be_taken_in_any_order(void **state) {
  (void)state;
  check_tells_right_from_wrong(&row_sums_descriptor, "m=30,n=32768", row_sums_rival_reference, SEEDS);
  check_tells_right_from_wrong(&alternating_descriptor, "m=100,n=8192", alternating_in_lanes, 1);
  check_tells_right_from_wrong(&drift_descriptor, "m=8,n=200000", drift_in_lanes, 1);
}

// Their bounds are within a hundredth of them, but so is each of the other.
static void sums_that_rounding_could_exchange_judge_nothing(void **state) {
  (void)state;
  check_inconclusive(&row_sums_descriptor, "m=2,n=1000000", "ill-conditioned");
}

static void thresholds_in_lanes(const int64_t *sizes, void *const *arrays) {
  const int64_t n = sizes[1];
  for (int64_t i = 0; i < sizes[0]; i++) {
    const float *row = (const float *)arrays[0] + i * n;
    const float sum = sum_in_lanes(row, n, 1, 4, 1);
    const float fraction = 128 * sum - floorf(128 * sum);
    ((float *)arrays[1])[i] = fraction > 0.5F ? row[0] : -row[0];
    ((float *)arrays[2])[i] = floorf(128 * sum);
    ((int *)arrays[3])[i] = (int)(128 * sum);
    if (fraction < 0.75F) {
      ((float *)arrays[4])[i] += 2 * row[1];
      ((float *)arrays[5])[i] = 2 * row[1];
    }
  }
}

static void a_rounding_may_decide_a_branch(void **state) {
  (void)state;
  check_tells_right_from_wrong(&thresholds_descriptor, "m=2000,n=8", thresholds_rival_reference, 1);
  open_fit(&thresholds_descriptor, "m=200000,n=8", 1);
  if (!subject_accepts(&s, thresholds_in_lanes, NM_NO_FAULT))
    fail_msg("%s", s.error.text);
  // Every output holds only inputs and whole numbers, so it differs only where a branch went the other way.
  for (int a = 1; a < s.workload.problem.array_count; a++)
    assert_memory_not_equal(s.placement.buffer[a].data, s.workload.expected[a].data, s.workload.expected[a].bytes);
  subject_close(&s);
}

// Every exponential is 4 units in the last place off: high in the numerators, and low in their sum.
static void softmax_at_the_limit(const int64_t *sizes, void *const *arrays) {
  const int64_t n = sizes[1];
  for (int64_t i = 0; i < sizes[0]; i++) {
    const float *x = (const float *)arrays[0] + i * n;
    float largest = x[0];
    float sum = 0;
    for (int64_t j = 1; j < n; j++)
      largest = fmaxf(largest, x[j]);
    for (int64_t j = 0; j < n; j++)
      sum += expf(x[j] - largest) * (1 - 0x1p-22F);
    for (int64_t j = 0; j < n; j++)
      ((float *)arrays[1])[i * n + j] = expf(x[j] - largest) * (1 + 0x1p-22F) / sum;
  }
}

static void functions_may_be_approximate(void **state) {
  (void)state;
  check_tells_right_from_wrong(&softmax_descriptor, "m=1000,n=3", softmax_at_the_limit, 1);
  check_tells_right_from_wrong(&softmax_descriptor, "m=20,n=2000", softmax_at_the_limit, SEEDS);
}

static void the_suites_bounds_are_tight(void **state) {
  (void)state;
  static nm_registry registry;
  nm_registry_load(0, &registry);
  static const char *const names[] = {"poly.gemm", "poly.lu", "poly.jacobi-2d", "poly.seidel-2d"};
  for (int b = 0; b < NM_LENGTH(names); b++) {
    open_fit(nm_registry_find(&registry, names[b])->context, NULL, 1);
    const nm_array *array = &s.workload.problem.array[0];
    const double *expected = (const double *)s.workload.expected[0].data;
    for (int64_t i = 0; i < nm_array_length(array); i++)
      assert_true(array->bounds[i] < 1e-12 * (1 + fabs(expected[i])));
    subject_close(&s);
  }
}

static void strips_give_the_bounds_of_single_iterations(void **state) {
  (void)state;
  static const char *const sizes[] = {"m=5,n=3", "m=40,n=333", "m=3,n=20011"};
  for (int i = 0; i < NM_LENGTH(sizes); i++) {
    open_fit(&columns_descriptor, sizes[i], 1);
    const nm_array *arrays = s.workload.problem.array;
    assert_true(arrays[1].bounds[0] > 0);
    assert_memory_equal(arrays[1].bounds, arrays[2].bounds, nm_array_length(&arrays[1]) * sizeof(double));
    subject_close(&s);
  }
}

// The first nest shares its loops among threads, and the second runs its passes side by side.
static void bounds_do_not_depend_on_the_threads(void **state) {
  (void)state;
  const struct {
    const nm_tile_descriptor *nest;
    const char *size;
  } cases[] = {{&alternating_descriptor, "m=20,n=1000"}, {&wave_descriptor, "100"}};
  for (int c = 0; c < NM_LENGTH(cases); c++) {
    assert_int_equal(cases[c].nest->tracks_serially, c == 1);
    open_fit(cases[c].nest, cases[c].size, 1);
    nm_problem again = s.workload.problem;
    nm_call reference = {.benchmark = s.of.benchmark, .device = &s.host};
    void *inputs[NM_MAX_ARRAYS];
    for (int a = 0; a < again.array_count; a++) {
      inputs[a] = s.workload.input[a].data;
      reference.array[a] = s.workload.expected[a].data;
    }
    omp_set_num_threads(omp_get_max_threads() == 1 ? 2 : 1);
    assert_int_equal(s.of.benchmark->bound(&reference, inputs, &again, &s.error), 0);
    assert_memory_equal(again.array[1].bounds, s.workload.problem.array[1].bounds,
                        nm_array_length(&again.array[1]) * sizeof(double));
    for (int a = 0; a < again.array_count; a++)
      free(again.array[a].bounds);
    subject_close(&s);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(errors_that_cancel_leave_a_useful_bound),
                                     cmocka_unit_test(conditioning_is_that_of_the_real_size),
                                     cmocka_unit_test(huge_elements_widen_no_other_bound),
                                     cmocka_unit_test(a_reference_that_is_not_finite_judges_nothing),
                                     cmocka_unit_test(sums_may_be_taken_in_any_order),
                                     cmocka_unit_test(sums_that_rounding_could_exchange_judge_nothing),
                                     cmocka_unit_test(a_rounding_may_decide_a_branch),
                                     cmocka_unit_test(functions_may_be_approximate),
                                     cmocka_unit_test(the_suites_bounds_are_tight),
                                     cmocka_unit_test(strips_give_the_bounds_of_single_iterations),
                                     cmocka_unit_test(bounds_do_not_depend_on_the_threads)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
