// What the parts of the scop's builder share.
#pragma once

#include "tiler/read/affine.h"
#include "tiler/read/if_conversion.h"

// An access whose subscripts are found once all accesses to its array are known.
typedef struct nt_reference {
  const nt_expr *expr;
  nt_access *access;
  isl_set *domain; // the statement's instances; in an irregular one, with a dimension for each affine loop inside
  isl_set *where;  // those of them that may perform it
  NT_LIST(isl_pw_aff *) subscripts; // NULL for one that is not affine
} nt_reference;

typedef NT_LIST(nt_reference *) nt_references;

typedef struct nt_inner {
  const nt_variable *variable;
  nt_variable *copy;
} nt_inner;

// A site in the loop nest.
typedef struct nt_source_site {
  nt_scop *scop;
  nt_references *references;
  int depth;
  const nt_syntax *loop[NT_MAX_DEPTH];
  nt_loops descending;
  isl_set *domain; // the counters' values with which it is reached
  bool in_branch;
  const nt_guard *guard;   // the innermost `if` on data around it, or NULL
  const nt_syntax *block;  // the innermost one
  int next;                // the number of the statement after this one in it
  NT_LIST(nt_inner) inner; // within an irregular statement: its own variables
} nt_source_site;

// scop.c

// A copy in which each variable has become a counter, an access, or the expression that it names.
nt_expr *nt_resolve(const nt_source_site *at, const nt_expr *expr);

// Lets the target stand for the value from here on, if it is an integer that only counters and parameters decide.
bool nt_define_index(const nt_source_site *at, const nt_syntax *assignment, const nt_expr *value);

// One with no accesses yet, on a part of the site's domain. NULL after an error.
nt_statement *nt_begin_statement(const nt_source_site *at, nt_position position, isl_set *domain);

// loops.c

// Makes a site the one inside a loop. Returns NULL, or why the loop's bounds are not affine; the site is then
// unchanged.
const char *nt_enter_loop(nt_source_site *at, const nt_syntax *loop);

// references.c

void nt_find_extents(nt_scop *scop, nt_variable *variable);

// The statement's accesses in an expression that its instances `where` may evaluate.
typedef struct nt_evaluation {
  const nt_source_site *at;
  nt_statement *statement;
  isl_set *domain, *where;
  bool is_certain;
} nt_evaluation;

void nt_add_reads(nt_evaluation evaluation, const nt_expr *expr);
void nt_add_access(nt_evaluation evaluation, const nt_expr *expr, nt_access *access);

// The points of `where` at which a condition, which may read data, can have this truth.
isl_set *nt_where_possible(nt_scop *scop, isl_set *where, const nt_expr *condition, bool truth);

// Gives the accesses their subscripts, and the pointers their extents.
void nt_settle_references(nt_scop *scop, nt_references references);

// delinearise.c

// Gives an array with one subscript the dimensions that its references step through, if there are any. Returns why
// there are none although a subscript has a pitch, or NULL.
const char *nt_delinearise(nt_scop *scop, nt_variable *array, nt_references references);

// irregular.c

// Whether a loop's body should be one irregular statement.
bool nt_is_irregular_body(const nt_source_site *inside, const nt_syntax *loop);

// NULL if it writes nothing.
nt_statement *nt_add_irregular(const nt_source_site *at, const nt_syntax *syntax);
