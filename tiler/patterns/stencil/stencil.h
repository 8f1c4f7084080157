// A stencil is a sequence of sweeps, which a loop over time steps may repeat. A sweep writes one field over a box of
// points, in any order, from fields at constant offsets.
//
// Other loops are brought into this form. Short loops are unrolled. Where a subscript or a loop has a period, as on a
// chessboard or a coarse grid, a point stands for a block of elements, and each place in the block is a field. Where
// the time has one, as in A[t % 2], a step is several iterations of the source's loop, its phases.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/analysis/reductions.h"
#include "tiler/emit/program.h"

// docs/patterns.md states these.
enum { NT_MAX_SWEEPS = 64, NT_MAX_OFFSET = 16, NT_MAX_PERIOD = 4, NT_MAX_COPIES = 400 };

// A grid of three dimensions has all the axes; one of two has Z and X; one of one has X.
typedef enum { NT_Z, NT_Y, NT_X, NT_AXES } nt_grid_axis;

// One subscript of a field's elements.
typedef struct nt_subscript {
  isl_pw_aff *fixed; // in the sizes; NULL where it runs along an axis, as scale * point + phase
  nt_grid_axis axis;
  int scale, phase;
} nt_subscript;

// A value at each point: elements of an array, or a scalar that the source sets at each point.
typedef struct nt_field {
  const nt_variable *array;
  const char *name; // unique among the fields; it may begin with a digit
  nt_subscript subscripts[NT_MAX_RANK];
  int subscript_count;
  bool is_scalar;
  bool written;
  bool local;   // no value enters or leaves a step in it, so it needs no place in memory
  bool loaded;  // a sweep reads a value that was there before the step
  bool carried; // and a sweep writes that element
} nt_field;

typedef enum {
  NT_FIELD_TAP,
  NT_TABLE_TAP, // any element of an array that no sweep writes
  NT_INDEX_TAP, // a counter, or a condition on the counters
  NT_EDGE_TAP,  // a condition that has one value throughout the sweep's interior
  NT_NAME_TAP,  // one of the sweep's names, or the part of its total
} nt_tap_kind;

// A leaf of a sweep's value.
typedef struct nt_tap {
  nt_access access; // for an nt_expr to point to; only a table's variable is set
  nt_tap_kind kind;
  int field; // -1 unless it reads one
  int offset[NT_AXES];
  nt_texts subscripts; // of a table
  bool uniform;        // all points of a layer read the same element of the table
  bool risky;          // data decide whether it is read, and it may be out of bounds
  const char *text;    // of an index, an edge or a name
  bool in_interior;    // the value of an edge
} nt_tap;

// A part of a sweep's value that is computed once.
typedef struct nt_name {
  const char *text;
  nt_expr *value;
} nt_name;

// The points at which a sweep runs.
typedef struct nt_place {
  isl_set *points;            // [point], in the sizes
  isl_set *instances;         // the steps and points, as parameters
  nt_interval sides[NT_AXES]; // by dimension
  const char *region;         // an expression for its nm_region
  bool thin;                  // it sets a boundary
} nt_place;

typedef struct nt_sweep {
  const nt_statement *statement;
  int phase;
  const nt_place *place;
  int margin[NT_AXES];  // from the sides of its box to its interior
  int field;            // -1 if it makes a total or a record
  const nt_tap *record; // an element that nothing else touches, such as a receiver's trace; or NULL
  NT_LIST(nt_name) names;
  nt_expr *value;
  NT_LIST(nt_tap) taps; // of fields and tables, each once
  int total;            // its number among those that make one
  nt_update update;     // its value is then that of the source's update, on a part of the total
} nt_sweep;

// What a step does besides its sweeps: it sets a scalar, or adds a sweep's total to one.
typedef struct nt_scalar_statement {
  const char *condition; // on the step; NULL: always
  const nt_tap *target;
  nt_expr *value; // NULL for a total
  int total;
} nt_scalar_statement;

typedef struct nt_stencil {
  nt_job *job;
  const nt_scop *scop;
  nt_statements statements;
  int rank;
  bool iterated; // it has a time loop
  int time_level;
  bool batched;                // its outermost dimension has no neighbours, and is Y
  const char *period[NT_AXES]; // after so many points an axis wraps round; NULL if it does not
  const char *time, *counter[NT_AXES];
  const char *runs; // the condition that there is any step; NULL: always
  const char *first_step, *end_step;
  int phases;              // of a step
  const char *last_phases; // of the last
  NT_LIST(nt_field) fields;
  NT_LIST(nt_sweep) sweeps;
  NT_LIST(nt_scalar_statement) scalar_statements; // in order; they follow a step's sweeps
  int totals;
  const nt_statement *culprit; // that an objection is about, or NULL
} nt_stencil;

// NULL if the statements are such a stencil, and may run sweep by sweep; otherwise why not. They share their loops up
// to the time loop's level, which is -1 for a pipeline.
const char *nt_stencil_match(const nt_scop *scop, nt_statements statements, int time_level, nt_stencil *stencil);

static inline nt_grid_axis nt_stencil_axis(const nt_stencil *stencil, int dimension) {
  return dimension == stencil->rank - 1 ? NT_X : (nt_grid_axis)(stencil->batched ? 1 - dimension : dimension);
}

static inline bool nt_stencil_has_axis(const nt_stencil *stencil, nt_grid_axis axis) {
  return axis == NT_X || stencil->rank > (axis == NT_Z ? 1 : 2);
}

static inline bool nt_stencil_is_periodic(const nt_stencil *stencil) {
  return stencil->period[NT_Z] || stencil->period[NT_Y] || stencil->period[NT_X];
}

static inline const nt_type *nt_sweep_type(const nt_stencil *stencil, const nt_sweep *sweep) {
  return (sweep->field < 0 ? sweep->statement->write->variable : stencil->fields.at[sweep->field].array)->type;
}

static inline bool nt_sweep_has_edges(const nt_sweep *sweep) {
  return sweep->margin[NT_Z] || sweep->margin[NT_Y] || sweep->margin[NT_X];
}

static inline bool nt_tap_is_off_centre(const nt_tap *tap) {
  return tap->offset[NT_Z] || tap->offset[NT_Y] || tap->offset[NT_X];
}

// The only sweep that writes the field, or NULL.
const nt_sweep *nt_only_writer(const nt_stencil *stencil, int field);

// The sweep that makes this total.
const nt_sweep *nt_sweep_of_total(const nt_stencil *stencil, int total);

// The number of its subscript that runs along X.
int nt_field_last_axis(const nt_field *field);

// Whether their elements interleave.
bool nt_fields_share_rows(const nt_field *a, const nt_field *b);

// The elements from one point of a field to the next along X.
int nt_field_stride(const nt_field *field);

// These return the code of all the steps.
nt_code *nt_stencil_for_openmp(nt_program *program, const nt_stencil *stencil);
nt_code *nt_stencil_for_cuda(nt_program *program, const nt_stencil *stencil);
