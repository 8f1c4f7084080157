// The products of gemm.h. The whole matrices lie in the scratch memory.
#include "backends/cuda/cublaslt.h"
#include "backends/cuda/launch.cuh"
#include "suite/ceiling/gemm.h"
#include "suite/ceiling/probes.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stdio.h>

enum { BLOCK = 256, WARP = 32, SLICES = 16, ALIGNMENT = 1024 };

// What cuBLAS's manual recommends for Hopper and Blackwell.
static constexpr size_t WORKSPACE_BYTES = 32 << 20;

template <class T> static __global__ void repeat_rows(void *matrix, const int8_t *rows, int period, int64_t depth) {
  const int64_t row = blockIdx.x;
  for (int64_t k = threadIdx.x; k < depth; k += BLOCK)
    ((T *)matrix)[row * depth + k] = T((float)rows[row % period * depth + k]);
}

static const struct {
  int type, compute_type, bytes;
  decltype(&repeat_rows<float>) repeat;
} formats[GEMM_FORMAT_COUNT] = {
    {NM_CUDA_BF16, NM_CUBLAS_COMPUTE_F32, 2, repeat_rows<__nv_bfloat16>},
    {NM_CUDA_F16, NM_CUBLAS_COMPUTE_F32, 2, repeat_rows<__half>},
    {NM_CUDA_E4M3, NM_CUBLAS_COMPUTE_F32, 1, repeat_rows<__nv_fp8_e4m3>},
    {NM_CUDA_F32, NM_CUBLAS_COMPUTE_TF32, 4, repeat_rows<float>},
};

// A NaN stays in both.
static __device__ __forceinline__ void widen(float2 &extremes, float least, float greatest) {
  extremes.x = least < extremes.x || isnan(least) ? least : extremes.x;
  extremes.y = greatest > extremes.y || isnan(greatest) ? greatest : extremes.y;
}

// A block takes the repeats of WARP neighbours in one row of the tile, and each of its warps a slice of them.
static __global__ void __launch_bounds__(WARP *SLICES)
    find_extremes(float *out, const float *c, int64_t order, int rows, int columns, float sign, bool is_first) {
  __shared__ float2 of_slice[SLICES][WARP];
  const int lane = threadIdx.x % WARP;
  const int slice = threadIdx.x / WARP;
  const int row = blockIdx.x % rows;
  const int column = blockIdx.x / rows * WARP + lane;
  float2 extremes = {INFINITY, -INFINITY};
  for (int64_t i = row + slice * rows; i < order && column < columns; i += SLICES * rows)
#pragma unroll 8
    for (int64_t j = column; j < order; j += columns) {
      const float value = sign * c[i * order + j];
      widen(extremes, value, value);
    }
  of_slice[slice][lane] = extremes;
  __syncthreads();
  if (slice > 0 || column >= columns)
    return;
  float *least = &out[row * columns + column];
  float *greatest = least + rows * columns;
  for (int other = 1; other < SLICES; other++)
    widen(extremes, of_slice[other][lane].x, of_slice[other][lane].y);
  if (!is_first)
    widen(extremes, *least, *greatest);
  *least = extremes.x;
  *greatest = extremes.y;
}

struct product {
  void *handle, *description, *operand_layout, *result_layout, *preference;
  nm_cublaslt_choice choice;
  char *a, *b, *c, *workspace;
};

static const nm_gemm_kind *kind_of(const nm_call *call) {
  return (const nm_gemm_kind *)call->benchmark->context;
}

static int64_t depth_of(const nm_call *call) {
  return call->problem->array[GEMM_A].dimension[1];
}

static size_t aligned(size_t bytes) {
  return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t operand_bytes(const nm_call *call) {
  return aligned(nm_gemm_order(call->problem) * depth_of(call) * formats[kind_of(call)->format].bytes);
}

static size_t result_bytes(const nm_call *call) {
  const size_t order = nm_gemm_order(call->problem);
  return aligned(order * order * sizeof(float));
}

static size_t scratch_bytes(const nm_call *call) {
  return ALIGNMENT + WORKSPACE_BYTES + 2 * operand_bytes(call) + result_bytes(call);
}

static int verdict_of(int status, nm_error *error) {
  return status ? nm_fail(error, "cuBLASLt: %s", nm_cublaslt.status_text(status)) : 0;
}

// Both operands run along the sum, which is the one layout that FP8 has.
static int describe_product(const nm_call *call, product *made, nm_error *error) {
  const auto &format = formats[kind_of(call)->format];
  const int64_t order = nm_gemm_order(call->problem);
  const int32_t transposed = NM_CUBLAS_TRANSPOSED;
  const uint64_t workspace = WORKSPACE_BYTES;
  const nm_cublaslt_functions &lt = nm_cublaslt;
  int found = 0;
  if (verdict_of(lt.create(&made->handle), error) ||
      verdict_of(lt.create_product(&made->description, format.compute_type, NM_CUDA_F32), error) ||
      verdict_of(lt.set_product(made->description, NM_CUBLASLT_TRANSPOSE_A, &transposed, sizeof transposed), error) ||
      verdict_of(lt.create_layout(&made->operand_layout, format.type, depth_of(call), order, depth_of(call)), error) ||
      verdict_of(lt.create_layout(&made->result_layout, NM_CUDA_F32, order, order, order), error) ||
      verdict_of(lt.create_preference(&made->preference), error) ||
      verdict_of(lt.set_preference(made->preference, NM_CUBLASLT_MAX_WORKSPACE, &workspace, sizeof workspace), error) ||
      verdict_of(lt.choose(made->handle, made->description, made->operand_layout, made->operand_layout,
                           made->result_layout, made->result_layout, made->preference, 1, &made->choice, &found),
                 error))
    return -1;
  return found ? 0 : nm_fail(error, "cuBLASLt has no algorithm for this product");
}

static int expand(const nm_call *call, int array, char *matrix, nm_error *error) {
  return nm_launch(call->device, formats[kind_of(call)->format].repeat, nm_gemm_order(call->problem), BLOCK, NM_IN_TURN,
                   error, (void *)matrix, (const int8_t *)call->array[array],
                   (int)call->problem->array[array].dimension[0], depth_of(call));
}

static int prepare(nm_call *call, nm_error *error) {
  product *made = (product *)(call->state = calloc(1, sizeof(product)));
  if (!made)
    return nm_fail(error, "out of memory");
  const size_t version = nm_cublaslt.version();
  snprintf(call->library.name, sizeof call->library.name, "cuBLASLt %zu.%zu.%zu", version / 10000,
           version % 10000 / 100, version % 100);
  made->workspace = (char *)aligned((size_t)call->scratch);
  made->a = made->workspace + WORKSPACE_BYTES;
  made->b = made->a + operand_bytes(call);
  made->c = made->b + operand_bytes(call);
  if (expand(call, GEMM_A, made->a, error) != 0 || expand(call, GEMM_B, made->b, error) != 0)
    return -1;
  return describe_product(call, made, error);
}

static void release(nm_call *call) {
  product *made = (product *)call->state;
  if (made->preference)
    nm_cublaslt.destroy_preference(made->preference);
  if (made->result_layout)
    nm_cublaslt.destroy_layout(made->result_layout);
  if (made->operand_layout)
    nm_cublaslt.destroy_layout(made->operand_layout);
  if (made->description)
    nm_cublaslt.destroy_product(made->description);
  if (made->handle)
    nm_cublaslt.destroy(made->handle);
  free(made);
}

// The library is column-major, so B comes first.
static int multiply(const nm_call *call, float sign, nm_error *error) {
  const product *of = (const product *)call->state;
  const float zero = 0;
  return verdict_of(nm_cublaslt.multiply(of->handle, of->description, &sign, of->b, of->operand_layout, of->a,
                                         of->operand_layout, &zero, of->c, of->result_layout, of->c, of->result_layout,
                                         of->choice.algorithm, of->workspace, WORKSPACE_BYTES, call->device->stream),
                    error);
}

static int gather(const nm_call *call, float sign, bool is_first, nm_error *error) {
  const int64_t *tile = call->problem->array[GEMM_EXTREMES].dimension + 1;
  return nm_launch(call->device, find_extremes, tile[0] * nm_ceil_div(tile[1], WARP), WARP * SLICES, NM_IN_TURN, error,
                   (float *)call->array[GEMM_EXTREMES], (const float *)((const product *)call->state)->c,
                   nm_gemm_order(call->problem), (int)tile[0], (int)tile[1], sign, is_first);
}

static int run_once(const nm_call *call, nm_error *error) {
  return multiply(call, 1, error);
}

// It leaves NaNs, so that no later call can pass on this one's result.
static int collect(const nm_call *call, nm_error *error) {
  if (gather(call, 1, true, error) != 0)
    return -1;
  return NM_CUDA_CALL(
      cudaMemsetAsync(((const product *)call->state)->c, 0xFF, result_bytes(call), (cudaStream_t)call->device->stream));
}

// The sign alternates, for the same reason.
static int run_load(const nm_call *call, nm_error *error) {
  for (int p = 0; p < kind_of(call)->products; p++) {
    const float sign = p % 2 ? -1 : 1;
    if (multiply(call, sign, error) != 0 || gather(call, sign, p == 0, error) != 0)
      return -1;
  }
  return 0;
}

template <int CAPABILITY> static const char *lacks_units(const nm_device_info *device) {
  return device->gpu.capability < CAPABILITY ? "this GPU's tensor cores lack the format" : nullptr;
}

#define VARIANTS(capability, call, finish)                                                                             \
  {                                                                                                                    \
    {.name = "cublaslt",                                                                                               \
     .role = NM_TUNED,                                                                                                 \
     .run = call,                                                                                                      \
     .unavailable = lacks_units<capability>,                                                                           \
     .open_library = nm_cublaslt_open,                                                                                 \
     .scratch_bytes = scratch_bytes,                                                                                   \
     .prepare = prepare,                                                                                               \
     .collect = finish,                                                                                                \
     .release = release},                                                                                              \
    {}                                                                                                                 \
  }
#define EACH_FORMAT(...)                                                                                               \
  { VARIANTS(80, __VA_ARGS__), VARIANTS(70, __VA_ARGS__), VARIANTS(89, __VA_ARGS__), VARIANTS(80, __VA_ARGS__) }

const nm_variant nm_gemm_cuda[GEMM_FORMAT_COUNT][2] = EACH_FORMAT(run_once, collect);
const nm_variant nm_gemm_load_cuda[GEMM_FORMAT_COUNT][2] = EACH_FORMAT(run_load, nullptr);
