// How the loops of a band move through memory.
#pragma once

#include "tiler/schedule/plan.h"

typedef struct nt_locality {
  int score; // higher where more accesses, above all to arrays of high rank, move to the next element
  nt_accesses strided;
} nt_locality;

// Of one step of the band's loop number `index`, for the deepest statements, while all other loops stand still.
nt_locality nt_locality_of(nt_level level, nt_band band, int index);

// The same of a single loop: the accesses that it strides.
nt_accesses nt_strided_by(nt_level level, nt_plan *loop);

// The children that hold some of the plan's deepest statements.
nt_plans nt_deepest_children(nt_job *job, const nt_plan *plan);

// Whether the innermost loops around the deepest statements make no strided access.
bool nt_plan_runs_along_memory(nt_level level, nt_plan *plan);

// The source's loops that a loop's value depends on, in one statement; and their counters.
nt_loops nt_loops_in(nt_job *job, isl_union_pw_aff *value, const nt_statement *statement);
nt_texts nt_counters_in(nt_job *job, isl_union_pw_aff *value, const nt_statement *statement);

// Whether a loop of the plan mixes several of a deepest statement's counters.
bool nt_plan_is_skewed(nt_job *job, const nt_plan *plan);
