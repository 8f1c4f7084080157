// The problem and the peer of `for.triad`, which `ceiling.triad` shares.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/indices.h>

enum { TRIAD_A, TRIAD_B, TRIAD_C };

NM_EXTERN int nm_triad_describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error);
NM_EXTERN void nm_triad_reference(const nm_call *call);

NM_EXTERN int nm_triad_cub(const nm_call *call, nm_error *error);
NM_EXTERN const char *nm_triad_cub_unavailable(const nm_device_info *device);
