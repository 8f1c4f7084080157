#include "driver/reports/plots/sketch.h"

#include "driver/reports/network/section.h"
#include "driver/support/files.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

static void plot_family(nm_plots *plots, const nm_machine *machine, const nm_topic *family, int length) {
  nm_plot_speedups(plots, machine, family, length);
  for (int i = 0; i < length; i++)
    for (int j = 0; j < machine->platform_count; j++)
      nm_plot_sweep(plots, machine, &machine->platforms[j], &family[i]);
  for (int i = 0; i < length; i++)
    for (int j = 0; j < machine->platform_count; j++)
      nm_plot_shapes(plots, machine, &machine->platforms[j], &family[i]);
}

int nm_plots_check(const nm_report *report, nm_error *error) {
  if (report->machine_count > NM_MOST_PLOTTED_MACHINES)
    return nm_fail(error, "the records are of %d machines, and at most %d are plotted at once", report->machine_count,
                   NM_MOST_PLOTTED_MACHINES);
  return 0;
}

int nm_plots_write(nm_plots *plots, nm_error *error) {
  const nm_report *report = plots->report;
  if (nm_folder_create(plots->folder, error) != 0)
    return -1;
  nm_plot_shares(plots);
  nm_plot_network(plots);
  NM_EACH (const nm_machine, machine, report->machines, report->machine_count) {
    for (int i = 0; i < machine->platform_count; i++)
      nm_plot_roofline(plots, machine, &machine->platforms[i]);
    for (int first = 0, length; first < machine->topic_count; first += length) {
      length = nm_family_length(machine, first);
      plot_family(plots, machine, &machine->topics[first], length);
    }
  }
  return plots->failure.text[0] ? nm_fail(error, "%s", plots->failure.text) : 0;
}

const char *nm_plot_path(nm_plots *plots, const nm_plot *plot, const char *extension) {
  return nm_pool_format(&plots->pool, "%s/%s.%s", plots->folder, plot->name, extension);
}

void nm_plots_free(nm_plots *plots) {
  free(plots->plot);
  nm_groups_free(&plots->names);
  nm_pool_free(&plots->pool);
  *plots = (nm_plots){0};
}

const char *nm_folder_beside(nm_pool *pool, const char *record_path) {
  const char *extension = strrchr(record_path, '.');
  if (!extension || !nm_text_equal(extension, ".jsonl"))
    return nm_pool_format(pool, "%s.report", record_path);
  return nm_pool_format(pool, "%.*s", (int)(extension - record_path), record_path);
}
