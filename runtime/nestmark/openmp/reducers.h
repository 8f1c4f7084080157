// The CPU's reducers for the operators of ../operators.h: nm_openmp_sum_f32 and so on.
#pragma once

#include "../operators.h"

#define NM_TYPE f32
#define NM_TYPE_IS_REAL 1
#include "reducers_of_type.h"

#define NM_TYPE f64
#define NM_TYPE_IS_REAL 1
#include "reducers_of_type.h"

#define NM_TYPE i32
#define NM_TYPE_IS_REAL 0
#include "reducers_of_type.h"

#define NM_TYPE i64
#define NM_TYPE_IS_REAL 0
#include "reducers_of_type.h"
