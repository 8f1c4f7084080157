// ceiling.fma and ceiling.mma. Every lane must match the reference bit for bit.
#include "reference/reference.h"
#include "suite/ceiling/family.h"
#include "suite/ceiling/probes.h"
#include "suite/inputs.h"

#include <nestmark/openmp/team.h>
#include <nestmark/openmp/vector.h>

enum { MOST_CHAINS = 12 };

// Each chain is one vector register, of its own type throughout: after a cast gcc keeps a second copy on the stack.
#define RUN_CHAINS(vector, element, values, chains)                                                                    \
  do {                                                                                                                 \
    vector x[MOST_CHAINS];                                                                                             \
    NM_UNROLL                                                                                                          \
    for (size_t c = 0; c < (size_t)(chains); c++)                                                                      \
      memcpy(&x[c], (char *)(values) + c * sizeof *x, sizeof *x);                                                      \
    for (int step = 0; step < FMA_STEPS; step++) {                                                                     \
      NM_UNROLL                                                                                                        \
      for (int c = 0; c < (chains); c++)                                                                               \
        x[c] = nm_fma_##element##s(x[c], (element)FMA_FACTOR, (element)FMA_TERM);                                      \
    }                                                                                                                  \
    NM_UNROLL                                                                                                          \
    for (size_t c = 0; c < (size_t)(chains); c++)                                                                      \
      memcpy((char *)(values) + c * sizeof *x, &x[c], sizeof *x);                                                      \
  } while (0)

NM_INLINE void fma_lanes(const nm_call *call, int64_t first, int chains, nm_type type) {
  const int lanes = chains * NM_VECTOR_BYTES / (int)nm_type_bytes(type);
  union {
    float f32[MOST_CHAINS * NM_VECTOR_FLOATS];
    double f64[MOST_CHAINS * NM_VECTOR_FLOATS / 2];
  } buffer = {0};
  for (int lane = 0; lane < lanes; lane++)
    nm_element_set(type, &buffer, lane, nm_element_get(type, call->array[FMA_START], (first + lane) % FMA_PERIOD));
  if (type == NM_F32)
    RUN_CHAINS(nm_floats, float, buffer.f32, chains);
  else
    RUN_CHAINS(nm_doubles, double, buffer.f64, chains);
  memcpy((char *)call->array[FMA_OUT] + first * nm_type_bytes(type), &buffer,
         nm_min(lanes, call->problem->extent[0] - first) * nm_type_bytes(type));
}

static int run_fma(const nm_call *call, nm_error *error) {
  (void)error;
  const nm_type type = call->problem->array[FMA_OUT].type;
  const int chains = *(const int *)call->variant->context, lanes = chains * NM_VECTOR_BYTES / (int)nm_type_bytes(type);
#pragma omp parallel for schedule(dynamic, 4)
  for (int64_t first = 0; first < call->problem->extent[0]; first += lanes)
    if (type == NM_F32)
      chains == 8 ? fma_lanes(call, first, 8, NM_F32) : fma_lanes(call, first, MOST_CHAINS, NM_F32);
    else
      chains == 8 ? fma_lanes(call, first, 8, NM_F64) : fma_lanes(call, first, MOST_CHAINS, NM_F64);
  return 0;
}

static const nm_variant openmp_probes[] = {
    {"8-chains", NM_TUNED, run_fma, &(const int){8}, .unavailable = nm_lacks_fma},
    {"12-chains", NM_TUNED, run_fma, &(const int){MOST_CHAINS}, .unavailable = nm_lacks_fma},
    {0},
};

static int describe_fma(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)error;
  const nm_type type = *(const nm_type *)benchmark->context;
  const nm_array arrays[] = {
      [FMA_OUT] = nm_output("x", type, problem->extent[0], 0),
      [FMA_START] = nm_input("start", type, FMA_PERIOD, nm_fill_uniform, -1000, 1000),
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->flops = 2.0 * FMA_STEPS * (double)problem->extent[0];
  return 0;
}

static void reference_fma(const nm_call *call) {
  const int64_t n = call->problem->extent[0];
  void *const *array = call->array;
  if (call->problem->array[FMA_OUT].type == NM_F32)
    nm_reference_fma_f32(n, FMA_PERIOD, FMA_STEPS, (float)FMA_FACTOR, (float)FMA_TERM, array[FMA_START],
                         array[FMA_OUT]);
  else
    nm_reference_fma_f64(n, FMA_PERIOD, FMA_STEPS, FMA_FACTOR, FMA_TERM, array[FMA_START], array[FMA_OUT]);
}

#define FMA(type, TYPE)                                                                                                \
  const nm_benchmark NM_ISA_NAME(nm_ceiling_fma_##type) = {                                                            \
      .name = "ceiling.fma." #type,                                                                                    \
      .summary = "fused multiply-adds on " #type " registers, 4096 in each of n lanes",                                \
      .extents = {"n"},                                                                                                \
      .sizes = {.quick = "2^19", .standard = "2^21"},                                                                  \
      .rate = NM_FLOP_RATE,                                                                                            \
      .context = &(const nm_type){NM_##TYPE},                                                                          \
      .describe = describe_fma,                                                                                        \
      .reference = reference_fma,                                                                                      \
      .variants = {openmp_probes, NM_IF_CUDA(nm_fma_##type##_cuda)},                                                   \
  }

FMA(f32, F32);
FMA(f64, F64);

// The inputs are whole numbers, small enough that every sum of their products is exact in any order.
typedef struct mma_format {
  int steps;
  double largest;
} mma_format;

static int describe_mma(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)error;
  const mma_format *format = benchmark->context;
  const double largest = format->largest;
  const nm_array arrays[] = {
      [MMA_OUT] = {"C", NM_F64, NM_OUT, 3, .dimension = {problem->extent[0], MMA_M, MMA_N}},
      [MMA_A] = nm_input("A", NM_F64, (int64_t)MMA_PERIOD * MMA_M * MMA_K, nm_fill_whole, -largest, largest),
      [MMA_B] = nm_input("B", NM_F64, (int64_t)MMA_K * MMA_N, nm_fill_whole, -largest, largest),
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->flops = 2.0 * MMA_M * MMA_N * MMA_K * format->steps * (double)problem->extent[0];
  return 0;
}

static void reference_mma(const nm_call *call) {
  const mma_format *format = call->benchmark->context;
  nm_reference_mma(call->problem->extent[0], MMA_PERIOD, format->steps, call->array[MMA_A], call->array[MMA_B],
                   call->array[MMA_OUT]);
}

#define MMA(type, steps, largest)                                                                                      \
  const nm_benchmark NM_ISA_NAME(nm_ceiling_mma_##type) = {                                                            \
      .name = "ceiling.mma." #type,                                                                                    \
      .summary = #type " matrix products on the tensor cores, many in each of n tiles",                                \
      .extents = {"n"},                                                                                                \
      .sizes = {.quick = "2^12", .standard = "2^14"},                                                                  \
      .rate = NM_FLOP_RATE,                                                                                            \
      .context = &(const mma_format){steps, largest},                                                                  \
      .describe = describe_mma,                                                                                        \
      .reference = reference_mma,                                                                                      \
      .variants = {NULL, NM_IF_CUDA(nm_mma_##type##_cuda)},                                                            \
  }

MMA(f64, MMA_STEPS, 0x1p19);
MMA(bf16, BF16_STEPS, BF16_LARGEST);
