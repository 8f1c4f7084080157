// Builds the scop of a loop's body, for peel.c and strips.c.
#pragma once

#include "tiler/normalise/peel.h"

typedef struct nt_body {
  nt_job *job;
  const nt_scop *outer;
  nt_scop *scop;
  int level;           // of the loop that the statements lose; NT_MAX_DEPTH: they keep all
  nt_variables sizes;  // the new ones
  isl_set *iterations; // their values, as a condition on them
} nt_body;

nt_body nt_body_begin(const nt_scop *outer, int level);

// Returns its value.
isl_pw_aff *nt_body_add_size(nt_body *body, const char *source_name, const char *name, const nt_type *type);

// Once the sizes and their iterations are known. The scop gets copies of all temporaries, in the same order.
void nt_body_add_variables(nt_body *body, nt_statements statements);

// With the instances of `instances`, a subset of the statement's space that may depend on the new sizes.
nt_statement *nt_body_add_statement(const nt_body *body, const nt_statement *from, isl_set *instances);

// Finds its order and dependences.
void nt_body_end(const nt_body *body);
