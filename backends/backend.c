#include "backends/backend.h"

#include <nestmark/openmp/machine.h>
#include <time.h>

extern const nm_backend nm_openmp_backend, nm_cuda_backend;

const char *const nm_backend_names[NM_BACKEND_COUNT] = {[NM_OPENMP] = "openmp", [NM_CUDA] = "cuda"};

const nm_backend *nm_backend_get(nm_backend_id id) {
  static const nm_backend *const backends[NM_BACKEND_COUNT] = {
    [NM_OPENMP] = &nm_openmp_backend,
#if NM_HAVE_CUDA
    [NM_CUDA] = &nm_cuda_backend,
#endif
  };
  return backends[id];
}

int64_t nm_device_cache_bytes(const nm_device_info *device) {
  for (int level = NM_CACHE_LEVELS - 1; level >= 0; level--)
    if (device->cache[level].bytes)
      return device->cache[level].bytes * device->cache[level].count;
  return NM_UNKNOWN_CACHE_BYTES;
}

int nm_batch_issue(const nm_batch *batch, nm_error *error) {
  for (int index = 0; index < batch->calls; index++)
    if (batch->work(batch->context, index, error) != 0)
      return -1;
  return 0;
}

double nm_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
