// The static control part: statement instances as integer sets, their accesses as affine maps, and their order.
// It covers the function's whole body, so local variables are dead when it ends.
#pragma once

#include "tiler/read/syntax.h"

// A set of a statement's loops, one bit for each level.
typedef unsigned nt_loops;

typedef struct nt_statement nt_statement;
typedef NT_LIST(nt_statement *) nt_statements;

typedef struct nt_access {
  nt_variable *variable; // an NT_ARRAY or NT_TEMPORARY
  nt_statement *statement;
  nt_position position;
  bool is_write;
  bool is_certain;         // false where data decide, through ?:, && or ||, whether it happens
  bool is_irregular;       // only the run knows its element (irregular.h)
  bool is_gather;          // and that goes for its first subscript
  isl_pw_multi_aff *index; // S[counters] -> A[subscripts]
  isl_map *relation;       // the same, for just the instances that may perform it
} nt_access;

typedef NT_LIST(nt_access *) nt_accesses;

// `write = value`
struct nt_statement {
  const char *name;
  int number; // its place in nt_scop.statements
  nt_position position;
  int depth;
  const nt_syntax *loop[NT_MAX_DEPTH]; // outermost first
  nt_loops descending;                 // those of them that count down
  nt_loops long_loops;                 // those that can have more than a few iterations; set with the dependences
  isl_set *domain;                     // S[counters], in the sizes; the tuple's id points to this statement
  nt_access *write;
  nt_expr *value;
  bool compound;        // it was written `x += y`: the value's first operand reads what is written
  nt_accesses accesses; // the reads, left to right, then the write
};

// The value of a scalar that only names it. Statements hold a copy in place of each use of the name.
typedef struct nt_named_value {
  isl_set *domain; // where the source computes it
  const nt_expr *value;
} nt_named_value;

typedef NT_LIST(const nt_syntax *) nt_data_loops;

// What an irregular statement computes: once for each point of `domain` and each iteration of the loops on data.
typedef struct nt_nested_value {
  isl_set *domain;
  nt_data_loops loops;
  const nt_expr *value;
} nt_nested_value;

typedef struct nt_scop {
  nt_job *job;
  nt_function function;
  nt_variables invariants;  // and the derived sizes, in the order in which they are computed
  nt_variables temporaries; // those that statements access
  NT_LIST(nt_named_value) named_values;
  NT_LIST(nt_nested_value) nested_values;
  nt_statements statements;
  isl_union_set *domain;
  isl_schedule *order;  // the source's
  isl_set *valid_sizes; // those at which every access is within its array and its row, and no `%` wraps further

  // Set by nt_find_dependences. Each relates a statement instance to one that must come later.
  isl_union_map *flow, *anti, *output;
  isl_union_map *dependences;            // all three
  isl_union_map *live_in;                // the reads of values that the scop did not write
  struct nt_known_conflicts **conflicts; // for nt_conflicts_among to fill in
} nt_scop;

nt_scop *nt_scop_build(nt_job *job, nt_function function);

// Sets valid_sizes, and fails at an access that is provably out of bounds.
void nt_scop_check_bounds(nt_scop *scop);

// All the elements of an array, in the sizes.
isl_set *nt_variable_elements(nt_job *job, nt_variable *variable);

// The elements that the reads and writes of an array may touch, or only the writes. Gathers do not count.
isl_set *nt_touched_elements(const nt_scop *scop, nt_variable *array, bool only_writes);

// The reads or the writes of one variable, or of all if it is NULL.
isl_union_map *nt_scop_accesses(const nt_scop *scop, const nt_variable *variable, bool writes);

bool nt_statements_write(nt_statements statements, const nt_variable *variable);

// Those that read or write it.
nt_statements nt_statements_using(nt_job *job, nt_statements statements, const nt_variable *variable);

// NULL once isl has failed.
nt_statement *nt_statement_of(isl_map *map, enum isl_dim_type tuple);

// Legal in generated code, but other loops may have the same.
const char *nt_counter_name(const nt_statement *statement, int level);
