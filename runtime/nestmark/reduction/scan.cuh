// A scan within the segments of a block. Neighbouring lanes load neighbouring items, but a thread scans a run of
// neighbours, which needs no shuffles; shared memory turns the one order into the other.
#pragma once

#include "grid.cuh"

// `Number` tells a kernel's scans apart.
template <class Op, int Items, int Number> struct nm_segment_scan {
  using T = typename Op::T;
  int lane, width; // in its segment
  T before;        // the total of all earlier segments
  T only;          // where there is one item

  __device__ void put(int item, T term) {
    loaded(item) = term;
  }

  // Replaces each term by the total of those before it in the segment, and returns the total of all.
  __device__ T run() {
    __syncwarp();
    T total = Op::identity();
#pragma unroll
    for (int item = 0; item < Items; item++)
      total = Op::combine(total, in_run(item));
    for (int gap = 1; gap < width; gap *= 2) {
      const T earlier = __shfl_up_sync(~0U, total, gap);
      total = lane >= gap ? Op::combine(earlier, total) : total;
    }
    const T earlier = __shfl_up_sync(~0U, total, 1);
    T running = lane ? earlier : Op::identity();
#pragma unroll
    for (int item = 0; item < Items; item++) {
      const T term = in_run(item);
      in_run(item) = running;
      running = Op::combine(running, term);
    }
    __syncwarp();
    return __shfl_sync(~0U, total, (threadIdx.x % NM_WARP) | (width - 1));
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
