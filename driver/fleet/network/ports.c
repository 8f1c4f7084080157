// A pair is as slow as the slower of its ports. So a rank's best figure, over many partners, is its own port's.
#include "driver/fleet/network/network.h"

// Streams in both directions disturb each other, and latency follows the hops, so both vary more among sound ports. A
// rank's best is therefore held against what is usual for all pairs, with a wide margin.
static const double DUPLEX_SHARE = 0.75, LATENCY_TIMES = 2;

// Of one port's rate, that all the ranks of a host together should reach.
static const double LINE_RATE_SHARE = 0.5;

const char *const nm_port_figure_names[NM_PORT_FIGURE_COUNT] = {"sends", "receives", "sends and receives",
                                                                "has a latency of"};

const char *nm_name_port(nm_pool *pool, const nm_plane *plane, int place) {
  const nm_launch *launch = plane->launch;
  const nm_rank *rank = &launch->ranks[place];
  const bool is_alone = nm_rank_name(pool, launch, rank) == rank->record->host;
  return is_alone ? nm_pool_format(pool, "over %s it", nm_plane_title(plane))
                  : nm_pool_format(pool, "over %s its rank %d", nm_plane_title(plane), rank->number);
}

void nm_find_slow_port(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_port_figures *port,
                       nm_port_figure figure, const char *text, const char *cause) {
  if (2 * port->disturbed_rows[figure] > port->rows[figure])
    nm_find(fleet, findings, grade == NM_GRADE_SLOW ? NM_GRADE_INCOMPLETE : grade, NULL,
            "%s. That was disturbed: another process or a CPU quota took processor time from the rank or its partners",
            text);
  else
    nm_find(fleet, findings, grade, NULL, "%s%s%s", text, cause ? ". Likely cause: " : "", cause ? cause : "");
}

static double rate_of(const nm_port_figures *port, nm_port_figure figure) {
  const double value = nm_network_value(port->best[figure]);
  return figure == NM_LATENCY ? 1 / value : value;
}

static const nm_like *add_like(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, const nm_group *ports,
                               nm_port_figure figure) {
  nm_like like = {.rates = nm_pool_allocate(&fleet->pool, ports->count, sizeof *like.rates)};
  for (int p = 0; p < ports->count; p++) {
    const nm_port_figures *port = ports->item[p];
    like.test = port->best[figure];
    like.rates[like.count++] = rate_of(port, figure);
  }
  nm_like_summarise(&like);
  test->likes = nm_grow(test->likes, test->like_count, sizeof *test->likes);
  test->likes[test->like_count] =
      (struct nm_port_like){plane, ((const nm_port_figures *)ports->item[0])->model, figure, like};
  return &test->likes[test->like_count++].like;
}

// The median of all the rows of the rounds that are like this one.
static double usual_value(const nm_plane *plane, const nm_record_row *row) {
  NM_EACH (const nm_network_point, point, plane->points, plane->point_count)
    if (point->test->round && nm_text_equal(point->test->variant, row->variant))
      return point->median;
  return NAN;
}

// Two ranks have only each other, so neither can be blamed.
static nm_grade grade_figure(const nm_like *like, nm_port_figure figure, double rate, double usual) {
  if (like->count < NM_FEWEST_TO_COMPARE || (figure == NM_DUPLEX && rate > DUPLEX_SHARE * usual))
    return NM_GRADE_PASS;
  if (figure == NM_LATENCY)
    return 1 / rate > LATENCY_TIMES * fmax(usual, 1 / like->median) ? NM_GRADE_WARN : NM_GRADE_PASS;
  return nm_like_grade(like, rate);
}

// A port that is slow one way is slow both ways, and is named once for that.
static void judge_figure(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, const nm_group *ports,
                         nm_port_figure figure) {
  nm_pool *pool = &fleet->pool;
  const nm_like *like = add_like(fleet, test, plane, ports, figure);
  const double usual = usual_value(plane, like->test);
  if (figure == NM_SENDING && nm_like_lead(like) > 0)
    nm_find(fleet, &test->findings, NM_GRADE_WARN, NULL,
            "over %s the best port sends %.1f times the median: most may be slow", nm_plane_title(plane),
            nm_like_lead(like));
  for (int p = 0; p < ports->count; p++) {
    const nm_port_figures *port = ports->item[p];
    const int place = (int)(port - plane->ports);
    nm_findings *findings = &test->of_rank[place];
    const double rate = rate_of(port, figure);
    const nm_grade grade = grade_figure(like, figure, rate, usual);
    if (grade == NM_GRADE_PASS || (figure >= NM_DUPLEX && findings->grade >= grade))
      continue;
    const char *name = nm_name_port(pool, plane, place);
    const char *text =
        figure == NM_LATENCY
            ? nm_pool_format(pool,
                             "%s has a latency of %s us with its best partner, where the median of all pairs is %s",
                             name, nm_show_figure(pool, 1 / rate), nm_show_figure(pool, usual))
            : nm_pool_format(pool, "%s %s %s GB/s with its best partner, %.1f%% below the median of %d like it, %s",
                             name, nm_port_figure_names[figure], nm_show_figure(pool, rate),
                             100 * (1 - rate / like->median), like->count, nm_show_figure(pool, like->median));
    nm_find_slow_port(fleet, findings, grade, port, figure, text,
                      figure == NM_LATENCY ? NULL : "its port, cable or slot");
  }
}

bool nm_port_reaches_likes(const nm_network_test *retest, int place, const nm_network_test *earlier) {
  NM_EACH (const struct nm_port_like, known, earlier->likes, earlier->like_count)
    NM_EACH (const nm_plane, plane, retest->planes, retest->plane_count) {
      const nm_port_figures *port = &plane->ports[place];
      if (nm_text_equal(plane->transport, known->plane->transport) && port->model &&
          nm_text_equal(port->model, known->model) &&
          grade_figure(&known->like, known->figure, rate_of(port, known->figure),
                       usual_value(known->plane, known->like.test)) == NM_GRADE_SLOW)
        return false;
    }
  return true;
}

// A fault that all ports share makes no outlier, as when the library falls back on the management network.
static void judge_against_line_rate(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane) {
  const nm_launch *launch = test->launch;
  double *shares = nm_allocate(launch->count, sizeof *shares);
  int count = 0;
  for (int r = 0; r < launch->count; r++) {
    const double line_rate = nm_active_ports(launch->ranks[r].record).least_gbit_s / 8;
    shares[count] = launch->rails * nm_network_value(plane->ports[r].best[NM_SENDING]) / line_rate;
    count += isfinite(shares[count]) != 0;
  }
  const double share = nm_estimate_median(shares, count).median;
  if (share < LINE_RATE_SHARE)
    nm_find(fleet, &test->findings, NM_GRADE_WARN, NULL,
            "over %s a host sends at %.0f%% of the rate of one InfiniBand or RoCE port: does the library use them, "
            "and is --size large enough?",
            nm_plane_title(plane), 100 * share);
  free(shares);
}

static bool is_measured(const nm_port_figures *port) {
  bool has_all = port->model;
  for (int figure = 0; figure < NM_PORT_FIGURE_COUNT; figure++)
    has_all = has_all && port->best[figure];
  return has_all;
}

void nm_judge_ports(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane) {
  nm_groups models = {0};
  for (int r = 0; r < test->launch->count; r++)
    if (is_measured(&plane->ports[r]))
      nm_groups_add(&models, &plane->ports[r], "%s", plane->ports[r].model);
    else if (test->of_rank[r].grade <= NM_GRADE_WARN)
      nm_find(fleet, &test->of_rank[r], NM_GRADE_INCOMPLETE, NULL, "%s lacks a validated figure",
              nm_name_port(&fleet->pool, plane, r));
  for (int m = 0; m < models.count; m++)
    for (nm_port_figure figure = 0; figure < NM_PORT_FIGURE_COUNT; figure++)
      judge_figure(fleet, test, plane, &models.group[m], figure);
  nm_groups_free(&models);
  judge_against_line_rate(fleet, test, plane);
}
