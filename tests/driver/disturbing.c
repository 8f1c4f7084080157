// Processor time that a sample loses: from made-up readings, and beside a real busy process.
#include "backends/lost_time.h"
#include "driver/measuring/sampling.h"
#include "driver/measuring/worker.h"
#include "tests/reports/fixtures.h"

#include <math.h>

static void only_waiting_for_a_cpu_is_a_loss(void **state) {
  (void)state;
  const nm_thread_times start = {0};
  assert_near(nm_seconds_lost(start, (nm_thread_times){.wall = 1, .running = 0.75}, 0), 0.25);
  assert_true(nm_seconds_lost(start, (nm_thread_times){.wall = 1, .running = 0.1, .sleeps = 1}, 0) == 0);
  assert_true(nm_seconds_lost(start, (nm_thread_times){1, 0.1, .queued = 0.5, .sleeps = 1}, 0) > 0.49);
  assert_true(nm_seconds_lost(start, (nm_thread_times){1, 0.1, .queued = 0.1, .sleeps = 10000}, 0) == 0);
}

static void a_coarse_clock_shows_only_long_losses(void **state) {
  (void)state;
  const nm_thread_times start = {0};
  assert_true(nm_seconds_lost(start, (nm_thread_times){.wall = 0.009}, 0.01) == 0);
  assert_near(nm_seconds_lost(start, (nm_thread_times){.wall = 1, .running = 0.5}, 0.01), 0.48);
}

static void a_load_bears_its_own_feeders(void **state) {
  (void)state;
  const nm_batch fixed = {0}, load = {.is_balanced = true, .feeders = 1};
  assert_false(nm_losses_disturb((double[]){0.04, 0.04, 0, 0}, 4, &fixed, 1));
  assert_true(nm_losses_disturb((double[]){0, 0, 0.1, 0}, 4, &fixed, 1));
  assert_false(nm_losses_disturb((double[]){20e-6}, 1, &fixed, 30e-6));
  assert_false(nm_losses_disturb((double[]){0, 0.1, 0.5, 0}, 4, &load, 1));
  assert_true(nm_losses_disturb((double[]){0, 0.5, 0.5, 0}, 4, &load, 1));
  assert_false(nm_losses_disturb((double[]){0.5}, 1, &load, 1));
}

static void steal_is_a_share_of_recent_time(void **state) {
  (void)state;
  static nm_steal steal;
  write_file("proc/stat",
             "cpu  1 1 1 1 1 1 1 900 0 0\ncpu0 1 1 1 1 1 1 1 400 0 0\ncpu3 1 1 1 1 1 1 1 500 0 0\nintr 5\n");
  nm_steal_update(&steal, ".", 10);
  write_file("proc/stat",
             "cpu  9 9 9 9 9 9 9 952 0 0\ncpu0 9 9 9 9 9 9 9 401 9 9\ncpu3 9 9 9 9 9 9 9 551 9 9\nintr 5\n");
  nm_steal_update(&steal, ".", 10.01);
  assert_true(steal.share[3] == 0);
  nm_steal_update(&steal, ".", 11);
  assert_true(steal.share[0] == 0);
  assert_near(steal.share[3], 0.5);
}

static void a_disturbed_sample_is_taken_again(void **state) {
  (void)state;
  const nm_sampling rules = {.allowance = 1, .limit = 3, .patience = 5};
  nm_trial trial = {.batch.calls = 1, .was_disturbed = true, .wasted = 60};
  nm_trial_keep_sample(&trial);
  assert_true(nm_sampling_has_time(&rules, &trial));
  nm_trial_keep_sample(&trial);
  assert_false(nm_sampling_has_time(&rules, &trial));
  trial.wasted = 4;
  for (int s = 0; s < 1000; s++)
    nm_trial_keep_sample(&trial);
  assert_true(nm_sampling_has_time(&rules, &trial) && nm_stayed_disturbed(&trial.outcome));
  trial.was_disturbed = false;
  while (nm_sampling_has_time(&rules, &trial))
    nm_trial_keep_sample(&trial);
  assert_int_equal(trial.outcome.sample_count, NM_SAMPLE_ROOM);
  assert_false(nm_stayed_disturbed(&trial.outcome));
}

static void spin(nm_worker *worker, void *context) {
  (void)context;
  for (;;)
    nm_worker_begin_step(worker, 0, 0);
}

// Lasts until the rival has run, and for many time slices.
static int share_core(void *rival, int index, nm_error *error) {
  (void)index, (void)error;
  const nm_worker_step *step = ((nm_worker *)rival)->step;
  const unsigned before = step->serial;
  for (const double start = nm_now(); step->serial == before || nm_now() - start < 0.3;)
    continue;
  return 0;
}

// The rival is forked once this thread is bound, so it has the same core.
static void a_busy_process_is_noticed(void **state) {
  (void)state;
  const nm_backend *backend = nm_backend_get(NM_OPENMP);
  nm_device_info cpu;
  nm_device device;
  nm_worker rival;
  nm_error error;
  assert_int_equal(backend->list(1, &cpu, &error), 1);
  assert_int_equal(backend->open(&cpu, &device, &error), 0);
  assert_int_equal(nm_worker_start(&rival, spin, NULL, INFINITY, &error), 0);
  nm_batch batch = {share_core, &rival, NM_SINGLE, .calls = 1};
  double seconds;
  const bool is_noticed =
      backend->run(&device, &batch, &seconds, &error) == 0 && backend->disturbed(&device, &batch, seconds);
  nm_worker_stop(&rival);
  assert_true(is_noticed);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_waiting_for_a_cpu_is_a_loss),  cmocka_unit_test(a_coarse_clock_shows_only_long_losses),
      cmocka_unit_test(a_load_bears_its_own_feeders),      in_folder(steal_is_a_share_of_recent_time),
      cmocka_unit_test(a_disturbed_sample_is_taken_again), cmocka_unit_test(a_busy_process_is_noticed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
