#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/support/files.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const char *nm_plot_name(nm_plots *plots, const char *kind, const char *subject, const nm_platform *platform) {
  const char *name = nm_text_join(&plots->pool, kind, "-", subject);
  if (!platform)
    return name;
  return nm_pool_format(&plots->pool, "%s-%s%s", name, platform->is_cpu ? "cpu" : "gpu",
                        platform->label + strcspn(platform->label, "0123456789"));
}

static const char *file_name(nm_plots *plots, const nm_plot *plot) {
  static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  const char *host = plot->machine && plots->report->machine_count > 1 ? plot->machine->label : "";
  char *name = nm_pool_format(&plots->pool, "%.120s%s%.80s", plot->name, *host ? "-" : "", host);
  for (char *unsafe = name; *(unsafe += strspn(unsafe, safe));)
    *unsafe = '_';
  // No safe name has a '+', so a numbered one is free.
  const int place = nm_groups_add(&plots->names, name, "%s", name), uses = plots->names.group[place].count;
  return uses == 1 ? name : nm_pool_format(&plots->pool, "%s+%d", name, uses);
}

// Keeps the first failure for nm_plots_write to return, so that the writers of plots need not check.
static void close_file(nm_sketch *sketch, FILE *file, const char *extension) {
  nm_error cause, *first = &sketch->plots->failure;
  if (nm_file_close(file, nm_plot_path(sketch->plots, &sketch->plot, extension), &cause) != 0 && !first->text[0])
    *first = cause;
}

// A file that cannot be created is such a failure; what was meant for it is discarded.
static FILE *create(nm_sketch *sketch, const char *extension) {
  FILE *file = fopen(nm_plot_path(sketch->plots, &sketch->plot, extension), "w");
  if (file)
    return file;
  close_file(sketch, NULL, extension);
  return fopencookie(NULL, "w", (cookie_io_functions_t){0});
}

void nm_sketch_begin(nm_sketch *sketch, nm_plots *plots, nm_plot plot) {
  plot.name = file_name(plots, &plot);
  *sketch = (nm_sketch){.plots = plots, .plot = plot};
  sketch->script = create(sketch, "gp");
  sketch->data = create(sketch, "dat");
  fprintf(sketch->script,
          "# Written by nestmark. After editing, draw it again in this folder: gnuplot %s.gp\nreset session\n\n",
          plot.name);
  nm_sketch_string(sketch, "name", plot.name);
  nm_sketch_string(sketch, "format", plots->format);
}

// Between single quotes gnuplot substitutes nothing. It misreads a doubled quote at a string's start, so an apostrophe
// becomes a typographic one.
static void write_string(FILE *out, const char *text) {
  fputc('\'', out);
  for (; *text; text++)
    fputs(*text == '\'' ? "’" : (char[]){*text, '\0'}, out);
  fputc('\'', out);
}

void nm_sketch_string(nm_sketch *sketch, const char *variable, const char *text) {
  fprintf(sketch->script, "%s = ", variable);
  write_string(sketch->script, text);
  fputc('\n', sketch->script);
}

void nm_sketch_number(nm_sketch *sketch, const char *variable, double value) {
  fprintf(sketch->script, "%s = %.6g\n", variable, value);
}

void nm_sketch_array(nm_sketch *sketch, const char *variable, const char *const *texts, const double *values,
                     int count) {
  fprintf(sketch->script, "%s_count = %d\narray %s[%d]", variable, count, variable, MAX(count, 1));
  for (int i = 0; i < count; i++) {
    fputs(i ? ", " : " = [", sketch->script);
    if (texts)
      write_string(sketch->script, texts[i]);
    else
      fprintf(sketch->script, "%.6g", values[i]);
  }
  fputs(count ? "]\n" : "\n", sketch->script);
}

void nm_sketch_range(nm_sketch *sketch, const char *prefix, nm_range range) {
  // With a decimal point, so that gnuplot does not divide them as integers.
  fprintf(sketch->script, "%slow = %#.6g\n%shigh = %#.6g\n", prefix, range.low, prefix, range.high);
}

void nm_sketch_legend(nm_sketch *sketch, int style, const char *text) {
  for (int i = 0; i < sketch->legend_count; i++)
    if (sketch->legend_style[i] == style && nm_text_equal(sketch->legend[i], text))
      return;
  if (sketch->legend_count == NM_MOST_LEGEND_ENTRIES)
    return;
  sketch->legend[sketch->legend_count] = text;
  sketch->legend_style[sketch->legend_count++] = style;
}

void nm_sketch_block(nm_sketch *sketch, const char *columns) {
  fprintf(sketch->data, "%s# %s\n", sketch->block_count++ ? "\n\n" : "", columns);
}

void nm_sketch_label(nm_sketch *sketch, const char *text) {
  // gnuplot reads double quotes and backslashes in data as its own syntax, with no way to escape them.
  fputs("\t\"", sketch->data);
  for (; *text; text++)
    fputc(*text == '"' ? '\'' : *text == '\\' ? '/' : *text, sketch->data);
  fputs("\"\n", sketch->data);
}

double nm_sketch_text_width(const char *text) {
  static const struct {
    const char *characters;
    double width;
  } widths[] = {{"ijlI", 1.7}, {" .,:;/", 1.95}, {"f-", 2.15}, {"rt()", 2.4}, {"*sxzkvcy", 3.4}, {"mwMW%=^+<>", 5.6}};
  double sum = 0;
  for (; *text; nm_text_next(&text)) {
    double width = (unsigned char)*text > '~' ? 5 : *text >= 'A' && *text <= 'Z' ? 4.3 : 3.8;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
      width = strchr(widths[i].characters, *text) ? widths[i].width : width;
    sum += width;
  }
  return sum;
}

const char *nm_sketch_fit(nm_sketch *sketch, const char *text, double scale) {
  enum { MARGINS = 6, MOST_CHARACTERS = 100 };
  const char *cut = nm_text_cut(&sketch->pool, text, MOST_CHARACTERS);
  while (scale * nm_sketch_text_width(cut) > NM_PLOT_WIDTH - MARGINS)
    cut = nm_text_cut(&sketch->pool, cut, nm_text_width(cut) - 1);
  return cut;
}

static const char *subtitle(nm_sketch *sketch, const nm_platform *platform) {
  nm_pool *pool = &sketch->pool;
  const nm_report *report = sketch->plots->report;
  if (sketch->subtitle)
    return sketch->plots->omits_titles ? "" : sketch->subtitle;
  const nm_machine *machine = sketch->plot.machine ? sketch->plot.machine : report->machines;
  if (sketch->plots->omits_titles) { // a warning is no title
    const char *marks = "";
    NM_EACH (const nm_machine, other, report->machines, report->machine_count)
      if (!sketch->plot.machine || other == machine)
        marks = nm_text_join(pool, marks, " ", nm_machine_marks(pool, other));
    return marks;
  }
  const char *runs = nm_show_run_range(pool, sketch->runs);
  if (!sketch->plot.machine && report->machine_count > 1)
    return nm_pool_format(pool, "%d machines, %s", report->machine_count, runs);
  const char *devices = platform ? nm_platform_title(pool, platform) : nm_machine_devices(pool, machine);
  const char *text = nm_text_join(pool, nm_machine_marks(pool, machine), " ", devices);
  if (machine->record_count > 1)
    text = nm_text_join(pool, text, ", ", runs);
  return nm_text_equal(machine->label, "anonymous") ? text : nm_pool_format(pool, "%s on %s", text, machine->label);
}

static double legend_entry_width(nm_sketch *sketch) {
  double widest = 0;
  for (int i = 0; i < sketch->legend_count; i++) {
    sketch->legend[i] = nm_sketch_fit(sketch, sketch->legend[i], 1.05);
    widest = fmax(widest, nm_sketch_text_width(sketch->legend[i]));
  }
  return widest + 13;
}

void nm_sketch_end(nm_sketch *sketch, const nm_frame *frame, const unsigned char *script) {
  const double entry_width = legend_entry_width(sketch);
  const int columns = MAX(1, (int)(NM_PLOT_WIDTH / entry_width)),
            legend_lines = (sketch->legend_count + columns - 1) / columns;
  const double bottom = 29 + 9 * legend_lines + (legend_lines ? 2 : 0);
  const char *second_line = subtitle(sketch, frame->platform);
  const double cropped = !sketch->plots->omits_titles ? 0 : *second_line ? 11 : NM_PLOT_HEADER - 4;
  nm_sketch_string(sketch, "title", cropped > 0 ? "" : nm_sketch_fit(sketch, frame->title, 1.5));
  nm_sketch_string(sketch, "subtitle", nm_sketch_fit(sketch, second_line, 1));
  nm_sketch_string(sketch, "x_title", frame->x_title);
  nm_sketch_number(sketch, "cropped", cropped);
  nm_sketch_number(sketch, "height", ceil(frame->top + frame->area_height + bottom));
  nm_sketch_number(sketch, "left", frame->left);
  nm_sketch_number(sketch, "right", frame->right);
  nm_sketch_number(sketch, "top", frame->top);
  nm_sketch_number(sketch, "bottom", bottom);
  nm_sketch_number(sketch, "legend_columns", columns);
  nm_sketch_number(sketch, "legend_width", entry_width);
  nm_sketch_array(sketch, "legend", sketch->legend, NULL, sketch->legend_count);
  nm_sketch_array(sketch, "legend_style", NULL, sketch->legend_style, sketch->legend_count);
  fprintf(sketch->script, "%s%s", nm_embedded_style_gp, script);
  close_file(sketch, sketch->script, "gp");
  close_file(sketch, sketch->data, "dat");
  nm_pool_free(&sketch->pool);
  nm_plots *plots = sketch->plots;
  plots->plot = nm_grow(plots->plot, plots->count, sizeof *plots->plot);
  plots->plot[plots->count++] = sketch->plot;
}

void nm_range_include(nm_range *range, double value) {
  if (!(value > 0))
    return;
  range->low = range->low > 0 ? fmin(range->low, value) : value;
  range->high = fmax(range->high, value);
}

nm_range nm_range_rounded(nm_range range) {
  const double below = pow(10, floor(log10(range.low))), above = pow(10, ceil(log10(range.high)));
  const double low = range.low / below, high = range.high / above;
  range = (nm_range){below * (low >= 5 ? 5 : low >= 2 ? 2 : 1), above * (high <= 0.2 ? 0.2 : high <= 0.5 ? 0.5 : 1)};
  return range.low < range.high ? range : (nm_range){range.low / 2, range.high * 2};
}

double nm_range_place(nm_range range, double length, double value) {
  return length * log(value / range.low) / log(range.high / range.low);
}
