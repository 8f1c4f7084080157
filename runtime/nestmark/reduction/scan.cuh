// A scan within the segments of a block. Neighbouring lanes load neighbouring items, but a thread scans a run of
// neighbours, which needs no shuffles; shared memory turns the one order into the other.
#pragma once

#include "../cuda/combine.cuh"
#include "grid.cuh"

// `Number` tells a kernel's scans apart.
template <class Op, int Items, int Number> struct nm_segment_scan {
  using T = typename Op::T;
  int lane, width; // in its segment
  T before;        // the total of the earlier runs, and in the end of the earlier segments
  T only;          // where there is one item

  __device__ void put(int item, T term) {
    loaded(item) = term;
  }

  // Of the segment.
  __device__ T total() {
    __syncwarp();
    T sum = nm_combine_pairwise<Op, Items>([&](int item) { return in_run(item); });
    for (int gap = 1; gap < width; gap *= 2) {
      const T earlier = __shfl_up_sync(~0U, sum, gap);
      sum = lane >= gap ? Op::combine(earlier, sum) : sum;
    }
    const T earlier = __shfl_up_sync(~0U, sum, 1);
    before = lane ? earlier : Op::identity();
    return __shfl_sync(~0U, sum, (threadIdx.x % NM_WARP) | (width - 1));
  }

  // Then replaces each term by the total of those before it in the segment.
  __device__ void accumulate() {
#pragma unroll
    for (int item = 0; item < Items; item++) {
      const T term = in_run(item);
      in_run(item) = before;
      before = Op::combine(before, term);
    }
    __syncwarp();
  }

  __device__ T total_before(int item) {
    return Op::combine(before, loaded(item));
  }

private:
  // Runs are padded to an odd length, against bank conflicts.
  __device__ T &slot(int thread, int item) {
    __shared__ T slots[Items > 1 ? NM_ROW_THREADS : 1][Items + 1];
    return Items > 1 ? slots[thread][item] : only;
  }

  __device__ T &in_run(int item) {
    return slot(threadIdx.x, item);
  }

  // A whole warp's items lie at constant distances.
  __device__ T &loaded(int item) {
    if (Items > 1 && width == NM_WARP)
      return slot(threadIdx.x - lane + (unsigned)lane / Items + item * (NM_WARP / Items), (unsigned)lane % Items);
    const unsigned place = item * width + lane;
    return slot(threadIdx.x - lane + place / Items, place % Items);
  }
};
