// ceiling.read: a wrapping sum of 32-bit words, the least that can be done with data and still be checked.
#include "reference/reference.h"
#include "suite/ceiling/family.h"
#include "suite/ceiling/probes.h"
#include "suite/inputs.h"
#include "suite/sizes.h"

#include <nestmark/openmp/team.h>
#include <nestmark/openmp/vector.h>

typedef uint32_t words __attribute__((vector_size(NM_VECTOR_BYTES)));

NM_INLINE uint32_t sum_range(const uint32_t *in, nm_span range, int streams, int ahead) {
  enum { VECTORS = 8 };
  const int64_t step = (int64_t)(VECTORS / streams) * NM_VECTOR_FLOATS;
  const int64_t part = (range.end - range.begin) / streams / step * step;
  words sums[VECTORS] = {0};
  for (int64_t i = range.begin; i < range.begin + part; i += step) {
    NM_UNROLL
    for (int64_t v = 0; v < VECTORS; v++) {
      const uint32_t *next = in + i + v % streams * part + v / streams * NM_VECTOR_FLOATS;
      if (ahead && v / streams * NM_VECTOR_BYTES % NM_LINE_BYTES == 0)
        nm_prefetch(next, NM_LINE_BYTES, ahead);
      sums[v] += (words)nm_load(next);
    }
  }
  uint32_t sum = 0;
  for (int v = 1; v < VECTORS; v++)
    sums[0] += sums[v];
  for (int lane = 0; lane < NM_VECTOR_FLOATS; lane++)
    sum += sums[0][lane];
  for (int64_t i = range.begin + streams * part; i < range.end; i++)
    sum += in[i];
  return sum;
}

typedef uint32_t reader(const uint32_t *in, nm_span range);

static uint32_t one_stream(const uint32_t *in, nm_span range) {
  return sum_range(in, range, 1, 0);
}

static uint32_t four_streams(const uint32_t *in, nm_span range) {
  return sum_range(in, range, 4, 0);
}

static uint32_t eight_streams(const uint32_t *in, nm_span range) {
  return sum_range(in, range, 8, NM_PREFETCH_BYTES);
}

static int run(const nm_call *call, nm_error *error) {
  (void)error;
  reader *read = (reader *)call->variant->context;
  const int64_t n = call->problem->extent[0];
  uint32_t sum = 0;
  if (call->variant->serial) {
    sum = read(call->array[0], (nm_span){0, n});
  } else {
#pragma omp parallel reduction(+ : sum)
    sum += read(call->array[0], nm_team_share_by(nm_team_of_region(), n, NM_LINE_FLOATS));
  }
  *(uint32_t *)call->array[1] = sum;
  return 0;
}

static const nm_variant openmp_probes[] = {
    {"one-stream", NM_CLASSIC, run, .context = one_stream},
    {"four-streams", NM_TUNED, run, .context = four_streams},
    {"eight-streams", NM_TUNED, run, .context = eight_streams},
    {"one-thread", NM_CLASSIC, run, one_stream, .serial = true, .max_bytes = NM_ONE_THREAD_BYTES},
    {0},
};

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  const nm_array arrays[] = {nm_input("in", NM_I32, problem->extent[0], nm_fill_bits, 0, 0),
                             {"sum", NM_I32, .access = NM_OUT}};
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->bytes = nm_array_bytes(&arrays[0]);
  return 0;
}

static void reference(const nm_call *call) {
  nm_reference_reduce_i32(NM_REFERENCE_SUM, call->problem->extent[0], call->array[0], call->array[1]);
}

static void neutralise(const nm_benchmark *benchmark, void *element) {
  (void)benchmark;
  *(uint32_t *)element = 0;
}

const nm_benchmark NM_ISA_NAME(nm_ceiling_read) = {
    .name = "ceiling.read",
    .summary = "read bandwidth",
    .extents = {"n"},
    .sizes = {.quick = "2^16", .ladder = NM_LADDER, .full = NM_EVERY_LEVEL},
    .describe = describe,
    .reference = reference,
    .variants = {openmp_probes, NM_IF_CUDA(nm_read_cuda)},
    .neutralise = neutralise,
};
