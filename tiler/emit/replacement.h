// The function that `--emit program` calls in a scop's place. It returns 0 if the source's own loops must run.
#pragma once

#include "tiler/emit/program.h"

// With the program's entry points.
void nt_emit_replacement(FILE *out, const nt_program *program);

// Both need no header and no name of the user's that the scop does not use.
const char *nt_replacement_prototype(const nt_program *program);
const char *nt_replacement_call(const nt_program *program);
