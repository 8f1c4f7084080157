#include "suite/reduce/reduce.h"

#include <nestmark/cuda/reduce.cuh>

#define DEFINE_REDUCER(op, OP, type, TYPE)                                                                             \
  const nm_reducer nm_cuda_##op##_##type = nm_cuda_reducer<nm_##op##_##type##_op>();

NM_EACH_REDUCTION(DEFINE_REDUCER)
