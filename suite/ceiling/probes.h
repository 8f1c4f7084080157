// What the CPU's and the GPU's probes agree on.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/indices.h>

// ceiling.copy and the links. The order is that of ceiling.triad: the output first.
enum { COPY_OUT, COPY_IN };

// ceiling.fma. Lanes repeat after a prime, so that the reference need not do a GPU's worth of arithmetic.
enum { FMA_OUT, FMA_START };
enum { FMA_PERIOD = 251, FMA_STEPS = 4096 };
// A factor just above 1 neither damps a wrong bit away nor overflows.
#define FMA_FACTOR 1.0000577215664901
#define FMA_TERM 0.7071067811865476

// ceiling.mma: tile t is MMA_STEPS times A[t % MMA_PERIOD] (16 × 16) times B (16 × 32).
enum { MMA_OUT, MMA_A, MMA_B };
enum { MMA_PERIOD = 31, MMA_STEPS = 512, MMA_M = 16, MMA_K = 16, MMA_N = 32 };
// With whole numbers up to BF16_LARGEST, every sum of this many steps stays below 2^23, and so is exact in a float.
enum { BF16_STEPS = 4096, BF16_LARGEST = 11 };

static inline const char *nm_lacks_sm_80(const nm_device_info *device) {
  return device->gpu.kernel_capability < 80 ? "needs a GPU, and a build, for sm_80 or later" : NULL;
}

NM_EXTERN const nm_variant nm_read_cuda[], nm_copy_cuda[], nm_triad_cuda[], nm_fma_f32_cuda[], nm_fma_f64_cuda[],
    nm_mma_f64_cuda[], nm_mma_bf16_cuda[], nm_launch_cuda[], nm_host_link_cuda[], nm_peer_link_cuda[];
