#include "driver/commands/reading.h"
#include "driver/measuring/supervisor.h"
#include "driver/reports/compose.h"
#include "driver/support/files.h"

#include <signal.h>
#include <stdlib.h>

enum { BRIEF = NM_SELECTING_OPTIONS, DIGEST, FRAGMENT, COLUMNS };

static int draw_in_temporary_folder(nm_plots *plots, nm_error *error) {
  plots->folder = nm_folder_create_temporary(&plots->pool, NULL, error);
  return plots->folder && nm_plots_write(plots, error) == 0 ? nm_plots_draw(plots, error) : -1;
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
    nm_folder_remove(plots.folder);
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
  if (contents.detail < NM_DETAIL_DIGEST) {
    nm_compose_page(&(nm_document){stdout, &nm_html_format}, &contents);
  } else if (nm_plots_check(contents.report, &no_plots) == 0) {
    status = compose_and_clean_up(contents, &no_plots, error);
  } else {
    contents.no_plots = no_plots.text;
    nm_compose_page(&(nm_document){stdout, &nm_html_format}, &contents);
  }
  if (*no_plots.text)
    fprintf(stderr, "nestmark: the page has no plots: %s\n", no_plots.text);
  return status == 0 ? NM_EXIT_PASSED : NM_EXIT_INCOMPLETE;
}

static bool wants_fragment(const nm_arguments *arguments) {
  return arguments->option[FRAGMENT].count || arguments->option[COLUMNS].count;
}

static int choose_columns(const nm_arguments *arguments, nm_column_choice *columns, nm_error *error) {
  for (int i = 0; i < arguments->option[COLUMNS].count; i++)
    if (nm_columns_parse(arguments->option[COLUMNS].item[i], columns, error) != 0)
      return -1;
  return 0;
}

static nm_exit_code write_report(const nm_arguments *arguments, const nm_report *report, const nm_verdict *verdict,
                                 nm_error *error) {
  const nm_detail detail = arguments->option[BRIEF].count    ? NM_DETAIL_BRIEF
                           : arguments->option[DIGEST].count ? NM_DETAIL_DIGEST
                                                             : NM_DETAIL_FULL;
  const nm_contents contents = {.report = report, .verdict = verdict, .detail = detail};
  nm_column_choice columns = {0};
  if (choose_columns(arguments, &columns, error) != 0)
    return NM_EXIT_USAGE;
  const nm_document document = {stdout, nm_chosen_format(arguments)};
  if (!document.format) {
    nm_write_csv(stdout, report);
  } else if (wants_fragment(arguments)) {
    nm_compose_fragments(&document, &contents, columns);
  } else if (document.format == &nm_text_format) {
    nm_compose_screen(stdout, &contents, detail > NM_DETAIL_BRIEF);
  } else if (document.format == &nm_html_format) {
    return write_page(contents, error);
  } else {
    nm_compose_page(&document, &contents);
  }
  return NM_EXIT_PASSED;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  if (nm_check_format(arguments, false, error) != 0)
    return NM_EXIT_USAGE;
  if (wants_fragment(arguments) && !nm_chosen_format(arguments)) {
    nm_fail(error, "CSV always has all its columns: --fragment and --columns need another format");
    return NM_EXIT_USAGE;
  }
  return nm_with_report(arguments, write_report, error);
}

const nm_command nm_report_command = {
    .name = "report",
    .operands = "PATH... [PATTERN...]",
    .summary = "Write the tables of records, or of folders of them, to standard output.",
    .options = {NM_SELECTING_OPTION_ROWS,
                [NM_OPTION_FORMAT] = {"format", "FORMAT", "text (the default), md, csv, latex or html"},
                [BRIEF] = {"brief", NULL, "one page: the answers, the ceilings and each family's means"},
                [DIGEST] = {"digest", NULL, "those, and each benchmark's fastest variant"},
                [FRAGMENT] = {"fragment", NULL, "only a table of each device's variants, to set in a paper"},
                [COLUMNS] = {"columns", "NAME,...", "that table's columns, such as variant,time,rate,speedup"}},
    .run = run,
};
