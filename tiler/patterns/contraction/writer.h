// What the files that write a contraction share.
#pragma once

#include "tiler/patterns/contraction/contraction.h"

typedef struct nt_product_writer {
  nt_program *program;
  nt_job *job;
  const nt_contraction *c;
  const char *element; // the runtime's type
  bool on_gpu;
  bool in_chunk; // the box is the variable nm_current: see runtime/nestmark/contraction/chunks.h
} nt_product_writer;

// A matrix in scratch memory, with an element for each iteration of some loops.
typedef struct nt_copy {
  const char *name;
  nt_levels levels;
} nt_copy;

typedef NT_LIST(nt_copy) nt_copies;

// The runtime's names.
extern const char *const nt_role_names[NT_ROLE_COUNT];

// text.c

const char *nt_product_counter(const nt_product_writer *w, int level);
const char *nt_product_value(const nt_product_writer *w, isl_pw_aff *value);

// The first value of a loop's counter.
const char *nt_product_first(const nt_product_writer *w, int level);

// The iterations of all these loops together.
const char *nt_product_trips(const nt_product_writer *w, nt_levels levels);

// Rows, columns, depth and batches.
const char *nt_product_sizes(const nt_product_writer *w);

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

// Sets each element of a copy to `value`.
nt_code *nt_product_fill(const nt_product_writer *w, nt_copy copy, const char *value);

// Adds the sums in a copy to the result, after scaling or clearing that if the contraction has a start.
nt_code *nt_product_add_copy(const nt_product_writer *w, nt_copy sums);

// The whole contraction in one launch, with a GPU thread for each element of the result. No operand may lie in the
// result's array.
nt_code *nt_product_by_threads(const nt_product_writer *w);

// chunks.c

// Defines a function that plans the chunks, of which there are none where `repays` fails. Returns a call of it.
const char *nt_product_plan_chunks(const nt_product_writer *w, nt_copies copies, const char *repays);

// Runs `body` for each chunk of the plan nm_plan, with the copies and nm_product_work in scratch memory.
nt_code *nt_product_for_chunks(const nt_product_writer *w, nt_copies copies, nt_code *body);
