// An LU factorisation without pivoting, as it is recognised.
#pragma once

#include "tiler/patterns/recurrence/wavefront.h"

// As nm_lu_form, in runtime/nestmark/recurrence/lu.h.
typedef enum { NT_UNIT_LOWER, NT_UNIT_UPPER, NT_SYMMETRIC } nt_lu_form;

typedef struct nt_lu {
  const nt_variable *matrix;
  isl_set *written;          // its elements
  isl_pw_aff *first, *order; // of the square on the diagonal that is factored, in the sizes
  nt_lu_form form;
  bool is_transposed; // Cholesky's factor is the upper triangle
} nt_lu;

// *match becomes an nt_lu.
const char *nt_match_lu(const nt_scop *scop, nt_statements statements, const void **match);
