// The tiler as a library: read, dependences, schedule, map, emit.
#pragma once

#include "tiler/options.h"
#include "tiler/read/hints.h"
#include "tiler/read/scop.h"

typedef struct nt_source {
  const char *text;
  size_t length;
  const char *path; // by which a reference includes it
} nt_source;

// The scop, with its dependences; NULL on failure.
nt_scop *nt_analyse(nt_job *job, nt_source source, nt_hints *hints);

typedef struct nt_output {
  const char *code, *explanation, *warnings;
  const char *kernels; // the second file of a program for CUDA
  nt_texts headers;    // the user's, which the source includes
} nt_output;

// Returns 0, or -1 with the cause in job->error.
int nt_compile(nt_job *job, nt_source source, nt_options options, nt_output *output);
