#include "backends/cuda/launch.cuh"
#include "suite/ceiling/latency.h"

static __global__ void chase_kernel(const uint32_t *chain, uint32_t lines, int64_t steps, uint32_t *cursor,
                                    uint32_t *advance) {
  nm_chase(chain, lines, steps, cursor, advance);
}

static int chase(const nm_call *call, int64_t steps, nm_error *error) {
  return nm_launch(call->device, chase_kernel, 1, 1, NM_IN_TURN, error, (const uint32_t *)call->array[CHASE_CHAIN],
                   nm_chase_lines(call->problem), steps, (uint32_t *)call->scratch,
                   (uint32_t *)call->array[CHASE_ADVANCE]);
}

static int warm(nm_call *call, nm_error *error) {
  return chase(call, nm_chase_warming_steps(call), error);
}

static int run(const nm_call *call, nm_error *error) {
  return chase(call, CHASE_STEPS, error);
}

const nm_variant nm_latency_cuda[] = {
    {.name = "chase",
     .role = NM_TUNED,
     .run = run,
     .serial = true,
     .scratch_bytes = nm_chase_cursor_bytes,
     .prepare = warm},
    {},
};
