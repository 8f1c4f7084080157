// Tuned schedules for nests in which every loop carries a dependence. docs/tuned-wavefront.md describes them.
#pragma once

#include "tiler/schedule/schedules.h"

extern const nt_tuned_schedule nt_relaxation_schedule, nt_lu_schedule;

// A structure that statements which depend on each other in a cycle may have.
typedef struct nt_cycle_structure {
  // Sets *match and returns NULL, or returns why the statements do not have it.
  const char *(*match)(const nt_scop *scop, nt_statements statements, const void **match);
  void (*write)(nt_program *program, const void *match);
} nt_cycle_structure;

// Writes each cycle that has the structure in its way, and the other statements as `tiled` does. Declines unless one
// of the deepest statements is served.
const char *nt_write_cycles(nt_program *program, nt_cycle_structure structure);

// Adds code that runs only at the sizes for which `work` is not empty.
void nt_program_add_unless_empty(nt_program *program, isl_set *work, nt_code *code);

// Whether a statement outside `group` accesses the variable.
bool nt_is_used_outside(const nt_scop *scop, nt_statements group, const nt_variable *variable);

// Kept by the job.
isl_pw_aff *nt_subscript(nt_job *job, const nt_access *access, int dimension);
