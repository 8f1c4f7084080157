#include "driver/reports/tables/tables.h"

#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <inttypes.h>

// Each figure with an interval takes two columns.
enum {
  VARIANT,
  ROLE,
  TIME,
  RATE = TIME + 2,
  SPEEDUP,
  GAIN = SPEEDUP + 2,
  OVER_PEER = GAIN + 2,
  SHARE = OVER_PEER + 2,
  CEILING,
  WITH_TRANSFERS,
  GRID,
  BLOCK,
  REGISTERS,
  STATUS,
  COLUMN_COUNT
};

static const nm_column columns[COLUMN_COUNT] = {
    [VARIANT] = {"variant", NM_COLUMN_WORDS},
    [ROLE] = {"role", NM_COLUMN_WORDS},
    [TIME] = {"time", NM_COLUMN_NUMBER},
    [TIME + 1] = {"", NM_COLUMN_ANNEX},
    [RATE] = {"rate", NM_COLUMN_NUMBER},
    [SPEEDUP] = {"speedup", NM_COLUMN_NUMBER},
    [SPEEDUP + 1] = {"", NM_COLUMN_ANNEX},
    [GAIN] = {"gain", NM_COLUMN_NUMBER},
    [GAIN + 1] = {"", NM_COLUMN_ANNEX},
    [OVER_PEER] = {"vs peer", NM_COLUMN_NUMBER},
    [OVER_PEER + 1] = {"", NM_COLUMN_ANNEX},
    [SHARE] = {"ceiling", NM_COLUMN_NUMBER},
    [CEILING] = {"", NM_COLUMN_ANNEX},
    [WITH_TRANSFERS] = {"with transfers", NM_COLUMN_NUMBER},
    [GRID] = {"grid", NM_COLUMN_NUMBER},
    [BLOCK] = {"block", NM_COLUMN_NUMBER},
    [REGISTERS] = {"registers", NM_COLUMN_NUMBER},
    [STATUS] = {"status", NM_COLUMN_WORDS},
};

static const char *show_extents(nm_pool *pool, const int64_t extent[3]) {
  const char *text = nm_pool_format(pool, "%" PRId64, extent[0]);
  for (int i = 1; i < (extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1); i++)
    text = nm_pool_format(pool, "%s×%" PRId64, text, extent[i]);
  return text;
}

static const char *show_status(nm_pool *pool, const nm_result *result) {
  const char *text = nm_status_names[result->row->status];
  for (int bit = 0; bit < NM_FLAG_COUNT; bit++)
    if (result->flags & ~NM_FLAG_SERIAL & 1U << bit)
      text = nm_text_join(pool, text, ", ", nm_flag_names[bit]);
  return text;
}

// Where a platform's first parallel variant is the baseline, the gain would only repeat the speedup.
static bool has_own_gain(const nm_result *result) {
  return result->first_parallel && result->first_parallel != result->baseline;
}

static void fill_figures(nm_pool *pool, const char **cell, const nm_result *result) {
  cell[TIME] = nm_show_time(pool, result->time);
  cell[TIME + 1] = nm_show_interval(pool, result->time);
  cell[RATE] = nm_show_number(pool, result->rate, "");
  nm_fill_ratio(pool, &cell[SPEEDUP], result->speedup);
  if (has_own_gain(result))
    nm_fill_ratio(pool, &cell[GAIN], result->gain);
  if (nm_text_equal(result->row->role, "tuned"))
    nm_fill_ratio(pool, &cell[OVER_PEER], result->over_peer);
  cell[SHARE] = nm_show_share(pool, result->of_ceiling);
  const bool is_cache_ceiling = result->ceiling && nm_result_is_cache_rate(result->ceiling);
  cell[CEILING] = nm_text_join(pool, nm_ceiling_name(result->ceiling), " ", is_cache_ceiling ? "cached" : "");
  cell[WITH_TRANSFERS] = nm_show_time(pool, result->time_with_transfers);
  const nm_record_launch *launch = &result->row->launch;
  if (launch->kernels) {
    cell[GRID] = show_extents(pool, launch->grid);
    cell[BLOCK] = show_extents(pool, launch->block);
    cell[REGISTERS] = nm_pool_format(pool, "%" PRId64, launch->registers);
  }
}

static const char *name_with_time(nm_pool *pool, const char *relation, const char *name, const nm_result *result) {
  return nm_pool_format(
      pool, "%s %s, %s", relation, name,
      nm_text_join(pool, nm_show_time(pool, result->time), " ", nm_show_interval(pool, result->time)));
}

// `last` is the platform's last result; its first may be the reference, which has no neighbours.
static const char *section_title(nm_pool *pool, const nm_result *last) {
  const char *text = "";
  if (last->baseline)
    text = name_with_time(pool, "speedup over", nm_result_name(pool, last->baseline), last->baseline);
  else if (!nm_row_is_ceiling(last->row))
    text = "no baseline was measured";
  if (has_own_gain(last))
    text = nm_text_join(pool, text, "; ",
                        name_with_time(pool, "gain over", last->first_parallel->row->variant, last->first_parallel));
  if (last->peer)
    text = nm_text_join(pool, text, "; ", nm_pool_format(pool, "the peer is %s", last->peer->row->variant));
  return nm_text_join(pool, nm_pool_format(pool, "%s on %s", last->row->size, last->platform->label), ": ", text);
}

// Of a variant's swept shapes that passed, only the fastest is worth a line.
static void add_section(nm_table *table, const nm_lineup *at, const nm_result *const *results, int count) {
  nm_groups lines = {0};
  for (int i = 0; i < count; i++) {
    const nm_record_row *row = results[i]->row;
    const bool is_swept = *row->params && row->status == NM_STATUS_PASS;
    nm_groups_add(&lines, results[i], "%s\t%d", row->variant, is_swept ? -1 : i);
  }
  const nm_result *fastest = nm_lineup_fastest(at, results[0]->platform);
  nm_pool *pool = &table->pool;
  NM_EACH (const nm_group, line, lines.group, lines.count) {
    const nm_result *result = line->item[0];
    for (int i = 1; i < line->count; i++)
      result = nm_result_beats(line->item[i], result) ? line->item[i] : result;
    nm_table_row *row = nm_table_add_row(table);
    row->section = line == lines.group ? section_title(pool, results[count - 1]) : NULL;
    row->style = result->row->status > NM_STATUS_PASS ? NM_ROW_FAILED : result == fastest ? NM_ROW_BEST : NM_ROW_PLAIN;
    row->cell[VARIANT] = result->row->variant;
    row->cell[ROLE] = result->row->role;
    row->cell[STATUS] = show_status(pool, result);
    if (result->row->status == NM_STATUS_PASS)
      fill_figures(pool, row->cell, result);
    if (*result->row->params)
      row->cell[VARIANT] = nm_pool_format(pool, "%s %s", result->row->variant, result->row->params);
    if (line->count > 1)
      table->note =
          "A line with a launch shape is the fastest of that variant's sweep; the CSV report has all its points.";
    row->remark = *result->row->reason ? result->row->reason : NULL;
  }
  nm_groups_free(&lines);
}

nm_table nm_benchmark_table(const nm_machine *machine, const nm_topic *topic) {
  nm_table table = {0};
  table.caption = nm_pool_format(&table.pool, "%s on %s", topic->benchmark, nm_machine_title(&table.pool, machine));
  nm_table_add_columns(&table, columns, COLUMN_COUNT);
  table.columns[RATE].title = nm_unit_names[topic->cases[0].results[0]->row->unit];
  NM_EACH (const nm_lineup, at, topic->cases, topic->count)
    for (int first = 0, end = 0; first < at->count; first = end) {
      while (end < at->count && at->results[end]->platform == at->results[first]->platform)
        end++;
      add_section(&table, at, at->results + first, end - first);
    }
  return table;
}
