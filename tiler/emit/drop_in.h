// The wrapper that stands in for the source's function.
#pragma once

#include "tiler/emit/program.h"

// Follows the entry points, which it calls.
void nt_emit_drop_in(FILE *out, const nt_program *program);
