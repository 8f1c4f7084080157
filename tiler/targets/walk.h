// From a plan to code, one loop at a time. Each loop's counter becomes a parameter of all that is inside it, so that
// whatever is computed there, from bounds to grids and buffers, is a function of the sizes and the enclosing counters.
#pragma once

#include "tiler/emit/program.h"
#include "tiler/schedule/plan.h"

// Where a pattern keeps the values of accesses. `place` returns the text of a register; or NULL, for an element of
// `*array`, which it may replace by one with fewer dimensions.
typedef struct nt_storage {
  const char *(*place)(const void *context, const nt_access *access, const nt_variable **array);
  const void *context;
} nt_storage;

// A place in the generated code.
typedef struct nt_site {
  nt_program *program;
  isl_union_set *instances;  // those that run here
  isl_set *known;            // what holds here, of the sizes and counters
  nt_texts counters;         // the names of the enclosing loops
  struct nt_kernel *kernel;  // NULL on the host
  struct nt_buffer *buffers; // in registers and shared memory, innermost first
  bool in_full_tile;
  nt_storage storage; // with no function where all is in memory
  nt_accesses parts;  // those whose value started at an identity, and so is no NaN after a minimum or maximum
  // May be NULL. Like the storage's `place`, with its context, for a buffer that the statement's counters index.
  const char *(*stage)(const void *context, const nt_access *access, const nt_leaves *leaves);
  // May be NULL. With the storage's context too: the code that takes the place of a plan's loop.
  nt_code *(*around_loop)(const void *context, const nt_plan *plan, nt_code *loop);
} nt_site;

// Appends the code of a checked plan to the program's body.
void nt_map_plan(nt_program *program, const nt_plan *plan);

nt_code *nt_map(nt_site site, const nt_plan *plan);

// The values that a loop takes at a site.
isl_set *nt_site_values(nt_site site, isl_union_pw_aff *value);

// A superset with simpler bounds. A loop may take a few values too many, since statements test whether they run.
isl_set *nt_site_loosen(nt_site site, isl_set *values);

// The site at which `value` equals the new counter `name`, which is one of `values`.
nt_site nt_site_bind(nt_site site, isl_union_pw_aff *value, const char *name, isl_set *values);

// The points of a tile along one axis.
isl_set *nt_axis_points(nt_job *job, const nt_axis *axis);

// Runs the statement, if it has an instance at a site where all its loops are bound.
nt_code *nt_map_instance(nt_site site, const nt_statement *statement);

isl_id *nt_parameter(nt_job *job, const char *name);

// A convex superset, with no existential variables.
isl_set *nt_hull(nt_job *job, isl_set *set);
