// What the patterns ask of an access's subscripts.
#pragma once

#include "tiler/read/scop.h"

// S[counters] -> A[subscripts], on the statement's whole space; NULL unless that is one affine piece with no division.
isl_multi_aff *nt_linear_subscripts(nt_job *job, const nt_access *access);
