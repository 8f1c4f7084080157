// The stages from a region's statements to a stencil's sweeps. Those that return a text return NULL, or an objection.
#pragma once

#include "tiler/normalise/unroll.h"
#include "tiler/patterns/stencil/stencil.h"

typedef enum {
  NT_GRID,      // an array with an element, or a few, for each point
  NT_POINTWISE, // a scalar or a small array whose values stay within one point
  NT_UNIFORM,   // a local scalar that is set outside the loops that read it
  NT_OTHER,     // a table, a total, or a scalar that sweeps do not touch
} nt_storage_kind;

// How the statements use a variable.
typedef struct nt_storage {
  const nt_variable *variable;
  nt_storage_kind kind;
  bool written;
  bool is_record;         // it is never read, and no element is written twice
  unsigned axes;          // one bit for each subscript that a long loop moves
  int scale[NT_MAX_RANK]; // of those: the elements for each point
} nt_storage;

typedef struct nt_lowering {
  nt_job *job;
  nt_stencil *stencil;
  nt_unrolling unrolling;
  NT_LIST(nt_storage) storage;
  isl_pw_aff *first_time, *last_time; // of the time loop's counter, negated if it counts down
  isl_set *runs;                      // the sizes at which there is a step
  isl_pw_aff *period[NT_AXES];
  NT_LIST(struct nt_site *) sites;
} nt_lowering;

// The instances of a copy that make one sweep.
typedef struct nt_site {
  isl_map *where;             // [outer and long counters] -> [step, point]
  isl_pw_multi_aff *counters; // the inverse, from parameters
  nt_place place;
  int phase;
} nt_site;

typedef NT_LIST(const nt_site *) nt_sites;

// layout.c: sets the rank, the phases and the storage.
const char *nt_lowering_find_layout(nt_lowering *lowering);
const nt_storage *nt_storage_of(const nt_lowering *lowering, const nt_variable *variable);

// Whether it copies values of a changing grid into a record.
bool nt_makes_record(const nt_lowering *lowering, const nt_statement *statement);

// The access whose element gives a copy's point.
typedef struct nt_anchor {
  const nt_storage *storage;
  isl_pw_multi_aff *element; // in the outer and long counters
} nt_anchor;

// places.c
void nt_lowering_find_steps(nt_lowering *lowering);
nt_anchor nt_anchor_of_loops(const nt_lowering *lowering, const nt_copy *copy);
const char *nt_lowering_find_sites(nt_lowering *lowering, const nt_copy *copy, int phase, nt_sites *sites);
const nt_site *nt_site_of_scalar(nt_lowering *lowering, const nt_copy *copy, int phase);

// The point's coordinate in one dimension, as a function of the parameters.
__isl_give isl_pw_aff *nt_coordinate(const nt_stencil *stencil, int dimension);

// A copy's instances at a site, while its value is being read.
typedef struct nt_reading {
  nt_lowering *lowering;
  const nt_copy *copy;
  const nt_site *site;
  isl_pw_multi_aff *counters; // of the statement, in the parameters
  nt_sweep *sweep;            // NULL for a scalar statement
  int nodes;
  const char *objection;
} nt_reading;

// taps.c
nt_reading nt_reading_of(nt_lowering *lowering, const nt_copy *copy, const nt_site *site, nt_sweep *sweep);
nt_expr *nt_read_value(nt_reading *reading, const nt_expr *expr);
nt_expr *nt_read_table(nt_reading *reading, const nt_access *access);

// fields.c: an expression of taps, or NULL if the access is to no field at offsets that are allowed.
nt_expr *nt_read_field(nt_reading *reading, const nt_access *access);

// leaves.c
nt_expr *nt_leaf(nt_job *job, const nt_type *type, nt_tap tap);
const nt_tap *nt_tap_of(const nt_expr *leaf);
nt_expr *nt_choice(nt_job *job, nt_expr *test, nt_expr *then, nt_expr *otherwise);
nt_expr *nt_number(nt_job *job, const nt_type *type, const char *text);
void nt_sweep_list_taps(nt_job *job, nt_sweep *sweep);

// A leaf that tests a condition on the parameters. It may widen the sweep's margins.
nt_expr *nt_test(const nt_stencil *stencil, nt_sweep *sweep, isl_set *condition);

// liveness.c: sets what the fields say of their values.
void nt_stencil_find_liveness(const nt_lowering *lowering);

// inline.c: removes the sweeps whose values are better computed by those that read them.
void nt_stencil_inline(nt_stencil *stencil);
