// ceiling.gemm and stress.gemm: C = A B' on the tensor cores, at the rate of the vendor's library.
//
// The rows of A repeat after one prime and those of B after another, so C is one small tile repeated, and the reference
// need not do a GPU's worth of arithmetic. The output has the least and the greatest of each element's repeats, and
// both must equal the reference's.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/portable.h>

enum { GEMM_EXTREMES, GEMM_A, GEMM_B };
enum { GEMM_A_PERIOD = 61, GEMM_B_PERIOD = 251 };

typedef enum { GEMM_BF16, GEMM_FP16, GEMM_FP8, GEMM_TF32, GEMM_FORMAT_COUNT } nm_gemm_format;

// A benchmark's context.
typedef struct nm_gemm_kind {
  nm_gemm_format format;
  int products; // in one call. A load checks each as it goes, and a ceiling after it has been timed
} nm_gemm_kind;

// Of C, which has about n elements.
NM_EXTERN int64_t nm_gemm_order(const nm_problem *problem);

NM_EXTERN const nm_benchmark nm_ceiling_gemm[GEMM_FORMAT_COUNT], nm_stress_gemm[GEMM_FORMAT_COUNT];
NM_EXTERN const nm_variant nm_gemm_cuda[GEMM_FORMAT_COUNT][2], nm_gemm_load_cuda[GEMM_FORMAT_COUNT][2];
