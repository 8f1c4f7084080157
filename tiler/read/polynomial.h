// Polynomials with integer coefficients, whose unknowns are the parts of an expression that are no sum or product.
#pragma once

#include "tiler/read/syntax.h"

enum { NT_MAX_DEGREE = 6 };

typedef struct nt_term {
  long coefficient;
  int degree;
  int factors[NT_MAX_DEGREE]; // the numbers of its unknowns, ascending
} nt_term;

// Its terms have no coefficient 0, and descend in the graded order.
typedef NT_LIST(nt_term) nt_polynomial;

typedef struct nt_ring {
  nt_job *job;
  nt_position position; // of the expressions that it makes
  nt_exprs unknowns;
  int parts;      // of the expressions that it has read
  bool overflows; // a coefficient, a degree or a number of terms was too large, and the results mean nothing
} nt_ring;

nt_polynomial nt_polynomial_of_number(nt_ring *ring, long number);

// Takes an integer expression of a scop.
nt_polynomial nt_polynomial_of(nt_ring *ring, const nt_expr *expr);
nt_expr *nt_polynomial_as_expr(const nt_ring *ring, nt_polynomial polynomial);

// a + scale * b
nt_polynomial nt_polynomial_add(nt_ring *ring, nt_polynomial a, long scale, nt_polynomial b);
nt_polynomial nt_polynomial_multiply(nt_ring *ring, nt_polynomial a, nt_polynomial b);

// Leaves in `rest` the terms that the divisor's first does not divide.
nt_polynomial nt_polynomial_divide(nt_ring *ring, nt_polynomial dividend, nt_polynomial divisor, nt_polynomial *rest);

// Whether an expression of a scop changes from one iteration to another.
bool nt_expr_varies(const nt_expr *expr);

// Whether the ring takes it apart.
bool nt_is_ring_operation(const nt_expr *expr);
