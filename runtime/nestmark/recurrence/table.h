// A table whose cells need only cells above them and to their left, on either target. Square tiles run in waves. Most
// of a cell's terms read only finished tiles: those are far, and a whole tile takes them as one product. The near ones
// follow cell by cell. The tiler supplies these functions, most of them for each of its nm_loops loops over terms:
//
//   nm_has_cell(row, column)
//   nm_splits_of(loop, row, column)        the splits at which the cell has a term
//   nm_finished_before(loop, row, column)  those whose terms need no cell from this row and this column on
//   nm_left_of(loop, row, split, is_read), nm_right_of(loop, split, column, is_read)
//                                          the operands; unless they are known to be read, 0 where no term does
//   nm_right_runs_along_splits(loop)       in memory
//   nm_term(loop, total, left, right, row, column, split), nm_identity(), nm_combine(total, total)
//   nm_cell(totals, row, column)           the cell's own statements, and its totals in their places among them
#pragma once

#include "../tile.h"
#include "spans.h"

enum { NM_TABLE_TILE = 32, NM_MOST_TERM_LOOPS = 3 };

typedef struct nm_table {
  nm_span rows, columns, fronts; // a front is the cells with one sum of row and column
} nm_table;

NM_INLINE nm_table nm_table_of(nm_span rows, nm_span columns, nm_span fronts) {
  const nm_table table = {rows, columns, fronts};
  return table;
}

// The waves that may have cells. A wave is the tiles with one sum of their two numbers.
NM_INLINE nm_span nm_table_waves(const nm_table *table) {
  const int64_t corner = table->rows.begin + table->columns.begin;
  return nm_span_between(nm_max((table->fronts.begin - corner) / NM_TABLE_TILE - 1, 0),
                         nm_ceil_div(table->fronts.end - corner, NM_TABLE_TILE));
}

// The rows of tiles that a wave crosses.
NM_INLINE nm_span nm_tiles_of_wave(const nm_table *table, int64_t wave) {
  const int64_t down = nm_ceil_div(nm_span_length(table->rows), NM_TABLE_TILE),
                across = nm_ceil_div(nm_span_length(table->columns), NM_TABLE_TILE);
  return nm_span_between(nm_max(wave - across + 1, 0), nm_min(wave + 1, down));
}

NM_INLINE nm_span nm_table_tile(nm_span all, int64_t number) {
  return nm_span_from(all.begin + number * NM_TABLE_TILE, NM_TABLE_TILE, all.end);
}

// Those of the splits that lie before `done`, or after it. All of them lie on one side of an empty span.
NM_INLINE nm_span nm_splits_outside(nm_span splits, nm_span done, bool after) {
  if (!nm_span_length(done))
    return nm_span_if(after, splits.begin, splits.end);
  return nm_span_within(splits,
                        after ? nm_span_between(done.end, splits.end) : nm_span_between(splits.begin, done.begin));
}
