// Time-iterated stencils: a loop over time steps, each a sequence of sweeps. A sweep writes one field over a box of
// points, in any order, from fields at constant offsets.
#pragma once

#include "tiler/emit/program.h"

// docs/tuned-stencil.md states these.
enum { NT_MAX_SWEEPS = 32, NT_MAX_OFFSET = 16 };

// An array of three dimensions has all the axes; one of two has Z and X; one of one has X.
typedef enum { NT_Z, NT_Y, NT_X, NT_AXES } nt_grid_axis;

// An array that is only ever accessed at constant offsets from the point being written.
typedef struct nt_field {
  const nt_variable *array;
  bool written;
  bool transient; // no value passes through it from one step to another
} nt_field;

typedef struct nt_tap {
  const nt_access *access;
  int field; // -1 for any other array, which no sweep writes
  int offset[NT_AXES];
  isl_pw_multi_aff *element; // in the sizes, the step and the point
} nt_tap;

typedef struct nt_sweep {
  const nt_statement *statement;
  int field;
  nt_expr *value; // with the local scalars replaced by what they were given
  NT_LIST(nt_tap) taps;
  isl_set *instances;         // the steps and points, as parameters
  isl_pw_multi_aff *counters; // of the statement, in those
  const char *region;         // an expression for its nm_region
} nt_sweep;

typedef struct nt_stencil {
  nt_job *job;
  const nt_scop *scop;
  nt_statements statements;
  int rank;
  const char *time, *counter[NT_AXES]; // the names of the step and of each axis; NULL for one that is absent
  const char *runs;                    // the condition that there is any step; NULL: always
  const char *first_step, *end_step;
  NT_LIST(nt_field) fields;
  NT_LIST(nt_sweep) sweeps;
} nt_stencil;

// NULL if the statements, which share their outermost loop, are such a stencil, and may run sweep by sweep; otherwise
// why not.
const char *nt_stencil_match(const nt_scop *scop, nt_statements statements, nt_stencil *stencil);

// Sets the sweep's value, from the statements of the time loop. Returns NULL, or why that would change it.
const char *nt_stencil_inline_scalars(const nt_stencil *stencil, nt_sweep *sweep);
bool nt_stencil_sets_scalar(const nt_statement *statement);

// Sets where each sweep runs and when the steps do. Returns NULL, or why those are not boxes.
const char *nt_stencil_locate(nt_stencil *stencil);

static inline nt_grid_axis nt_stencil_axis(const nt_stencil *stencil, int dimension) {
  return dimension == stencil->rank - 1 ? NT_X : (nt_grid_axis)dimension;
}

// Such a sweep has too few loops to fill a box: it sets a boundary.
static inline bool nt_sweep_is_thin(const nt_stencil *stencil, const nt_sweep *sweep) {
  return sweep->statement->depth <= stencil->rank;
}

// An nm_region, from the bounds of each dimension. It is empty unless `exists`, which may be NULL, holds.
const char *nt_stencil_text_of_region(const nt_stencil *stencil, const char *exists, nt_texts begins, nt_texts ends);

// i - 1
const char *nt_text_moved(nt_job *job, const char *name, int offset);

// What a tap reads, as an element of its array.
const char *nt_stencil_text_of_element(const nt_program *program, const nt_stencil *stencil, const nt_sweep *sweep,
                                       const nt_tap *tap);

// Writes a sweep's value, with `tap` for each read.
typedef struct nt_sweep_writer {
  const nt_program *program;
  const nt_stencil *stencil;
  const nt_sweep *sweep;
  const char *(*tap)(const struct nt_sweep_writer *writer, const nt_tap *tap);
} nt_sweep_writer;
const char *nt_stencil_text_of_value(const nt_sweep_writer *writer);

// These return the code of the time loop.
nt_code *nt_stencil_for_openmp(nt_program *program, const nt_stencil *stencil);
nt_code *nt_stencil_for_cuda(nt_program *program, const nt_stencil *stencil);
