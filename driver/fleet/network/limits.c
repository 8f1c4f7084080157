// A limit on the rounds' tests is held against each rank's best figure, so that a slow port's partners are not blamed.
// One on another size, or on a collective, is held against the launch's median.
#include "driver/fleet/network/network.h"

#include "driver/reports/network/tables.h"

static bool names_test(const nm_limit *limit, const char *model, const nm_record_row *row) {
  return row && model && nm_limit_names_model(limit, model) && nm_limit_names_test(limit, row);
}

static void apply(nm_fleet *fleet, nm_findings *findings, const nm_limit *limit, const char *subject, double value) {
  const bool is_below = value < limit->min;
  if (!is_below && !(value > limit->max))
    return;
  nm_pool *pool = &fleet->pool;
  nm_find(fleet, findings, is_below != nm_is_latency(limit->benchmark) ? NM_GRADE_SLOW : NM_GRADE_HARDWARE, NULL,
          "%s %s %s, %s of %s, %s", subject, nm_show_figure(pool, value), nm_network_unit(limit->benchmark),
          is_below ? "below the min" : "above the max", limit->where,
          nm_show_figure(pool, is_below ? limit->min : limit->max));
}

static bool judge_ranks(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, const nm_limit *limit) {
  bool has_matched = false;
  for (int r = 0; r < test->launch->count; r++)
    for (nm_port_figure figure = 0; figure < NM_PORT_FIGURE_COUNT; figure++) {
      const nm_port_figures *port = &plane->ports[r];
      if (!names_test(limit, port->model, port->best[figure]))
        continue;
      has_matched = true;
      nm_pool scratch = {0};
      apply(fleet, &test->of_rank[r], limit,
            nm_text_join(&scratch, nm_name_port(&scratch, plane, r), " ", nm_port_figure_names[figure]),
            nm_network_value(port->best[figure]));
      nm_pool_free(&scratch);
    }
  return has_matched;
}

static bool judge_medians(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, const nm_limit *limit) {
  bool has_matched = false;
  NM_EACH (const nm_network_point, point, plane->points, plane->point_count) {
    const nm_record_row *row = point->test;
    if (row->round || !names_test(limit, row->device, row) || (!*limit->size && !nm_is_headline(plane, point)))
      continue;
    has_matched = true;
    apply(fleet, &test->findings, limit,
          nm_pool_format(&fleet->pool, "%s over %s at %s is", row->benchmark, nm_plane_title(plane), row->size),
          point->median);
  }
  return has_matched;
}

void nm_judge_network_limits(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, bool *is_used) {
  const nm_limits *limits = fleet->criteria->limits;
  for (int l = 0; limits && l < limits->network_count; l++) {
    is_used[l] |= judge_ranks(fleet, test, plane, &limits->network[l]);
    is_used[l] |= judge_medians(fleet, test, plane, &limits->network[l]);
  }
}
