#include "driver/reports/summary.h"

#include "driver/reports/compose.h"
#include "driver/reports/verdict.h"
#include "driver/support/files.h"
#include "driver/support/text.h"

// With the paths, the build's lines and the run's progress, `make bench` then prints at most 80.
enum { MOST_LINES = 66 };

static int write_page(const char *path, const nm_contents *contents, nm_error *error) {
  FILE *page = fopen(path, "w");
  if (page)
    nm_compose_page(&(nm_document){page, &nm_html_format}, contents);
  return nm_file_close(page, path, error);
}

static void print_path(FILE *out, nm_pool *pool, const char *label, const char *path) {
  fprintf(out, "%-8s%s\n", label, nm_text_printable(pool, nm_text_shell_word(pool, path)));
}

static int publish(const char *record_path, nm_contents contents, nm_plots *plots, FILE *out, nm_error *error) {
  nm_pool *pool = &plots->pool;
  plots->folder = nm_folder_beside(pool, record_path);
  if (nm_plots_write(plots, error) != 0)
    return -1;
  nm_error trouble;
  if (nm_plots_draw(plots, &trouble) == 0)
    contents.plots = plots;
  else
    contents.no_plots = trouble.text;
  const char *page = nm_pool_format(pool, "%s/report.html", plots->folder);
  if (write_page(page, &contents, error) != 0)
    return -1;
  print_path(out, pool, "Page:", page);
  if (contents.plots)
    print_path(out, pool, "Plots:", plots->folder);
  else
    fprintf(out, "Plots:  none, because %s. Where there is gnuplot, run\n        nestmark plot %s\n", trouble.text,
            nm_text_printable(pool, nm_text_shell_word(pool, record_path)));
  return 0;
}

int nm_summarise_run(const char *record_path, FILE *out, nm_error *error) {
  nm_record_set set;
  int status = nm_records_read(&record_path, 1, &set, error);
  if (status == 0) {
    nm_report report;
    nm_report_build(&report, &set, (nm_selection){0});
    const nm_verdict verdict = nm_judge_records(&report.pool, &set);
    const nm_contents contents = {.report = &report, .verdict = &verdict, .detail = NM_DETAIL_FULL};
    nm_compose_glance(out, contents, MOST_LINES);
    fputc('\n', out);
    print_path(out, &report.pool, "Record:", record_path);
    fprintf(out, "Tables: nestmark report %s\n",
            nm_text_printable(&report.pool, nm_text_shell_word(&report.pool, record_path)));
    fflush(out);
    nm_plots plots = {.report = &report, .format = "svg"};
    status = publish(record_path, contents, &plots, out, error);
    nm_plots_free(&plots);
    nm_report_free(&report);
  }
  nm_records_free(&set);
  return status;
}
