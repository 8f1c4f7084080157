// What the files that write a general contraction share.
#pragma once

#include "tiler/patterns/pairs/pairs.h"
#include "tiler/patterns/reduction/writer.h"

typedef struct nt_pairs_writer {
  nt_job *job;
  nt_program *program;
  const nt_pairs *p;
  isl_set *guard; // the sizes at which there is a step; at others plain loops run
  const char *name[NT_MAX_DEPTH];
  nt_grid grid[NT_ROLE_COUNT]; // `lines` is the number of all a role's iterations
  const char *shape;           // an nm_pairs_shape
} nt_pairs_writer;

// How a target subscripts its copies: a held element at the point, and an operand at the step.
typedef struct nt_pairs_subscripts {
  const char *held, *operand[NT_ROLE_COUNT];
  const char *operand_prefix; // of their names; or NULL
} nt_pairs_subscripts;

// write.c

// Of the target's copy of a held element or an operand.
const char *nt_element_name(const nt_pairs_writer *w, const nt_element *element);

// Declares a role's counters from the number of its iteration, before `code`.
nt_code *nt_pairs_at(const nt_pairs_writer *w, nt_loop_role role, const char *number, nt_code *code);

// An operand's element lies at its line's offset plus its step's. Each is `before` the offset, and a semicolon, in a
// block with the counters that it needs.
nt_code *nt_line_offset(const nt_pairs_writer *w, const nt_element *operand, const char *line, const char *before);
nt_code *nt_step_offset(const nt_pairs_writer *w, const nt_element *operand, const char *step, const char *before);

// `before` an operand's value, and a semicolon. The caller declares the counters of its line and its step.
nt_code *nt_operand_value(const nt_pairs_writer *w, const nt_element *operand, const char *before);

// The start of a point, which loads what it holds; and its end, which stores that. The caller declares the counters.
nt_code *nt_pairs_begin(const nt_pairs_writer *w, const char *held_subscript);
nt_code *nt_pairs_end(const nt_pairs_writer *w, const char *held_subscript);

// What a point's counters must satisfy within the box; NULL: nothing.
const char *nt_pairs_condition(const nt_pairs_writer *w);

// One step of one point, whatever its mask says. The `running` values are known to be no NaN.
nt_code *nt_pairs_step(const nt_pairs_writer *w, nt_pairs_subscripts at, nt_accesses running);

// cuda.c and openmp.c: the host's code.

nt_code *nt_pairs_on_cuda(const nt_pairs_writer *w);
nt_code *nt_pairs_on_openmp(const nt_pairs_writer *w);
