// The faster spellings of math that `tuned` may use: runtime/nestmark/openmp/math.h, and CUDA's rsqrt.
#pragma once

#include "tiler/read/scop.h"

// The expression with its top node as job->math spells it.
const nt_expr *nt_tuned_form(nt_job *job, const nt_expr *expr);

// A minimum or maximum whose `running` value is known to be no NaN. Any other update is returned as it is.
const nt_expr *nt_running_form(nt_job *job, const nt_expr *update, nt_accesses running);
