// C expressions from isl's objects and from the scop's own expressions. Sizes and counters are int64_t in all
// generated code, and arrays are flat pointers.
#pragma once

#include "tiler/emit/code.h"
#include "tiler/read/scop.h"

// `known` is what the code around has established about the sizes and counters; NULL: nothing.
const char *nt_text_of_value(nt_job *job, isl_pw_aff *value, isl_set *known);

// NULL where the condition is sure to hold.
const char *nt_text_of_condition(nt_job *job, isl_set *condition, isl_set *known);

// Loops that run `body` with `name` at each point of a one-dimensional set.
nt_code *nt_code_scan(nt_job *job, isl_set *values, isl_set *known, const char *name, nt_code *body);

// In parentheses, unless it is one name or number.
const char *nt_text_operand(nt_job *job, const char *text);

const char *nt_text_of_extent(nt_job *job, const nt_variable *array, int dimension);

// The number of its elements.
const char *nt_text_of_length(nt_job *job, const nt_variable *array);

// The same, as the source declares it.
const char *nt_text_of_declared_length(nt_job *job, const nt_variable *array);

// Each coordinate of a point that is a function of the sizes and counters.
nt_texts nt_text_of_point(nt_job *job, isl_pw_multi_aff *point, isl_set *known);

// i * m + j, and A[i * m + j]
const char *nt_text_of_flat(nt_job *job, const nt_variable *array, nt_texts subscripts);
const char *nt_text_of_element(nt_job *job, const nt_variable *array, nt_texts subscripts);

// How to write the leaves of an expression that depend on where its statement runs.
typedef struct nt_leaves {
  const char *(*access)(const struct nt_leaves *leaves, const nt_access *access);
  const char *(*counter)(const struct nt_leaves *leaves, int level);
  const void *context;
} nt_leaves;

// Keeps the source's order of operations and types. `leaves` may be NULL for an invariant's definition.
const char *nt_text_of_expr(nt_job *job, const nt_expr *expr, const nt_leaves *leaves);
const char *nt_text_of_statement(nt_job *job, const nt_statement *statement, const nt_leaves *leaves);

// The flat offset of an element, from the subscripts that the source gives it.
const char *nt_text_of_reference(nt_job *job, const nt_expr *reference, const nt_leaves *leaves);

// As a C string literal.
const char *nt_text_quoted(nt_job *job, const char *text);

// The element at the last coordinates of a point, as many as the array has dimensions.
const char *nt_text_of_last_subscripts(nt_job *job, const nt_variable *array, isl_pw_multi_aff *point, isl_set *known);

// A product that saturates, since products also size scratch memory.
const char *nt_text_times(nt_job *job, const char *a, const char *b);

// S0, S1
const char *nt_statement_names(nt_job *job, nt_statements statements);

// The bytes of all the function's array parameters.
const char *nt_text_of_parameter_bytes(const nt_scop *scop);
