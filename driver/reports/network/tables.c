#include "driver/reports/network/tables.h"

#include "backends/backend.h"
#include "driver/reports/numbers.h"
#include "driver/support/text.h"

const char *nm_describe_plane(nm_pool *pool, const nm_plane *plane) {
  const nm_launch *launch = plane->launch;
  return nm_pool_format(pool, "%s between %d ranks, started %s", nm_plane_title(plane), launch->size, launch->started);
}

bool nm_is_headline(const nm_plane *plane, const nm_network_point *point) {
  const bool is_latency = nm_is_latency(point->test->benchmark);
  if (point == plane->points + (is_latency ? 0 : plane->point_count - 1))
    return true;
  return !nm_text_equal(point[is_latency ? -1 : 1].test->variant, point->test->variant);
}

void nm_write_network_sizes(const nm_document *document, const nm_plane *plane, bool is_brief) {
  static const nm_column columns[] = {{"test", NM_COLUMN_WORDS},     {"variant", NM_COLUMN_WORDS},
                                      {"message", NM_COLUMN_NUMBER}, {"unit", NM_COLUMN_WORDS},
                                      {"rows", NM_COLUMN_NUMBER},    {"worst", NM_COLUMN_NUMBER},
                                      {"median", NM_COLUMN_NUMBER},  {"best", NM_COLUMN_NUMBER}};
  nm_table table = {.note = "Latency is half a round trip. The rate of a collective is its bus bandwidth."};
  nm_pool *pool = &table.pool;
  table.caption = nm_pool_format(pool, "Network: %s", nm_describe_plane(pool, plane));
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  NM_EACH (const nm_network_point, point, plane->points, plane->point_count) {
    if (is_brief && !nm_is_headline(plane, point))
      continue;
    const bool is_latency = nm_is_latency(point->test->benchmark);
    const char **cell = nm_table_add_row(&table)->cell;
    *cell++ = point->test->benchmark;
    *cell++ = point->test->variant;
    *cell++ = nm_show_bytes(pool, point->bytes);
    *cell++ = nm_network_unit(point->test->benchmark);
    *cell++ = nm_pool_format(pool, "%d", point->count);
    *cell++ = point->count > 1 ? nm_show_figure(pool, is_latency ? point->most : point->least) : "";
    *cell++ = nm_show_figure(pool, point->median);
    *cell = point->count > 1 ? nm_show_figure(pool, is_latency ? point->least : point->most) : "";
  }
  nm_document_add_table(document, &table);
}

void nm_write_network_ports(const nm_document *document, const nm_plane *plane) {
  static const nm_column columns[1 + NM_PORT_FIGURE_COUNT] = {{"host", NM_COLUMN_WORDS},
                                                              {"sending GB/s", NM_COLUMN_NUMBER},
                                                              {"receiving GB/s", NM_COLUMN_NUMBER},
                                                              {"both ways GB/s", NM_COLUMN_NUMBER},
                                                              {"latency us", NM_COLUMN_NUMBER}};
  nm_table table = {.note = "Each figure is the best over all of the rank's partners."};
  nm_pool *pool = &table.pool;
  table.caption = nm_pool_format(pool, "Ports: %s", nm_describe_plane(pool, plane));
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  for (int r = 0; r < plane->launch->count; r++) {
    const char **cell = nm_table_add_row(&table)->cell;
    *cell++ = nm_rank_name(pool, plane->launch, &plane->launch->ranks[r]);
    for (int figure = 0; figure < NM_PORT_FIGURE_COUNT; figure++)
      *cell++ = nm_show_figure(pool, nm_network_value(plane->ports[r].best[figure]));
  }
  nm_document_add_table(document, &table);
}
