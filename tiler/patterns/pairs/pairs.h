// Contractions with any operator and any term: docs/patterns.md.
//
// Each row meets each column at a point. A point runs a prologue, then the same few statements at each step of the
// depth, and then an epilogue, all in the source's order. What a step reads belongs to the row or to the column, so a
// tile of points shares it.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/patterns/contraction/contraction.h"
#include "tiler/patterns/reduction/reduction.h"

extern const nt_pattern nt_window_pattern, // those with a sliding window, which a matrix product would have to copy
    nt_pairs_pattern;

// Accesses to one element, which a point keeps in a register while it steps, or which a tile stages.
typedef struct nt_element {
  nt_accesses accesses;
  nt_loop_role side; // of an operand: NT_ROW or NT_COLUMN
  bool in_memory;    // of a held element: false for a temporary that nothing else sees

  // An operand that is no plain load is computed as it is staged, by one of these. The second and third have an access
  // of their own, to a variable that the source lacks.
  isl_set *guard;      // its access, where the counters are in this set, and 0 elsewhere
  isl_set *mask;       // whether the counters are in this set: only then does a point take the step
  const nt_expr *test; // a condition on the counters that a step evaluates
} nt_element;

typedef NT_LIST(nt_element) nt_elements;

typedef struct nt_pairs {
  const nt_scop *scop;
  nt_statements statements, prologue, step, epilogue;
  nt_loops point_loops;
  nt_levels levels[NT_ROLE_COUNT];
  isl_set *points;                 // the counters of point_loops
  nt_interval sides[NT_MAX_DEPTH]; // by level; the points may leave a part of this box out
  isl_set *box;                    // in the space of the first step
  nt_elements held, operands;
  nt_variables step_locals; // scalars that live for one step
} nt_pairs;

static inline const nt_variable *nt_element_variable(const nt_element *element) {
  return element->accesses.at[0]->variable;
}

static inline bool nt_is_computed(const nt_element *operand) {
  return operand->guard || operand->mask || operand->test;
}

// Whether the access stays within its array at all of these counters.
bool nt_stays_inside(const nt_pairs *p, const nt_access *access, isl_set *counters);

// Once the roles are known: finds what is computed as it is staged. False if that belongs to both rows and columns.
bool nt_find_computed_operands(nt_pairs *p, isl_set *all_steps);

// The operand that says which steps a point takes; NULL if each takes all.
const nt_element *nt_mask_of(const nt_pairs *p);

// Of one of each.
int nt_elements_bytes(nt_elements elements);

void nt_write_pairs(nt_program *program, const nt_region *region);
