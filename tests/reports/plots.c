// Plots through the real gnuplot, and the end of a run with and without it.
#include "tests/reports/fixtures.h"

#include "driver/reports/summary.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Something for every kind of plot.
static void write_rich_record(const char *path, const char *name) {
  static const char *const sizes[] = {"n=1", "n=2", "n=3", "n=4", "n=5"};
  fake_row rows[19];
  int count = 0;
  for (int i = 0; i < NM_LENGTH(sizes); i++) {
    const fake_row row = {
        .size = sizes[i], .bytes = 1e6 * pow(10, i / 2.0), .flops = 1e7, .flag = i ? NULL : "cached", .spread = 0.1};
    for (int j = 0; j < 3; j++)
      rows[count + j] = row;
    rows[count++].benchmark = "ceiling.copy";
    rows[count].seconds = 4;
    rows[count++].ceilings[0] = "ceiling.copy";
    rows[count].variant = name;
    rows[count].ceilings[1] = "ceiling.fma";
    rows[count++].ceilings[0] = "ceiling.copy";
  }
  rows[count++] = (fake_row){.benchmark = "ceiling.fma", .unit = "GFLOP/s", .flops = 1e9};
  rows[count++] = (fake_row){.variant = "dynamic-blocks", .params = "block=64", .gpu = "a", .seconds = 2};
  rows[count++] = (fake_row){.variant = "grid-stride", .params = "grid=8,block=128", .gpu = "a"};
  rows[count++] = (fake_row){.variant = name, .params = "grid=8,block=64", .gpu = "a", .status = "wrong"};
  write_record(path, (fake_run){.host = name, .model = name}, rows, count);
}

static void draw(nm_plots *plots) {
  nm_error error;
  assert_int_equal(nm_plots_write(plots, &error), 0);
  if (nm_plots_draw(plots, &error) == 0)
    return;
  assert_string_equal(error.text, "gnuplot is not on the PATH");
  nm_plots_free(plots);
  skip();
}

static void every_kind_is_drawn_in_every_format(void **state) {
  (void)state;
  static const char *const formats[][2] = {{"svg", "</svg>"}, {"png", "\x89PNG"}, {"pdf", "%PDF"}};
  static const char *const names[] = {
      "share-of-ceiling",      "roofline-cpu", "speedup-for", "sweep-for.triad-cpu", "shapes-for.triad-n_1000-gpu",
      "sweep-ceiling.copy-cpu"};
  write_rich_record("r.jsonl", "tuned");
  for (int i = 0; i < NM_LENGTH(formats); i++) {
    nm_plots plots = {.report = report_on("r.jsonl", (nm_selection){0}), .folder = "out", .format = formats[i][0]};
    draw(&plots);
    assert_int_equal(plots.count, NM_LENGTH(names));
    for (int j = 0; j < NM_LENGTH(names); j++)
      assert_has(read_file(nm_pool_format(&scratch, "out/%s.%s", names[j], plots.format)), formats[i][1]);
    nm_plots_free(&plots);
  }
  assert_has(read_file("out/speedup-for.svg"), "for.triad, 5, CPU: over plain, 4.0 s");
  assert_has(read_file("out/speedup-for.svg"), ">4.0×<");
  assert_has(read_file("out/sweep-for.triad-cpu.svg"), "L2 4 MiB");
  assert_has(read_file("out/roofline-cpu.svg"), ">copy: 0.10 GB/s<");
  assert_has(read_file("out/shapes-for.triad-n_1000-gpu.svg"), "Fastest: grid-stride with grid=8,block=128");
  assert_has(read_file("out/shapes-for.triad-n_1000-gpu.dat"), "0.5\t0.5\t0.5\t\"50\"");
}

static void a_roofline_has_the_tables_ceilings_apart_and_plain_ticks(void **state) {
  (void)state;
  static const fake_row rows[] = {
      {.size = "n=1", .flops = 1e12, .seconds = 1e-3, .ceilings = {"ceiling.copy", "ceiling.fma"}},
      {.benchmark = "for.b", .size = "n=1", .flops = 1e9, .ceilings = {"ceiling.mma"}},
      {.benchmark = "ceiling.copy", .size = "n=1", .seconds = 1e-4, .bytes = 5e8},
      {.benchmark = "ceiling.copy", .size = "n=2", .seconds = 1e-3},
      {.benchmark = "ceiling.fma", .unit = "GFLOP/s", .flops = 2e15},
      {.benchmark = "ceiling.mma", .unit = "GFLOP/s", .flops = 2.02e15}};
  write_record("r.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  const nm_selection selection = {(const char *[]){"for"}, .pattern_count = 1};
  nm_plots plots = {report_on("r.jsonl", selection), "out", "svg", .omits_titles = true};
  draw(&plots);
  nm_plots_free(&plots);
  const char *picture = read_file("out/roofline-cpu.svg");
  assert_has(picture, ">copy: 1000 GB/s<");
  assert_has(picture, ">1M<");
  assert_lacks(picture, "e+0");
  assert_lacks(picture, ">Roofline<");
  assert_has(read_file("out/roofline-cpu.gp"), "roof_turn[2] = [0, 1]");
}

static void a_speedup_names_its_extents_and_marks_two_runs(void **state) {
  (void)state;
  static const fake_row rows[] = {{.variant = "plain", .size = "t=2,n=8", .seconds = 4},
                                  {.variant = "often", .size = "t=2,n=8", .seconds = 2},
                                  {.variant = "twice", .size = "t=2,n=8"}};
  for (int run = 0; run < 3; run++)
    write_record(nm_pool_format(&scratch, "all/%d.jsonl", run), (fake_run){0}, rows, run ? 3 : 2);
  nm_plots plots = {.report = report_on("all", (nm_selection){0}), .folder = "out", .format = "svg"};
  nm_error error;
  assert_int_equal(nm_plots_write(&plots, &error), 0);
  nm_plots_free(&plots);
  const char *data = read_file("out/speedup-for.dat");
  assert_has(data, "for.triad, t=2,n=8, CPU");
  assert_has(data, "\"4.000× (2 runs)\"");
  assert_has(data, "\"2.000×\"");
}

static void names_stay_text(void **state) {
  (void)state;
  const char *name = "'`>ran`\"@a_%s<$x\\";
  write_rich_record("r.jsonl", name);
  nm_plots plots = {.report = report_on("r.jsonl", (nm_selection){0}), .folder = "-`>ran` '\"", .format = "svg"};
  draw(&plots);
  for (int i = 0; i < plots.count; i++)
    assert_has(read_file(nm_plot_path(&plots, &plots.plot[i], "svg")), "on ’`>ran`\"@a_%s&lt;$x\\<");
  assert_int_equal(access("ran", F_OK), -1);
  assert_int_equal(access(nm_pool_format(&scratch, "%s/ran", plots.folder), F_OK), -1);
  nm_plots_free(&plots);
}

static const char *summary_of(const char *path, int status) {
  nm_error error = {""};
  FILE *out = capture();
  assert_int_equal(nm_summarise_run(path, out, &error), status);
  fputs(error.text, out);
  return captured(out);
}

static void a_run_ends_with_the_verdict_and_the_paths(void **state) {
  (void)state;
  write_rich_record("my runs/r.jsonl", "tuned");
  nm_plots probe = {.report = report_on("my runs", (nm_selection){0}), .folder = "probe", .format = "svg"};
  draw(&probe);
  nm_plots_free(&probe);
  const char *text = summary_of("my runs/r.jsonl", 0);
  assert_has(text, "\nWRONG: 18 of 19 rows validated, 1 wrong\n");
  assert_has(text, "Page:   'my runs/r/report.html'\nPlots:  'my runs/r'\n");
  assert_has(read_file("my runs/r/report.html"), "src=\"data:image/svg+xml,%3C?xml");
}

static void a_run_succeeds_without_a_working_gnuplot(void **state) {
  (void)state;
  write_rich_record("r.jsonl", "tuned");
  const char *path = nm_pool_format(&scratch, "%s", getenv("PATH"));
  setenv("PATH", nm_pool_keep(&scratch, get_current_dir_name()), 1);
  const char *absent = summary_of("r.jsonl", 0);
  write_file("gnuplot", "#!/bin/sh\necho no libcairo >&2\nexit 127\n");
  chmod("gnuplot", 0700);
  const char *broken = summary_of("r.jsonl", 0);
  write_file("gnuplot", "#!/bin/sh\nfor script in *.gp; do echo '<svg><g></g><g></g>' >\"${script%.gp}.svg\"; done\n");
  const char *cut = summary_of("r.jsonl", 0);
  setenv("PATH", path, 1);
  assert_has(cut, "the disk may be full");
  assert_has(absent, "gnuplot is not on the PATH");
  assert_has(broken, "gnuplot failed: no libcairo");
  assert_has(broken, "nestmark plot r.jsonl\n");
  assert_has(read_file("r/report.html"), "There are no plots");
}

static void a_file_that_cannot_be_written_is_an_error(void **state) {
  (void)state;
  write_rich_record("r.jsonl", "tuned");
  write_file("r/speedup-for.dat/in-the-way", "");
  assert_has(summary_of("r.jsonl", -1), "cannot write r/speedup-for.dat");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(every_kind_is_drawn_in_every_format),
                                     in_folder(a_speedup_names_its_extents_and_marks_two_runs),
                                     in_folder(names_stay_text),
                                     in_folder(a_roofline_has_the_tables_ceilings_apart_and_plain_ticks),
                                     in_folder(a_run_ends_with_the_verdict_and_the_paths),
                                     in_folder(a_run_succeeds_without_a_working_gnuplot),
                                     in_folder(a_file_that_cannot_be_written_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
