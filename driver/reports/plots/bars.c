// Speedups per family, and shares of the ceiling across all benchmarks.
#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/reports/numbers.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/text.h"

#include <stdlib.h>

// So many lines fill a column of a page.
enum { MOST_LINES = 64, LONGEST_LABEL = 32 };
static const double line_height = 8, thin_bar = 3.6, heading_height = 11;

typedef struct bar {
  nm_estimate value;
  int style;
} bar;

typedef struct label {
  double y;
  const char *place, *text;
} label;

typedef struct chart {
  nm_sketch sketch;
  nm_frame frame;
  nm_range range;
  label *labels;
  int label_count;
} chart;

static void begin_chart(chart *to, nm_plots *plots, nm_plot plot) {
  *to = (chart){.frame = {.left = 12, .right = 12, .top = NM_PLOT_HEADER}};
  nm_sketch_begin(&to->sketch, plots, plot);
  nm_sketch_block(&to->sketch, "y, thickness, value, low and high end of its interval, style");
  nm_range_include(&to->range, 1);
}

static void add_label(chart *to, double y, const char *place, const char *text) {
  to->labels = nm_grow(to->labels, to->label_count, sizeof *to->labels);
  to->labels[to->label_count++] = (label){y, place, text};
}

static void add_heading(chart *to, const char *text) {
  to->frame.area_height += heading_height;
  add_label(to, to->frame.area_height - line_height / 2, "heading",
            nm_sketch_fit(&to->sketch, text, NM_PLOT_LINE_CHARACTERS));
}

// One bar, or several thin ones, between two labels.
static void add_line(chart *to, const char *left, const char *right, const bar *bars, int count) {
  const double height = fmax(line_height, count * thin_bar + 1.6), middle = to->frame.area_height + height / 2;
  const double thickness = count > 1 ? thin_bar - 0.4 : line_height - 2;
  for (int i = 0; i < count; i++) {
    const nm_estimate value = bars[i].value;
    if (!nm_estimate_known(value))
      continue;
    // An interval that is not known is drawn with no length.
    const double low = fmin(value.low, value.median), high = fmax(value.high, value.median);
    fprintf(to->sketch.data, "%g\t%g\t%g\t%g\t%g\t%d\n", middle + (i - (count - 1) / 2.0) * thin_bar, thickness,
            value.median, low, high, bars[i].style);
    nm_range_include(&to->range, fmax(low, value.median / 2));
    nm_range_include(&to->range, fmin(high, value.median * 2));
  }
  left = nm_sketch_fit(&to->sketch, left, LONGEST_LABEL);
  add_label(to, middle, "left", left);
  add_label(to, middle, "right", right);
  to->frame.left = fmax(to->frame.left, nm_sketch_text_width(left) + 8);
  to->frame.right = fmax(to->frame.right, nm_sketch_text_width(right) + 7);
  to->frame.area_height += height;
}

static void end_chart(chart *to, bool is_logarithmic) {
  nm_sketch_block(&to->sketch, "y, place, text");
  for (int i = 0; i < to->label_count; i++) {
    fprintf(to->sketch.data, "%g\t%s", to->labels[i].y, to->labels[i].place);
    nm_sketch_label(&to->sketch, to->labels[i].text);
  }
  free(to->labels);
  to->frame.area_height += 2;
  nm_sketch_number(&to->sketch, "logarithmic", is_logarithmic);
  nm_sketch_range(&to->sketch, "",
                  is_logarithmic ? (nm_range){to->range.low / 1.1, fmax(2, to->range.high * 1.1)}
                                 : (nm_range){0, to->range.high * 1.02});
  nm_sketch_end(&to->sketch, &to->frame, nm_embedded_bars_gp);
}

// What a family's plot shows. Without the CPU's baseline, each platform is set against its own first parallel variant.
typedef struct view {
  bool uses_gain, has_all_sizes, has_all_variants;
} view;

static nm_estimate ratio_of(const view *shown, const nm_result *result) {
  return shown->uses_gain ? result->gain : result->speedup;
}

static const nm_result *base_of(const view *shown, const nm_result *result) {
  return shown->uses_gain ? result->first_parallel : result->baseline;
}

// Other than a baseline's over itself.
static bool has_ratio(const view *shown, const nm_lineup *at) {
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    if (nm_row_is_default(result->row) && base_of(shown, result) != result &&
        nm_estimate_known(ratio_of(shown, result)))
      return true;
  }
  return false;
}

// Either every size with something to show, or the largest.
static bool shows_case(const view *shown, const nm_topic *topic, int index) {
  for (int i = index + 1; i < topic->count && !shown->has_all_sizes; i++)
    if (has_ratio(shown, &topic->cases[i]))
      return false;
  return has_ratio(shown, &topic->cases[index]);
}

static int count_lines(const view *shown, const nm_topic *family, int length) {
  int lines = 0;
  NM_EACH (const nm_topic, topic, family, length)
    for (int i = 0; i < topic->count; i++) {
      if (!shows_case(shown, topic, i))
        continue;
      lines++;
      for (int j = 0; j < topic->cases[i].count; j++)
        lines += nm_row_is_default(topic->cases[i].results[j]->row);
    }
  return lines;
}

enum { CLASSIC, TUNED, PEER, ROLE_COUNT };

static int role_of(const nm_result *result) {
  return nm_text_equal(result->row->role, "peer") ? PEER : nm_text_equal(result->row->role, "tuned") ? TUNED : CLASSIC;
}

static bar bar_of(chart *to, const view *shown, const nm_result *result) {
  static const struct {
    int style;
    const char *name;
  } looks[2][ROLE_COUNT] = {{{4, "GPU classic"}, {2, "GPU tuned"}, {NM_STYLE_GREY, "peer"}},
                            {{5, "CPU classic"}, {1, "CPU tuned"}, {NM_STYLE_GREY, "peer"}}};
  const int cpu = result->platform->is_cpu, role = role_of(result);
  nm_sketch_legend(&to->sketch, looks[cpu][role].style, looks[cpu][role].name);
  return (bar){ratio_of(shown, result), looks[cpu][role].style};
}

static void add_result(chart *to, const view *shown, const nm_result *result, const bar *bars, int count) {
  const char *figure[2] = {nm_status_names[result->row->status]};
  if (result->row->status == NM_STATUS_PASS)
    nm_fill_ratio(&to->sketch.pool, figure, ratio_of(shown, result));
  add_line(to, nm_result_name(&to->sketch.pool, result), figure[0], bars, count);
}

// The fastest of each role as thin bars, named after the fastest of ours. What failed keeps its own line.
static void add_platform(chart *to, const view *shown, const nm_lineup *at, const nm_platform *platform) {
  const nm_result *best[ROLE_COUNT] = {0};
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    if (result->platform != platform || !nm_row_is_default(result->row))
      continue;
    if (shown->has_all_variants || result->row->status > NM_STATUS_PASS)
      add_result(to, shown, result, (bar[]){bar_of(to, shown, result)}, 1);
    else if (nm_result_beats(result, best[role_of(result)]))
      best[role_of(result)] = result;
  }
  bar bars[ROLE_COUNT];
  int count = 0;
  for (int role = 0; role < ROLE_COUNT; role++)
    if (best[role])
      bars[count++] = bar_of(to, shown, best[role]);
  const nm_result *ours = nm_lineup_fastest(at, platform), *named = ours ? ours : best[PEER];
  if (count && named)
    add_result(to, shown, named, bars, count);
}

static void add_case(chart *to, const view *shown, const nm_machine *machine, const nm_lineup *at) {
  nm_pool *pool = &to->sketch.pool;
  const char *heading = nm_pool_format(pool, "%s, %s", at->results[0]->row->benchmark, at->size);
  const nm_result *named = NULL;
  for (int i = 0; i < at->count; i++) {
    const nm_result *base = base_of(shown, at->results[i]);
    if (base && base != named)
      heading = nm_pool_format(pool, "%s%s %s at %s", heading, named ? "," : ": over", nm_result_name(pool, base),
                               nm_show_time(pool, base->time));
    named = base ? base : named;
  }
  add_heading(to, heading);
  for (int i = 0; i < machine->platform_count; i++)
    add_platform(to, shown, at, &machine->platforms[i]);
}

void nm_plot_speedups(nm_plots *plots, const nm_machine *machine, const nm_topic *family, int length) {
  view shown = {.has_all_sizes = true};
  shown.uses_gain = count_lines(&shown, family, length) == 0;
  const int lines = count_lines(&shown, family, length);
  if (lines == 0)
    return;
  shown.has_all_sizes = lines <= MOST_LINES;
  shown.has_all_variants = count_lines(&shown, family, length) <= MOST_LINES;
  const char *caption = shown.has_all_variants
                            ? "Speedup of each variant, with its 95% interval in black."
                            : "Speedup of the fastest classic, tuned and peer variants, with 95% intervals in black. "
                              "The name and the figure are those of the fastest that is not a peer.";
  chart to;
  begin_chart(&to, plots,
              (nm_plot){nm_plot_name(plots, "speedup", family->family, NULL), caption, machine, family->family});
  NM_EACH (const nm_topic, topic, family, length)
    for (int i = 0; i < topic->count; i++)
      if (shows_case(&shown, topic, i))
        add_case(&to, &shown, machine, &topic->cases[i]);
  to.frame.title = nm_pool_format(&to.sketch.pool, "%s: speedup%s", family->family,
                                  shown.has_all_variants ? "" : " of the fastest variant of each kind");
  to.frame.x_title = "Speedup (logarithmic)";
  end_chart(&to, true);
}

// A benchmark's fastest variant on one of the report's platforms.
typedef struct share {
  const nm_result *result;
  int platform;
} share;

static void find_shares(const nm_contender *contender, int place, nm_groups *benchmarks, nm_pool *pool) {
  const nm_machine *machine = contender->machine;
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    share *found = nm_pool_allocate(pool, 1, sizeof *found);
    *found = (share){nm_topic_fastest(topic, contender->platform), place};
    if (found->result && found->result->ceiling)
      nm_groups_add(benchmarks, found, "%s", topic->benchmark);
  }
}

static void add_shares(chart *to, const nm_group *shares, int platform_count) {
  bar bars[NM_MOST_PLATFORMS];
  for (int i = 0; i < platform_count; i++)
    bars[i] = (bar){NM_NO_ESTIMATE, i + 1};
  const share *one = shares->item[0];
  for (int i = 0; i < shares->count; i++) {
    one = shares->item[i];
    bars[one->platform].value = one->result->of_ceiling;
  }
  const char *figure = platform_count == 1 ? nm_show_share(&to->sketch.pool, bars[0].value) : "";
  add_line(to, one->result->row->benchmark, figure, bars, platform_count);
}

void nm_plot_shares(nm_plots *plots) {
  const nm_report *report = plots->report;
  nm_groups benchmarks = {0};
  nm_contender contenders[NM_MOST_PLATFORMS];
  const int count = nm_report_contenders(report, contenders);
  for (int i = 0; i < count && count <= NM_MOST_PLATFORMS; i++)
    find_shares(&contenders[i], i, &benchmarks, &plots->pool);
  if (benchmarks.count) {
    chart to;
    begin_chart(&to, plots,
                (nm_plot){.name = "share-of-ceiling",
                          .caption = "How near each benchmark's fastest variant comes, at its largest size, to the "
                                     "measured ceiling that binds it."});
    for (int i = 0; i < count; i++)
      nm_sketch_legend(&to.sketch, i + 1,
                       nm_platform_heading(&to.sketch.pool, report, contenders[i].machine, contenders[i].platform));
    for (int i = 0; i < benchmarks.count; i++)
      add_shares(&to, &benchmarks.group[i], count);
    to.frame.title = "Fastest variants against their ceilings";
    to.frame.x_title = "Share of the ceiling that binds the benchmark";
    end_chart(&to, false);
  }
  nm_groups_free(&benchmarks);
}
