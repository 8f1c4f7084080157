// What the drop-in wrapper does before and after its entry point, on the CPU.
#pragma once

#include "../drop_in.h"
#include "env.h"

typedef struct nm_drop_in {
  nm_tile_env env;
} nm_drop_in;

static inline const char *nm_drop_in_open(nm_drop_in *call) {
  return nm_openmp_env_open(&call->env);
}

static inline const char *nm_drop_in_reserve(nm_drop_in *call, size_t bytes) {
  call->env.scratch = bytes ? aligned_alloc(NM_TILE_ALIGNMENT, bytes) : NULL;
  call->env.scratch_bytes = bytes;
  return bytes && !call->env.scratch ? "no memory for its temporaries" : NULL;
}

static inline const char *nm_drop_in_close(nm_drop_in *call) {
  free(call->env.scratch);
  return NULL;
}
