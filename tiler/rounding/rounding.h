// Writes the source again in the arithmetic of runtime/nestmark/rounding.h, for a benchmark's error bound. It follows
// the syntax and the scop as written (read/as_written.h), and so owes nothing to the transformations that it judges.
#pragma once

#include "tiler/analysis/dependences.h"
#include "tiler/emit/text.h"

// Which variables may hold a rounding error, and so are kept in cells.
typedef struct nt_tracking {
  nt_job *job;
  const nt_scop *scop;
  bool rounds;          // false if all of the arithmetic is exact
  bool careful;         // a rounded value meets a jump, such as a comparison, or there is an infinity
  nt_variables tracked; // every array parameter that is written is among them
  nt_variables sums;    // those of them whose cells have room for a sum
} nt_tracking;

nt_tracking nt_find_tracking(const nt_scop *written);

// Whether its value may have an error.
bool nt_is_tracked(const nt_tracking *tracking, const nt_expr *expr);

// Whether it is an `if` that rounding may decide.
bool nt_branches_on_errors(const nt_tracking *tracking, const nt_syntax *syntax);

typedef enum {
  NT_SMOOTH,    // approximated by the library
  NT_STEPPED,   // exact, with jumps
  NT_MAGNITUDE, // exact
  NT_EXTREME,   // exact: one of its arguments
  NT_FUSED,
} nt_function_kind;

nt_function_kind nt_kind_of_function(const nt_expr *call);

// The name of a call's function for doubles.
const char *nt_wide_function(nt_job *job, const nt_expr *call);

// The variables that hold a sum whose terms a variant could reorder.
nt_variables nt_find_sums(const nt_scop *written);

// Whether the statement adds to the element that it writes. `ends` is then the condition on the loop counters under
// which some other read sees the result, so that no later term can come before this one.
bool nt_continues_sum(const nt_scop *written, const nt_statement *statement, const char **ends);

// Whether the loop's iterations can run at once, given a copy each of the variables that it puts in `privates`.
bool nt_iterations_are_independent(const nt_scop *written, const nt_syntax *loop, int level, nt_variables *privates);

// Whether `inner` is a loop that the iterations of the loop `strip` can go through together, along the rows of its
// arrays; and how many such loops there are in `code`, outside its branches and other loops.
bool nt_is_common_loop(const nt_syntax *strip, const nt_syntax *inner);
int nt_count_common_loops(const nt_syntax *strip, const nt_syntax *code);

// A value in the code: as an nm_number, and in the source's type.
typedef struct nt_number {
  const char *number;
  const char *value;
} nt_number;

// Adds to `block`, which must be a scope of its own, what computes an expression as parsed.
nt_number nt_write_number(const nt_tracking *tracking, const nt_expr *expr, nt_code *block);

// The condition under which it can be computed where the source does not: no read overruns, and no division traps.
const char *nt_text_of_safety(nt_job *job, const nt_expr *expr);

// The name of a variable's cells; and the cell of a reference to it, with whether that is narrow, as two arguments.
const char *nt_cells_name(nt_job *job, const nt_variable *variable);
const char *nt_cell_arguments(nt_job *job, const nt_expr *reference);
bool nt_has_narrow_cells(const nt_variable *variable);

const char *nt_precision_of(const nt_type *type);

// The functions nm_track and nm_tracking_bytes of a descriptor. `parameters` declares the sizes and scalars, from
// nm_sizes. Returns whether some of the deepest loops run on one thread.
bool nt_emit_tracking(FILE *out, const nt_tracking *tracking, nt_codes parameters);
