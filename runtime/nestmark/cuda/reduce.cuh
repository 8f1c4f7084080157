// The GPU's reductions: see ../reduce.h. nm_cuda_reducer<Op>() makes an nm_reducer of a struct with
//
//   using T = ...;
//   static __device__ T identity();
//   static __device__ T combine(T a, T b);
//   static constexpr nm_atomic atomic;    the hardware's atomic that does the same, if it has one
#pragma once

#include "../operators.h"
#include "fold.cuh"
#include "reproducible_sum.cuh"

#include <type_traits>

enum nm_atomic { NM_ATOMIC_ADD, NM_ATOMIC_MIN, NM_ATOMIC_MAX, NM_ATOMIC_NONE };

enum { NM_LOADS_IN_FLIGHT = 4 };

// The input as aligned packs, and the few elements before the first and after the last. The host works it out, since a
// short kernel's time is its longest chain of instructions.
template <class T> struct nm_packed_input {
  const nm_pack<T> *packs;
  int64_t count;
  int before, loose; // elements before the packs; those and the ones after

  nm_packed_input(const nm_reduction *reduction) {
    const T *input = (const T *)reduction->input;
    before = nm_min(reduction->count, -(uintptr_t)input % sizeof *packs / sizeof(T));
    packs = (const nm_pack<T> *)(input + before);
    count = (reduction->count - before) / nm_pack<T>::length;
    loose = reduction->count - count * nm_pack<T>::length;
  }
};

// This block's share of the input, for thread 0. Blocks take runs of NM_LOADS_IN_FLIGHT packs a thread, in turn.
template <class Op, int BLOCK, class T> static __device__ __forceinline__ T nm_reduce_share(nm_packed_input<T> input) {
  using pack = nm_pack<T>;
  constexpr int64_t run = NM_LOADS_IN_FLIGHT * BLOCK;
  int64_t i = blockIdx.x * run + threadIdx.x;
  T value = Op::identity();
  nm_await_previous_kernel();
  if (i < input.loose) // block 0 only
    value = ((const T *)input.packs)[i - input.before + (i < input.before ? 0 : input.count * pack::length)];
#pragma unroll 1
  for (; i < input.count; i += gridDim.x * run) {
    pack loaded[NM_LOADS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < NM_LOADS_IN_FLIGHT; k++) {
      for (T &element : loaded[k].element)
        element = Op::identity();
      if (k == 0 || i + k * BLOCK < input.count)
        loaded[k] = input.packs[i + k * BLOCK];
    }
    value = Op::combine(value, nm_combine_pairwise<Op, NM_LOADS_IN_FLIGHT * pack::length>(
                                   [&](int e) { return loaded[e / pack::length].element[e % pack::length]; }));
  }
  return nm_combine_warps<Op, 0>(nm_warp_combine<Op>(value), BLOCK / NM_WARP);
}

template <class Op, int BLOCK, class T = typename Op::T>
static __global__ void __launch_bounds__(BLOCK)
    nm_single_pass_kernel(nm_packed_input<T> input, T *result, void *workspace) {
  const T value = nm_reduce_share<Op, BLOCK>(input);
  nm_combine_blocks<Op>(value, workspace, blockIdx.x == gridDim.x - 1, BLOCK, result);
}

template <nm_atomic ATOMIC, class T> static __device__ __forceinline__ void nm_combine_atomically(T *to, T value) {
  using Signed = std::conditional_t<sizeof(T) == 4, int, long long>;
  using Unsigned = std::make_unsigned_t<Signed>;
  constexpr bool real = std::is_floating_point_v<T>;
  Signed bits;
  memcpy(&bits, &value, sizeof bits);
  if constexpr (ATOMIC == NM_ATOMIC_ADD && real)
    atomicAdd(to, value);
  else if constexpr (ATOMIC == NM_ATOMIC_ADD)
    atomicAdd((Unsigned *)to, (Unsigned)bits);
  else if (real && bits < 0) // negative reals order as their bits do unsigned, backwards
    ATOMIC == NM_ATOMIC_MIN ? atomicMax((Unsigned *)to, (Unsigned)bits) : atomicMin((Unsigned *)to, (Unsigned)bits);
  else if (std::is_unsigned_v<T>)
    ATOMIC == NM_ATOMIC_MIN ? atomicMin((Unsigned *)to, (Unsigned)bits) : atomicMax((Unsigned *)to, (Unsigned)bits);
  else
    ATOMIC == NM_ATOMIC_MIN ? atomicMin((Signed *)to, bits) : atomicMax((Signed *)to, bits);
}

template <class Op, int BLOCK, class T = typename Op::T>
static __global__ void __launch_bounds__(BLOCK)
    nm_atomic_kernel(nm_packed_input<T> input, T *result, T *next_result, void *workspace) {
  const T value = nm_reduce_share<Op, BLOCK>(input);
  if (nm_thread_index() == 0)
    *next_result = Op::identity();
  if constexpr (Op::atomic != NM_ATOMIC_NONE) {
    if (threadIdx.x == 0)
      nm_combine_atomically<Op::atomic>(result, value);
  } else {
    // Compare-and-swap would take the blocks one round trip at a time. They draw tickets instead, and the last
    // collects.
    unsigned *tickets = (unsigned *)((char *)workspace + NM_REDUCE_WORKSPACE_BYTES) - 1;
    const bool last = gridDim.x > 1 && threadIdx.x == 0 && atomicInc(tickets, gridDim.x - 1) == gridDim.x - 1;
    nm_combine_blocks<Op>(value, workspace, __syncthreads_or(last), BLOCK, result);
  }
}

template <class T> static int64_t nm_runs(const nm_packed_input<T> &input, int block) {
  return nm_max(1, nm_ceil_div(input.count, NM_LOADS_IN_FLIGHT * block));
}

template <class T> static nm_shape nm_collected_shape(const nm_tile_env *env, const nm_packed_input<T> &input) {
  const int block = nm_runs(input, NM_NARROW) <= NM_WARP ? NM_NARROW : NM_WIDE;
  const int64_t most = nm_min(NM_WIDE_PER_UNIT * env->units, block * NM_PARTIALS_PER_THREAD);
  return {nm_min(nm_runs(input, block), most), block};
}

template <class Op> static const char *nm_cuda_single_pass(const nm_tile_env *env, const nm_reduction *reduction) {
  using T = typename Op::T;
  const nm_packed_input<T> input(reduction);
  const nm_shape shape = nm_collected_shape(env, input);
  const auto kernel =
      shape.block == NM_WIDE ? nm_single_pass_kernel<Op, NM_WIDE> : nm_single_pass_kernel<Op, NM_NARROW>;
  return nm_launch_as(env, NM_OVERLAPPED, kernel, nm_dim(shape.grid), nm_dim(shape.block), 0, input,
                      (T *)reduction->result, reduction->workspace);
}

// With a hardware atomic, a block per run lets the GPU balance the load, which is worth 3% from memory.
template <class Op> static const char *nm_cuda_atomic(const nm_tile_env *env, const nm_reduction *reduction) {
  using T = typename Op::T;
  const nm_packed_input<T> input(reduction);
  const int block = nm_runs(input, NM_NARROW) <= 2 * env->units ? NM_NARROW : NM_WIDE;
  const nm_shape shape = Op::atomic == NM_ATOMIC_NONE ? nm_collected_shape(env, input)
                                                      : nm_shape{nm_min(nm_runs(input, block), INT32_MAX), block};
  const auto kernel = shape.block == NM_WIDE ? nm_atomic_kernel<Op, NM_WIDE> : nm_atomic_kernel<Op, NM_NARROW>;
  return nm_launch_as(env, NM_OVERLAPPED, kernel, nm_dim(shape.grid), nm_dim(shape.block), 0, input,
                      (T *)reduction->result, (T *)reduction->next_result, reduction->workspace);
}

template <class Op> static constexpr nm_reducer nm_cuda_reducer() {
  nm_reducer reducer = {};
  reducer.method[NM_REDUCE_FOLD] = nm_cuda_fold<Op, false>;
  reducer.method[NM_REDUCE_FOLD_WIDE] = nm_cuda_fold<Op, true>;
  reducer.method[NM_REDUCE_SINGLE_PASS] = nm_cuda_single_pass<Op>;
  reducer.method[NM_REDUCE_ATOMIC] = nm_cuda_atomic<Op>;
  if constexpr (Op::atomic == NM_ATOMIC_ADD && std::is_floating_point_v<typename Op::T>)
    reducer.method[NM_REDUCE_REPRODUCIBLE] = nm_cuda_reproducible<Op>;
  return reducer;
}

// The operators of ../operators.h: nm_sum_f32_op and so on.
constexpr nm_atomic nm_atomic_sum = NM_ATOMIC_ADD, nm_atomic_product = NM_ATOMIC_NONE;
constexpr nm_atomic nm_atomic_min = NM_ATOMIC_MIN, nm_atomic_max = NM_ATOMIC_MAX;

#define NM_DEFINE_OPERATOR(op, OP, type, TYPE)                                                                         \
  struct nm_##op##_##type##_op {                                                                                       \
    using T = NM_TYPE_OF_##op(type);                                                                                   \
    static constexpr nm_atomic atomic = nm_atomic_##op;                                                                \
    static __device__ T identity() {                                                                                   \
      return NM_IDENTITY_OF_##op(type);                                                                                \
    }                                                                                                                  \
    static __device__ T combine(T a, T b) {                                                                            \
      return NM_APPLY_##op(a, b);                                                                                      \
    }                                                                                                                  \
  };
NM_EACH_REDUCTION(NM_DEFINE_OPERATOR)
#undef NM_DEFINE_OPERATOR

// Only a reducer that is named gets its kernels compiled.
template <class Op> static constexpr nm_reducer nm_cuda_reducer_of = nm_cuda_reducer<Op>();
