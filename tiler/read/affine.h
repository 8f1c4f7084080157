// From expressions to isl's quasi-affine functions and sets.
#pragma once

#include "tiler/read/scop.h"

enum { NT_LARGE_SIZE = 1000 };

typedef struct nt_affine {
  nt_job *job;
  nt_scop *scop;      // receives derived sizes and assumptions
  bool derives_sizes; // a product or quotient of sizes becomes a size
  isl_set *where;     // gives the space: one dimension per enclosing loop
  bool known_sizes;   // an integer parameter that is not yet a size does not become one
  int named_nodes;    // of the definitions that it has followed
  // Set where the expression is not affine; the result is then NULL.
  const nt_expr *culprit;
  const char *reason;
} nt_affine;

// These take expressions whose counters and accesses are resolved.
__isl_give isl_pw_aff *nt_affine_value(nt_affine *affine, const nt_expr *expr);
__isl_give isl_set *nt_affine_condition(nt_affine *affine, const nt_expr *expr);

// Fails the job if the expression was not affine.
void nt_affine_report(const nt_affine *affine, const char *what);

// Makes a size of each integer parameter in an expression of a scop.
void nt_make_sizes(const nt_expr *expr);

typedef enum { NT_FLOOR, NT_TRUNCATE, NT_UNSIGNED } nt_rounding;

// The quotient by a size, in a few constant pieces, as that of `(i + 1) % n` is 0 or 1. The scop is then valid only
// where there are no others. NULL if the loops themselves give it more.
__isl_give isl_pw_aff *nt_few_wraps(nt_affine *affine, isl_pw_aff *dividend, isl_pw_aff *divisor, nt_rounding rounding);

// Dimension `level` of a set's space, as a function on that space.
__isl_give isl_pw_aff *nt_dimension_of(isl_set *set, int level);

// Whether `value` is the same number everywhere, and no further than `most` from 0. Only then is `number` set.
bool nt_is_number(isl_pw_aff *value, int most, int *number);

// Whether the set has a point at which no size is below `least`.
bool nt_holds_at_sizes_from(isl_set *set, int least);
