// What the patterns ask of an access's subscripts.
#pragma once

#include "tiler/read/scop.h"

// S[counters] -> A[subscripts], on the statement's whole space; NULL unless that is one affine piece with no division.
isl_multi_aff *nt_linear_subscripts(nt_job *job, const nt_access *access);

// The function, extended to its whole space, if it has one piece; otherwise NULL.
isl_multi_aff *nt_only_piece(nt_job *job, isl_pw_multi_aff *function);

// Whether `to` less `from` is one number wherever both are defined, no further than `most` from 0. Only then is
// `offset` set.
bool nt_constant_offset(nt_job *job, isl_pw_aff *from, isl_pw_aff *to, int most, int *offset);

// The loops whose counters an expression uses outside its subscripts.
nt_loops nt_counters_used(const nt_expr *expr);
