// The roofline (Williams, Waterman and Patterson, 2009), from the ceilings that the run measured.
#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/text.h"

#include <string.h>

enum {
  LEFT = 40,
  RIGHT = 12,
  AREA_WIDTH = NM_PLOT_WIDTH - LEFT - RIGHT,
  AREA_HEIGHT = 175,
  MOST_ROOFS = 8,
  MOST_POINTS = 128
};

// In points from the plot's origin: the centre, and half the width and height.
typedef struct box {
  double x, y, half_width, half_height;
} box;

typedef struct point {
  const nm_result *result;
  double intensity, rate;
  const char *name; // NULL: a neighbour's label speaks for it
  box dot, label;
} point;

typedef struct roofline {
  const nm_result *bandwidth, *roofs[MOST_ROOFS];
  point points[MOST_POINTS];
  int roof_count, point_count;
  double peak;
  nm_range x, y;
} roofline;

static bool is_selected(const nm_machine *machine, const nm_result *probe) {
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count)
    if (nm_topic_fastest(topic, probe->platform) == probe)
      return true;
  return false;
}

// The figure that the table of ceilings has: the fastest probe at the largest size. A roof need not be selected.
static const nm_result *figure_of(const nm_machine *machine, const nm_group *probes) {
  const nm_result *best = probes->item[0];
  for (int i = 0; i < probes->count; i++) {
    const nm_result *probe = probes->item[i];
    if (is_selected(machine, probe))
      return probe;
    const int order = strverscmp(probe->row->size, best->row->size);
    best = order > 0 || (order == 0 && nm_result_beats(probe, best)) ? probe : best;
  }
  return best;
}

// Memory comes before any cache.
static bool is_better_slope(const nm_result *ceiling, const nm_result *best) {
  if (best && (best->flags & NM_FLAG_CACHED) != (ceiling->flags & NM_FLAG_CACHED))
    return best->flags & NM_FLAG_CACHED;
  return !best || ceiling->rate.median > best->rate.median;
}

// Only the ceilings that some row names are drawn: not the links, nor arithmetic that no benchmark uses.
static void collect_roofs(roofline *chart, const nm_machine *machine, const nm_platform *platform) {
  nm_groups named = {0}, ceilings = {0};
  NM_EACH (const nm_result, result, machine->results, machine->result_count)
    NM_EACH (const nm_record_ceiling, ceiling, result->row->ceilings, result->row->ceiling_count)
      nm_groups_add(&named, ceiling, "%s", ceiling->benchmark);
  NM_EACH (const nm_result, result, machine->results, machine->result_count)
    if (result->platform == platform && nm_row_is_default(result->row) && nm_estimate_known(result->rate) &&
        nm_groups_find(&named, "%s", result->row->benchmark))
      nm_groups_add(&ceilings, result, "%s", result->row->benchmark);
  NM_EACH (const nm_group, probes, ceilings.group, ceilings.count) {
    const nm_result *ceiling = figure_of(machine, probes);
    if (ceiling->row->unit == NM_UNIT_BYTES && is_better_slope(ceiling, chart->bandwidth))
      chart->bandwidth = ceiling;
    if (ceiling->row->unit == NM_UNIT_FLOPS && chart->roof_count < MOST_ROOFS) {
      chart->roofs[chart->roof_count++] = ceiling;
      chart->peak = fmax(chart->peak, ceiling->rate.median);
    }
  }
  nm_groups_free(&named);
  nm_groups_free(&ceilings);
}

static void collect_points(roofline *chart, const nm_machine *machine, const nm_platform *platform) {
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    const nm_result *best = nm_topic_fastest(topic, platform);
    if (!best || nm_row_is_ceiling(best->row) || best->row->unit == NM_UNIT_LAUNCHES)
      continue;
    const double rate = nm_result_rate(best, NM_UNIT_FLOPS).median;
    const double intensity = best->row->work[NM_UNIT_FLOPS] / best->row->work[NM_UNIT_BYTES];
    const char *name =
        topic->benchmark +
        (nm_text_equal(topic->family, "poly") ? strspn(topic->benchmark + strlen("poly"), ".") + strlen("poly") : 0);
    if (!isnan(rate) && isnormal(intensity) && chart->point_count < MOST_POINTS)
      chart->points[chart->point_count++] = (point){.result = best, .intensity = intensity, .rate = rate, .name = name};
  }
}

static double from_points(nm_range range, double length, double points) {
  return range.low * pow(range.high / range.low, points / length);
}

static void fit_axes(roofline *chart) {
  nm_range_include(&chart->x, 3 * chart->peak / chart->bandwidth->rate.median);
  nm_range_include(&chart->y, 1.5 * chart->peak);
  NM_EACH (const point, one, chart->points, chart->point_count) {
    nm_range_include(&chart->x, one->intensity / 2);
    nm_range_include(&chart->x, one->intensity * 2);
    nm_range_include(&chart->y, one->rate / 2);
    nm_range_include(&chart->y, one->rate * 1.5);
  }
  for (int i = 0; i < chart->roof_count; i++) {
    nm_range_include(&chart->x, chart->roofs[i]->rate.median / chart->bandwidth->rate.median / 3);
    nm_range_include(&chart->y, chart->roofs[i]->rate.median / 3);
  }
  chart->x = nm_range_rounded(chart->x);
  chart->y = nm_range_rounded(chart->y);
  NM_EACH (point, one, chart->points, chart->point_count)
    one->dot = (box){nm_range_place(chart->x, AREA_WIDTH, one->intensity),
                     nm_range_place(chart->y, AREA_HEIGHT, one->rate), 2, 2};
}

// "reduce.*.f32" for "reduce.sum.f32" and "reduce.min.f32"; NULL unless they differ in one part between two others.
static const char *common_name(nm_pool *pool, const char *a, const char *b) {
  const char *a_first = strchr(a, '.'), *a_last = strrchr(a, '.'), *b_first = strchr(b, '.'), *b_last = strrchr(b, '.');
  if (a_first == a_last || b_first == b_last || strncmp(a, b, a_first - a + 1) != 0 || !nm_text_equal(a_last, b_last))
    return NULL;
  return nm_pool_format(pool, "%.*s.*%s", (int)(a_first - a), a, a_last);
}

// Dots that touch share one label.
static void merge_labels(roofline *chart, nm_pool *pool) {
  NM_EACH (point, one, chart->points, chart->point_count)
    for (point *other = chart->points; other < one && one->name; other++) {
      if (!other->name || hypot(one->dot.x - other->dot.x, one->dot.y - other->dot.y) > 4)
        continue;
      const char *name = common_name(pool, other->name, one->name);
      if (name) {
        other->name = name;
        one->name = NULL;
      }
    }
}

static bool overlap(box a, box b) {
  return fabs(a.x - b.x) < a.half_width + b.half_width && fabs(a.y - b.y) < a.half_height + b.half_height;
}

static bool crosses_roof(const roofline *chart, box label) {
  const double slope = chart->bandwidth->rate.median;
  const double left = slope * from_points(chart->x, AREA_WIDTH, label.x - label.half_width - 1);
  const double right = slope * from_points(chart->x, AREA_WIDTH, label.x + label.half_width + 1);
  const double bottom = from_points(chart->y, AREA_HEIGHT, label.y - label.half_height - 1);
  const double top = from_points(chart->y, AREA_HEIGHT, label.y + label.half_height + 1);
  bool crosses = left < top && right > bottom && left < chart->peak && bottom < chart->peak;
  for (int i = 0; i < chart->roof_count; i++) {
    const double roof = chart->roofs[i]->rate.median;
    crosses |= right > roof && bottom < roof && roof < top;
  }
  return crosses;
}

// The point of the label's edge that is nearest to the dot.
static box leader_end(box dot, box label) {
  return (box){.x = fmin(fmax(dot.x, label.x - label.half_width), label.x + label.half_width),
               .y = fmin(fmax(dot.y, label.y - label.half_height), label.y + label.half_height)};
}

static bool leader_crosses(box dot, box label, box obstacle) {
  const box end = leader_end(dot, label);
  for (int step = 1; step < 16; step++)
    if (overlap((box){.x = dot.x + (end.x - dot.x) * step / 16, .y = dot.y + (end.y - dot.y) * step / 16}, obstacle))
      return true;
  return false;
}

// The labels before `one` have their places.
static double cost_of(const roofline *chart, const point *one, box label) {
  const box end = leader_end(one->dot, label);
  const bool is_outside = fabs(label.x - AREA_WIDTH / 2.0) + label.half_width > AREA_WIDTH / 2.0 ||
                          fabs(label.y - AREA_HEIGHT / 2.0) + label.half_height > AREA_HEIGHT / 2.0;
  double cost = hypot(end.x - one->dot.x, end.y - one->dot.y) + 1000 * is_outside + 100 * crosses_roof(chart, label);
  NM_EACH (const point, other, chart->points, chart->point_count) {
    cost += 300 * overlap(label, other->dot);
    if (other < one && other->name)
      cost += 1000 * overlap(label, other->label) + 60 * leader_crosses(one->dot, label, other->label) +
              60 * leader_crosses(other->dot, other->label, label);
  }
  return cost;
}

// Tries rings of places around the dot, and takes the nearest that covers nothing. Fails if all would cover
// another label or leave the plot.
static bool place_label(const roofline *chart, point *one) {
  const double half_width = nm_sketch_text_width(one->name) / 2 + 1, half_height = 3.6;
  double least = INFINITY;
  for (int reach = 3; reach < 64 && reach < least; reach += 4)
    for (int step = 0; step < 16; step++) {
      const double across = cos(step * M_PI / 8), up = -sin(step * M_PI / 8), side = fmax(fabs(across), fabs(up));
      const box label = {one->dot.x + across * reach + across / side * half_width,
                         one->dot.y + up * reach + up / side * half_height, half_width, half_height};
      const double cost = cost_of(chart, one, label) + (step % 4 != 0);
      if (cost < least) {
        least = cost;
        one->label = label;
      }
    }
  return least < 1000;
}

static void write_place(nm_sketch *sketch, const roofline *chart, box place) {
  fprintf(sketch->data, "\t%g\t%g", from_points(chart->x, AREA_WIDTH, place.x),
          from_points(chart->y, AREA_HEIGHT, place.y));
}

static void write_points(nm_sketch *sketch, roofline *chart) {
  nm_sketch_block(sketch, "operations per byte, GFLOP/s, cached, benchmark");
  NM_EACH (const point, one, chart->points, chart->point_count) {
    fprintf(sketch->data, "%g\t%g\t%d", one->intensity, one->rate, (one->result->flags & NM_FLAG_CACHED) != 0);
    nm_sketch_label(sketch, one->result->row->benchmark);
    nm_run_range_include(&sketch->runs, one->result);
    if (one->result->flags & NM_FLAG_CACHED)
      nm_sketch_legend(sketch, NM_STYLE_BLACK, "at a cached size");
  }
  merge_labels(chart, &sketch->pool);
  nm_sketch_block(sketch, "x and y of the dot, of the text and of the leader's end; text");
  NM_EACH (point, one, chart->points, chart->point_count) {
    if (!one->name)
      continue;
    one->name = nm_text_cut(&sketch->pool, one->name, 28);
    if (!place_label(chart, one)) {
      one->name = NULL;
      continue;
    }
    fprintf(sketch->data, "%g\t%g", one->intensity, one->rate);
    write_place(sketch, chart, one->label);
    write_place(sketch, chart, leader_end(one->dot, one->label));
    nm_sketch_label(sketch, one->name);
  }
}

static double add_roof(nm_sketch *sketch, const nm_result *ceiling) {
  nm_pool *pool = &sketch->pool;
  static const int contrasting_styles[1 + MOST_ROOFS] = {1, 2, 3, 7, 6, 4, 5, 8, 9};
  nm_sketch_legend(sketch, contrasting_styles[sketch->legend_count],
                   nm_pool_format(pool, "%s: %s", nm_ceiling_name(ceiling), nm_show_rate(pool, ceiling)));
  nm_run_range_include(&sketch->runs, ceiling);
  return ceiling->rate.median;
}

static void write_roofs(nm_sketch *sketch, const roofline *chart) {
  static const double least_distance = 2;
  double roofs[MOST_ROOFS], sharers[MOST_ROOFS] = {0}, turns[MOST_ROOFS] = {0};
  for (int i = 0; i < chart->roof_count; i++)
    roofs[i] = add_roof(sketch, chart->roofs[i]);
  for (int i = 0; i < chart->roof_count; i++)
    for (int j = 0; j < chart->roof_count; j++) {
      const bool is_near = fabs(nm_range_place(chart->y, AREA_HEIGHT, roofs[i]) -
                                nm_range_place(chart->y, AREA_HEIGHT, roofs[j])) < least_distance;
      sharers[i] += is_near;
      turns[i] += is_near && j < i;
    }
  nm_sketch_array(sketch, "roof", NULL, roofs, chart->roof_count);
  nm_sketch_array(sketch, "roof_sharers", NULL, sharers, chart->roof_count);
  nm_sketch_array(sketch, "roof_turn", NULL, turns, chart->roof_count);
}

void nm_plot_roofline(nm_plots *plots, const nm_machine *machine, const nm_platform *platform) {
  roofline chart = {0};
  collect_roofs(&chart, machine, platform);
  collect_points(&chart, machine, platform);
  if (!chart.bandwidth || !chart.roof_count || !chart.point_count)
    return;
  fit_axes(&chart);
  nm_sketch sketch;
  nm_sketch_begin(&sketch, plots,
                  (nm_plot){nm_plot_name(plots, "roofline", "", platform),
                            "Each benchmark's fastest variant at its largest size, under the measured ceilings. "
                            "A hollow point has arrays too small to defeat the caches. In a crowd some have no label.",
                            machine, NULL});
  nm_sketch_number(&sketch, "bandwidth", add_roof(&sketch, chart.bandwidth));
  write_roofs(&sketch, &chart);
  nm_sketch_number(&sketch, "peak", chart.peak);
  nm_sketch_range(&sketch, "x_", chart.x);
  nm_sketch_range(&sketch, "", chart.y);
  nm_sketch_string(&sketch, "y_title", nm_unit_names[NM_UNIT_FLOPS]);
  write_points(&sketch, &chart);
  nm_sketch_end(&sketch,
                &(nm_frame){LEFT, RIGHT, NM_PLOT_HEADER + 2, AREA_HEIGHT, "Roofline",
                            "Operations per byte that the loop must move", platform},
                nm_embedded_roofline_gp);
}
