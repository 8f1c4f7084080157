// One plot while it is being written: settings for its script, and its data. Lengths are in points.
#pragma once

#include "driver/reports/plots/plots.h"
#include "driver/reports/provenance.h"

#include <stdio.h>

// As plots/style.gp has them.
enum { NM_PLOT_WIDTH = 252, NM_PLOT_HEADER = 25 };
enum { NM_STYLE_COLOURS = 12, NM_STYLE_GREY, NM_STYLE_BLACK, NM_STYLE_SHADE };
enum { NM_MOST_LEGEND_ENTRIES = 24 };

typedef struct nm_sketch {
  nm_plots *plots;
  nm_plot plot;
  FILE *script, *data;
  int block_count;
  const char *legend[NM_MOST_LEGEND_ENTRIES];
  double legend_style[NM_MOST_LEGEND_ENTRIES];
  int legend_count;
  const char *subtitle; // of a plot that is about no machine
  nm_run_range runs;    // of the results that it shows
  nm_pool pool;
} nm_sketch;

typedef struct nm_frame {
  double left, right, top; // margins
  double area_height;      // between the top margin and the x axis
  const char *title, *x_title;
  const nm_platform *platform; // NULL: all of the machine's
} nm_frame;

// A positive range for a logarithmic axis. Start with {0}.
typedef struct nm_range {
  double low, high;
} nm_range;

// The name is made safe for a file, and unique.
void nm_sketch_begin(nm_sketch *sketch, nm_plots *plots, nm_plot plot);

// Writes the files, with plots/style.gp and then `script` after the settings.
void nm_sketch_end(nm_sketch *sketch, const nm_frame *frame, const unsigned char *script);

void nm_sketch_number(nm_sketch *sketch, const char *variable, double value);
void nm_sketch_string(nm_sketch *sketch, const char *variable, const char *text);

// An array of strings or, where `texts` is NULL, of numbers; and <variable>_count.
void nm_sketch_array(nm_sketch *sketch, const char *variable, const char *const *texts, const double *values,
                     int count);

// Sets <prefix>low and <prefix>high.
void nm_sketch_range(nm_sketch *sketch, const char *prefix, nm_range range);

// Once per style and text.
void nm_sketch_legend(nm_sketch *sketch, int style, const char *text);

// Starts a block of data under a comment that names its columns.
void nm_sketch_block(nm_sketch *sketch, const char *columns);

// Ends a line of data with text.
void nm_sketch_label(nm_sketch *sketch, const char *text);

// An estimate, for the small type of labels, in DejaVu Sans: the widest font that commonly stands in for Helvetica.
double nm_sketch_text_width(const char *text);

// Cut so that it fits across the plot, in type that is `scale` times as wide as the small one.
const char *nm_sketch_fit(nm_sketch *sketch, const char *text, double scale);

// "speedup-reduce", with the platform's label if there is one.
const char *nm_plot_name(nm_plots *plots, const char *kind, const char *subject, const nm_platform *platform);

// Ignores what is not positive.
void nm_range_include(nm_range *range, double value);

// Widened to the nearest values of 1, 2 or 5 times a power of ten.
nm_range nm_range_rounded(nm_range range);

// How far along a logarithmic axis of that length the value lies.
double nm_range_place(nm_range range, double length, double value);

// Each kind of plot. It writes nothing where the rows for it are missing.
void nm_plot_speedups(nm_plots *plots, const nm_machine *machine, const nm_topic *family, int length);
void nm_plot_shares(nm_plots *plots);
void nm_plot_sweep(nm_plots *plots, const nm_machine *machine, const nm_platform *platform, const nm_topic *topic);
void nm_plot_shapes(nm_plots *plots, const nm_machine *machine, const nm_platform *platform, const nm_topic *topic);
void nm_plot_roofline(nm_plots *plots, const nm_machine *machine, const nm_platform *platform);
