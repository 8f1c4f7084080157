#pragma once

#include "tiler/analysis/dependences.h"

// Whether the scop reads only its own values from an array parameter. If so, `flow` receives their dependences.
bool nt_is_workspace(const nt_scop *scop, const nt_variable *array, isl_union_map **flow);

// Ends the scop with statements that copy each written element of the array to itself. They run in the counters of the
// element's last write, so a temporary with a copy for each trip can take the place of what they read.
nt_statements nt_add_final_copies(nt_scop *scop, const nt_variable *array);
