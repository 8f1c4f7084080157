// A limit on the rounds' tests is held against each rank's best figure, so that a slow port's partners are not blamed.
// One on another size, or on a collective, is held against the launch's median.
#include "driver/fleet/network/network.h"

#include "driver/reports/network/tables.h"

static bool names_test(const nm_limit *limit, const char *model, const nm_record_row *row) {
  return row && model && nm_limit_names_model(limit, model) && nm_limit_names_test(limit, row);
}

static nm_grade grade_of(const nm_limit *limit, double value) {
  const bool is_below = value < limit->min;
  if (!is_below && !(value > limit->max))
    return NM_GRADE_PASS;
  return is_below != nm_is_latency(limit->benchmark) ? NM_GRADE_SLOW : NM_GRADE_HARDWARE;
}

static const char *describe_failure(nm_pool *pool, const nm_limit *limit, const char *subject, double value) {
  const bool is_below = value < limit->min;
  return nm_pool_format(pool, "%s %s %s, %s of %s, %s", subject, nm_show_figure(pool, value),
                        nm_network_unit(limit->benchmark), is_below ? "below the min" : "above the max", limit->where,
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
      const double value = nm_network_value(port->best[figure]);
      const nm_grade grade = grade_of(limit, value);
      if (grade == NM_GRADE_PASS)
        continue;
      nm_pool *pool = &fleet->pool;
      const char *subject = nm_text_join(pool, nm_name_port(pool, plane, r), " ", nm_port_figure_names[figure]);
      nm_find_slow_port(fleet, &test->of_rank[r], grade, port, figure, describe_failure(pool, limit, subject, value),
                        NULL);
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
    const nm_grade grade = grade_of(limit, point->median);
    const char *subject =
        nm_pool_format(&fleet->pool, "%s over %s at %s is", row->benchmark, nm_plane_title(plane), row->size);
    if (grade != NM_GRADE_PASS)
      nm_find(fleet, &test->findings, grade, NULL, "%s", describe_failure(&fleet->pool, limit, subject, point->median));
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
