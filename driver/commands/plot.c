#include "backends/backend.h"
#include "driver/commands/reading.h"
#include "driver/reports/plots/plots.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

enum { OUT = NM_SELECTING_OPTIONS, NO_TITLE };

static nm_exit_code draw(nm_plots *plots, nm_error *error) {
  if (nm_plots_check(plots->report, error) != 0)
    return NM_EXIT_USAGE;
  if (nm_plots_write(plots, error) != 0)
    return NM_EXIT_INCOMPLETE;
  if (plots->count == 0) {
    nm_fail(error, "nothing to plot: no row that passed has a speedup, a ceiling or a sweep");
    return NM_EXIT_INCOMPLETE;
  }
  if (nm_plots_draw(plots, error) != 0) {
    nm_fail(error, "%s; the scripts and their data are in %s", error->text, plots->folder);
    return NM_EXIT_INCOMPLETE;
  }
  for (int i = 0; i < plots->count; i++)
    puts(nm_text_printable(&plots->pool, nm_plot_path(plots, &plots->plot[i], plots->format)));
  return NM_EXIT_PASSED;
}

static nm_exit_code plot_report(const nm_arguments *arguments, const nm_report *report, const nm_verdict *verdict,
                                nm_error *error) {
  nm_plots plots = {.report = report,
                    .format = nm_argument(arguments, NM_OPTION_FORMAT, "svg"),
                    .omits_titles = arguments->option[NO_TITLE].count};
  const nm_record_set *set = report->set;
  plots.folder = nm_argument(arguments, OUT,
                             set->count == 1 ? nm_folder_beside(&plots.pool, set->records->path) : "nestmark-plots");
  const nm_exit_code code = draw(&plots, error);
  const bool had_nothing_right = plots.count == 0 && verdict->code == NM_EXIT_FAILED;
  nm_plots_free(&plots);
  return had_nothing_right ? NM_EXIT_FAILED : code;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  static const char *const formats[] = {"svg", "png", "pdf"};
  if (nm_name_find("format", nm_argument(arguments, NM_OPTION_FORMAT, "svg"), formats, NM_LENGTH(formats), error) < 0)
    return NM_EXIT_USAGE;
  return nm_with_report(arguments, plot_report, error);
}

const nm_command nm_plot_command = {
    .name = "plot",
    .operands = "PATH... [PATTERN...]",
    .summary = "Draw the plots of records with gnuplot, and print their paths.",
    .options = {NM_SELECTING_OPTION_ROWS, [NM_OPTION_FORMAT] = {"format", "FORMAT", "svg (the default), png or pdf"},
                [NO_TITLE] = {"no-title", NULL, "leave out the title and the machine, for a figure that has a caption"},
                [OUT] = {"out", "DIR", "the folder; by default the one beside a single record, or nestmark-plots"}},
    .run = run,
};
