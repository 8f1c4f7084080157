// The environment of a caller on the CPU.
#pragma once

#include "../env.h"
#include "../indices.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

// With as many threads as the caller's next parallel region would have, and no scratch memory. It cannot fail.
static inline const char *nm_openmp_env_open(nm_tile_env *env) {
  memset(env, 0, sizeof *env);
  env->units = omp_get_max_threads();
#ifdef _SC_LEVEL1_DCACHE_SIZE
  env->cache_bytes[0] = nm_max(0, sysconf(_SC_LEVEL1_DCACHE_SIZE));
  env->cache_bytes[1] = nm_max(0, sysconf(_SC_LEVEL2_CACHE_SIZE));
  env->cache_bytes[2] = nm_max(0, sysconf(_SC_LEVEL3_CACHE_SIZE));
#endif
  return NULL;
}
