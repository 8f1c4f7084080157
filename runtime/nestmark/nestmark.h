// parallel_for and the reductions, for a source that is compiled for either backend: as CUDA it gets the GPU's, and as
// C or C++ the CPU's. docs/runtime.md describes them.
#pragma once

#ifdef __CUDACC__

#include "cuda/env.cuh"
#include "cuda/parallel_for.cuh"
#include "cuda/reduce.cuh"

#define NM_LOOP NM_CUDA_LOOP
#define NM_DETAILS_LOOP NM_CUDA_DETAILS_LOOP
#define NM_MAP NM_CUDA_MAP
#define NM_REDUCER_OF(op, type) (&nm_cuda_reducer_of<nm_##op##_##type##_op>)
#define nm_env_open nm_cuda_env_open

#else

#include "openmp/env.h"
#include "openmp/parallel_for.h"
#include "openmp/reducers.h"

#define NM_LOOP NM_OPENMP_LOOP
#define NM_DETAILS_LOOP NM_OPENMP_DETAILS_LOOP
#define NM_MAP NM_OPENMP_MAP
#define NM_REDUCER_OF(op, type) (&nm_openmp_##op##_##type)
#define nm_env_open nm_openmp_env_open

#endif
