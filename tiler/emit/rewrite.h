// `--emit program`: the user's file, with a call before each scop that mostly makes its loops needless.
#pragma once

#include "tiler/emit/program.h"
#include "tiler/read/file.h"

// `programs` has one for each scop. For CUDA their code goes to `kernels`, since the user's C need not be C++.
void nt_emit_rewritten(FILE *out, FILE *kernels, const nt_file *file, const char *text, nt_program *const *programs);
