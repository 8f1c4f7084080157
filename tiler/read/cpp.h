// Runs the C compiler as a preprocessor.
#pragma once

#include "tiler/job.h"

// What its line markers call the text.
#define NT_CPP_INPUT "/dev/stdin"

// The preprocessed text, with its #define lines; "" on failure.
const char *nt_run_cpp(nt_job *job, const char *text, size_t length, const char *const *flags);
