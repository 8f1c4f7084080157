// A table whose cells each need only cells above them and to their left, and take a long total of terms from those:
// dynamic programming over intervals, and factorisations and inversions in any spelling.
//
// A cell's own statements have the coordinates (row, column), and those of a loop over terms (row, column, split). All
// three rise as the recurrence runs.
#pragma once

#include "tiler/patterns/recurrence/coordinates.h"
#include "tiler/patterns/reduction/reduction.h"

enum { NT_ROW, NT_COLUMN, NT_SPLIT, NT_MAX_TERM_LOOPS = 3 };

// A term reads the results of cells whose row, or column, is at most sign * split + offset.
typedef struct nt_reach {
  int axis, sign, offset;
} nt_reach;

typedef struct nt_terms {
  nt_placements statements;
  nt_total total;
  // Set where other results follow an extreme, as the place of a minimum does. The statements then run once, at the
  // split that wins.
  const nt_expr *candidate;
  nt_placements before_candidate;
  bool first_wins;
  const nt_access *left, *right; // a read that all cells of a row share, and one that a column's do; or NULL
  NT_LIST(nt_reach) reaches;
} nt_terms;

// One of a cell's own statements, or else a loop over terms.
typedef struct nt_table_part {
  nt_placements statements;
  nt_terms *terms;
} nt_table_part;

// A scalar whose values pass between cells gets an element for each of its lives.
typedef struct nt_spread_scalar {
  const nt_variable *scalar;
  nt_variable array;
  isl_multi_aff *element; // of the counters of a life
} nt_spread_scalar;

typedef struct nt_table {
  const nt_scop *scop;
  nt_placements all;
  NT_LIST(nt_table_part) parts; // in the order in which a cell runs them
  isl_set *cells;
  nt_variables privates;
  NT_LIST(nt_spread_scalar) spread; // the other privates are registers
  const nt_type *operand_type;
} nt_table;

const char *nt_match_table(nt_offer offer, nt_region *region);

// Sets the statements' coordinates and the parts, still in the source's order. `layout` leads from a matrix's
// subscripts to its cell. False if some statement belongs to no cell.
bool nt_place_in_table(nt_table *table, nt_statements statements, const char *layout);

// Completes all of a loop but its operands and reaches. False unless it only takes one total.
bool nt_read_terms(const nt_table *table, nt_terms *terms);

// From the coordinates to the element, and the array that has it; NULL for a register, or if that is not linear.
isl_multi_aff *nt_table_element(const nt_table *table, const nt_access *access, const nt_variable **array);
