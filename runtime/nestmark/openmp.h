// Included by code for --target openmp.
#pragma once

#include "drop_in.h"
#include "openmp/machine.h"
#include "openmp/team.h"
#include "tile.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <unistd.h>

#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" // `omp simd` is a permission, not a demand
#endif

// These three serve the drop-in wrapper.

static inline const char *nm_env_open(nm_tile_env *env) {
  *env = (nm_tile_env){.units = omp_get_max_threads()};
#ifdef _SC_LEVEL1_DCACHE_SIZE
  env->cache_bytes[0] = nm_max(0, sysconf(_SC_LEVEL1_DCACHE_SIZE));
  env->cache_bytes[1] = nm_max(0, sysconf(_SC_LEVEL2_CACHE_SIZE));
  env->cache_bytes[2] = nm_max(0, sysconf(_SC_LEVEL3_CACHE_SIZE));
#endif
  return NULL;
}

static inline const char *nm_env_reserve(nm_tile_env *env, size_t bytes) {
  env->scratch_bytes = bytes;
  return !bytes || (env->scratch = aligned_alloc(NM_TILE_ALIGNMENT, bytes)) ? NULL : "no memory for its temporaries";
}

static inline const char *nm_env_close(nm_tile_env *env) {
  free(env->scratch);
  return NULL;
}
