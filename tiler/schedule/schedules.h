// The schedules that --schedule chooses among.
#pragma once

#include "tiler/emit/program.h"

// A tuned schedule knows one structure of loop nest.
typedef struct nt_tuned_schedule {
  const char *name;
  // Inspects program->scop. If the structure is there and the dependences allow it, fills in the empty program, for
  // program->options.target, and returns NULL. Otherwise it returns the reason, for --explain, and the program is
  // dropped.
  const char *(*write)(nt_program *program);
} nt_tuned_schedule;

// Tried in order. It ends with NULL.
extern const nt_tuned_schedule *const nt_tuned_schedules[];

// Fills in an empty program with the first of `candidates` that accepts, if one does.
bool nt_write_tuned(nt_program *program, const nt_tuned_schedule *const *candidates);

// Fills in an empty program as its options ask. `tuned` falls back to `tiled`.
void nt_write_program(nt_program *program, const nt_tuned_schedule *const *candidates);

// Appends `tiled` code, or `plain` if that was asked for, that runs all the instances of some statements. A tuned
// schedule can so hand on what it has no better code for; it answers for their order against the other statements.
void nt_write_classic(nt_program *program, nt_statements statements);

// Returns such code in the given schedule, and explains none of it: for sizes at which a tuned schedule would lose to
// `plain`, or statements between its own.
nt_code *nt_classic_code(nt_program *program, nt_statements statements, nt_schedule_choice schedule);
