// The environment of a caller on the GPU.
#pragma once

#include "launch.cuh"

// For the current device and its default stream, with no scratch memory. Returns NULL, or why it failed.
static inline const char *nm_cuda_env_open(nm_tile_env *env) {
  int device, major, minor, level2;
  *env = nm_tile_env();
  NM_TRY(nm_status(cudaGetDevice(&device)));
  NM_TRY(nm_status(cudaDeviceGetAttribute(&env->units, cudaDevAttrMultiProcessorCount, device)));
  NM_TRY(nm_status(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device)));
  NM_TRY(nm_status(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device)));
  NM_TRY(nm_status(cudaDeviceGetAttribute(&level2, cudaDevAttrL2CacheSize, device)));
  env->capability = 10 * major + minor;
  env->cache_bytes[1] = level2;
  return NULL;
}
