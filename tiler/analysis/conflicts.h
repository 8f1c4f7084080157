// Accesses that touch the same element, where one of them writes it. Unlike dependences, they include pairs with
// another write between them, so they still hold once some of the accesses are reordered or given copies.
#pragma once

#include "tiler/read/scop.h"

typedef struct nt_conflict {
  const nt_access *access[2];
  isl_map *pairs; // from the instances of the first to those of the second
  // The levels, of those that both statements have, at which the counters of some pair differ. The second counts only
  // the pairs within one life of a temporary.
  nt_loops apart, apart_in_one_life;
} nt_conflict;

typedef NT_LIST(const nt_conflict *) nt_conflicts;

// Each pair of accesses stands once, and a write also with itself.
nt_conflicts nt_conflicts_among(const nt_scop *scop, nt_statements statements);

// Whether a statement of one group has a conflict with one of the other.
bool nt_statements_conflict(const nt_scop *scop, nt_statements a, nt_statements b);

// Those of the pairs that have the same counters at these levels.
__isl_give isl_map *nt_pairs_within(__isl_take isl_map *pairs, nt_loops levels);

// The levels below this number hold all of `levels`.
static inline int nt_depth_of_loops(nt_loops levels) {
  return levels ? 32 - __builtin_clz(levels) : 0;
}

// The `depth` outermost levels.
static inline nt_loops nt_outer_loops(int depth) {
  return depth > 0 ? (1U << depth) - 1 : 0;
}
