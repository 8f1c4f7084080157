// The wrapper that stands in for the source's function.
#pragma once

#include "tiler/emit/program.h"

// The source's, with arrays as it declares them or as `flat` pointers.
const char *nt_drop_in_parameters(const nt_program *program, bool flat);

// Follows the entry points, which it calls.
void nt_emit_drop_in(FILE *out, const nt_program *program);
