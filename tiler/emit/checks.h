// The tests, at run time, of what the tiled loops assume.
#pragma once

#include "tiler/emit/inspector.h"

// Returns why, if the sizes would take an access out of its array or its row.
nt_code *nt_code_check_sizes(const nt_scop *scop);

typedef struct nt_uses {
  nt_variables arrays;    // the array parameters that statements access, in the order of `nm_uses`
  nt_variables inspected; // those of them that have a span in `nm_spans`
  nt_variables watched;   // scalar parameters, whose addresses are in nm_at_NAME
} nt_uses;

// With no inspected or watched variables.
nt_uses nt_find_uses(const nt_scop *scop);

// The gathered pointers, but not those that `restrict` keeps apart from all that is written.
nt_variables nt_pointers_that_may_overlap(const nt_scop *scop);

// The span that the inspector has found for an array, or NULL.
const char *nt_text_of_inspected(nt_job *job, nt_uses uses, const nt_variable *array);

// The constant `nm_uses`, a table of nm_array_use.
nt_code *nt_code_uses(const nt_scop *scop, nt_uses uses);

// The condition on that table; NULL if nothing can overlap.
const char *nt_text_of_overlap(nt_job *job, nt_uses uses);

// The scalar parameters that a pointer may lead to; and the parameters, each after ", ", that hold their addresses.
nt_variables nt_exposed_scalars(const nt_scop *scop);
const char *nt_watched_addresses(nt_job *job, nt_uses uses);
