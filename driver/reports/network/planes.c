#include "driver/reports/network/planes.h"

#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Far above the 64 rounds of the largest launch that MPI can number.
enum { MOST_ROUNDS = 100 };

bool nm_is_latency(const char *benchmark) {
  return nm_text_equal(benchmark, "net.latency");
}

double nm_network_value(const nm_record_row *row) {
  if (!row)
    return NAN;
  return nm_is_latency(row->benchmark) ? 1e6 * row->time.median : row->work[NM_UNIT_BYTES] / 1e9 / row->time.median;
}

const char *nm_network_unit(const char *benchmark) {
  return nm_is_latency(benchmark) ? "us" : nm_unit_names[NM_UNIT_BYTES];
}

const char *nm_plane_title(const nm_plane *plane) {
  return nm_text_equal(plane->transport, "mpi") ? "MPI" : "NCCL";
}

static void add_to_port(nm_port_figures *port, nm_port_figure figure, const nm_record_row *row) {
  port->rows[figure]++;
  port->disturbed_rows[figure] += nm_row_is_disturbed(row);
  if (!port->best[figure] || row->time.median < port->best[figure]->time.median)
    port->best[figure] = row;
}

static void add_round_row(nm_plane *plane, int own, const nm_record_row *row) {
  const nm_rank *peer = nm_launch_peer(plane->launch, row);
  if (!peer || row->round > MOST_ROUNDS)
    return;
  const int other = (int)(peer - plane->launch->ranks);
  const bool is_one_way = nm_text_equal(row->variant, "one-way");
  const nm_port_figure shared = nm_is_latency(row->benchmark) ? NM_LATENCY : NM_DUPLEX;
  add_to_port(&plane->ports[own], is_one_way ? NM_SENDING : shared, row);
  add_to_port(&plane->ports[other], is_one_way ? NM_RECEIVING : shared, row);
  plane->ports[own].model = row->device;
  plane->rounds = row->round > plane->rounds ? row->round : plane->rounds;
  if (!is_one_way)
    return;
  plane->flow_bytes = row->work[NM_UNIT_BYTES];
  plane->flows = nm_grow(plane->flows, plane->flow_count, sizeof *plane->flows);
  plane->flows[plane->flow_count++] = (nm_flow){own, other, row->round, nm_network_value(row)};
}

static nm_network_point describe_point(const nm_group *rows) {
  double *values = nm_allocate(rows->count, sizeof *values);
  for (int r = 0; r < rows->count; r++)
    values[r] = nm_network_value(rows->item[r]);
  nm_sort_rising(values, rows->count);
  const nm_network_point point = {rows->item[0],
                                  nm_message_bytes(rows->item[0]),
                                  values[0],
                                  nm_estimate_median(values, rows->count).median,
                                  values[rows->count - 1],
                                  rows->count};
  free(values);
  return point;
}

// Latency, and then the streams, from one way to all ways.
static int place_in_order(const nm_record_row *test) {
  static const char *const variants[] = {"ping-pong", "one-way", "both-ways", "sum", "exchange", NULL};
  int place = 0;
  while (variants[place] && !nm_text_equal(variants[place], test->variant))
    place++;
  return place;
}

static int by_test_and_size(const void *left, const void *right) {
  const nm_network_point *a = left;
  const nm_network_point *b = right;
  const int order = place_in_order(a->test) - place_in_order(b->test);
  return order ? order : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static nm_plane describe_plane(nm_pool *pool, const nm_launch *launch, const char *transport) {
  nm_plane plane = {launch, transport, .ports = nm_pool_allocate(pool, launch->count, sizeof *plane.ports)};
  nm_groups tests = {0};
  for (int r = 0; r < launch->count; r++)
    NM_EACH (const nm_record_row, row, launch->ranks[r].record->rows, launch->ranks[r].record->row_count) {
      if (row->status != NM_STATUS_PASS || !nm_text_equal(row->backend, transport) || !isnormal(nm_network_value(row)))
        continue;
      nm_groups_add(&tests, row, "%s\t%s\t%s", row->benchmark, row->variant, row->size);
      if (row->round)
        add_round_row(&plane, r, row);
    }
  nm_pool_keep(pool, plane.flows);
  plane.point_count = tests.count;
  plane.points = nm_pool_allocate(pool, tests.count, sizeof *plane.points);
  for (int t = 0; t < tests.count; t++)
    plane.points[t] = describe_point(&tests.group[t]);
  qsort(plane.points, plane.point_count, sizeof *plane.points, by_test_and_size);
  nm_groups_free(&tests);
  return plane;
}

int nm_find_planes(nm_pool *pool, const nm_launch *launch, nm_plane planes[NM_MOST_PLANES]) {
  static const char *const transports[NM_MOST_PLANES] = {"mpi", "nccl"};
  int count = 0;
  for (int t = 0; t < NM_MOST_PLANES; t++) {
    planes[count] = describe_plane(pool, launch, transports[t]);
    count += planes[count].point_count > 0;
  }
  return count;
}

// Returns whether any is left.
static bool keep_selected_points(const nm_selection *selection, nm_plane *plane) {
  const int count = plane->point_count;
  plane->point_count = 0;
  NM_EACH (const nm_network_point, point, plane->points, count)
    if (nm_selection_includes(selection, plane->launch->ranks->record, point->test))
      plane->points[plane->point_count++] = *point;
  return plane->point_count;
}

void nm_report_add_network(nm_report *report) {
  const nm_launches launches = nm_find_launches(&report->pool, report->set);
  report->planes = nm_pool_allocate(&report->pool, (size_t)NM_MOST_PLANES * launches.count, sizeof *report->planes);
  NM_EACH (const nm_launch, launch, launches.launch, launches.count) {
    nm_plane found[NM_MOST_PLANES];
    const int count = nm_find_planes(&report->pool, launch, found);
    for (int p = 0; p < count; p++)
      if (keep_selected_points(&report->selection, &found[p]))
        report->planes[report->plane_count++] = found[p];
  }
}
