// What the files that write a contraction share.
#pragma once

#include "tiler/patterns/contraction/contraction.h"

typedef struct nt_product_writer {
  nt_program *program;
  nt_job *job;
  const nt_contraction *c;
  const char *element; // the runtime's type
  bool on_gpu;
} nt_product_writer;

// text.c

// Saturates, since products also size scratch memory.
const char *nt_text_times(nt_job *job, const char *a, const char *b);

const char *nt_product_counter(const nt_product_writer *w, int level);
const char *nt_product_value(const nt_product_writer *w, isl_pw_aff *value);

// Of all these loops together.
const char *nt_product_trips(const nt_product_writer *w, nt_levels levels);

// What the counters satisfy in some of the box's instances; NULL: those are all.
const char *nt_product_condition(const nt_product_writer *w, isl_set *instances);

// Leaves in terms of the statement's own counters, and their way to write an access.
nt_leaves nt_product_leaves(const nt_product_writer *w);
const char *nt_product_access(const nt_leaves *leaves, const nt_access *access);

// The product of some factors, computed in `type`.
const char *nt_product_factors(const nt_product_writer *w, nt_factors factors, const nt_type *type);
const char *nt_product_scalar(const nt_product_writer *w, bool negative, nt_factors scalars);

// loops.c

nt_code *nt_product_loop(const nt_product_writer *w, int level, nt_code *body);

// Sets the scratch memory `name` to `value` at each trip of the loops.
nt_code *nt_product_fill(const nt_product_writer *w, const char *name, nt_levels levels, const char *value);

// The whole contraction in one launch, with a GPU thread for each element of the result. No operand may lie in the
// result's array.
nt_code *nt_product_by_threads(const nt_product_writer *w);
