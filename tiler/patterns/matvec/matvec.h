// Matrix-vector products and their kin, fused into passes that read each matrix once: docs/patterns.md.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/analysis/dependences.h"
#include "tiler/emit/program.h"

typedef enum { NT_ROW_AXIS, NT_COLUMN_AXIS, NT_MATRIX_AXES } nt_matrix_axis;

// The stages of a pass over a matrix, in order.
typedef enum {
  NT_FIRST_VISIT,  // at each element
  NT_ROW_END,      // at each row, once its sums are known
  NT_SECOND_VISIT, // at each element again, while it is in a register or cache
  NT_COLUMN_END,   // at each column, once all rows are done
} nt_stage;

typedef enum {
  NT_PER_ROW, // or the same everywhere
  NT_PER_COLUMN,
  NT_PER_ELEMENT,
} nt_operand_kind;

// An access, as a pass sees it.
typedef struct nt_operand {
  const nt_access *access;
  isl_multi_aff *subscripts; // [row, column] -> [subscripts]; of a local, the counters of the iteration that owns it
  nt_operand_kind kind;
  nt_stage stage; // at which it happens
  bool adds;      // it is the total of a sum, read or written to add the sum to it
  bool local;     // a scalar that lives for one element, so never in memory
} nt_operand;

// One way to run a statement within a pass.
typedef struct nt_step {
  const nt_statement *statement;
  nt_stage stage;
  nt_matrix_axis axis[2];            // of each of the statement's loops
  nt_interval sides[NT_MATRIX_AXES]; // zeroed for the axis that a statement in a single loop lacks
  NT_LIST(nt_operand) operands;      // one for each of the statement's accesses, so the write is last
} nt_step;

typedef NT_LIST(nt_step) nt_steps;

// Steps that share one traversal of a matrix.
typedef struct nt_pass {
  int component_count; // how many of those offered it takes
  nt_statements statements;
  nt_steps steps;
  nt_interval sides[NT_MATRIX_AXES];
  // The sizes at which the matrix has elements. Only there may the pass run: at others the statements in single loops
  // may still have work, which is the caller's to do.
  isl_set *guard;
} nt_pass;

// Finds the longest pass that takes a prefix of `offered` and holds a sum. Returns NULL, or why there is none.
// `offered` holds strongly connected components, in an order in which they may run.
const char *nt_matvec_match(const nt_scop *scop, nt_components offered, nt_pass *pass);

// Adds the header, definitions, scratch memory and notes of a pass to the program. Returns the code that runs it, which
// the caller must put under the pass's guard.
nt_code *nt_matvec_write(nt_program *program, const nt_pass *pass);

// The rest is for the pattern's own files.

// The read of `x` in `x = x + a - b`, if the statement is in two loops, has that form, in floating point, and reads x
// only there.
const nt_access *nt_matvec_total(const nt_statement *statement);

// Whether a variable is a scalar of the source that lives for one iteration of an inner loop.
bool nt_matvec_is_local(const nt_variable *variable);

// The ways to run a statement within a pass, best first. There may be none.
nt_steps nt_matvec_steps(const nt_scop *scop, const nt_statement *statement);

// Whether they touch the same element, at every row and column.
bool nt_operands_coincide(const nt_operand *a, const nt_operand *b);

static inline const nt_operand *nt_step_target(const nt_step *step) {
  return &step->operands.at[step->operands.count - 1];
}
