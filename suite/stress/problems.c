#include "reference/reference.h"
#include "suite/inputs.h"
#include "suite/stress/stress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void set_arrays(nm_problem *problem, nm_array input) {
  const nm_array arrays[] = {
      [STRESS_TALLY] = nm_output("tally", NM_I64, sizeof(nm_tally) / sizeof(uint64_t), 0),
      [STRESS_INPUT] = input,
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
}

static void expect_checksum(const nm_call *call, uint64_t checksum) {
  *(nm_tally *)call->array[STRESS_TALLY] = (nm_tally){.checksum = checksum};
}

static void explain(const nm_device_info *device, const void *output, nm_error *mismatch) {
  const nm_tally *tally = output;
  if (tally->wrong && tally->got != tally->expected)
    nm_fail(mismatch,
            "index %" PRIu64 " is 0x%016" PRIx64 ", expected 0x%016" PRIx64 ": bits 0x%" PRIx64
            " differ, on %s %" PRIu64 "; wrong results in this call: %" PRIu64,
            tally->index, tally->got, tally->expected, tally->got ^ tally->expected,
            device->backend == NM_CUDA ? "SM" : "logical CPU", tally->unit, tally->wrong);
}

size_t nm_pattern_bytes(const nm_call *call) {
  return call->problem->extent[0] * sizeof(uint64_t);
}

int nm_pattern_prepare(nm_call *call, nm_error *error) {
  call->state = calloc(1, sizeof(uint64_t));
  return call->state ? 0 : nm_fail(error, "out of memory");
}

void nm_pattern_release(nm_call *call) {
  free(call->state);
}

uint64_t nm_pattern_count_call(const nm_call *call) {
  return (*(uint64_t *)call->state)++;
}

static int describe_memory(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  set_arrays(problem, nm_input("key", NM_I64, 1, nm_fill_bits, 0, 0));
  problem->bytes = 2.0 * PATTERN_CHECKS * sizeof(uint64_t) * (double)problem->extent[0];
  return 0;
}

static void reference_memory(const nm_call *call) {
  const uint64_t *key = call->array[STRESS_INPUT];
  expect_checksum(call, PATTERN_CHECKS * nm_reference_pattern_checksum(call->problem->extent[0], *key, PATTERN_STRIDE));
}

static void copy_elements(void *to, const void *table, int64_t begin, int64_t end) {
  memcpy((double *)to + begin, (const double *)table + begin, (end - begin) * sizeof(double));
}

static void fill_fma(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  (void)array;
  nm_fma_table table;
  for (int lane = 0; lane < FMA_PERIOD; lane++) {
    float start = (float)(2000 * nm_random_fraction(key, lane) - 1000), answer;
    nm_reference_fma_f32(1, 1, FMA_STEPS, (float)FMA_FACTOR, (float)FMA_TERM, &start, &answer);
    table.start[lane] = start;
    table.f32[lane] = answer;
  }
  nm_reference_fma_f64(FMA_PERIOD, FMA_PERIOD, FMA_STEPS, FMA_FACTOR, FMA_TERM, table.start, table.f64);
  copy_elements(data, &table, begin, end);
}

static int describe_fma(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  set_arrays(problem, nm_input("table", NM_F64, sizeof(nm_fma_table) / sizeof(double), fill_fma, 0, 0));
  problem->flops = 4.0 * FMA_STEPS * (double)problem->extent[0];
  return 0;
}

static void reference_fma(const nm_call *call) {
  const nm_fma_table *table = call->array[STRESS_INPUT];
  const int64_t n = call->problem->extent[0];
  expect_checksum(call, nm_reference_repeated_checksum(n, FMA_PERIOD, table->f32) +
                            nm_reference_repeated_checksum(n, FMA_PERIOD, table->f64));
}

static void fill_mma(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  nm_mma_table table;
  nm_fill_whole(array, key, 0, offsetof(nm_mma_table, c) / sizeof(double), &table);
  nm_reference_mma(MMA_PERIOD, MMA_PERIOD, BF16_STEPS, table.a, table.b, table.c);
  copy_elements(data, &table, begin, end);
}

static int describe_mma(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  set_arrays(problem,
             nm_input("table", NM_F64, sizeof(nm_mma_table) / sizeof(double), fill_mma, -BF16_LARGEST, BF16_LARGEST));
  problem->flops = 2.0 * MMA_M * MMA_N * MMA_K * BF16_STEPS * (double)problem->extent[0];
  return 0;
}

static void reference_mma(const nm_call *call) {
  const nm_mma_table *table = call->array[STRESS_INPUT];
  const int64_t tile = (int64_t)MMA_M * MMA_N;
  expect_checksum(call, nm_reference_repeated_checksum(call->problem->extent[0] * tile, MMA_PERIOD * tile,
                                                       (const double *)table->c));
}

// A size here is for each core or multiprocessor. That of stress.memory follows the free memory instead.
const nm_benchmark nm_stress_benchmarks[STRESS_COUNT] = {
    [STRESS_MEMORY] = {.name = "stress.memory",
                       .summary =
                           "moving inversions of address, walking-bit and solid patterns, over n words of 8 bytes",
                       .extents = {"n"},
                       .describe = describe_memory,
                       .reference = reference_memory,
                       .variants = {NULL, NM_IF_CUDA(nm_stress_memory_cuda)},
                       .explain = explain},
    [STRESS_FMA] = {.name = "stress.fma",
                    .summary = "fused multiply-adds in single and double precision at once, in n lanes",
                    .extents = {"n"},
                    .sizes = {.quick = "2^19"},
                    .rate = NM_FLOP_RATE,
                    .describe = describe_fma,
                    .reference = reference_fma,
                    .variants = {NULL, NM_IF_CUDA(nm_stress_fma_cuda)},
                    .explain = explain},
    [STRESS_MMA] = {.name = "stress.mma",
                    .summary = "BF16 matrix products on the tensor cores, in n tiles",
                    .extents = {"n"},
                    .sizes = {.quick = "2^12"},
                    .rate = NM_FLOP_RATE,
                    .describe = describe_mma,
                    .reference = reference_mma,
                    .variants = {NULL, NM_IF_CUDA(nm_stress_mma_cuda)},
                    .explain = explain},
};
