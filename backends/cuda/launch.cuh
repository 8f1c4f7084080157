// The runtime's launch, on a device of the harness.
#pragma once

#include "backends/cuda/status.h"
#include "backends/env.h"

#include <nestmark/cuda/launch.cuh>

// Queues kernel(arguments...) on the device's stream. An empty grid launches nothing.
template <class Kernel, class... Arguments>
static int nm_launch(const nm_device *device, Kernel kernel, int64_t grid, int block, nm_launch_order order,
                     nm_error *error, Arguments... arguments) {
  if (grid == 0)
    return 0;
  const nm_tile_env env = nm_device_env(device);
  return nm_fail_on(nm_launch_as(&env, order, kernel, nm_dim(grid), nm_dim(block), 0, arguments...), error);
}
