// Where the source reads and assigns its variables.
#pragma once

#include "tiler/read/scop.h"

// Whether an expression as parsed, which may be NULL, holds the variable.
bool nt_expr_mentions(const nt_expr *expr, const nt_variable *variable);

// Whether an expression of a scop reads `variable`, or with NULL any memory.
bool nt_expr_reads(const nt_expr *expr, const nt_variable *variable);

// Whether the code assigns to a variable that `value`, an expression of a scop, reads.
bool nt_syntax_changes(const nt_syntax *syntax, const nt_expr *value);

// Whether the code reads or assigns the variable.
bool nt_syntax_mentions(const nt_syntax *syntax, const nt_variable *variable);

// The first loop in it, or NULL.
const nt_syntax *nt_syntax_find_loop(const nt_syntax *syntax);

// Whether the scalar is only read after an assignment in the same block or one around it, which no other follows
// there. So it is with an index that C89 declares once and several loops set.
bool nt_each_block_sets_its_own(const nt_function *function, const nt_variable *variable);

// Whether the code assigns the variable, counts with it or leaves a counter in it.
bool nt_syntax_assigns(const nt_syntax *syntax, const nt_variable *variable);

// Whether it assigns a variable that an expression as parsed holds.
bool nt_syntax_assigns_any(const nt_syntax *syntax, const nt_expr *expr);

// Puts another scalar, or an element, in a scalar's place.
void nt_syntax_replace(nt_syntax *syntax, const nt_variable *variable, const nt_expr *by);

// Whether the code may read the value that a scalar has when it starts.
bool nt_reads_old_value(const nt_syntax *syntax, const nt_variable *scalar);

// Whether the body may read, outside some part of it, the value that this part leaves in a scalar.
bool nt_is_read_after(const nt_syntax *body, const nt_syntax *part, const nt_variable *scalar);

// Sets nt_syntax.end, and counts each variable's reads and assignments.
void nt_number_uses(nt_syntax *body);
void nt_note_reads(const nt_expr *expr, int time);
