// All that a table can say of one result.
#pragma once

#include "driver/reports/tables/tables.h"

// A figure with an interval or a unit takes two columns.
enum {
  NM_CELL_BENCHMARK,
  NM_CELL_SIZE,
  NM_CELL_VARIANT,
  NM_CELL_ROLE,
  NM_CELL_TIME,
  NM_CELL_RATE = NM_CELL_TIME + 2,
  NM_CELL_SPEEDUP = NM_CELL_RATE + 2,
  NM_CELL_GAIN = NM_CELL_SPEEDUP + 2,
  NM_CELL_PEER = NM_CELL_GAIN + 2,
  NM_CELL_CEILING = NM_CELL_PEER + 2,
  NM_CELL_TRANSFERS = NM_CELL_CEILING + 2,
  NM_CELL_GRID,
  NM_CELL_BLOCK,
  NM_CELL_REGISTERS,
  NM_CELL_RUNS,
  NM_CELL_STATUS,
  NM_CELL_COUNT
};

extern const nm_column nm_result_columns[NM_CELL_COUNT];

// All but the benchmark, the size and the rate's unit, which a heading usually gives. The cells start as "".
void nm_fill_result(nm_pool *pool, const char **cell, const nm_machine *machine, const nm_result *result);

// Where a platform's first parallel variant is the baseline, the gain would only repeat the speedup.
bool nm_result_has_own_gain(const nm_result *result);
extern const char nm_gain_explanation[];
