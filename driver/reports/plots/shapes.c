// The map of a launch-shape sweep: a column per block size, a row per variant and grid.
#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/reports/numbers.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_HEIGHT = 12 };

typedef struct cell {
  const nm_result *result;
  const char *row, *column;
} cell;

static cell place(nm_pool *pool, const nm_result *result) {
  cell at = {result, result->row->variant, "default"};
  char *rest = NULL, *params = nm_pool_format(pool, "%s", result->row->params);
  for (const char *part = strtok_r(params, ",", &rest); part; part = strtok_r(NULL, ",", &rest))
    if (strncmp(part, "block=", strlen("block=")) == 0)
      at.column = part + strlen("block=");
    else
      at.row = nm_text_join(pool, at.row, ", ", part);
  return at;
}

static int by_row(const void *left, const void *right) {
  return strverscmp(((const cell *)left)->row, ((const cell *)right)->row);
}

static int by_column(const void *left, const void *right) {
  return strverscmp(((const cell *)left)->column, ((const cell *)right)->column);
}

static double share_of(const nm_result *result, const nm_result *best) {
  return result == best ? 1 : fmin(0.9999, best->time.median / result->time.median);
}

static const char *show_share(nm_pool *pool, const nm_result *result, const nm_result *best) {
  if (result->row->status != NM_STATUS_PASS)
    return nm_status_names[result->row->status];
  return nm_pool_format(pool, "%.0f", floor(100 * share_of(result, best)));
}

// What each variant reaches when it chooses its own shape.
static const char *describe_defaults(nm_pool *pool, const nm_lineup *at, const nm_result *best) {
  const char *text = "";
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    const nm_estimate share = nm_estimate_ratio(best->time, result->time);
    if (result->platform == best->platform && nm_row_is_default(result->row) && nm_estimate_known(share))
      text =
          nm_text_join(pool, text, ", ", nm_pool_format(pool, "%s %.0f%%", result->row->variant, 100 * share.median));
  }
  return *text ? nm_pool_format(pool, "Defaults: %s", text) : "";
}

// Writes the block of names, and returns the width of the widest.
static double add_names(nm_sketch *sketch, const nm_groups *groups, bool are_rows) {
  double widest = 0;
  nm_sketch_block(sketch, "place, name");
  for (int i = 0; i < groups->count; i++) {
    const cell *first = groups->group[i].item[0];
    const char *name = nm_text_cut(&sketch->pool, are_rows ? first->row : first->column, 32);
    fprintf(sketch->data, "%g", i + 0.5);
    nm_sketch_label(sketch, name);
    widest = fmax(widest, nm_sketch_text_width(name));
  }
  nm_sketch_number(sketch, are_rows ? "rows" : "columns", groups->count);
  return widest;
}

static void draw(nm_sketch *sketch, const nm_lineup *at, cell *cells, int count, const nm_result *best) {
  nm_pool *pool = &sketch->pool;
  nm_groups rows = {0}, columns = {0};
  cell *in_columns = memcpy(nm_pool_allocate(pool, count, sizeof *cells), cells, count * sizeof *cells);
  qsort(in_columns, count, sizeof *cells, by_column);
  for (int i = 0; i < count; i++)
    nm_groups_add(&columns, &in_columns[i], "%s", in_columns[i].column);
  qsort(cells, count, sizeof *cells, by_row);
  nm_sketch_block(sketch, "column, row, share of the fastest shape's speed, text");
  NM_EACH (const cell, one, cells, count) {
    const int row = nm_groups_add(&rows, one, "%s", one->row);
    const int column = (int)(nm_groups_find(&columns, "%s", one->column) - columns.group);
    nm_run_range_include(&sketch->runs, one->result);
    const bool passed = one->result->row->status == NM_STATUS_PASS;
    fprintf(sketch->data, "%g\t%g\t%g", column + 0.5, row + 0.5, passed ? share_of(one->result, best) : 0);
    nm_sketch_label(sketch, show_share(pool, one->result, best));
  }
  const double left = add_names(sketch, &rows, true) + 8;
  add_names(sketch, &columns, false);
  const char *answer =
      nm_pool_format(pool, "Fastest: %s with %s, %s", best->row->variant, best->row->params,
                     nm_text_join(pool, nm_show_time(pool, best->time), " ", nm_show_interval(pool, best->time)));
  nm_sketch_string(sketch, "answer", nm_sketch_fit(sketch, answer, 1));
  nm_sketch_string(sketch, "defaults", nm_sketch_fit(sketch, describe_defaults(pool, at, best), 1));
  const char *title =
      nm_pool_format(pool, "%s, %s: launch shapes", best->row->benchmark, nm_show_named_size(pool, at->size));
  nm_sketch_end(sketch,
                &(nm_frame){left, 4, NM_PLOT_HEADER + 20, ROW_HEIGHT * rows.count, title,
                            "Block size; cells are % of the fastest shape", best->platform},
                nm_embedded_shapes_gp);
  nm_groups_free(&rows);
  nm_groups_free(&columns);
}

void nm_plot_shapes(nm_plots *plots, const nm_machine *machine, const nm_platform *platform, const nm_topic *topic) {
  NM_EACH (const nm_lineup, at, topic->cases, topic->count) {
    cell *cells = nm_pool_allocate(&plots->pool, at->count, sizeof *cells);
    const nm_result *best = NULL;
    int count = 0;
    for (int i = 0; i < at->count; i++) {
      const nm_result *result = at->results[i];
      if (result->platform != platform || !*result->row->params || nm_row_is_reference(result->row))
        continue;
      cells[count++] = place(&plots->pool, result);
      best = nm_result_beats(result, best) ? result : best;
    }
    if (!best)
      continue;
    nm_sketch sketch;
    const char *subject = nm_text_join(&plots->pool, topic->benchmark, "-", at->size);
    nm_sketch_begin(&sketch, plots,
                    (nm_plot){nm_plot_name(plots, "shapes", subject, platform),
                              "The speed of each launch shape, as a percentage of the fastest, which is outlined.",
                              machine, topic->family});
    draw(&sketch, at, cells, count, best);
  }
}
