// What the files of the `reduce` family share.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/operators.h>
#include <nestmark/reduce.h>

enum { REDUCE_IN, REDUCE_RESULT };

// As nm_reduce, with the workspace's size; with no workspace it only sets *workspace_bytes. CUB's convention.
typedef int nm_cub_reduce(const nm_device *device, const nm_reduction *reduction, size_t *workspace_bytes,
                          nm_error *error);

#define NM_DECLARE_REDUCTION(op, OP, type, TYPE)                                                                       \
  NM_EXTERN const nm_reducer nm_cuda_##op##_##type;                                                                    \
  NM_EXTERN nm_cub_reduce nm_cub_##op##_##type;
NM_EACH_REDUCTION(NM_DECLARE_REDUCTION)

// A variant's `scratch_bytes` and `run`, for one of CUB's reductions.
NM_EXTERN size_t nm_cub_workspace_bytes(nm_cub_reduce *cub, const nm_call *call);
NM_EXTERN int nm_cub_run(nm_cub_reduce *cub, const nm_call *call, nm_error *error);
