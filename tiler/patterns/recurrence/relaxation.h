// In-place relaxations, as they are recognised. runtime/nestmark/recurrence/relaxation.h has their geometry.
#pragma once

#include "tiler/patterns/recurrence/wavefront.h"

enum { NT_MAX_RELAXATION_RADIUS = 2, NT_MAX_RELAXATION_FIELDS = 5 };

typedef enum { NT_ROWS, NT_COLUMNS, NT_PLANE_AXES } nt_plane_axis;

// The counter is first + direction * iteration.
typedef struct nt_loop_range {
  isl_pw_aff *first, *count; // in the sizes
  int direction;
} nt_loop_range;

// An array's subscript number `dimension` is first + direction * iteration, in the iterations of the rows or the
// columns.
typedef struct nt_placement {
  int dimension, direction;
  isl_pw_aff *first;
} nt_placement;

// A matrix that moves with the point, so that a tile can keep a copy of its part.
typedef struct nt_tile_field {
  const nt_variable *array;
  nt_placement along[NT_PLANE_AXES];
} nt_tile_field;

// An access to a field, so many rows and columns from the point.
typedef struct nt_neighbour {
  const nt_access *access;
  int field, offset[NT_PLANE_AXES];
} nt_neighbour;

// The body of a loop over rows and a loop over columns, perhaps inside a loop over steps.
typedef struct nt_relaxation {
  nt_statements statements;
  int row_level;                 // 1 if there are steps, otherwise 0
  nt_loop_range loops[3];        // by level
  NT_LIST(nt_tile_field) fields; // the first is updated, at the point
  NT_LIST(nt_neighbour) neighbours;
  nt_variables scalars; // temporaries whose values stay within one point
  int radius, skew;
} nt_relaxation;

// Each step runs these one after another.
typedef NT_LIST(nt_relaxation) nt_relaxations;

// *match becomes an nt_relaxations.
const char *nt_match_relaxations(const nt_scop *scop, nt_statements statements, const void **match);
