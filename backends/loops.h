// The runtime's parallel_for, on a device of the harness.
#pragma once

#include "backends/env.h"

#include <nestmark/parallel_for.h>

static inline int nm_device_loop_resolve(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch,
                                         nm_loop_shape *shape, nm_error *error) {
  const nm_tile_env env = nm_device_env(device);
  return nm_fail_on(nm_loop_resolve(&env, loop, launch, shape), error);
}

static inline int nm_device_for(const nm_device *device, const nm_loop *loop, const nm_loop_launch *launch,
                                const void *arguments, nm_error *error) {
  const nm_tile_env env = nm_device_env(device);
  nm_loop_launch sized = *launch;
  sized.cache_bytes = nm_device_cache_bytes(&device->info);
  return nm_fail_on(nm_parallel_for(&env, loop, &sized, arguments), error);
}
