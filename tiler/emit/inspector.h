// An inspector finds which elements a call gathers through a pointer, as in x[column[k]]. It runs the part of the
// source that computes those subscripts.
#pragma once

#include "tiler/emit/text.h"

typedef enum { NT_ON_ONE_THREAD, NT_ON_OPENMP_THREADS, NT_ON_CUDA_THREADS } nt_inspection;

// The parameters whose extents only an inspector can find.
nt_variables nt_gathered_pointers(const nt_scop *scop);

// A function's body that sets `nm_spans[i]` for array i, or as a kernel widens it. Fails the job if a subscript depends
// on what the loops write.
nt_code *nt_code_inspector(const nt_scop *scop, nt_variables arrays, nt_inspection how);
