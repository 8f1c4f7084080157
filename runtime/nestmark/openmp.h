// Included by code for --target openmp.
#pragma once

#include "openmp/math.h" // first, since its pragma must hold for all that is inlined

#include "openmp/machine.h"
#include "openmp/team.h"
#include "tile.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" // `omp simd` is a permission, not a demand
#endif

// The buffers of a strip stay in the last cache.
static inline int64_t nm_strip_bytes(const nm_tile_env *env, int64_t array_bytes) {
  return nm_min(nm_allowed_copy_bytes(env, array_bytes),
                nm_max(nm_last_level_bytes(env) / 4, nm_threads(env) * nm_level2_bytes(env)));
}
