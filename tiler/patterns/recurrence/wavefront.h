// Tuned schedules for nests in which every loop carries a dependence. docs/patterns.md describes them.
#pragma once

#include "tiler/patterns/pattern.h"

extern const nt_pattern nt_relaxation_pattern, nt_lu_pattern, nt_lines_pattern, nt_substitution_pattern,
    nt_closure_pattern, nt_table_pattern, nt_chain_pattern, nt_pipeline_pattern;

// Adds code that runs only at the sizes for which `work` is not empty.
void nt_program_add_unless_empty(nt_program *program, isl_set *work, nt_code *code);
