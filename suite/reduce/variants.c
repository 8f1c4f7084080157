#include "suite/reduce/variants.h"

#include "backends/env.h"
#include "suite/reduce/problem.h"

// The scratch memory is the workspace, and after it a second result for `atomic`.
enum { SPARE_RESULT_BYTES = 8 };

static nm_reduction reduction_of(const nm_call *call) {
  const nm_cache level2 = call->device->info.cache[1];
  return (nm_reduction){.input = call->array[REDUCE_IN],
                        .count = call->problem->extent[0],
                        .result = call->array[REDUCE_RESULT],
                        .workspace = call->scratch,
                        .core_cache_bytes = level2.bytes * level2.count};
}

static void *spare_result(const nm_call *call) {
  return (char *)call->scratch + NM_REDUCE_WORKSPACE_BYTES;
}

static size_t workspace_bytes(const nm_call *call) {
  (void)call;
  return NM_REDUCE_WORKSPACE_BYTES + SPARE_RESULT_BYTES;
}

static int run_in(const nm_tile_env *env, const nm_call *call, nm_error *error) {
  const nm_reduce_kind *kind = call->benchmark->context;
  nm_reduction reduction = reduction_of(call);
  // Even calls combine into the spare result and clear the real one; odd calls do the reverse.
  if (call->variant->alternates) {
    reduction.next_result = call->index % 2 ? spare_result(call) : reduction.result;
    reduction.result = call->index % 2 ? reduction.result : spare_result(call);
  }
  const nm_reduce_method method = *(const nm_reduce_method *)call->variant->context;
  return nm_fail_on(nm_reduce(env, kind->reducer[call->device->info.backend], method, &reduction), error);
}

static int run_method(const nm_call *call, nm_error *error) {
  const nm_tile_env env = nm_device_env(call->device);
  return run_in(&env, call, error);
}

// Launched as CUB's reduction is: the runtime overlaps launches only from capability 9.0.
static int run_without_overlap(const nm_call *call, nm_error *error) {
  nm_tile_env env = nm_device_env(call->device);
  env.capability = (int)nm_min(env.capability, 89);
  return run_in(&env, call, error);
}

static int clear_spare_result(nm_call *call, nm_error *error) {
  const nm_reduce_kind *kind = call->benchmark->context;
  return nm_backend_get(call->device->info.backend)
      ->copy(call->device, spare_result(call), kind->identity, nm_type_bytes(kind->type), error);
}

// If the query fails, so will the call, which reports it.
size_t nm_cub_workspace_bytes(nm_cub_reduce *cub, const nm_call *call) {
  const nm_reduction query = {.count = call->problem->extent[0]};
  size_t bytes = 1;
  nm_error ignored;
  cub(call->device, &query, &bytes, &ignored);
  return bytes;
}

int nm_cub_run(nm_cub_reduce *cub, const nm_call *call, nm_error *error) {
  const nm_reduction reduction = reduction_of(call);
  size_t bytes = call->scratch_bytes;
  return cub(call->device, &reduction, &bytes, error);
}

static size_t cub_workspace_bytes(const nm_call *call) {
  return nm_cub_workspace_bytes(((const nm_reduce_kind *)call->benchmark->context)->cub, call);
}

static int run_cub(const nm_call *call, nm_error *error) {
  return nm_cub_run(((const nm_reduce_kind *)call->benchmark->context)->cub, call, error);
}

#define METHOD(method) run_method, &(const nm_reduce_method){NM_REDUCE_##method}, .scratch_bytes = workspace_bytes

// clang-format off
#define OPENMP_VARIANTS                                                                   \
    {"plain", NM_CLASSIC, METHOD(PLAIN)},                                                 \
    {"fold", NM_CLASSIC, METHOD(FOLD)},                                                   \
    {"simd", NM_TUNED, METHOD(SINGLE_PASS)}
#define CUDA_VARIANTS                                                                     \
    {"fold", NM_CLASSIC, METHOD(FOLD)},                                                   \
    {"fold-wide", NM_CLASSIC, METHOD(FOLD_WIDE)},                                         \
    {"cub", NM_PEER, run_cub, .scratch_bytes = cub_workspace_bytes},                      \
    {"single-pass", NM_TUNED, METHOD(SINGLE_PASS)},                                       \
    {"atomic", NM_TUNED, METHOD(ATOMIC), .alternates = true, .prepare = clear_spare_result}
// clang-format on

const nm_variant nm_reduce_openmp[] = {OPENMP_VARIANTS, {0}};
const nm_variant nm_reduce_cuda[] = {CUDA_VARIANTS, {0}};
const nm_variant nm_real_sum_openmp[] = {OPENMP_VARIANTS, {"reproducible", NM_TUNED, METHOD(REPRODUCIBLE)}, {0}};
const nm_variant nm_real_sum_cuda[] = {CUDA_VARIANTS,
                                       {"reproducible", NM_TUNED, METHOD(REPRODUCIBLE)},
                                       {"no-overlap", NM_TUNED, run_without_overlap,
                                        &(const nm_reduce_method){NM_REDUCE_SINGLE_PASS},
                                        .scratch_bytes = workspace_bytes},
                                       {0}};
