// What the stages of the schedule for sweeps hand each other.
#pragma once

#include "tiler/emit/program.h"

// What the statements of a pass call the row and the column, whichever loops count them in the source.
#define NT_ROW_COUNTER "nm_i"
#define NT_COLUMN_COUNTER "nm_j"

// The stages of a pass over a matrix, in order.
typedef enum {
  NT_FIRST_VISIT,  // at each element
  NT_ROW_END,      // at each row, once its sums are known
  NT_SECOND_VISIT, // at each element again, while it is in a register or cache
  NT_COLUMN_END,   // at each column, once all rows are done
} nt_stage;

// The values of a counter, as expressions in the sizes.
typedef struct nt_span {
  const char *first, *count;
} nt_span;

typedef enum {
  NT_PER_ROW, // or the same everywhere
  NT_PER_COLUMN,
  NT_PER_ELEMENT,
} nt_operand_kind;

// An access, in the pass's counters. Two with the same text touch the same place.
typedef struct nt_operand {
  const nt_access *access;
  const char *text;
  nt_operand_kind kind;
  nt_stage stage; // at which it happens
  bool adds;      // it is the total of a sum, read or written to add the sum to it
  bool local;     // a scalar that lives for one element, so never in memory
} nt_operand;

// One way to run a statement within a pass.
typedef struct nt_step {
  const nt_statement *statement;
  nt_stage stage;
  nt_span rows, columns;        // `count` is NULL for the one that a statement in a single loop lacks
  const char *counters[2];      // the names of the statement's loops
  NT_LIST(nt_operand) operands; // one for each of the statement's accesses, so the write is last
} nt_step;

typedef NT_LIST(nt_step) nt_steps;

// Steps that share one trip through a matrix; or, with no steps, one statement that is left to `tiled`.
typedef struct nt_pass {
  nt_statements statements;
  nt_steps steps;
  nt_span rows, columns;
} nt_pass;

typedef NT_LIST(nt_pass) nt_passes;

// The read of `x` in `x = x + a - b`, if the statement has that form, in floating point, and reads x only there.
const nt_access *nt_sweeps_total(const nt_statement *statement);

// Whether a variable is a scalar of the source that lives for one trip of an inner loop.
bool nt_sweeps_is_local(const nt_variable *variable);

// The ways to run a statement within a pass, best first. There may be none.
nt_steps nt_sweeps_steps(const nt_program *program, const nt_statement *statement);

// Divides the statements into passes, and proves that legal. Returns NULL, or why it cannot.
const char *nt_sweeps_plan(const nt_program *program, nt_passes *passes);

// Adds the definitions and scratch memory of a pass to the program, and returns the code that runs it.
nt_code *nt_sweeps_write_pass(nt_program *program, const nt_pass *pass, int number);

static inline const nt_operand *nt_step_target(const nt_step *step) {
  return &step->operands.at[step->operands.count - 1];
}
