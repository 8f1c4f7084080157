// The GPU's loads.
#include "backends/cuda/launch.cuh"
#include "suite/ceiling/bf16.cuh"
#include "suite/stress/stress.h"

enum { BLOCK = 256, WARP = 32, CHAINS = 4, WORDS_AT_ONCE = 8 };

// Returns `got`, for the checksum.
static __device__ __forceinline__ uint64_t check(nm_tally *tally, int64_t index, uint64_t got, uint64_t expected) {
  if (got != expected && atomicAdd((unsigned long long *)&tally->wrong, 1) == 0) {
    unsigned multiprocessor;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    tally->index = index;
    tally->got = got;
    tally->expected = expected;
    tally->unit = multiprocessor;
  }
  return got;
}

static __device__ __forceinline__ uint64_t check_value(nm_tally *tally, int64_t index, double got, double expected) {
  return check(tally, index, __double_as_longlong(got), __double_as_longlong(expected));
}

// For whole warps.
static __device__ __forceinline__ void add_checksum(nm_tally *tally, uint64_t mine) {
  for (int gap = WARP / 2; gap > 0; gap /= 2)
    mine += __shfl_down_sync(~0U, mine, gap);
  if (threadIdx.x % WARP == 0)
    atomicAdd((unsigned long long *)&tally->checksum, mine);
}

static int clear_tally(const nm_call *call, nm_error *error) {
  return NM_CUDA_CALL(
      cudaMemsetAsync(call->array[STRESS_TALLY], 0, sizeof(nm_tally), (cudaStream_t)call->device->stream));
}

template <nm_pattern_pass PASS>
static __global__ void pattern_kernel(nm_tally *tally, const uint64_t *key_at, uint64_t call, uint64_t *words,
                                      int64_t n) {
  constexpr int64_t PIECE = WORDS_AT_ONCE * BLOCK;
  const uint64_t key = *key_at;
  const nm_pattern pattern = nm_pattern_of_call(key, call);
  const int64_t pieces = nm_ceil_div(n, PIECE);
  uint64_t checksum = 0;
  for (int64_t piece = blockIdx.x; piece < pieces; piece += gridDim.x) {
    const int64_t first = (PASS == PATTERN_DOWN ? pieces - 1 - piece : piece) * PIECE + threadIdx.x;
    uint64_t got[WORDS_AT_ONCE] = {};
#pragma unroll
    for (int k = 0; k < WORDS_AT_ONCE; k++)
      if (PASS != PATTERN_WRITE && first + k * BLOCK < n)
        got[k] = words[first + k * BLOCK];
#pragma unroll
    for (int k = 0; k < WORDS_AT_ONCE; k++) {
      const int64_t i = first + k * BLOCK;
      const uint64_t expected = nm_pattern_word(pattern, PASS, i);
      if (i >= n)
        continue;
      if (PASS != PATTERN_WRITE)
        checksum += nm_pattern_receipt(key, i, check(tally, i, got[k], expected), expected);
      if (PASS != PATTERN_READ)
        words[i] = nm_pattern_next_word(pattern, PASS, i);
    }
  }
  add_checksum(tally, checksum);
}

static int run_memory(const nm_call *call, nm_error *error) {
  static constexpr decltype(&pattern_kernel<PATTERN_WRITE>) passes[] = {
      pattern_kernel<PATTERN_WRITE>, pattern_kernel<PATTERN_UP>, pattern_kernel<PATTERN_DOWN>,
      pattern_kernel<PATTERN_READ>};
  const uint64_t number = nm_pattern_count_call(call);
  int status = clear_tally(call, error);
  for (int pass = 0; pass < NM_LENGTH(passes) && status == 0; pass++)
    status = nm_launch(call->device, passes[pass], 64 * call->device->info.units, BLOCK, NM_IN_TURN, error,
                       (nm_tally *)call->array[STRESS_TALLY], (const uint64_t *)call->array[STRESS_INPUT], number,
                       (uint64_t *)call->scratch, call->problem->extent[0]);
  return status;
}

static __global__ void fma_kernel(nm_tally *tally, const nm_fma_table *table, int64_t n) {
  const int64_t first = nm_thread_index() * CHAINS;
  float singles[CHAINS];
  double wide[CHAINS];
  for (int c = 0; c < CHAINS; c++)
    singles[c] = wide[c] = table->start[(first + c) % FMA_PERIOD];
#pragma unroll 32
  for (int step = 0; step < FMA_STEPS; step++)
    for (int c = 0; c < CHAINS; c++) {
      singles[c] = fmaf(singles[c], (float)FMA_FACTOR, (float)FMA_TERM);
      wide[c] = fma(wide[c], FMA_FACTOR, FMA_TERM);
    }
  uint64_t checksum = 0;
#pragma unroll
  for (int c = 0; c < CHAINS; c++)
    if (first + c < n)
      checksum += check_value(tally, first + c, singles[c], table->f32[(first + c) % FMA_PERIOD]) +
                  check_value(tally, first + c, wide[c], table->f64[(first + c) % FMA_PERIOD]);
  add_checksum(tally, checksum);
}

static __global__ void mma_kernel(nm_tally *tally, const nm_mma_table *table, int64_t n) {
  const int64_t tile = nm_thread_index() / WARP;
  if (tile >= n)
    return;
  const double *answer = table->c[tile % MMA_PERIOD][0];
  uint64_t checksum = 0;
  // Adding 0 takes the sign off a zero, which the tensor cores do not promise.
  bf16_tile(table->a[tile % MMA_PERIOD][0], table->b[0], [&](int index, float value) {
    checksum += check_value(tally, tile * MMA_M * MMA_N + index, value + 0.0, answer[index]);
  });
  add_checksum(tally, checksum);
}

template <class Table>
static int launch_on_table(const nm_call *call, void (*kernel)(nm_tally *, const Table *, int64_t), int64_t threads,
                           nm_error *error) {
  if (clear_tally(call, error) != 0)
    return -1;
  return nm_launch(call->device, kernel, nm_ceil_div(threads, BLOCK), BLOCK, NM_IN_TURN, error,
                   (nm_tally *)call->array[STRESS_TALLY], (const Table *)call->array[STRESS_INPUT],
                   call->problem->extent[0]);
}

static int run_fma(const nm_call *call, nm_error *error) {
  return launch_on_table(call, fma_kernel, nm_ceil_div(call->problem->extent[0], CHAINS), error);
}

static int run_mma(const nm_call *call, nm_error *error) {
  return launch_on_table(call, mma_kernel, call->problem->extent[0] * WARP, error);
}

const nm_variant nm_stress_memory_cuda[] = {{.name = "checked",
                                             .role = NM_TUNED,
                                             .run = run_memory,
                                             .scratch_bytes = nm_pattern_bytes,
                                             .prepare = nm_pattern_prepare,
                                             .release = nm_pattern_release},
                                            {}};
const nm_variant nm_stress_fma_cuda[] = {{.name = "checked", .role = NM_TUNED, .run = run_fma}, {}};
const nm_variant nm_stress_mma_cuda[] = {
    {.name = "checked", .role = NM_TUNED, .run = run_mma, .unavailable = nm_lacks_sm_80}, {}};
