#include "driver/commands/reading.h"
#include "driver/measuring/supervisor.h"
#include "driver/reports/compose.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/files.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { BASELINE = NM_READING_OPTIONS, BRIEF };

static int draw_in_temporary_folder(nm_plots *plots, nm_error *error) {
  const char *parent = getenv("TMPDIR");
  char *folder = nm_pool_format(&plots->pool, "%s/nestmark-XXXXXX", parent && *parent ? parent : "/tmp");
  if (!mkdtemp(folder))
    return nm_fail(error, "cannot create %s: %s", folder, strerror(errno));
  plots->folder = folder;
  return nm_plots_write(plots, error) == 0 ? nm_plots_draw(plots, error) : -1;
}

// A page without plots is still worth having; it says why it has none.
static void compose_with_plots(FILE *out, nm_contents contents, nm_error *no_plots) {
  nm_plots plots = {.report = contents.report, .format = "svg"};
  if (draw_in_temporary_folder(&plots, no_plots) == 0)
    contents.plots = &plots;
  else
    contents.no_plots = no_plots->text;
  nm_compose_page(&(nm_document){out, &nm_html_format}, &contents);
  if (plots.folder)
    nm_plots_remove(&plots);
  nm_plots_free(&plots);
}

// Ctrl-C waits until the temporary folder is gone; so the page is kept until then, since a pipe may take any time.
static int compose_and_clean_up(nm_contents contents, nm_error *no_plots, nm_error *error) {
  char *page = NULL;
  size_t length = 0;
  FILE *memory = open_memstream(&page, &length);
  nm_defer_signals();
  if (memory)
    compose_with_plots(memory, contents, no_plots);
  const int deferred = nm_resume_signals();
  if (deferred)
    raise(deferred);
  const int status = nm_file_close(memory, "the page", error);
  if (status == 0)
    fwrite(page, 1, length, stdout);
  free(page);
  return status;
}

static nm_exit_code write_page(nm_contents contents, nm_error *error) {
  nm_error no_plots = {""};
  int status = 0;
  if (nm_plots_check(contents.report, &no_plots) == 0) {
    status = compose_and_clean_up(contents, &no_plots, error);
  } else {
    contents.no_plots = no_plots.text;
    nm_compose_page(&(nm_document){stdout, &nm_html_format}, &contents);
  }
  if (*no_plots.text)
    fprintf(stderr, "nestmark: the page has no plots: %s\n", no_plots.text);
  return status == 0 ? NM_EXIT_PASSED : NM_EXIT_INCOMPLETE;
}

static nm_exit_code write_report(const nm_arguments *arguments, const nm_report *report, const nm_verdict *verdict,
                                 nm_error *error) {
  const nm_contents contents = {.report = report, .verdict = verdict, .is_brief = arguments->option[BRIEF].count};
  const nm_document document = {stdout, nm_chosen_format(arguments)};
  if (!document.format) {
    nm_write_csv(stdout, report);
  } else if (document.format == &nm_text_format) {
    nm_compose_methods(&document, report);
    nm_compose_screen(stdout, &contents);
  } else if (document.format == &nm_html_format) {
    return write_page(contents, error);
  } else {
    nm_compose_page(&document, &contents);
  }
  return NM_EXIT_PASSED;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  if (nm_check_format(arguments, error) != 0)
    return NM_EXIT_USAGE;
  return nm_with_report(arguments, nm_argument(arguments, BASELINE, NULL), write_report, error);
}

const nm_command nm_report_command = {
    .name = "report",
    .operands = "PATH... [PATTERN...]",
    .summary = "Write the tables of records, or of folders of them, to standard output.",
    .options = {[NM_OPTION_ONLY] = NM_ONLY_OPTION,
                [NM_OPTION_FORMAT] = NM_FORMAT_OPTION,
                [BASELINE] = NM_BASELINE_OPTION,
                [BRIEF] = {"brief", NULL, "leave out the table of each benchmark"}},
    .run = run,
};
