// If-conversion: an `if` on data becomes assignments that always run, so `if (c) s += e;` is `s = c ? s + e : s`.
// `?:` evaluates only the operand that it chooses, so nothing is read or computed that the source skips.
// All expressions here are as parsed.
#pragma once

#include "tiler/read/syntax.h"

// The arm of an `if` on data that holds some code.
typedef struct nt_guard {
  const nt_syntax *branch;
  nt_expr *condition; // has the value that the source's had, at every assignment in the arm
  bool is_else;
  const struct nt_guard *outer;
} nt_guard;

// One assignment that does all that the `if` does; NULL unless each path through it is at most one assignment, all to
// one target. `may_skip` is set if some path has none.
const nt_syntax *nt_merge_arms(nt_job *job, const nt_syntax *branch, bool *may_skip);

// Whether an assignment before the last one in the `if` changes what its condition, an expression of a scop, reads.
bool nt_changes_its_condition(const nt_syntax *branch, const nt_expr *condition);

// Adds a temporary to the function, and returns the assignment that saves the condition in it.
const nt_syntax *nt_save_condition(nt_job *job, nt_function *function, const nt_syntax *branch);

// What an assignment under a guard gives its target. `is_private` says that nothing outside the arm reads that value.
nt_expr *nt_guarded_value(nt_job *job, const nt_syntax *assignment, const nt_guard *guard, bool is_private);
