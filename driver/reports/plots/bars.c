// Speedups per family, and shares of the ceiling across all benchmarks.
#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/reports/numbers.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

// So many lines fill a column of a page.
enum { MOST_LINES = 72, LONGEST_LABEL = 32 };

// Characters for a benchmark and its size.
enum { ROOM_IN_LABEL = 28, ROOM_IN_HEADING = 36 };
static const double line_height = 8, thin_bar = 3.6, heading_height = 11;

// The axis ends here, lest one thread of a GPU squeeze all other bars together.
static const double least_speedup = 0.06;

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
  add_label(to, to->frame.area_height - line_height / 2, "heading", nm_sketch_fit(&to->sketch, text, 1.13));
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
  left = nm_text_cut(&to->sketch.pool, left, LONGEST_LABEL);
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
                  is_logarithmic ? (nm_range){fmax(least_speedup, to->range.low / 1.1), to->range.high * 1.1}
                                 : (nm_range){0, to->range.high * 1.02});
  nm_sketch_end(&to->sketch, &to->frame, nm_embedded_bars_gp);
}

// What a family's plot shows.
typedef struct view {
  const nm_machine *machine;
  const nm_topic *family;
  int length;
  bool has_all_sizes;
} view;

static bool is_shown(const nm_result *result, const nm_platform *platform) {
  return result->platform == platform && nm_row_is_default(result->row);
}

// That of a result which has a ratio other than a baseline's over itself; NULL if none has.
static const nm_result *baseline_at(const nm_lineup *at, const nm_platform *platform) {
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    if (is_shown(result, platform) && nm_local_baseline(result) != result &&
        nm_estimate_known(nm_local_speedup(result)))
      return nm_local_baseline(result);
  }
  return NULL;
}

// Either every size with something to show, or the largest.
static bool shows_case(const view *shown, const nm_topic *topic, const nm_lineup *at, const nm_platform *platform) {
  for (const nm_lineup *larger = at + 1; larger < topic->cases + topic->count && !shown->has_all_sizes; larger++)
    if (baseline_at(larger, platform))
      return false;
  return baseline_at(at, platform);
}

// With a line for each variant.
static int count_lines(const view *shown) {
  int lines = 0;
  NM_EACH (const nm_platform, platform, shown->machine->platforms, shown->machine->platform_count)
    NM_EACH (const nm_topic, topic, shown->family, shown->length)
      NM_EACH (const nm_lineup, at, topic->cases, topic->count) {
        if (!shows_case(shown, topic, at, platform))
          continue;
        lines++;
        for (int i = 0; i < at->count; i++)
          lines += is_shown(at->results[i], platform);
      }
  return lines;
}

enum { CLASSIC, TUNED, PEER, ROLE_COUNT };

static int role_of(const nm_result *result) {
  return nm_text_equal(result->row->role, "peer") ? PEER : nm_text_equal(result->row->role, "tuned") ? TUNED : CLASSIC;
}

static bar bar_of(chart *to, const nm_result *result) {
  static const struct {
    int style;
    const char *name;
  } looks[2][ROLE_COUNT] = {{{4, "GPU classic"}, {2, "GPU tuned"}, {NM_STYLE_GREY, "peer"}},
                            {{5, "CPU classic"}, {1, "CPU tuned"}, {NM_STYLE_GREY, "peer"}}};
  const int cpu = result->platform->is_cpu, role = role_of(result);
  nm_sketch_legend(&to->sketch, looks[cpu][role].style, looks[cpu][role].name);
  nm_run_range_include(&to->sketch.runs, result);
  return (bar){nm_local_speedup(result), looks[cpu][role].style};
}

static const char *figure_of(nm_pool *pool, const nm_result *result) {
  const char *figure[2] = {nm_status_names[result->row->status]};
  if (result->row->status == NM_STATUS_PASS)
    nm_fill_ratio(pool, figure, nm_local_speedup(result));
  return figure[0];
}

// Two runs give a very wide interval, whose whisker would otherwise suggest an erratic variant.
static const char *figure_with_runs(nm_pool *pool, const nm_result *result) {
  const nm_result *baseline = nm_local_baseline(result);
  const bool has_two_runs = nm_estimate_known(nm_local_speedup(result)) && baseline != result &&
                            (result->run_count == 2 || baseline->run_count == 2);
  return nm_text_join(pool, figure_of(pool, result), " ", has_two_runs ? "(2 runs)" : "");
}

// The names of the extents are left out where there is no room.
static const char *case_name(nm_pool *pool, const char *benchmark, const nm_lineup *at, int room) {
  const char *named = nm_text_join(pool, benchmark, ", ", nm_show_size(pool, at->size));
  return nm_text_width(named) <= room ? named : nm_text_join(pool, benchmark, ", ", nm_show_bare_size(pool, at->size));
}

static void add_variants(chart *to, const nm_topic *topic, const nm_lineup *at, const nm_platform *platform) {
  nm_pool *pool = &to->sketch.pool;
  const nm_result *baseline = baseline_at(at, platform);
  const char *over = baseline->platform == platform ? baseline->row->variant : nm_result_name(pool, baseline);
  add_heading(to, nm_pool_format(pool, "%s, %s: over %s, %s", case_name(pool, topic->benchmark, at, ROOM_IN_HEADING),
                                 platform->label, over, nm_show_time(pool, baseline->time)));
  for (int i = 0; i < at->count; i++)
    if (is_shown(at->results[i], platform))
      add_line(to, at->results[i]->row->variant, figure_with_runs(pool, at->results[i]),
               (bar[]){bar_of(to, at->results[i])}, 1);
}

// One line for the benchmark, with a thin bar for the fastest of each role. What failed keeps its own line.
static void add_fastest(chart *to, const nm_topic *topic, const nm_lineup *at, const nm_platform *platform) {
  nm_pool *pool = &to->sketch.pool;
  const char *own = topic->benchmark + strlen(topic->family);
  const char *name = case_name(pool, *own ? own + 1 : topic->benchmark, at, ROOM_IN_LABEL);
  const nm_result *best[ROLE_COUNT] = {0}, *ours = nm_lineup_fastest(at, platform);
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    if (is_shown(result, platform) && result->row->status > NM_STATUS_PASS)
      add_line(to, name, nm_text_join(pool, result->row->variant, " ", figure_of(pool, result)), NULL, 0);
    if (is_shown(result, platform) && result != nm_local_baseline(result) &&
        nm_result_beats(result, best[role_of(result)]))
      best[role_of(result)] = result;
  }
  bar bars[ROLE_COUNT];
  int count = 0;
  for (int role = 0; role < ROLE_COUNT; role++)
    if (best[role])
      bars[count++] = bar_of(to, best[role]);
  const char *winner = ours ? nm_text_cut(pool, ours->row->variant, LONGEST_LABEL / 2) : "";
  add_line(to, name, nm_text_join(pool, winner, " ", ours ? figure_of(pool, ours) : ""), bars, count);
}

static void add_platform(chart *to, const view *shown, const nm_platform *platform, bool has_all_variants) {
  const char *named = "";
  NM_EACH (const nm_topic, topic, shown->family, shown->length)
    NM_EACH (const nm_lineup, at, topic->cases, topic->count) {
      if (!shows_case(shown, topic, at, platform))
        continue;
      const char *baseline = nm_result_name(&to->sketch.pool, baseline_at(at, platform));
      if (!has_all_variants && !nm_text_equal(baseline, named))
        add_heading(
            to, nm_pool_format(&to->sketch.pool, "%s: the fastest of each role, over %s", platform->label, baseline));
      named = baseline;
      (has_all_variants ? add_variants : add_fastest)(to, topic, at, platform);
    }
}

void nm_plot_speedups(nm_plots *plots, const nm_machine *machine, const nm_topic *family, int length) {
  view shown = {machine, family, length, .has_all_sizes = true};
  const int lines = count_lines(&shown);
  if (lines == 0)
    return;
  shown.has_all_sizes = lines <= MOST_LINES;
  const bool has_all_variants = count_lines(&shown) <= MOST_LINES;
  const char *caption = has_all_variants
                            ? "Speedup of each variant, with its 95% interval in black."
                            : "Speedup of the fastest classic, tuned and peer variants, with 95% intervals in black. "
                              "On the right is the fastest that is not a peer.";
  chart to;
  begin_chart(&to, plots,
              (nm_plot){nm_plot_name(plots, "speedup", family->family, NULL), caption, machine, family->family});
  NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count)
    add_platform(&to, &shown, platform, has_all_variants);
  to.frame.title = nm_pool_format(&to.sketch.pool, "%s: speedup", family->family);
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
  bool is_above = false;
  for (int i = 0; i < shares->count; i++) {
    one = shares->item[i];
    bars[one->platform].value = one->result->of_ceiling;
    is_above |= nm_result_is_above_ceiling(one->result);
    nm_run_range_include(&to->sketch.runs, one->result);
  }
  const char *figure = platform_count == 1 ? nm_show_result_share(&to->sketch.pool, one->result)
                       : is_above          ? ">105%!"
                                           : "";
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
                          .caption =
                              "How near each benchmark's fastest variant comes, at its largest size, to the "
                              "measured ceiling that binds it. A share over 105% is marked with an exclamation mark."});
    for (int i = 0; i < count; i++)
      nm_sketch_legend(&to.sketch, i + 1,
                       nm_platform_heading(&to.sketch.pool, report, contenders[i].machine, contenders[i].platform));
    for (int i = 0; i < benchmarks.count; i++)
      add_shares(&to, &benchmarks.group[i], count);
    to.frame.title = "Fastest variants against their ceilings";
    to.frame.x_title = "Share of the binding ceiling";
    end_chart(&to, false);
  }
  nm_groups_free(&benchmarks);
}
