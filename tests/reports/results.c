// What each row is set against, how runs pool, and the verdict.
#include "tests/reports/fixtures.h"

#include "driver/reports/tables/tables.h"
#include "driver/reports/verdict.h"

enum { PLAIN, SERIAL, FOLD, SWEPT, TUNED, CUB, EMPTY, WRONG };
static const fake_row rows[] = {
    [PLAIN] = {.seconds = 8, .ceilings = {"ceiling.copy"}},
    [SERIAL] = {.variant = "serial", .gpu = "a", .seconds = 100, .flag = "serial"},
    [FOLD] = {.variant = "fold", .gpu = "a", .seconds = 4, .flops = 3e9, .ceilings = {"ceiling.copy", "ceiling.fma"}},
    [SWEPT] = {.variant = "fold", .gpu = "a", .seconds = 0.1, .params = "block=64"},
    [TUNED] =
        {.variant = "tuned", .role = "tuned", .gpu = "a", .flops = 1e9, .ceilings = {"ceiling.copy", "ceiling.fma"}},
    [CUB] = {.variant = "cub", .role = "peer", .gpu = "a", .seconds = 0.8},
    [EMPTY] = {.size = "n=0", .bytes = -1, .ceilings = {"ceiling.copy"}},
    [WRONG] = {.variant = "broken", .gpu = "a", .status = "wrong", .ceilings = {"ceiling.copy"}},
    {.benchmark = "ceiling.copy", .gpu = "a", .seconds = 1},
    {.benchmark = "ceiling.copy", .variant = "vendor", .role = "peer", .gpu = "a", .seconds = 0.5},
    {.benchmark = "ceiling.copy", .gpu = "a", .size = "n=5", .seconds = 0.01},
    {.benchmark = "ceiling.copy", .seconds = 2},
    {.benchmark = "ceiling.fma", .gpu = "a", .unit = "GFLOP/s", .flops = 3e9},
};

static const nm_machine *machine_with(nm_selection selection) {
  write_record("r.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  return report_on("r.jsonl", selection)->machines;
}

static void rows_are_set_against_baseline_first_parallel_and_peer(void **state) {
  (void)state;
  const nm_machine *machine = machine_with((nm_selection){0});
  const nm_result *tuned = &machine->results[TUNED];
  assert_near(tuned->rate.median, 1);
  assert_near(tuned->speedup.median, 8);
  assert_near(tuned->gain.median, 4);
  assert_near(tuned->over_peer.median, 0.8);
  assert_near(tuned->time_with_transfers.median, 1.5);
  assert_null(machine->results[PLAIN].peer);
  assert_ptr_equal(nm_topic_fastest(&machine->topics[0], tuned->platform), tuned);
}

static void a_ceilings_reference_has_no_rate(void **state) {
  (void)state;
  nm_record_row row = {.benchmark = "for.triad", .backend = "reference", .status = NM_STATUS_PASS, .time = {2, 2, 2}};
  row.work[row.unit] = 1e9;
  assert_near(nm_result_pool((const nm_record_row *[]){&row}, 1).rate.median, 0.5);
  row.benchmark = "ceiling.fma.f64";
  assert_false(nm_estimate_known(nm_result_pool((const nm_record_row *[]){&row}, 1).rate));
}

static void the_ceiling_with_the_largest_share_binds(void **state) {
  (void)state;
  const nm_result *results = machine_with((nm_selection){0})->results;
  assert_near(results[PLAIN].of_ceiling.median, 0.25);
  assert_near(results[TUNED].of_ceiling.median, 0.5);
  assert_string_equal(results[TUNED].ceiling->row->variant, "vendor");
  assert_near(results[FOLD].of_ceiling.median, 0.25);
  assert_string_equal(results[FOLD].ceiling->row->benchmark, "ceiling.fma");
}

static void tensor_cores_raise_the_limit_only_where_they_are(void **state) {
  (void)state;
  static const fake_row products[] = {
      {.flops = 1e9, .ceilings = {"ceiling.fma", "ceiling.mma"}},
      {.gpu = "a", .flops = 6e9, .ceilings = {"ceiling.fma", "ceiling.mma"}},
      {.benchmark = "ceiling.fma", .unit = "GFLOP/s", .flops = 2e9},
      {.benchmark = "ceiling.fma", .gpu = "a", .unit = "GFLOP/s", .flops = 4e9},
      {.benchmark = "ceiling.mma", .gpu = "a", .unit = "GFLOP/s", .flops = 8e9},
  };
  write_record("r.jsonl", (fake_run){0}, products, NM_LENGTH(products));
  const nm_result *results = report_on("r.jsonl", (nm_selection){0})->machines->results;
  assert_near(results[0].of_ceiling.median, 0.5);
  assert_near(results[1].of_ceiling.median, 0.75);
  assert_string_equal(results[1].ceiling->row->benchmark, "ceiling.mma");
}

static void a_share_is_of_the_ceiling_that_was_sampled_in_turn(void **state) {
  (void)state;
  // The ceiling's own row met a slow moment, and each run has its own speed.
  for (int run = 1; run <= 3; run++)
    write_record(nm_pool_format(&scratch, "all/%d.jsonl", run), (fake_run){0},
                 (fake_row[]){{.seconds = run, .ceilings = {"ceiling.copy"}, .ceiling_seconds = 0.9 * run},
                              {.benchmark = "ceiling.copy", .seconds = 2.8}},
                 2);
  const nm_result *result = report_on("all", (nm_selection){0})->machines->results;
  assert_near(result->of_ceiling.median, 0.9);
  assert_near(result->of_ceiling.high, 0.9);
}

static void a_share_that_no_ceiling_explains_is_marked_or_absent_and_in_no_mean(void **state) {
  (void)state;
  static const fake_row bodies[] = {{.seconds = 2, .ceilings = {"ceiling.copy"}},
                                    {.benchmark = "for.compute", .seconds = 0.94, .ceilings = {"ceiling.copy"}},
                                    {.benchmark = "for.irregular", .seconds = 90, .ceilings = {"ceiling.copy"}},
                                    {.benchmark = "ceiling.copy"}};
  write_record("r.jsonl", (fake_run){0}, bodies, NM_LENGTH(bodies));
  const nm_report *report = report_on("r.jsonl", (nm_selection){0});
  FILE *out = capture();
  nm_compose_screen(out, &(nm_contents){report, &(nm_verdict){.word = "", .summary = ""}, .detail = NM_DETAIL_FULL},
                    false);
  nm_write_csv(out, report);
  const char *text = captured(out);
  assert_has(text, "106.4%! copy  pass, above ceiling");
  assert_has(text, ",above-ceiling,");
  assert_has(text, "50.0% (1 of 3)");
  assert_null(report->machines->results[2].ceiling);
}

static int count_selected(nm_selection selection) {
  const nm_machine *machine = report_on("r.jsonl", selection)->machines;
  int count = 0;
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count)
    NM_EACH (const nm_lineup, at, topic->cases, topic->count)
      count += at->count;
  return count;
}

static void rows_are_selected_by_backend_device_and_size(void **state) {
  (void)state;
  write_record(
      "r.jsonl", (fake_run){0},
      (fake_row[]){{.size = "t=5,n=64"}, {.size = "t=64,n=640"}, {.gpu = "a", .size = "t=5,n=64"}, {.gpu = "b"}}, 4);
  assert_int_equal(count_selected((nm_selection){.backends = (const char *[]){"cuda"}, .backend_count = 1}), 2);
  static const struct {
    const char *device, *size;
    int count;
  } cases[] = {{"0", NULL, 1},  {"1", NULL, 0},    {"b", NULL, 1},        {"g1", NULL, 2},  {"cpu", NULL, 2},
               {NULL, "64", 2}, {NULL, "t=64", 1}, {NULL, "n=64,t=5", 2}, {NULL, "n=6", 0}, {"cpu", "64", 1}};
  for (int i = 0; i < NM_LENGTH(cases); i++)
    assert_int_equal(count_selected((nm_selection){
                         .device = cases[i].device, .sizes = &cases[i].size, .size_count = cases[i].size != NULL}),
                     cases[i].count);
}

static void a_gpu_is_compared_with_its_own_baseline(void **state) {
  (void)state;
  assert_near(nm_local_speedup(&machine_with((nm_selection){0})->results[TUNED]).median, 4);
  assert_near(nm_local_speedup(&machine_with((nm_selection){.baseline = "plain"})->results[TUNED]).median, 8);
  assert_near(machine_with((nm_selection){.device = "a"})->results[TUNED].speedup.median, 4);
}

static void no_figure_comes_from_a_wrong_row_or_from_no_work(void **state) {
  (void)state;
  const nm_result *results = machine_with((nm_selection){.baseline = "broken"})->results;
  const nm_estimate figures[] = {results[WRONG].time,       results[WRONG].rate,    results[WRONG].gain,
                                 results[WRONG].of_ceiling, results[TUNED].speedup, results[EMPTY].rate,
                                 results[EMPTY].of_ceiling};
  for (int i = 0; i < NM_LENGTH(figures); i++)
    assert_false(nm_estimate_known(figures[i]));
}

static void a_selection_keeps_its_baseline_and_catches_typos(void **state) {
  (void)state;
  const nm_machine *machine = machine_with((nm_selection){(const char *[]){"for/tuned"}, 1, .baseline = "cuda/fold"});
  assert_int_equal(machine->topic_count, 1);
  assert_int_equal(machine->topics->cases->count, 1);
  assert_near(machine->topics->cases->results[0]->speedup.median, 4);
  nm_error error;
  assert_int_equal(nm_selection_check(&(nm_selection){.baseline = "openmp/cub"}, load("r.jsonl"), &error), -1);
  assert_int_equal(
      nm_selection_check(&(nm_selection){(const char *[]){"for.traid"}, .pattern_count = 1}, load("r.jsonl"), &error),
      -1);
  assert_has(error.text, "did you mean 'for.triad'");
}

static void only_like_runs_are_pooled(void **state) {
  (void)state;
  write_record("all/1.jsonl", (fake_run){0}, (fake_row[]){{.seconds = 1}, {.variant = "b"}, {.variant = "c"}}, 3);
  write_record("all/2.jsonl", (fake_run){0}, (fake_row[]){{.seconds = 1.2}, {.variant = "b", .status = "wrong"}}, 2);
  write_record("all/3.jsonl", (fake_run){0}, (fake_row[]){{.seconds = 1.1}, {.variant = "c", .status = "skipped"}}, 2);
  write_record("all/4.jsonl", (fake_run){.driver = "590"}, rows, 1);
  write_record("all/5.jsonl", (fake_run){.inject = "nan"}, rows, 1);
  write_record("all/6.jsonl", (fake_run){.host = "node2"}, rows, 1);
  const nm_report *report = report_on("all", (nm_selection){0});
  assert_int_equal(report->machine_count, 4);
  assert_string_equal(report->machines[1].label, "node1 #2");
  const nm_result *pooled = report->machines->results;
  assert_near(pooled[0].time.median, 1.1);
  assert_true(pooled[0].time.low < 1 && pooled[0].time.high > 1.2);
  assert_int_equal(pooled[1].row->status, NM_STATUS_WRONG);
  assert_false(nm_estimate_known(pooled[1].time));
  assert_int_equal(pooled[2].run_count, 1);
}

static void machines_stand_side_by_side(void **state) {
  (void)state;
  write_record("all/1.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  write_record("all/2.jsonl", (fake_run){.host = "node2"},
               (fake_row[]){{.ceilings = {"ceiling.copy"}}, {.benchmark = "ceiling.copy"}}, 2);
  nm_table table = nm_portability_table(report_on("all", (nm_selection){0}));
  assert_string_equal(table.columns[2].title, "C1, node1");
  assert_string_equal(table.columns[5].title, "G1");
  // The shares are 1/4, 1/2 and 1.
  assert_string_equal(table.rows[0].cell[table.column_count - 1], "42.9%");
  nm_table_free(&table);
}

static void different_sizes_share_a_line_only_beyond_the_caches(void **state) {
  (void)state;
  for (int cached = 0; cached < 2; cached++) {
    const char *flag = cached ? "cached" : NULL;
    write_record("all/1.jsonl", (fake_run){0}, (fake_row[]){{.size = "n=1", .flag = flag}}, 1);
    write_record("all/2.jsonl", (fake_run){.host = "node2"}, (fake_row[]){{.size = "n=2"}}, 1);
    nm_table table = nm_portability_table(report_on("all", (nm_selection){0}));
    assert_int_equal(table.row_count, cached ? 2 : 1);
    assert_string_equal(table.rows[0].cell[1], cached ? "n=1" : "beyond caches");
    nm_table_free(&table);
  }
}

static void a_size_for_the_gpu_alone_does_not_hide_the_cpu(void **state) {
  (void)state;
  static const fake_row own[] = {{.size = "n=1", .flag = "cached"},
                                 {.size = "n=1", .flag = "cached", .gpu = "a"},
                                 {.size = "n=2", .variant = "reference", .role = "reference"},
                                 {.size = "n=2", .gpu = "a"}};
  write_record("r.jsonl", (fake_run){0}, own, NM_LENGTH(own));
  nm_table table = nm_portability_table(report_on("r.jsonl", (nm_selection){0}));
  assert_int_equal(table.row_count, 2);
  assert_has(table.rows[0].cell[2], "1.000 GB/s");
  assert_string_equal(table.rows[1].cell[2], "not run");
  nm_table_free(&table);
}

static void a_cpu_that_only_ran_the_reference_is_no_contender(void **state) {
  (void)state;
  write_record("r.jsonl", (fake_run){0}, (fake_row[]){{.variant = "reference", .role = "reference"}, {.gpu = "a"}}, 2);
  nm_contender contenders[NM_MOST_PLATFORMS];
  assert_int_equal(nm_report_contenders(report_on("r.jsonl", (nm_selection){0}), contenders), 1);
  assert_string_equal(contenders[0].platform->label, "GPU");
}

static void scattered_times_are_pointed_out(void **state) {
  (void)state;
  write_record("steady.jsonl", (fake_run){0}, &(fake_row){.spread = 0.1}, 1);
  write_record("busy.jsonl", (fake_run){0}, &(fake_row){.spread = 0.5}, 1);
  assert_int_equal(nm_judge_records(&scratch, load("steady.jsonl")).finding_count, 0);
  assert_has(nm_judge_records(&scratch, load("busy.jsonl")).findings[0], "not fit to publish");
}

static void nothing_passes_by_omission(void **state) {
  (void)state;
  static const struct {
    fake_row row;
    const char *inject;
    int count;
    nm_exit_code code;
  } cases[] = {{{.status = "skipped"}, NULL, 2, NM_EXIT_PASSED},
               {{.status = "skipped"}, NULL, 1, NM_EXIT_INCOMPLETE},
               {{.status = "skipped", .flag = "unreached"}, NULL, 2, NM_EXIT_INCOMPLETE},
               {{.status = "error"}, NULL, 2, NM_EXIT_INCOMPLETE},
               {{.status = "inconclusive"}, NULL, 2, NM_EXIT_INCOMPLETE},
               {{.status = "wrong"}, NULL, 2, NM_EXIT_FAILED},
               {{0}, "nan", 2, NM_EXIT_INCOMPLETE},
               {{0}, NULL, 0, NM_EXIT_INCOMPLETE}};
  for (int i = 0; i < NM_LENGTH(cases); i++) {
    write_record("r.jsonl", (fake_run){.inject = cases[i].inject}, (fake_row[]){cases[i].row, {.variant = "b"}},
                 cases[i].count);
    assert_int_equal(nm_judge_records(&scratch, load("r.jsonl")).code, cases[i].code);
  }
}

static void a_numa_node_is_no_gpu(void **state) {
  (void)state;
  write_record("r.jsonl", (fake_run){0}, (fake_row[]){{.gpu = "a"}, {.numa = "numa0"}, {.numa = "numa1"}}, 3);
  const nm_platform *platforms = report_on("r.jsonl", (nm_selection){0})->machines->platforms;
  assert_true(platforms[0].is_cpu && platforms[1].is_cpu);
  assert_string_equal(platforms[1].label, "numa1");
  assert_string_equal(platforms[2].label, "GPU");
  write_record("r.jsonl", (fake_run){0}, &(fake_row){.numa = "numa0"}, 1);
  assert_string_equal(report_on("r.jsonl", (nm_selection){0})->machines->platforms->label, "CPU");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(rows_are_set_against_baseline_first_parallel_and_peer),
                                     in_folder(the_ceiling_with_the_largest_share_binds),
                                     cmocka_unit_test(a_ceilings_reference_has_no_rate),
                                     in_folder(tensor_cores_raise_the_limit_only_where_they_are),
                                     in_folder(a_share_is_of_the_ceiling_that_was_sampled_in_turn),
                                     in_folder(a_share_that_no_ceiling_explains_is_marked_or_absent_and_in_no_mean),
                                     in_folder(rows_are_selected_by_backend_device_and_size),
                                     in_folder(a_gpu_is_compared_with_its_own_baseline),
                                     in_folder(no_figure_comes_from_a_wrong_row_or_from_no_work),
                                     in_folder(a_selection_keeps_its_baseline_and_catches_typos),
                                     in_folder(only_like_runs_are_pooled),
                                     in_folder(machines_stand_side_by_side),
                                     in_folder(different_sizes_share_a_line_only_beyond_the_caches),
                                     in_folder(a_size_for_the_gpu_alone_does_not_hide_the_cpu),
                                     in_folder(a_cpu_that_only_ran_the_reference_is_no_contender),
                                     in_folder(scattered_times_are_pointed_out),
                                     in_folder(nothing_passes_by_omission),
                                     in_folder(a_numa_node_is_no_gpu)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
