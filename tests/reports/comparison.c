#include "tests/reports/fixtures.h"

#include "driver/reports/compare/comparison.h"

#include <stdlib.h>

enum { BENCHMARKS = 30, VARIANTS = 4, ROWS = BENCHMARKS * VARIANTS, TRIALS = 20 };

static nm_comparison comparison;

static nm_exit_code compare(const char *old, const char *new) {
  nm_pool_free(&comparison.pool);
  comparison = (nm_comparison){.side = {load(old), load(new)}, .margin = 0.05};
  nm_comparison_make(&comparison);
  return comparison.verdict.code;
}

static int count_of(nm_change_kind kind) {
  int count = 0;
  for (int i = 0; i < comparison.change_count; i++)
    count += comparison.changes[i].kind == kind;
  return count;
}

// How a made-up machine varies from run to run, far beyond what the samples of one run show.
typedef struct machine {
  const char *gpu;
  double seconds;
  double noise;       // of each row, as a standard deviation
  double drift;       // of a whole run
  double mishap_odds; // that a row takes half as long again
  const char *timing;
} machine;

static const machine quiet_gpu = {"a", 1e-3, 0.002, 0.001, 0, NULL};
static const machine short_gpu = {"a", 2e-6, 0.002, 0.001, 0, NULL};
static const machine noisy_cpu = {NULL, 1e-3, 0.08, 0.08, 0.02, NULL};
static const machine quiet_cpu = {NULL, 1e-3, 0.004, 0.002, 0, NULL};

// A folder of runs in which every `stride`th row takes `factor` times as long.
static const char *runs_of(const machine *on, int run_count, int stride, double factor) {
  static int folders;
  const char *folder = nm_pool_format(&scratch, "runs%d", folders++);
  for (int run = 0; run < run_count; run++) {
    fake_row rows[ROWS];
    const double drift = on->drift * normal_variate();
    for (int i = 0; i < ROWS; i++) {
      const double luck = exp(drift + on->noise * normal_variate()) * (drand48() < on->mishap_odds ? 1.5 : 1);
      rows[i] = (fake_row){.benchmark = nm_pool_format(&scratch, "for.b%d", i / VARIANTS),
                           .variant = nm_pool_format(&scratch, "v%d", i % VARIANTS),
                           .gpu = on->gpu,
                           .seconds = on->seconds * luck * (i % stride == 0 ? factor : 1),
                           .spread = 0.001,
                           .timing = on->timing};
    }
    write_record(nm_pool_format(&scratch, "%s/%d.jsonl", folder, run), (fake_run){0}, rows, ROWS);
  }
  return folder;
}

static nm_exit_code compare_runs(const machine *on, int run_count, int stride, double factor) {
  const char *old = runs_of(on, run_count, 1, 1);
  return compare(old, runs_of(on, run_count, stride, factor));
}

static void a_steady_gpu_passes_against_itself(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++) {
    assert_int_equal(compare_runs(&quiet_gpu, 1, 1, 1), NM_EXIT_PASSED);
    assert_int_equal(compare_runs(&short_gpu, 1, 1, 1), NM_EXIT_PASSED);
  }
}

static void noise_is_neither_a_regression_nor_a_pass(void **state) {
  (void)state;
  for (int trial = 0; trial < TRIALS; trial++)
    assert_int_equal(compare_runs(&noisy_cpu, 1 + trial % 3, 1, 1), NM_EXIT_INCOMPLETE);
}

static void five_per_cent_is_caught_in_one_row_one_variant_or_all(void **state) {
  (void)state;
  static const int strides[] = {ROWS, VARIANTS, 1};
  for (int i = 0; i < NM_LENGTH(strides); i++) {
    assert_int_equal(compare_runs(&quiet_gpu, 1, strides[i], 1.05), NM_EXIT_FAILED);
    assert_int_equal(count_of(NM_CHANGE_SLOWER), ROWS / strides[i]);
    assert_int_equal(count_of(NM_CHANGE_SAME), ROWS - ROWS / strides[i]);
  }
}

static void repeated_runs_settle_what_one_cannot(void **state) {
  (void)state;
  assert_int_equal(compare_runs(&quiet_cpu, 5, 1, 1), NM_EXIT_PASSED);
  assert_int_equal(compare_runs(&quiet_cpu, 6, ROWS, 1.1), NM_EXIT_INCOMPLETE);
  assert_int_equal(compare_runs(&quiet_cpu, 3, VARIANTS, 1.1), NM_EXIT_FAILED);
  assert_int_equal(compare_runs(&noisy_cpu, 1, 1, 1.5), NM_EXIT_INCOMPLETE);
  assert_int_equal(compare_runs(&noisy_cpu, 10, 1, 1.5), NM_EXIT_FAILED);
}

static void a_short_row_needs_other_rows_or_runs_to_confirm_a_small_slowdown(void **state) {
  (void)state;
  assert_int_equal(compare_runs(&short_gpu, 1, ROWS, 1.08), NM_EXIT_PASSED);
  assert_has(comparison.verdict.summary, "1 row bound by launch time");
  assert_int_equal(compare_runs(&short_gpu, 1, ROWS, 1.15), NM_EXIT_FAILED);
  assert_int_equal(compare_runs(&short_gpu, 1, VARIANTS, 1.05), NM_EXIT_FAILED);
  assert_int_equal(compare_runs(&short_gpu, 3, ROWS, 1.05), NM_EXIT_FAILED);
}

static void the_hosts_launches_raise_no_alarm_in_a_call_timed_singly(void **state) {
  (void)state;
  static const machine few_launches = {"a", 12e-6, 0.002, 0.001, 0, "single"};
  static const machine many_launches = {"a", 50e-6, 0.002, 0.001, 0, "single"};
  static const machine long_call = {"a", 1e-3, 0.002, 0.001, 0, "single"};
  assert_int_equal(compare_runs(&few_launches, 1, ROWS, 1.17), NM_EXIT_PASSED);
  assert_has(comparison.verdict.summary, "1 row bound by launch time");
  assert_int_equal(compare_runs(&few_launches, 1, ROWS, 1.3), NM_EXIT_FAILED);
  assert_int_equal(compare_runs(&many_launches, 1, ROWS, 1.17), NM_EXIT_INCOMPLETE);
  assert_int_equal(compare_runs(&many_launches, 3, ROWS, 1.17), NM_EXIT_FAILED);
  assert_int_equal(compare_runs(&long_call, 1, ROWS, 1.06), NM_EXIT_FAILED);
}

// What another job on the same cores does: some rows scatter, and one takes twice as long with a narrow interval.
static void a_disturbed_run_proves_no_slowdown(void **state) {
  (void)state;
  fake_row rows[20];
  for (int i = 0; i < NM_LENGTH(rows); i++)
    rows[i] = (fake_row){.size = nm_pool_format(&scratch, "n=%d", i), .spread = 0.01};
  write_record("old.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  rows[0].seconds = 2;
  write_record("slow.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  rows[1].spread = rows[2].spread = rows[3].spread = 0.8;
  write_record("disturbed.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  assert_int_equal(compare("old.jsonl", "slow.jsonl"), NM_EXIT_FAILED);
  assert_int_equal(compare("old.jsonl", "disturbed.jsonl"), NM_EXIT_INCOMPLETE);
}

static void a_row_is_judged_by_its_own_runs_whatever_the_others_do(void **state) {
  (void)state;
  for (int run = 0; run < 6; run++) {
    fake_row rows[20];
    for (int i = 0; i < NM_LENGTH(rows); i++)
      rows[i] = (fake_row){
          .size = nm_pool_format(&scratch, "n=%d", i), .seconds = exp(0.4 * normal_variate()), .spread = 0.9};
    rows[0] = (fake_row){.variant = "slowed", .seconds = (run < 3 ? 2.9e-6 : 25e-6) * (1 + 0.2 * (run % 3))};
    rows[1] = (fake_row){.variant = "steady", .seconds = 1 + 0.002 * (run % 3)};
    write_record(nm_pool_format(&scratch, "%s/%d.jsonl", run < 3 ? "old" : "new", run), (fake_run){0}, rows,
                 NM_LENGTH(rows));
  }
  assert_int_equal(compare("old", "new"), NM_EXIT_FAILED);
  assert_int_equal(count_of(NM_CHANGE_SLOWER), 1);
  assert_int_equal(comparison.changes[0].kind, NM_CHANGE_SLOWER);
  assert_int_equal(comparison.changes[1].kind, NM_CHANGE_SAME);
}

static void every_time_doubled_is_slower_on_a_noisy_cpu(void **state) {
  (void)state;
  assert_int_equal(compare_runs(&noisy_cpu, 1, 1, 2), NM_EXIT_FAILED);
  assert_between(count_of(NM_CHANGE_SLOWER), 0.9 * ROWS, ROWS);
}

// Turns on a machine whose speed changes by tens of per cent between them, and by 3% within one.
static nm_exit_code compare_turns(int turns, double factor) {
  static int folders;
  folders++;
  for (int turn = 1; turn <= turns; turn++) {
    const double speed = exp(0.3 * normal_variate());
    for (int side = 0; side < NM_SIDES; side++) {
      fake_row rows[] = {{.variant = "a", .seconds = side ? factor : 1}, {.variant = "b", .seconds = 1}};
      for (int i = 0; i < NM_LENGTH(rows); i++)
        rows[i].seconds *= speed * exp(0.03 * normal_variate());
      write_record(nm_pool_format(&scratch, "%d/%d/" NM_TURN_FILE, folders, side, turn), (fake_run){0}, rows,
                   NM_LENGTH(rows));
    }
  }
  return compare(nm_pool_format(&scratch, "%d/0", folders), nm_pool_format(&scratch, "%d/1", folders));
}

static void pairs_decide_through_drift(void **state) {
  (void)state;
  for (int trial = 0; trial < 5; trial++) {
    assert_int_equal(compare_turns(50, 1), NM_EXIT_PASSED);
    assert_int_equal(compare_turns(50, 1.1), NM_EXIT_FAILED);
    assert_int_equal(comparison.changes[0].kind, NM_CHANGE_SLOWER);
    assert_int_equal(comparison.changes[1].kind, NM_CHANGE_SAME);
  }
  assert_int_equal(compare_turns(20, 0.5), NM_EXIT_PASSED);
  assert_int_equal(comparison.changes[0].kind, NM_CHANGE_FASTER);
  assert_int_equal(compare_turns(4, 1), NM_EXIT_INCOMPLETE);
  assert_true(comparison.changes[0].wants_pairs);
}

// At the limits: a row that has slowed by just the margin, and one that has by just half of it.
static void looking_after_every_pair_keeps_the_error_rates(void **state) {
  (void)state;
  enum { PAIRS = 200, TRIES = 400 };
  static nm_record_row rows[NM_SIDES][PAIRS];
  const nm_record_row *runs[NM_SIDES][PAIRS];
  int turns[PAIRS], false_passes = 0, false_alarms = 0;
  for (int try = 0; try < 2 * TRIES; try++) {
    for (int i = 0; i < PAIRS; i++) {
      turns[i] = i + 1;
      rows[NM_OLD][i].time.median = 1;
      rows[NM_NEW][i].time.median = pow(1.05, try % 2 ? 1 : 0.5) * exp(0.5 * normal_variate());
      for (int side = 0; side < NM_SIDES; side++)
        runs[side][i] = &rows[side][i];
    }
    nm_change change = {.runs = {runs[0], runs[1]}, .turns = {turns, turns}, .run_count = {PAIRS, PAIRS}};
    nm_judge_pairs(&change, 1, &(nm_comparison){.margin = 0.05});
    false_passes += try % 2 && change.kind == NM_CHANGE_SAME;
    false_alarms += !(try % 2) && change.kind == NM_CHANGE_SLOWER;
  }
  assert_between(false_passes, 1, 0.05 * TRIES);
  assert_between(false_alarms, 0, 0.0125 * TRIES);
}

static void a_brief_comparison_fits_a_screen_and_junit_has_every_row(void **state) {
  (void)state;
  compare_runs(&quiet_gpu, 1, 2, 1.2);
  FILE *out = capture();
  nm_write_comparison(&(nm_document){out, &nm_text_format}, &comparison, true);
  const char *text = captured(out);
  assert_between(count_lines(text), 12, 24);
  assert_has(text, "And 52 more");
  out = capture();
  nm_write_comparison_junit(out, &comparison);
  text = captured(out);
  assert_has(text, "tests=\"121\" failures=\"61\" errors=\"0\"");
  assert_has(text, "<testcase classname=\"for.b0\" name=\"for.b0/v0 n=1000 on cuda\"><failure type=\"slower\"");
}

static void a_speed_up_passes(void **state) {
  (void)state;
  assert_int_equal(compare_runs(&quiet_gpu, 1, VARIANTS, 0.5), NM_EXIT_PASSED);
  assert_int_equal(count_of(NM_CHANGE_FASTER), BENCHMARKS);
}

static void rows_without_figures_never_pass_by_omission(void **state) {
  (void)state;
  static const fake_row pass = {.variant = "b"}, absent = {.variant = "reference", .role = "reference"};
  static const fake_row wrong = {.variant = "b", .status = "wrong"}, skipped = {.variant = "b", .status = "skipped"};
  static const fake_row unreached = {.variant = "b", .status = "skipped", .flag = "unreached"};
  static const struct {
    const fake_row *old, *new;
    nm_exit_code code;
  } cases[] = {{&pass, &absent, NM_EXIT_INCOMPLETE},      {&pass, &skipped, NM_EXIT_INCOMPLETE},
               {&pass, &wrong, NM_EXIT_FAILED},           {&absent, &wrong, NM_EXIT_FAILED},
               {&wrong, &pass, NM_EXIT_INCOMPLETE},       {&unreached, &pass, NM_EXIT_INCOMPLETE},
               {&absent, &unreached, NM_EXIT_INCOMPLETE}, {&absent, &pass, NM_EXIT_PASSED},
               {&skipped, &skipped, NM_EXIT_PASSED}};
  for (int i = 0; i < NM_LENGTH(cases); i++) {
    write_record("old.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a"}, *cases[i].old}, 2);
    write_record("new.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a"}, *cases[i].new}, 2);
    assert_int_equal(compare("old.jsonl", "new.jsonl"), cases[i].code);
  }
  write_record("new.jsonl", (fake_run){.inject = "nan"}, &(fake_row){.gpu = "a"}, 1);
  assert_int_equal(compare("old.jsonl", "new.jsonl"), NM_EXIT_INCOMPLETE);
}

static void each_gpu_is_compared_with_itself_or_its_replacement(void **state) {
  (void)state;
  write_record("old.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a"}, {.gpu = "b", .seconds = 2}, {.gpu = "c"}}, 3);
  write_record("same.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "b", .seconds = 2}, {.gpu = "d"}, {.gpu = "a"}}, 3);
  write_record("slow.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a", .seconds = 2}, {.gpu = "b"}, {.gpu = "c"}}, 3);
  write_record("lost.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a"}, {.gpu = "b", .seconds = 2}}, 2);
  assert_int_equal(compare("old.jsonl", "same.jsonl"), NM_EXIT_PASSED);
  assert_int_equal(compare("old.jsonl", "lost.jsonl"), NM_EXIT_INCOMPLETE);
  assert_int_equal(compare("old.jsonl", "slow.jsonl"), NM_EXIT_FAILED);
  assert_has(comparison.verdict.findings[0], "of node1 a, +100%");
}

static void the_provenance_shows_what_differs_and_nothing_else(void **state) {
  (void)state;
  write_record("old.jsonl", (fake_run){.driver = "570"}, &(fake_row){.gpu = "a"}, 1);
  write_record("new.jsonl", (fake_run){.driver = "580"}, &(fake_row){.gpu = "a"}, 1);
  compare("old.jsonl", "new.jsonl");
  FILE *out = capture();
  nm_write_comparison(&(nm_document){out, &nm_text_format}, &comparison, true);
  assert_string_equal(captured(out), "What differs in the provenance\n"
                                     "  what           OLD  NEW\n"
                                     "  gpus.0.driver  570  580\n\n"
                                     "PASS: 1 same\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(a_steady_gpu_passes_against_itself),
                                     in_folder(noise_is_neither_a_regression_nor_a_pass),
                                     in_folder(five_per_cent_is_caught_in_one_row_one_variant_or_all),
                                     in_folder(repeated_runs_settle_what_one_cannot),
                                     in_folder(a_short_row_needs_other_rows_or_runs_to_confirm_a_small_slowdown),
                                     in_folder(the_hosts_launches_raise_no_alarm_in_a_call_timed_singly),
                                     in_folder(a_disturbed_run_proves_no_slowdown),
                                     in_folder(a_row_is_judged_by_its_own_runs_whatever_the_others_do),
                                     in_folder(every_time_doubled_is_slower_on_a_noisy_cpu),
                                     in_folder(pairs_decide_through_drift),
                                     in_folder(looking_after_every_pair_keeps_the_error_rates),
                                     in_folder(a_brief_comparison_fits_a_screen_and_junit_has_every_row),
                                     in_folder(a_speed_up_passes),
                                     in_folder(rows_without_figures_never_pass_by_omission),
                                     in_folder(each_gpu_is_compared_with_itself_or_its_replacement),
                                     in_folder(the_provenance_shows_what_differs_and_nothing_else)};
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  nm_pool_free(&comparison.pool);
  return failed;
}
