// Forward and back substitution, as it is recognised:
//
//   sum(row) += term(weight(row, pivot), solved(pivot))    for each pivot < row
//   solved(row) = any function of sum(row)
//
// The update's coordinates are (row, pivot), and the other statements' (row); rows rise in the order in which they are
// solved. If there are many systems, all statements have a last coordinate for those.
#pragma once

#include "tiler/patterns/recurrence/coordinates.h"

typedef struct nt_substitution {
  const nt_scop *scop;
  bool has_systems;
  nt_placed update;
  nt_placements finish; // the other statements
  isl_set *unknowns;    // a box of (row) or (row, system)
  nt_accesses sums;     // the update's reads and write of the sum
  const nt_access *weight, *solved;
  nt_variables privates; // scalars that live within one row
  int sign;              // 1 or -1 if the term is that times weight times solved; otherwise 0
} nt_substitution;

const char *nt_match_substitution(nt_offer offer, nt_region *region);

// From (row, system) to the element that one of the update's accesses touches when its row, or its pivot, is that row.
isl_multi_aff *nt_element_of_row(const nt_substitution *s, const nt_access *access);
