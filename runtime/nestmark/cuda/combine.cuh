// Combining one value per thread across a warp, a block and a grid, within one kernel. Each level combines neighbours
// in pairs, so the order depends on position alone. An Op is a struct with
//
//   using T = ...;
//   static __device__ T identity();
//   static __device__ T combine(T a, T b);
#pragma once

#include "mailbox.cuh"

enum { NM_PARTIALS_PER_THREAD = 4 };

// Threads in a block. Each partial costs the collector time, so blocks are wide, and few, once there are many.
enum { NM_NARROW = 256, NM_WIDE = 512, NM_WIDE_PER_UNIT = 2 };

// Combines value(FIRST) to value(FIRST + COUNT - 1), for a power of two of them.
template <class Op, int COUNT, int FIRST = 0, class Value>
static __device__ __forceinline__ typename Op::T nm_combine_pairwise(Value value) {
  if constexpr (COUNT == 1)
    return value(FIRST);
  else
    return Op::combine(nm_combine_pairwise<Op, COUNT / 2, FIRST>(value),
                       nm_combine_pairwise<Op, COUNT / 2, FIRST + COUNT / 2>(value));
}

// Every lane gets the result. A team within the warp has the lanes that are `stride` apart in an aligned `span`.
template <class Op, class T>
static __device__ __forceinline__ T nm_warp_combine(T value, int stride = 1, int span = NM_WARP) {
#pragma unroll
  for (int gap = 1; gap < NM_WARP; gap *= 2)
    if (gap >= stride && gap < span)
      value = Op::combine(value, __shfl_xor_sync(~0U, value, gap));
  return value;
}

// Combines one value per warp, of at most 16, for thread 0. Each USE has its own shared memory, which
// spares a barrier between two.
template <class Op, int USE, class T> static __device__ __forceinline__ T nm_combine_warps(T value, int warps) {
  constexpr int most_warps = NM_WIDE / NM_WARP;
  __shared__ __align__(16) T of_warp[most_warps];
  if (threadIdx.x % NM_WARP == 0)
    of_warp[threadIdx.x / NM_WARP] = value;
  __syncthreads();
  if (threadIdx.x != 0)
    return value;
  return nm_combine_pairwise<Op, most_warps>([&](int warp) { return warp < warps ? of_warp[warp] : Op::identity(); });
}

// Waits for this thread's COUNT mailboxes, all at once, and empties them for the next launch.
template <class Op, int COUNT, class T> static __device__ __forceinline__ T nm_collect(nm_mailbox<T> *mailboxes) {
  const unsigned first = threadIdx.x * COUNT;
  T partial[COUNT];
  for (bool complete = false; !complete;) {
    complete = true;
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
      partial[k] = Op::identity();
      if (first + k < gridDim.x)
        complete &= mailboxes[first + k].peek(&partial[k]);
    }
  }
#pragma unroll
  for (int k = 0; k < COUNT; k++)
    if (first + k < gridDim.x)
      mailboxes[first + k] = {};
  return nm_combine_pairwise<Op, COUNT>([&](int k) { return partial[k]; });
}

// Combines thread 0's value of every block, and writes it to *result. The grid has at most NM_PARTIALS_PER_THREAD
// blocks per thread. Only the collecting block ever waits, and the others need nothing from it, so it cannot deadlock.
template <class Op, class T>
static __device__ __forceinline__ void nm_combine_blocks(T value, void *workspace, bool collects, unsigned block,
                                                         T *result) {
  if (gridDim.x > 1) {
    nm_mailbox<T> *mailboxes = (nm_mailbox<T> *)workspace;
    if (threadIdx.x == 0)
      mailboxes[blockIdx.x].post(value);
    if (!collects)
      return;
    value = gridDim.x <= block ? nm_collect<Op, 1>(mailboxes) : nm_collect<Op, NM_PARTIALS_PER_THREAD>(mailboxes);
    value = nm_warp_combine<Op>(value);
    if (gridDim.x > NM_WARP)
      value = nm_combine_warps<Op, 1>(value, block / NM_WARP);
  }
  if (threadIdx.x == 0)
    *result = Op::combine(value, Op::identity()); // a sum of -0 becomes +0, however much padding was added
}
