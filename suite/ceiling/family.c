#include "suite/ceiling/family.h"

#include "suite/ceiling/gemm.h"
#include "suite/ceiling/latency.h"

#define LIST(name) &NM_ISA_NAME(nm_ceiling_##name),

NM_FAMILY(ceiling, NM_EACH_CEILING(LIST) & nm_ceiling_latency, &nm_ceiling_gemm[GEMM_BF16], &nm_ceiling_gemm[GEMM_FP16],
          &nm_ceiling_gemm[GEMM_FP8], &nm_ceiling_gemm[GEMM_TF32], NULL)
