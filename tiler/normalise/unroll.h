// Unrolls the short loops of some statements, and gives each copy the long loops around it for itself.
#pragma once

#include "tiler/analysis/conflicts.h"

// A statement at one iteration of each of its short loops.
typedef struct nt_copy {
  const nt_statement *statement;
  isl_multi_aff *counters; // [the outer counter, the long ones] -> S[counters]
  isl_set *domain;         // of those
} nt_copy;

// A short loop's counter stays within a few numbers, as in `d = -1; d <= 1`, or near that of a loop around it, as in
// `k = i - 1; k <= i + 1`.
typedef struct nt_short_loop {
  const nt_syntax *loop;
  int base; // the level of that loop, or -1
  int first, last;
} nt_short_loop;

typedef struct nt_unrolling {
  const nt_scop *scop;
  nt_statements statements;
  int outer_level; // of the loop that goes around all the copies, or -1; the statements share it
  int outer;       // the number of such loops: 0 or 1
  NT_LIST(nt_short_loop) short_loops;
  NT_LIST(nt_copy) copies; // in the order in which they run
} nt_unrolling;

// Finds the short loops, and makes no copies yet.
nt_unrolling nt_unrolling_of(const nt_scop *scop, nt_statements statements, int outer_level);

// False if that would take more than `most` copies.
bool nt_unroll(nt_unrolling *unrolling, int most);

// The levels of its loops that are neither outer nor short.
nt_loops nt_levels_left(const nt_unrolling *unrolling, const nt_statement *statement);

// Whether the loops left around `a` are also the first of those around `b`.
bool nt_loops_left_enclose(const nt_unrolling *unrolling, const nt_statement *a, const nt_statement *b);

// Whether the two accesses keep their order if the copies run one after another, each one's instances in any order.
bool nt_unrolling_keeps(const nt_unrolling *unrolling, const nt_conflict *conflict);
