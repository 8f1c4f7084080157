// Maps, reductions and scans: docs/patterns.md.
//
// A region has independent rows, and a team of threads takes each through a sequence of phases. A phase is statements
// that run once for the row, or a pass: parallel loops over the row's points, which may combine terms into totals. All
// deeper loops run in the source's order within a point. A plain map, or a sum over everything, has one row.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/analysis/footprint.h"
#include "tiler/analysis/reductions.h"
#include "tiler/patterns/pattern.h"

extern const nt_pattern nt_fused_rows_pattern, // rows that several passes can keep on chip
    nt_reduction_pattern,                      // whatever else streams through memory
    nt_sequential_points_pattern; // what `tiled` would leave on one thread, or give too much scratch memory

// For the CPU: points whose own loops take the vector lanes. Those of the first are all short.
extern const nt_pattern nt_small_points_pattern, nt_batch_pattern;

// A value that a pass accumulates for each row.
typedef struct nt_total {
  const nt_access *element; // the write of an update; in a scan along an array, its read of the element before
  nt_operator op;
  bool replaces_nan;
  nt_accesses accesses; // by which the updates read and write it
  nt_accesses watchers; // the other reads of its running value
  bool in_array;        // each point writes its running value to an element of its own
} nt_total;

static inline bool nt_total_scans(const nt_total *total) {
  return total->in_array || total->watchers.count;
}

typedef struct nt_phase {
  nt_statements statements;
  nt_loops columns; // none: the statements run once for the row
  NT_LIST(nt_total) totals;
  nt_statements terms;          // of a pass that scans: the statements that give a point's contribution
  nt_variables privates;        // the temporaries that live within one point
  const struct nt_lanes *lanes; // of a batch; NULL where the lanes take neighbouring points
} nt_phase;

typedef struct nt_rows {
  const nt_scop *scop;
  nt_statements statements;
  nt_loops rows;
  NT_LIST(nt_phase) phases;
  nt_variables privates; // the temporaries that live within one row
} nt_rows;

// Whether it has no loops within a point.
static inline bool nt_is_flat(const nt_rows *region, const nt_phase *phase) {
  const int depth = nt_deepest_statements(region->scop->job, phase->statements).at[0]->depth;
  return nt_outer_loops(depth) == (region->rows | phase->columns);
}

// loops.c

// The counters at these levels of some instances, or of all that the statements have.
isl_set *nt_project_on(nt_job *job, isl_set *instances, nt_loops levels);
isl_set *nt_points_of(nt_job *job, nt_statements statements, nt_loops levels);

// Whether each statement has the same points, and those fill a box, whose `sides` are then set.
bool nt_fills_one_box(nt_job *job, nt_statements statements, nt_loops levels, nt_interval *sides);

// From the counters at these levels to the element; NULL if that depends on another counter.
isl_map *nt_element_at(nt_job *job, const nt_access *access, nt_loops levels);
bool nt_same_element_at(nt_job *job, const nt_access *a, const nt_access *b, nt_loops levels);

typedef enum { NT_STAYS, NT_ALONG_MEMORY, NT_ACROSS_MEMORY } nt_motion;
nt_motion nt_motion_of(const nt_access *access, int level);

// The one of the levels along which most of the statements' accesses run through memory; of equals, the innermost.
int nt_contiguous_level(nt_statements statements, nt_loops levels);

// Whether the loop writes so many neighbours that they should go to neighbouring lanes.
enum { NT_FEWEST_LANES = 8 };
bool nt_fills_lanes(nt_job *job, nt_statements statements, int level);

// Whether one access takes a new element at every point. Otherwise `tiled` can reuse the operands in registers.
bool nt_streams(nt_statements statements, nt_loops levels);

// coalescing.c

// How many of the pass's innermost loops run through each array as one loop would; at least 1.
int nt_coalescible_loops(const nt_rows *region, const nt_phase *pass);

// pass.c

// Completes a phase whose statements and columns are set. False unless its points are independent, apart from totals.
bool nt_analyse_pass(const nt_rows *region, nt_phase *pass);

// The total that the access reads or writes, or NULL.
const nt_total *nt_total_of(const nt_phase *pass, const nt_access *access);

// phases.c

// The loops of the statements in which they are independent, with no totals.
nt_loops nt_parallel_levels(const nt_scop *scop, nt_statements statements);

// Completes a region whose scop, statements and rows are set. False unless the rows are independent and each phase can
// run on a whole team.
bool nt_find_phases(nt_rows *region);

const nt_phase *nt_phase_of(const nt_rows *region, const nt_statement *statement);

// The levels at which a conflict's accesses can be apart, once the private temporaries have their copies.
nt_loops nt_apart_in(const nt_rows *region, const nt_phase *pass, const nt_conflict *conflict);

// Whether it writes something that a row has one of.
bool nt_is_row_value(const nt_rows *region, const nt_access *access);

nt_order nt_rows_order(const nt_rows *region);

// match.c

// Whether neighbouring threads should take neighbouring rows, not neighbouring points of one.
bool nt_rows_lie_side_by_side(const nt_rows *region);

// The level along which an array lies that the lines of a map cross, as in a transposition; or -1.
int nt_crossing_level(const nt_phase *pass);

// A map's first write to an array; NULL if it has none.
const nt_access *nt_leading_write(const nt_phase *pass);

// Whether the region is a map over a box that writes along one loop, and reads along the innermost of the others.
bool nt_turns(const nt_rows *region, const nt_phase *pass);
int nt_written_level(const nt_phase *pass);

// totals.c

// OpenMP's clause for a loop whose lanes or threads each have a `part` of the total.
const char *nt_reduction_clause(nt_job *job, const nt_total *total, const char *part);

// write.c

void nt_write_rows(nt_program *program, const nt_region *region);
