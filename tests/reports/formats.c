#include "tests/reports/fixtures.h"

#include "driver/reports/tables/tables.h"
#include "driver/reports/verdict.h"

#include <string.h>

enum { FORMAT_COUNT = 4 };
static const nm_document_format *const formats[FORMAT_COUNT] = {&nm_text_format, &nm_markdown_format, &nm_latex_format,
                                                                &nm_html_format};

static const fake_row rows[] = {
    {.seconds = 8e-3, .spread = 0.02},
    {.variant = "tuned", .role = "tuned", .gpu = "a", .seconds = 1e-3, .spread = 0.002, .flag = "cached"},
    {.variant = "broken", .status = "wrong"},
    {.variant = "absent", .status = "skipped"},
};

// NULL gives CSV.
static const char *written(const char *path, const nm_document_format *format) {
  const nm_report *report = report_on(path, (nm_selection){0});
  const nm_verdict verdict = nm_judge_records(&scratch, report->set);
  FILE *out = capture();
  if (format)
    nm_compose_page(&(nm_document){out, format},
                    &(nm_contents){.report = report, .verdict = &verdict, .detail = NM_DETAIL_FULL});
  else
    nm_write_csv(out, report);
  return captured(out);
}

static void every_format_shows_baseline_failures_and_marks(void **state) {
  (void)state;
  write_record("r.jsonl", (fake_run){.inject = "last"}, rows, NM_LENGTH(rows));
  static const char *const parts[] = {"WRONG",
                                      "speedup over CPU plain, 8.0 ms",
                                      "not memory bandwidth",
                                      "with transfers",
                                      "500 ms",
                                      "skipped",
                                      "element 7 differs",
                                      "fault injected: last",
                                      "Geometric",
                                      "4 threads"};
  for (int i = 0; i < FORMAT_COUNT; i++)
    for (int j = 0; j < NM_LENGTH(parts); j++)
      assert_has(written("r.jsonl", formats[i]), parts[j]);
}

static void csv_has_the_promised_columns_and_no_figure_for_a_wrong_row(void **state) {
  (void)state;
  write_record("r.jsonl", (fake_run){.inject = "last"}, rows, NM_LENGTH(rows));
  const char *text = written("r.jsonl", NULL);
  assert_has(text, "host,device,device_id,backend,threads,benchmark,variant,role,size,params,status,median_s,ci_low_s,"
                   "ci_high_s,samples,rate,unit,baseline,speedup,of_ceiling,flags,");
  assert_has(
      text,
      "\nnode1,NVIDIA "
      "G1,a,cuda,,for.triad,tuned,tuned,n=1000,,pass,0.001,0.000998,0.001002,6,1000,GB/s,plain,8,,cached injected,");
  assert_has(text, ",broken,classic,n=1000,,wrong,,,,0,,GB/s,plain,,,injected,element 7 differs,");
}

static void names_stay_text(void **state) {
  (void)state;
  const char *name = "=<b>\"a\",'b' `c` $d_e|f\\g{}% 東";
  write_record("r.jsonl", (fake_run){.host = name, .model = name},
               (fake_row[]){{.variant = name, .size = name, .benchmark = name}}, 1);
  assert_has(written("r.jsonl", NULL), "\n\"'=<b>\"\"a\"\",'b' `c` $d_e|f\\g{}% 東\",");
  static const char *const escaped[][2] = {{"=\\<b\\>\"a\",'b' \\`c\\` \\$d\\_e\\|f\\\\g{}% 東", "e|f"},
                                           {"=\\textless{}b\\textgreater{}\\texttt{\\char34}a\\texttt{\\char34},'b' "
                                            "\\`{}c\\`{} \\$d\\_e\\textbar{}f\\textbackslash{}g\\{\\}\\% {[U+6771]}",
                                            "d_e"},
                                           {"=&#60;b&#62;&#34;a&#34;,&#39;b&#39; `c` $d_e|f\\g{}% 東", "<b>"}};
  for (int i = 0; i < NM_LENGTH(escaped); i++) {
    assert_has(written("r.jsonl", formats[i + 1]), escaped[i][0]);
    assert_lacks(written("r.jsonl", formats[i + 1]), escaped[i][1]);
  }
}

static void the_names_and_order_of_files_do_not_matter(void **state) {
  (void)state;
  for (int i = 0; i < 6; i++) {
    const fake_run run = {.id = nm_pool_format(&scratch, "%d", i), .host = i % 2 ? "odd" : "even"};
    const fake_row own[] = {{.seconds = 1 + i}, {.variant = run.id}};
    write_record(nm_pool_format(&scratch, "up/%d.jsonl", i), run, own, 2);
    write_record(nm_pool_format(&scratch, "down/%d.jsonl", 9 - i), run, own, 2);
    write_record("down/copy.jsonl", run, own, 2);
  }
  for (int i = 0; i <= FORMAT_COUNT; i++) {
    const nm_document_format *format = i < FORMAT_COUNT ? formats[i] : NULL;
    assert_string_equal(written("up", format), written("down", format));
  }
}

static void threads_write_many_machines_in_their_order(void **state) {
  (void)state;
  const char *expected = "";
  for (int i = 0; i < 99; i++) {
    const char *host = nm_pool_format(&scratch, "n%02d", i), *path = nm_pool_format(&scratch, "all/%d.jsonl", 99 - i);
    write_record(path, (fake_run){.host = host}, (fake_row[]){{.seconds = 1 + i}, {.gpu = "a"}}, 2);
    const char *alone = written(path, NULL);
    expected = nm_pool_format(&scratch, "%s%s", expected, i ? strchr(alone, '\n') + 1 : alone);
  }
  assert_string_equal(written("all", NULL), expected);
}

static void a_sweep_takes_one_line_and_hides_no_failure(void **state) {
  (void)state;
  write_record("r.jsonl", (fake_run){0},
               (fake_row[]){{.params = "block=32", .seconds = 2},
                            {.params = "block=64"},
                            {.params = "block=128", .status = "error"}},
               3);
  const char *text = written("r.jsonl", &nm_text_format);
  assert_has(text, "  plain block=64 ");
  assert_has(text, "  plain block=128 ");
  assert_lacks(text, "block=32");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(every_format_shows_baseline_failures_and_marks),
                                     in_folder(csv_has_the_promised_columns_and_no_figure_for_a_wrong_row),
                                     in_folder(names_stay_text),
                                     in_folder(the_names_and_order_of_files_do_not_matter),
                                     in_folder(threads_write_many_machines_in_their_order),
                                     in_folder(a_sweep_takes_one_line_and_hides_no_failure)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
