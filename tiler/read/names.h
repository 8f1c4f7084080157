// Which of the source's names generated code can keep. It is compiled as C and as CUDA C++, after headers that the
// source never included, so a name may be a keyword or a macro there, or hide something that the code needs.
#pragma once

#include "tiler/job.h"

// The name itself, or with `my_` in front if it has a form that headers, compilers or the runtime use, or that of the
// file's own definitions, which start with `prefix`. Digits and other legal names may be appended to the result, as
// long as nt_is_reserved does not object.
const char *nt_legal_name(nt_job *job, const char *name, const char *prefix);

// Whether it is one of the few names that generated code cannot use although their form is ordinary.
bool nt_is_reserved(const char *name);
