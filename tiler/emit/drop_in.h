// The wrapper that has the source's own signature.
#pragma once

#include "tiler/emit/program.h"

// With `flat`, its arrays are pointers to their elements.
const char *nt_drop_in_signature(const nt_program *program, const char *name, bool flat);

void nt_emit_drop_in(FILE *out, const nt_program *program);
