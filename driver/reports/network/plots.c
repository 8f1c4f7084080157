#include "driver/reports/embedded.h"
#include "driver/reports/network/section.h"
#include "driver/reports/network/tables.h"
#include "driver/reports/plots/sketch.h"
#include "driver/support/text.h"

#include <math.h>
#include <nestmark/indices.h>

enum { MOST_PLANES = 8, MOST_CELLS = 64, MOST_NAMES = 16 };

static void begin(nm_sketch *sketch, nm_plots *plots, const nm_plane *plane, const char *kind, const char *caption) {
  const char *name = nm_pool_format(&plots->pool, "net-%s-%s", kind, plane->transport);
  nm_sketch_begin(sketch, plots, (nm_plot){name, caption, .family = "net"});
  sketch->subtitle = nm_describe_plane(&sketch->pool, plane);
}

static void add_names(nm_sketch *sketch, const nm_launch *launch, int cells) {
  const int step = (int)nm_ceil_div(cells, MOST_NAMES);
  nm_sketch_block(sketch, "place, first host");
  for (int cell = 0; cell < cells; cell += step) {
    const nm_rank *rank = &launch->ranks[nm_ceil_div((int64_t)cell * launch->count, cells)];
    fprintf(sketch->data, "%.1f", cell + 0.5);
    nm_sketch_label(sketch, nm_sketch_fit(sketch, rank->record->host, 0.18));
  }
}

// A cell has the slowest of its streams, so that one slow port shows among thousands.
static void plot_pairs(nm_plots *plots, const nm_plane *plane) {
  const int ranks = plane->launch->count;
  const int cells = (int)nm_min(ranks, MOST_CELLS);
  nm_sketch sketch;
  begin(
      &sketch, plots, plane, "pairs",
      "A cell has the slowest stream between its ranks, and is empty if they never met. A slow port is a dark row and "
      "column; a thin uplink is a dark block.");
  double *slowest = nm_pool_allocate(&sketch.pool, (size_t)cells * cells, sizeof *slowest);
  double best = 0;
  NM_EACH (const nm_flow, flow, plane->flows, plane->flow_count) {
    double *cell = &slowest[(int64_t)flow->from * cells / ranks * cells + (int64_t)flow->to * cells / ranks];
    *cell = *cell > 0 ? fmin(*cell, flow->rate) : flow->rate;
    best = fmax(best, flow->rate);
  }
  nm_sketch_block(&sketch, "receiver, sender, GB/s");
  for (int sender = 0; sender < cells; sender++)
    for (int receiver = 0; receiver < cells; receiver++)
      if (slowest[sender * cells + receiver] > 0)
        fprintf(sketch.data, "%.1f\t%.1f\t%.6g\n", receiver + 0.5, sender + 0.5, slowest[sender * cells + receiver]);
  add_names(&sketch, plane->launch, cells);
  nm_sketch_number(&sketch, "cells", cells);
  nm_sketch_number(&sketch, "best", best);
  nm_sketch_end(&sketch,
                &(nm_frame){46, 42, NM_PLOT_HEADER + 48, 164, "net.bandwidth: one way, by pair",
                            "Rows send and columns receive", NULL},
                nm_embedded_pairs_gp);
}

static bool has_several_sizes(const nm_plane *plane, bool is_latency) {
  for (int p = 1; p < plane->point_count; p++)
    if (nm_is_latency(plane->points[p].test->benchmark) == is_latency &&
        nm_text_equal(plane->points[p].test->variant, plane->points[p - 1].test->variant))
      return true;
  return false;
}

static void plot_sizes(nm_plots *plots, const nm_plane *plane, bool is_latency) {
  nm_sketch sketch;
  nm_range sizes = {0};
  nm_range values = {0};
  const char *variant = "";
  begin(&sketch, plots, plane, is_latency ? "latency" : "bandwidth",
        "A line is the median over the pairs, and a bar their range.");
  NM_EACH (const nm_network_point, point, plane->points, plane->point_count) {
    const nm_record_row *test = point->test;
    const bool is_new = !nm_text_equal(variant, test->variant);
    if (nm_is_latency(test->benchmark) != is_latency || (is_new && sketch.legend_count == NM_STYLE_COLOURS))
      continue;
    if (is_new) {
      nm_sketch_block(&sketch, "bytes, median, least, most");
      nm_sketch_legend(&sketch, sketch.legend_count + 1,
                       nm_text_join(&sketch.pool, test->benchmark, " ", test->variant));
    }
    variant = test->variant;
    fprintf(sketch.data, "%.0f\t%.6g\t%.6g\t%.6g\n", point->bytes, point->median, point->least, point->most);
    nm_range_include(&sizes, point->bytes);
    nm_range_include(&values, point->least);
    nm_range_include(&values, point->most);
  }
  nm_sketch_number(&sketch, "lines", sketch.legend_count);
  nm_sketch_number(&sketch, "cached_up_to", 0);
  nm_sketch_array(&sketch, "cache_bytes", NULL, NULL, 0);
  nm_sketch_range(&sketch, "x_", (nm_range){sizes.low / 1.5, sizes.high * 1.5});
  nm_sketch_range(&sketch, "", is_latency ? nm_range_rounded(values) : (nm_range){0, 1.05 * values.high});
  nm_sketch_string(&sketch, "y_title", is_latency ? "µs" : "GB/s");
  nm_sketch_end(&sketch,
                &(nm_frame){36, 14, NM_PLOT_HEADER + 4, 125,
                            is_latency ? "Latency against size" : "Bus bandwidth against size", "Size of a message",
                            NULL},
                nm_embedded_sweep_gp);
}

static bool has_streams(const nm_plane *plane) {
  NM_EACH (const nm_network_point, point, plane->points, plane->flow_count ? plane->point_count : 0)
    if (nm_text_equal(point->test->variant, "one-way"))
      return true;
  return false;
}

void nm_plot_network(nm_plots *plots) {
  const nm_report *report = plots->report;
  for (int p = report->plane_count - 1; p >= 0 && p >= report->plane_count - MOST_PLANES; p--) {
    const nm_plane *plane = &report->planes[p];
    if (has_streams(plane))
      plot_pairs(plots, plane);
    for (int is_latency = 1; is_latency >= 0; is_latency--)
      if (has_several_sizes(plane, is_latency))
        plot_sizes(plots, plane, is_latency);
  }
}
