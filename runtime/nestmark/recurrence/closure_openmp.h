// Floyd and Warshall's loops on the CPU: what closure_instance.h needs for any statements.
#pragma once

#include "../openmp.h"
#include "../openmp/vector.h"
#include "closure.h"

// The cells that stay in registers while a block of pivots acts: so many rows of so many bytes.
enum { NM_CLOSURE_ROWS = 4, NM_CLOSURE_ROW_BYTES = (NM_VECTOR_BYTES == 64 ? 4 : 2) * NM_VECTOR_BYTES };
