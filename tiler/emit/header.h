// The header that declares what nt_emit_single defines, for C and C++.
#pragma once

#include "tiler/emit/program.h"

// The program need not have been written.
void nt_emit_header(FILE *out, const nt_program *program, bool is_first);
