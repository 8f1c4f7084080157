// Intervals, and the digits that they support.
#include "tests/reports/fixtures.h"

#include "driver/reports/numbers.h"
#include "driver/reports/tables/tables.h"

#include <stdlib.h>

enum { TRIALS = 2000 };

static nm_estimate within(double median, double fraction) {
  return (nm_estimate){median, median * (1 - fraction), median * (1 + fraction)};
}

static void digits_follow_the_interval(void **state) {
  (void)state;
  assert_string_equal(nm_show_number(&scratch, within(1.23456, 0), ""), "1.235");
  assert_string_equal(nm_show_number(&scratch, within(1.23456, 0.02), ""), "1.23");
  assert_string_equal(nm_show_number(&scratch, within(1.23456, 0.9), ""), "1.2");
  assert_string_equal(nm_show_number(&scratch, within(33312, 0.05), ""), "33000");
  assert_string_equal(nm_show_number(&scratch, (nm_estimate){9.96, NAN, NAN}, ""), "10");
  assert_string_equal(nm_show_number(&scratch, NM_NO_ESTIMATE, "×"), "");
  assert_string_equal(nm_show_time(&scratch, within(3.1e-6, 0.01)), "3.10 µs");
  assert_string_equal(nm_show_time(&scratch, within(0.9996e-3, 0.2)), "1.0 ms");
  assert_string_equal(nm_show_time(&scratch, nm_estimate_exact(0)), "0 s");
  assert_string_equal(nm_show_interval(&scratch, (nm_estimate){100, 99.9, 102.1}), "±3%");
  assert_string_equal(nm_show_interval(&scratch, within(5, 0.0031)), "±0.4%");
  assert_string_equal(nm_show_interval(&scratch, (nm_estimate){5, NAN, NAN}), "");
  assert_string_equal(nm_show_interval(&scratch, (nm_estimate){10, 9.5, 18}), "-5/+80%");
  assert_string_equal(nm_show_bare_size(&scratch, "tsteps=50,n=16777216"), "50×2^24");
  assert_string_equal(nm_show_size(&scratch, "tsteps=50,n=16777216"), "tsteps=50,n=2^24");
  assert_string_equal(nm_show_size(&scratch, "ni=512,nj=512"), "512");
  assert_string_equal(nm_show_named_size(&scratch, "t=5,n=268435456"), "t=5,n=2^28");
  assert_string_equal(nm_show_distinct_ratio(&scratch, 1.0041), "1.004×");
  assert_string_equal(nm_show_share(&scratch, within(0.9712, 0.03)), "97%");
  assert_string_equal(nm_show_change(&scratch, 0.9999), "+0.0%");
}

static void a_shown_number_is_within_its_shown_interval(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++) {
    const double value = pow(10, 14 * drand48() - 5), fraction = pow(10, -2.6 * drand48()) / 2;
    const double shown = strtod(nm_show_number(&scratch, within(value, fraction), ""), NULL);
    const double percent = strtod(nm_show_interval(&scratch, within(value, fraction)) + sizeof "±" - 1, NULL);
    assert_true(fabs(shown / value - 1) <= fraction / 2 + 1e-9);
    assert_true(percent >= 100 * fraction - 1e-6);
  }
}

static void student_quantiles_are_those_of_the_tables(void **state) {
  (void)state;
  static const double cases[][3] = {{0.025, 1, 12.706}, {0.025, 2, 4.303},  {0.025, 3, 3.182}, {0.025, 4, 2.776},
                                    {0.025, 9, 2.262},  {0.005, 30, 2.750}, {0.0005, 5, 6.869}};
  for (int i = 0; i < NM_LENGTH(cases); i++)
    assert_true(fabs(nm_student_quantile(cases[i][0], (int)cases[i][1]) - cases[i][2]) < 0.001);
}

// A run whose samples agree to 1% with each other, and by `drift` with other runs.
static nm_estimate noisy_run(double truth, double drift) {
  double samples[30];
  truth *= exp(drift * normal_variate());
  for (int i = 0; i < NM_LENGTH(samples); i++)
    samples[i] = truth * exp(0.01 * normal_variate());
  return nm_estimate_median(samples, NM_LENGTH(samples));
}

static bool holds(nm_estimate estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

static void a_ratio_interval_holds_the_truth(void **state) {
  (void)state;
  int held = 0;
  for (int trial = 0; trial < TRIALS; trial++)
    held += holds(nm_estimate_ratio(noisy_run(6, 0), noisy_run(2, 0)), 3);
  assert_between(held, TRIALS * 0.93, TRIALS * 0.985);
}

static void a_pooled_interval_includes_the_drift_between_runs(void **state) {
  (void)state;
  for (int count = 2; count <= 9; count++) {
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      nm_estimate runs[9];
      for (int i = 0; i < count; i++)
        runs[i] = noisy_run(1, 0.1);
      held += holds(nm_estimate_pool(runs, count), 1);
    }
    assert_between(held, TRIALS * 0.925, TRIALS * 0.998);
  }
}

static void means_of_ratios_are_geometric_and_portability_is_harmonic(void **state) {
  (void)state;
  assert_near(nm_estimate_geometric_mean((nm_estimate[]){within(2, 0), NM_NO_ESTIMATE, within(8, 0)}, 3).median, 4);
  assert_near(nm_performance_portability((nm_estimate[]){within(1, 0), within(0.25, 0)}, 2).median, 0.4);
  assert_true(nm_performance_portability((nm_estimate[]){NM_NO_ESTIMATE, within(0, 0)}, 2).median == 0);
  assert_false(nm_estimate_known(nm_performance_portability((nm_estimate[]){within(1, 0), NM_NO_ESTIMATE}, 2)));
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(digits_follow_the_interval),
                                     in_folder(a_shown_number_is_within_its_shown_interval),
                                     in_folder(student_quantiles_are_those_of_the_tables),
                                     in_folder(a_ratio_interval_holds_the_truth),
                                     in_folder(a_pooled_interval_includes_the_drift_between_runs),
                                     in_folder(means_of_ratios_are_geometric_and_portability_is_harmonic)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
