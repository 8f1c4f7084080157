#include "suite/ceiling/latency.h"

#include "reference/reference.h"
#include "suite/inputs.h"
#include "suite/sizes.h"

#include <nestmark/indices.h>

// A Feistel network on twice `half` bits, which is a permutation whatever its round function is.
static uint32_t scramble(uint64_t key, int half, uint32_t value, bool backwards) {
  enum { ROUNDS = 4 };
  const uint32_t mask = (1U << half) - 1;
  for (int step = 0; step < ROUNDS; step++) {
    const int round = backwards ? ROUNDS - 1 - step : step;
    const int from = round % 2 * half;
    value ^= ((uint32_t)nm_random_bits(key + round, value >> from & mask) & mask) << (half - from);
  }
  return value;
}

// A permutation of [0, count), or its inverse: values beyond the count are scrambled again.
static uint32_t shuffle(uint64_t key, uint32_t count, uint32_t value, bool backwards) {
  const int half = (33 - __builtin_clz(count)) / 2;
  do
    value = scramble(key, half, value, backwards);
  while (value >= count);
  return value;
}

static void fill_chain(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  const uint32_t lines = (uint32_t)(array->dimension[0] / CHASE_LINE_WORDS);
  uint32_t *words = data;
  for (int64_t i = begin; i < end; i++) {
    const int64_t word = i % CHASE_LINE_WORDS;
    const uint32_t place = word < 2 ? shuffle(key, lines, (uint32_t)(i / CHASE_LINE_WORDS), true) : 0;
    words[i] = word == 0 ? shuffle(key, lines, (place + 1) % lines, false) * CHASE_LINE_WORDS : place;
  }
}

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark;
  const int64_t lines = nm_max(1, problem->extent[0] / CHASE_LINE_WORDS);
  if (lines > (int64_t)UINT32_MAX / CHASE_LINE_WORDS + 1)
    return nm_fail(error, "its indices have 32 bits, so n is at most 2^32");
  const nm_array arrays[] = {
      [CHASE_ADVANCE] = {"advance", NM_I32, .access = NM_OUT},
      [CHASE_CHAIN] = nm_input("chain", NM_I32, lines * CHASE_LINE_WORDS, fill_chain, 0, 0),
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->bytes = (double)CHASE_STEPS * sizeof(uint32_t);
  problem->loads = CHASE_STEPS;
  return 0;
}

static void reference(const nm_call *call) {
  *(uint32_t *)call->array[CHASE_ADVANCE] = nm_reference_chase(CHASE_STEPS, nm_chase_lines(call->problem));
}

static int chase(const nm_call *call, int64_t steps) {
  nm_chase(call->array[CHASE_CHAIN], nm_chase_lines(call->problem), steps, call->scratch, call->array[CHASE_ADVANCE]);
  return 0;
}

static int warm(nm_call *call, nm_error *error) {
  (void)error;
  return chase(call, nm_chase_warming_steps(call));
}

static int run(const nm_call *call, nm_error *error) {
  (void)error;
  return chase(call, CHASE_STEPS);
}

static const nm_variant openmp_probes[] = {
    {"chase", NM_TUNED, run, .serial = true, .scratch_bytes = nm_chase_cursor_bytes, .prepare = warm},
    {0},
};

const nm_benchmark nm_ceiling_latency = {
    .name = "ceiling.latency",
    .summary = "dependent loads, at random among n words of 4 bytes",
    .extents = {"n"},
    .sizes = {.quick = "2^12", .standard = "2^16 2^21", .ladder = NM_LADDER, .full = NM_EVERY_LEVEL},
    .rate = NM_LOAD_RATE,
    .describe = describe,
    .reference = reference,
    .variants = {openmp_probes, NM_IF_CUDA(nm_latency_cuda)},
};
