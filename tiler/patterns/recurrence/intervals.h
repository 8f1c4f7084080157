// Dynamic programming over intervals, as it is recognised. The cell (first, last) needs only cells within it, and
// combines a term for each way of splitting it:
//
//   total = operator over splits of term(left(first, split), right(split + shift, last))
//
// The statements of the inner loop have the coordinates (first, last, split), and the others (first, last).
#pragma once

#include "tiler/analysis/reductions.h"
#include "tiler/patterns/recurrence/coordinates.h"

typedef struct nt_intervals {
  const nt_scop *scop;
  nt_placements all;                  // in the source's order
  nt_placements before, terms, after; // its parts; the terms are the inner loop
  nt_accesses totals;                 // the update's reads and write of the total
  nt_update update;
  const nt_access *left, *right;
  const nt_access *cell; // a write of the table
  int shift;
  int lowest, highest, gap; // splits run from first + lowest to last + highest, where last - first >= gap
  isl_set *cells;
  nt_variables privates;
} nt_intervals;

// `left` or `right`, if the access reads the same as that; otherwise NULL.
const nt_access *nt_operand_of(const nt_intervals *v, const nt_access *access);

bool nt_touches_own_cell(const nt_intervals *v, const nt_access *access);

const char *nt_match_intervals(nt_offer offer, nt_region *region);
