#include "suite/ceiling/gemm.h"

#include "reference/reference.h"
#include "suite/inputs.h"

#include <math.h>
#include <nestmark/indices.h>

// The inputs are whole numbers, so that a sum is exact in any order while it fits the accumulator. With up to 32,
// DEEPEST terms stay within 2^23. FP8 units keep only 14 bits: with up to 3, 2^13 is 22 standard deviations of a sum.
enum { DEEPEST = 8192, LARGEST = 32, LARGEST_FP8 = 3 };
enum { LOAD_PRODUCTS = 16 };

// FP8 needs multiples of 16, and whole tiles of 256 leave no unit half used.
int64_t nm_gemm_order(const nm_problem *problem) {
  const int64_t root = (int64_t)sqrt((double)problem->extent[0]);
  const int64_t step = root < 1024 ? 16 : 256;
  return nm_max(step, root / step * step);
}

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)error;
  const nm_gemm_kind *kind = benchmark->context;
  const int64_t order = nm_gemm_order(problem);
  const int64_t depth = nm_min(order, DEEPEST);
  const int64_t a_rows = nm_min(order, GEMM_A_PERIOD);
  const int64_t b_rows = nm_min(order, GEMM_B_PERIOD);
  const double largest = kind->format == GEMM_FP8 ? LARGEST_FP8 : LARGEST;
  const double bound = largest + 0.5; // values are cut towards 0
  const nm_array arrays[] = {
      [GEMM_EXTREMES] = {"least and greatest C", NM_F32, NM_OUT, 3, .dimension = {2, a_rows, b_rows}},
      [GEMM_A] = {"A", NM_I8, NM_IN, 2, {a_rows, depth}, .fill = nm_fill_uniform, .low = -bound, .high = bound},
      [GEMM_B] = {"B", NM_I8, NM_IN, 2, {b_rows, depth}, .fill = nm_fill_uniform, .low = -bound, .high = bound},
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->flops = 2.0 * kind->products * (double)order * (double)order * (double)depth;
  return 0;
}

static void reference(const nm_call *call) {
  const int64_t *a = call->problem->array[GEMM_A].dimension;
  const int64_t *b = call->problem->array[GEMM_B].dimension;
  float *least = call->array[GEMM_EXTREMES];
  nm_reference_gemm(a[0], b[0], a[1], call->array[GEMM_A], call->array[GEMM_B], least);
  nm_reference_copy(a[0] * b[0], least, least + a[0] * b[0]);
}

#define GEMM(family, type, FORMAT, products, table, ...)                                                               \
  [GEMM_##FORMAT] = {                                                                                                  \
      .name = family ".gemm." #type,                                                                                   \
      .summary = "a " #FORMAT " matrix product through cuBLASLt, with about n elements in the result",                 \
      .extents = {"n"},                                                                                                \
      .sizes = {__VA_ARGS__},                                                                                          \
      .rate = NM_FLOP_RATE,                                                                                            \
      .context = &(const nm_gemm_kind){GEMM_##FORMAT, products},                                                       \
      .describe = describe,                                                                                            \
      .reference = reference,                                                                                          \
      .variants = {NULL, NM_IF_CUDA((table)[GEMM_##FORMAT])},                                                          \
  }
#define CEILING(type, FORMAT) GEMM("ceiling", type, FORMAT, 1, nm_gemm_cuda, .quick = "2^22", .standard = "2^26")
#define LOAD(type, FORMAT) GEMM("stress", type, FORMAT, LOAD_PRODUCTS, nm_gemm_load_cuda, .quick = "2^26")

const nm_benchmark nm_ceiling_gemm[] = {CEILING(bf16, BF16), CEILING(fp16, FP16), CEILING(fp8, FP8),
                                        CEILING(tf32, TF32)};
const nm_benchmark nm_stress_gemm[] = {LOAD(bf16, BF16), LOAD(fp16, FP16), LOAD(fp8, FP8), LOAD(tf32, TF32)};
