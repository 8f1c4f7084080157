// Calling the installed runtime from the harness.
#pragma once

#include "backends/backend.h"

#include <nestmark/env.h>

// Without scratch memory.
static inline nm_tile_env nm_device_env(const nm_device *device) {
  const nm_device_info *info = &device->info;
  nm_tile_env env = {.stream = device->stream, .units = info->units, .capability = info->gpu.capability};
  for (int level = 0; level < NM_TILE_CACHE_LEVELS; level++)
    env.cache_bytes[level] = info->cache[level].bytes;
  return env;
}

// Turns the runtime's NULL, or its reason, into the harness's 0 or -1.
static inline int nm_fail_on(const char *failure, nm_error *error) {
  return failure ? nm_fail(error, "%s", failure) : 0;
}
