// Contractions: statements that add products of two operands to a result, over loops that the result does not depend
// on.
#pragma once

#include "tiler/emit/program.h"

typedef struct nt_factor {
  const nt_expr *expr;
  bool divides;
} nt_factor;

typedef NT_LIST(nt_factor) nt_factors;

// ± the product of its factors. Scalars depend on neither a loop nor an array.
typedef struct nt_term {
  bool negative;
  nt_factors scalars, factors;
} nt_term;

typedef NT_LIST(nt_term) nt_terms;

// The four roles of a loop. Several loops in one role count as one, whose trips number theirs in order.
typedef enum { NT_BATCH, NT_ROW, NT_COLUMN, NT_DEPTH, NT_ROLE_COUNT } nt_loop_role;

typedef NT_LIST(int) nt_levels; // outermost first

// The triangle of a matrix that a statement's loops stay in, as the runtime's nm_part names it.
typedef struct nt_triangle {
  const char *part; // NULL: there is none
  isl_pw_aff *diagonal;
} nt_triangle;

typedef enum { NT_LEFT, NT_RIGHT, NT_RESULT, NT_MATRIX_COUNT } nt_matrix_role;

// The roles of the loops along each matrix's rows and columns.
extern const nt_loop_role nt_matrix_axes[NT_MATRIX_COUNT][2];

// A term, as scalars times a product of two operands.
typedef struct nt_product_term {
  bool negative;
  nt_factors scalars, operand[2];
} nt_product_term;

typedef struct nt_contraction {
  nt_job *job;
  nt_statement *statement;
  NT_LIST(nt_product_term) terms;
  const nt_type *type;     // of the arithmetic: the result's, or wider
  bool reads_result_array; // in an operand

  nt_levels levels[NT_ROLE_COUNT];
  nt_levels outer; // the result's loops that have no role, and stay loops

  // Set by nt_contraction_bound. The loops run through this box, less the triangles.
  isl_set *guard, *box; // the sizes at which there is a result; the instances in the box
  isl_pw_aff *first[NT_MAX_DEPTH], *trips[NT_MAX_DEPTH];
  nt_triangle triangle[NT_MATRIX_COUNT];

  // Set by nt_contraction_absorb: an earlier statement that scales the result by `beta`, or clears it.
  const nt_statement *start;
  isl_set *started; // the trips whose element it sets
  nt_term beta;
  bool overwrites;
} nt_contraction;

// terms.c

nt_loops nt_loops_of_access(const nt_access *access);
nt_loops nt_loops_of_factors(nt_factors factors);

// Those whose iterations write different elements, or different lives of a temporary.
nt_loops nt_loops_of_write(const nt_statement *statement);

// A statement's value as a sum of products, as far as that only regroups arithmetic in the type that it writes.
nt_terms nt_terms_of(nt_job *job, const nt_statement *statement);

// The same, but a term has at most two factors besides its scalars: those that the source multiplies last.
nt_terms nt_grouped_terms_of(nt_job *job, const nt_statement *statement);

// Whether a term is the element that its statement writes, times at most one scalar that is no wider. The runtime's
// beta rounds such a term as the source does.
bool nt_term_is_own_element(const nt_term *term);

// The reads in some factors, left to right.
nt_accesses nt_reads_of_factors(nt_job *job, nt_factors factors);

// The coefficient of a loop's counter in a subscript of an access that nt_access_is_linear.
long nt_subscript_step(const nt_access *access, int subscript, int level);
bool nt_access_is_linear(const nt_access *access);

// Whether a subscript adds the counters of two loops.
bool nt_access_is_window(const nt_access *access);

// The elements by which one iteration of a loop moves such an access.
const char *nt_level_stride(nt_job *job, const nt_access *access, int level);

// match.c

// Finds the terms and the roles of a statement that is in no cycle of dependences with another. Returns NULL, or why
// it is no contraction.
const char *nt_contraction_match(const nt_scop *scop, nt_statement *statement, nt_contraction *found);

// Whether the loops of a role step through an access as a single loop would.
bool nt_levels_are_even(const nt_contraction *c, nt_levels levels, const nt_access *access);

// Whether a step of the loop is a step of one element.
bool nt_level_is_contiguous(const nt_access *access, int level);

nt_loops nt_loops_of_levels(nt_levels levels);

// Some loops in the order of the last subscripts that they move; those that move none come first. `access` may be NULL.
nt_levels nt_levels_in_order_of(nt_job *job, const nt_access *access, nt_loops loops);

// bounds.c

// Sets the box's sides, `first` and `trips`, from the statement's own loops.
void nt_contraction_measure(nt_contraction *c);

// Once the roles are known: false unless the box and its triangles hold exactly the statement's instances.
bool nt_contraction_bound(nt_contraction *c);

// Takes over `start`, the last statement before it to touch the result's array, if that only scales or clears the
// result.
bool nt_contraction_absorb(nt_contraction *c, const nt_statement *start);

// Where in the box some instance of the statement has these counters.
isl_set *nt_contraction_shadow(const nt_contraction *c, nt_loops loops);

// write.c

// Appends its code to the program, and returns the bytes of work space that it needs.
const char *nt_contraction_write(nt_program *program, const nt_contraction *c);
