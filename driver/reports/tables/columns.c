#include "driver/reports/tables/columns.h"

#include "driver/reports/numbers.h"
#include "driver/support/text.h"

#include <inttypes.h>

const nm_column nm_result_columns[NM_CELL_COUNT] = {
    [NM_CELL_BENCHMARK] = {"benchmark", NM_COLUMN_WORDS},
    [NM_CELL_SIZE] = {"size", NM_COLUMN_NUMBER},
    [NM_CELL_VARIANT] = {"variant", NM_COLUMN_WORDS},
    [NM_CELL_ROLE] = {"role", NM_COLUMN_WORDS},
    [NM_CELL_TIME] = {"time", NM_COLUMN_NUMBER},
    [NM_CELL_TIME + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_RATE] = {"rate", NM_COLUMN_NUMBER},
    [NM_CELL_RATE + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_SPEEDUP] = {"speedup", NM_COLUMN_NUMBER},
    [NM_CELL_SPEEDUP + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_GAIN] = {"gain", NM_COLUMN_NUMBER},
    [NM_CELL_GAIN + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_PEER] = {"vs peer", NM_COLUMN_NUMBER},
    [NM_CELL_PEER + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_CEILING] = {"ceiling", NM_COLUMN_NUMBER},
    [NM_CELL_CEILING + 1] = {"", NM_COLUMN_ANNEX},
    [NM_CELL_TRANSFERS] = {"with transfers", NM_COLUMN_NUMBER},
    [NM_CELL_GRID] = {"grid", NM_COLUMN_NUMBER},
    [NM_CELL_BLOCK] = {"block", NM_COLUMN_NUMBER},
    [NM_CELL_REGISTERS] = {"registers", NM_COLUMN_NUMBER},
    [NM_CELL_RUNS] = {"runs", NM_COLUMN_NUMBER},
    [NM_CELL_STATUS] = {"status", NM_COLUMN_WORDS},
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
  return nm_text_join(pool, text, ", ", nm_result_is_above_ceiling(result) ? "above ceiling" : "");
}

const char nm_gain_explanation[] =
    "Gain is the speedup over the first parallel variant that ran on the same device at that size.";

bool nm_result_has_own_gain(const nm_result *result) {
  return result->first_parallel && result->first_parallel != result->baseline;
}

static void fill_figures(nm_pool *pool, const char **cell, const nm_result *result) {
  cell[NM_CELL_TIME] = nm_show_time(pool, result->time);
  cell[NM_CELL_TIME + 1] = nm_show_interval(pool, result->time);
  cell[NM_CELL_RATE] = nm_show_number(pool, result->rate, "");
  nm_fill_ratio(pool, &cell[NM_CELL_SPEEDUP], result->speedup);
  if (nm_result_has_own_gain(result))
    nm_fill_ratio(pool, &cell[NM_CELL_GAIN], result->gain);
  if (nm_text_equal(result->row->role, "tuned"))
    nm_fill_ratio(pool, &cell[NM_CELL_PEER], result->over_peer);
  cell[NM_CELL_CEILING] = nm_show_result_share(pool, result);
  const bool is_cache_ceiling = result->ceiling && nm_result_is_cache_rate(result->ceiling);
  cell[NM_CELL_CEILING + 1] =
      nm_text_join(pool, nm_ceiling_name(result->ceiling), " ", is_cache_ceiling ? "cached" : "");
  cell[NM_CELL_TRANSFERS] = nm_show_time(pool, result->time_with_transfers);
  const nm_record_launch *launch = &result->row->launch;
  if (launch->kernels) {
    cell[NM_CELL_GRID] = show_extents(pool, launch->grid);
    cell[NM_CELL_BLOCK] = show_extents(pool, launch->block);
    cell[NM_CELL_REGISTERS] = nm_pool_format(pool, "%" PRId64, launch->registers);
  }
}

void nm_fill_result(nm_pool *pool, const char **cell, const nm_machine *machine, const nm_result *result) {
  cell[NM_CELL_VARIANT] = nm_text_join(pool, result->row->variant, " ", result->row->params);
  cell[NM_CELL_ROLE] = result->row->role;
  cell[NM_CELL_RUNS] = nm_show_runs(pool, machine, result);
  cell[NM_CELL_STATUS] = show_status(pool, result);
  if (result->row->status == NM_STATUS_PASS)
    fill_figures(pool, cell, result);
}
