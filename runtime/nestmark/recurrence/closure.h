// Floyd and Warshall's loops in blocks of pivots, on either target.
//
// In the source, a cell sees the pivot's row as it is after the pivot's own step if the cell lies below that row, and
// as it was before if it lies above; and likewise the pivot's column. The two differ where a cycle is negative. So a
// block of pivots first acts on its own rows and columns, and copies each both before and after its step. All other
// cells then take the whole block from those copies, in one pass.
#pragma once

#include "../tile.h"
#include "spans.h"

enum { NM_PIVOT_BLOCK = 64, NM_PIVOT_TILE = NM_PIVOT_BLOCK * NM_PIVOT_BLOCK };

typedef enum { NM_PIVOT_COLUMNS, NM_PIVOT_ROWS } nm_pivot_lines;

NM_INLINE int64_t nm_pivot_blocks(nm_span indices) {
  return nm_ceil_div(nm_span_length(indices), NM_PIVOT_BLOCK);
}

NM_INLINE nm_span nm_pivot_block(nm_span indices, int64_t number) {
  return nm_span_from(indices.begin + number * NM_PIVOT_BLOCK, NM_PIVOT_BLOCK, indices.end);
}

// One block needs no copies.
NM_INLINE int64_t nm_pivot_copies_length(nm_span indices) {
  return nm_pivot_blocks(indices) > 1 ? nm_times(nm_pivot_blocks(indices), 4 * (int64_t)NM_PIVOT_TILE) : 0;
}

// Where the copies of the pivots' lines start, for the part that crosses one block: [pivot][place in that block].
NM_INLINE int64_t nm_pivot_copy(nm_pivot_lines lines, bool after, int64_t block) {
  return (4 * block + 2 * (int64_t)lines + after) * NM_PIVOT_TILE;
}
