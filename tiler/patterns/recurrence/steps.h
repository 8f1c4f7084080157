// Long chains of small steps, as they are recognised for the GPU. A step is a sequence of phases: statements that run
// once, and passes, which are parallel loops that may combine terms into totals. A team of threads runs a step, and
// meets between phases, so the whole chain is one launch.
//
// In a chain, one block runs all steps; the coordinates are (step, point).
//
// In a pipeline, as in Gram and Schmidt's, each step finishes a column, and then acts on all later ones. A block owns
// some columns, and takes the finished ones as they are announced. Those updates have the coordinates (column, pivot,
// point), and the other statements (column, point). Statements that run once have no point.
#pragma once

#include "tiler/patterns/recurrence/coordinates.h"
#include "tiler/patterns/reduction/reduction.h"

typedef struct nt_step_phase {
  nt_placements statements;
  bool is_pass;
  NT_LIST(nt_total) totals;
} nt_step_phase;

typedef struct nt_step {
  int rank; // of the coordinates before the point's
  nt_placements statements;
  NT_LIST(nt_step_phase) phases;
} nt_step;

typedef enum { NT_START, NT_UPDATE, NT_FINISH, NT_STEP_KINDS } nt_step_kind;

// An array of which each column belongs to one block. `dimension` is the subscript that runs along a column.
typedef struct nt_column_array {
  const nt_variable *array;
  int dimension;
  bool is_posted_as_written; // finishing a column writes all of it that later ones read
} nt_column_array;

typedef struct nt_steps {
  const nt_scop *scop;
  nt_step steps[NT_STEP_KINDS];    // a chain has only the last
  isl_set *columns;                // or a chain's steps
  nt_variables locals;             // scalars that live within one point
  nt_variables privates;           // of a pipeline: temporaries that live within one column, or one step
  bool looks_right;                // the source's outer loop runs over pivots, not columns
  nt_column_array resident;        // what the updates write, and the block keeps in shared memory
  NT_LIST(nt_column_array) posted; // what they read from finished columns, through contiguous copies
} nt_steps;

const char *nt_match_chain(nt_offer offer, nt_region *region);
const char *nt_match_pipeline(nt_offer offer, nt_region *region);

// Divides a step's statements into phases. False unless each loop is a pass.
bool nt_find_step_phases(nt_steps *region, nt_step *step);

// The order of a step; `order` receives its totals.
nt_plan *nt_step_plan(const nt_steps *region, const nt_step *step, nt_order *order);

// The kind of step that has the statement.
nt_step_kind nt_step_kind_of(const nt_steps *region, const nt_statement *statement);

// The coordinate that the access's subscript in `dimension` equals, of (column) and an update's (pivot); or -1.
int nt_column_coordinate(const nt_steps *region, const nt_access *access, int dimension);
