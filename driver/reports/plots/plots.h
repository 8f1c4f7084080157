// Plots through gnuplot. Each is a script and a data file, which stay beside the picture for editing.
#pragma once

#include "driver/reports/results.h"
#include "driver/support/groups.h"

typedef struct nm_plot {
  const char *name; // of its files, without the extension
  const char *caption;
  const nm_machine *machine; // NULL: it is about all of them
  const char *family;        // NULL: it is about all of them
} nm_plot;

// Start with the first four members.
typedef struct nm_plots {
  const nm_report *report;
  const char *folder;
  const char *format; // "svg", "png" or "pdf"
  bool omits_titles;
  nm_plot *plot;
  int count;
  nm_groups names;
  nm_error failure; // the first file that could not be written
  nm_pool pool;
} nm_plots;

// Each machine has dozens of plots; a fleet's are not worth drawing.
enum { NM_MOST_PLOTTED_MACHINES = 12 };

// Fails if the report has more.
int nm_plots_check(const nm_report *report, nm_error *error);

// Creates the folder and writes the script and data of every plot that the report has the rows for.
int nm_plots_write(nm_plots *plots, nm_error *error);

// Runs gnuplot on them.
int nm_plots_draw(nm_plots *plots, nm_error *error);

const char *nm_plot_path(nm_plots *plots, const nm_plot *plot, const char *extension);

void nm_plots_free(nm_plots *plots);

// Where a record's page and plots go: its path without ".jsonl".
const char *nm_folder_beside(nm_pool *pool, const char *record_path);
