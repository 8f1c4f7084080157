// Dynamic programming over intervals, on either target. Square tiles of cells (first, last) run by their distance from
// the diagonal. For most of a cell's splits both operands lie in finished tiles: those are far, and a whole tile takes
// them as one product. The near ones follow cell by cell.
#pragma once

#include "../tile.h"
#include "spans.h"

enum { NM_INTERVAL_TILE = 32 };

// A cell with last - first >= gap has the splits from first + lowest to last + highest. Its operands at one of them are
// the cells (first, split) and (split + shift, last).
typedef struct nm_intervals {
  nm_span firsts, lasts;
  int lowest, highest, gap, shift;
} nm_intervals;

NM_INLINE nm_intervals nm_intervals_of(nm_span firsts, nm_span lasts, int lowest, int highest, int gap, int shift) {
  const nm_intervals shape = {firsts, lasts, lowest, highest, gap, shift};
  return shape;
}

// Along the diagonal.
NM_INLINE int64_t nm_interval_tiles(const nm_intervals *shape) {
  return nm_ceil_div(shape->lasts.end - shape->firsts.begin, NM_INTERVAL_TILE);
}

typedef struct nm_interval_tile {
  nm_span firsts, lasts, far;
} nm_interval_tile;

NM_INLINE nm_interval_tile nm_interval_tile_at(const nm_intervals *shape, int64_t number, int64_t distance) {
  const int64_t top = shape->firsts.begin + number * NM_INTERVAL_TILE, bottom = top + NM_INTERVAL_TILE;
  const int64_t left = top + distance * NM_INTERVAL_TILE;
  const nm_interval_tile tile = {nm_span_from(top, NM_INTERVAL_TILE, shape->firsts.end),
                                 nm_span_within(nm_span_between(left, left + NM_INTERVAL_TILE), shape->lasts),
                                 nm_span_if(distance > 1, bottom + nm_max(-shape->shift, shape->lowest - 1),
                                            left + nm_min(shape->highest + 1, 0))};
  return tile;
}

// The splits of a cell that come before the far ones, or after them.
NM_INLINE nm_span nm_near_splits(const nm_intervals *shape, nm_span far, int64_t first, int64_t last, bool after) {
  const nm_span all = nm_span_if(last - first >= shape->gap, first + shape->lowest, last + shape->highest + 1);
  return nm_span_within(all, after ? nm_span_between(far.end, all.end) : nm_span_between(all.begin, far.begin));
}
