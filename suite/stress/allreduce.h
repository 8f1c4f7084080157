// ceiling.allreduce: NCCL sums an array over the first `gpus` GPUs, from one process, and leaves the sum on each. Only
// `nestmark accept` runs it, since it needs the whole node.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/portable.h>

// Each has a row for every GPU.
enum { ALLREDUCE_OUT, ALLREDUCE_IN };

NM_EXTERN const nm_benchmark nm_ceiling_allreduce;
NM_EXTERN const nm_variant nm_allreduce_cuda[];
