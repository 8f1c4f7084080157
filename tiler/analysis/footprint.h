// How long loops and arrays can be, at any size.
#pragma once

#include "tiler/read/scop.h"

// Extents, in the sizes.
typedef NT_LIST(isl_pw_aff *) nt_shape;

// Whether, at all sizes, an array of this shape is tiny or at most NT_SMALL_FACTOR times as long as one of the
// function's parameters or local arrays.
enum { NT_SMALL_FACTOR = 4 };
bool nt_shape_is_affordable(const nt_scop *scop, nt_shape shape);

// The largest value that it has at any size, or `most` + 1 if that is larger or there is no largest.
long nt_largest_value(isl_pw_aff *value, long most);

// The most elements that a variable has, if it is small enough for a thread's stack at any size; otherwise 0.
long nt_stack_elements(const nt_variable *variable);

// A loop is short if it never has more iterations than this.
enum { NT_SHORT_LOOP = 16 };

// The most iterations of a loop that is short, and NT_SHORT_LOOP + 1 for any other.
long nt_loop_length(nt_job *job, const nt_statement *statement, int level);

// The same, if the loop moved inside all others. It is less where their bounds follow its counter.
long nt_length_if_innermost(nt_job *job, const nt_statement *statement, int level);
void nt_find_long_loops(nt_job *job, nt_statement *statement);

// The levels at which any of the statements has a long loop.
nt_loops nt_long_loops(nt_statements statements);

bool nt_writes_oversized(nt_statements statements);

// Those that the counter at one level takes in any of the statements.
isl_set *nt_loop_values(nt_job *job, nt_statements statements, int level);

// The elements that are sure to exist. The last row of an array with flattened subscripts may be short.
isl_set *nt_existing_elements(const nt_scop *scop, const nt_variable *array);
