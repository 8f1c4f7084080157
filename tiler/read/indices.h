// Rewrites that give each counter and each index one value, which the scop can then take as affine.
#pragma once

#include "tiler/read/syntax.h"

// Whether nothing that the expression reads changes while the code runs, and the code around it can compute it.
bool nt_is_fixed(const nt_syntax *body, const nt_expr *expr);

// Whether the variable only serves loops as their counter, and the parameters decide its last value.
bool nt_only_counts(const nt_syntax *body, const nt_variable *variable);

// Adds `i = n` after each loop whose counter is read later. Only function->counters are still left in by a loop.
void nt_settle_counters(nt_job *job, const nt_function *function);

// Makes one assignment of `left = i - 1; if (left < 0) left = 0;`.
void nt_merge_index_steps(nt_job *job, nt_syntax *syntax);
