// Independent lines, each a chain of steps, as they are recognised.
//
// The coordinates are those of the line, and then the step, which rises as the sweep runs. Within a line the statements
// form phases, in the source's order: some run once, and the others are sweeps.
#pragma once

#include "tiler/patterns/recurrence/coordinates.h"

enum { NT_MAX_WINDOW_REACH = 8 };

// An access to the element that is so many steps ahead of its window's.
typedef struct nt_tap {
  const nt_access *access;
  int offset;
} nt_tap;

// The elements of one array that a step touches. They stay in registers, and slide along as the sweep goes on.
typedef struct nt_window {
  const nt_variable *array;  // if it is private, as the source declares it
  isl_multi_aff *subscripts; // of offset 0
  bool is_private, slides;   // one that does not slide is one element for the whole sweep
  NT_LIST(nt_tap) taps;
  int behind, ahead, written; // the least and the greatest offset, and the least that is written
  isl_set *reads, *writes;    // the coordinates at which those elements are at offset 0; NULL: none
  bool writes_ahead;          // of that one too
  bool streams_in;            // some read wants an element from memory that was not in the window at the start
} nt_window;

typedef struct nt_line_phase {
  nt_placements statements;
  bool sweeps;
  isl_set *points; // a box around the statements'
  NT_LIST(nt_window) windows;
} nt_line_phase;

typedef struct nt_lines {
  const nt_scop *scop;
  int rank;       // of a line's coordinates
  int lane;       // the one in which a group's lines differ
  isl_set *lines; // a box
  nt_placements statements;
  nt_variables privates; // the temporaries that live within one line
  NT_LIST(nt_line_phase) phases;
} nt_lines;

const char *nt_match_lines(nt_offer offer, nt_region *region);

// Whether the points are a box that has all the lines, at the sizes at which it has any.
bool nt_has_all_lines(const nt_lines *region, isl_set *points);

// The temporary as the source declares it.
const nt_variable *nt_declared_shape(nt_job *job, const nt_variable *variable);

// As nt_placed_subscripts, but for the declared shape of a private array.
isl_multi_aff *nt_line_subscripts(const nt_lines *region, const nt_access *access);

// Completes a sweep. Returns NULL, or why its accesses do not fit into windows.
const char *nt_find_windows(const nt_lines *region, nt_line_phase *sweep);

// NULL for an access that goes straight to memory, or to a private scalar.
const nt_window *nt_window_of(const nt_line_phase *sweep, const nt_access *access, int *offset);

// The points, moved by some steps.
isl_set *nt_steps_later(nt_job *job, isl_set *points, int steps);
