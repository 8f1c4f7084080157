// The variants that the `for.*` bodies share: one call of nm_parallel_for in one mode. The body's arguments are an
// nm_map of the problem's arrays, the output first.
#pragma once

#include "backends/loops.h"
#include "suite/benchmark.h"

typedef struct nm_for_variant {
  const nm_loop *loop;
  nm_loop_mode mode;
} nm_for_variant;

// Both take an nm_for_variant as the variant's context. Preparing settles the shape, so that no call pays for a query.
int nm_for_prepare(nm_call *call, nm_error *error);
int nm_for_run(const nm_call *call, nm_error *error);

// clang-format off
#define NM_FOR_CALL(loop, mode) nm_for_run, &(const nm_for_variant){&(loop), mode}, .prepare = nm_for_prepare

#define NM_FOR_PLAIN(loop) {"plain", NM_CLASSIC, NM_FOR_CALL(loop, NM_STATIC)}
#define NM_FOR_MODES(loop)                                                                                 \
    {"dynamic-blocks", NM_CLASSIC, NM_FOR_CALL(loop, NM_DYNAMIC_BLOCKS), .sweeps_block = true},            \
    {"grid-stride", NM_CLASSIC, NM_FOR_CALL(loop, NM_GRID_STRIDE), .sweeps_grid = true, .sweeps_block = true}
#define NM_FOR_TUNED(map, mode) {"tuned", NM_TUNED, NM_FOR_CALL(map, mode)}
// clang-format on
