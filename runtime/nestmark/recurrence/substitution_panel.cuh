// A block on the diagonal of many triangular systems that share their weights, on the GPU. A thread block takes 32
// systems, and each warp holds the sums of a slice of their rows. The warps solve their slices in turn, with a lane for
// each system; all later warps then take that slice's values as a product.
#pragma once

#include "../contraction/cuda.cuh"
#include "substitution.h"

enum {
  NM_PANEL_SLICE = NM_SLICE_DEPTH,
  NM_PANEL_WARPS = 16,
  NM_PANEL_ROWS = NM_PANEL_WARPS * NM_PANEL_SLICE,
};

// A block's barrier, which its warps may come to at different places in the code.
static __device__ __forceinline__ void nm_meet_from_any_line() {
#ifdef __CUDA_ARCH__
  asm volatile("barrier.sync 0;" ::: "memory");
#else
  __syncthreads();
#endif
}

template <int Form, typename Solver> struct nm_panel {
  using T = typename Solver::nm_element;
  using weight_slice = nm_slice<T, NM_PANEL_SLICE, true>;
  using value_slice = nm_slice<T, NM_WARP, false>;
  static constexpr int slice = NM_PANEL_SLICE, lane_rows = slice / 8, lane_weights = slice * slice / NM_WARP;
  using fragment = nm_fragment<T, lane_rows, weight_slice, value_slice>;

  struct shared {
    weight_slice weights[NM_PANEL_WARPS];
    value_slice values[2];
    typename Solver::nm_operands ready[Solver::nm_systems_share_operands ? NM_PANEL_ROWS : 1];
  };

  const Solver &solver;
  const nm_substitution &s;
  shared &on_chip;
  nm_span rows;
  int64_t top, first_system; // of this warp

  // Rows and systems past the end repeat the last one, and store nothing.
  __device__ int64_t row(int number) const {
    return nm_min(top + number, rows.end - 1);
  }

  __device__ int64_t system(int number) const {
    return nm_min(first_system + number, s.systems.end - 1);
  }

  // Where a lane's weight number `n` stands in a slice. Neighbouring lanes are neighbours in memory.
  static __device__ int place(int n, bool of_row) {
    const int number = n * NM_WARP + threadIdx.x % NM_WARP;
    return of_row == !!(Form & NM_WEIGHTS_ALONG_ROWS) ? number % slice : number / slice;
  }

  __device__ __forceinline__ void fetch(T (&weights)[lane_weights], int turn) const {
    const int64_t stride = NM_WARP / slice * s.weights.stride[Form & NM_WEIGHTS_ALONG_ROWS ? 1 : 0];
    const int height = (int)nm_min(rows.end - top, slice), behind = (int)(top - rows.begin) - turn * slice;
    const T *from = &NM_VIEW_AT(T, s.weights, top + place(0, true), top - behind + place(0, false), 0);
#pragma unroll
    for (int n = 0; n < lane_weights; n++, from += stride)
      weights[n] = place(n, true) < height && place(n, false) < place(n, true) + behind ? *from : T();
  }

  __device__ __forceinline__ void stage(const T (&weights)[lane_weights], T sign) const {
    __syncwarp();
#pragma unroll
    for (int n = 0; n < lane_weights; n++)
      on_chip.weights[threadIdx.x / NM_WARP].element[place(n, true)][place(n, false)] = sign * weights[n];
    __syncwarp();
  }

  __device__ __forceinline__ T finish(int number, T sum, bool stores) const {
    const int64_t own = system(threadIdx.x % NM_WARP);
    if constexpr (Solver::nm_systems_share_operands) {
      return solver.nm_finish(sum, row(number), own, on_chip.ready[top - rows.begin + number], false, stores);
    } else {
      typename Solver::nm_operands ready;
      solver.nm_prepare(row(number), own, ready);
      return solver.nm_finish(sum, row(number), own, ready, false, stores);
    }
  }

  // `sums` are this lane's system's, and end complete.
  __device__ __forceinline__ void solve(T (&sums)[slice], value_slice &values) const {
    const weight_slice &weights = on_chip.weights[threadIdx.x / NM_WARP];
    T solved[slice];
#pragma unroll
    for (int n = 0; n < slice; n++)
      sums[n] = values.element[n][threadIdx.x % NM_WARP];
#pragma unroll
    for (int pivot = 0; pivot < slice; pivot++) {
      solved[pivot] = finish(pivot, sums[pivot], false);
#pragma unroll
      for (int n = pivot + 1; n < slice; n++)
        sums[n] = solver.nm_update(sums[n], weights.element[n][pivot], solved[pivot]);
    }
#pragma unroll
    for (int n = 0; n < slice; n++)
      values.element[n][threadIdx.x % NM_WARP] = solved[n];
  }

  __device__ __forceinline__ void store(const T (&sums)[slice]) const {
    const int64_t own = first_system + threadIdx.x % NM_WARP;
#pragma unroll
    for (int n = 0; n < slice; n++)
      if (top + n < rows.end && own < s.systems.end) {
        const T solved = finish(n, sums[n], true);
        if (Form & NM_KEEPS_SOLVED)
          NM_VIEW_AT(T, s.solved, 0, top + n, own) = solved;
      }
  }

  // Every warp comes to one barrier in each turn.
  __device__ __forceinline__ void run() const {
    const int warp = threadIdx.x / NM_WARP, lane = threadIdx.x % NM_WARP, turns = blockDim.x / NM_WARP;
    T held[lane_rows][NM_LANE_COLUMNS], weights[lane_weights], sums[slice];
    fetch(weights, 0);
    nm_await_previous_kernel();
    if (Solver::nm_systems_share_operands && lane < slice)
      solver.nm_prepare(row(lane), system(0), on_chip.ready[warp * slice + lane]);
#pragma unroll
    for (int n = 0; n < lane_rows * NM_LANE_COLUMNS; n++)
      held[n / NM_LANE_COLUMNS][n % NM_LANE_COLUMNS] = NM_VIEW_AT(T, s.sums, row(fragment::row(n / NM_LANE_COLUMNS)), 0,
                                                                  system(fragment::column(n % NM_LANE_COLUMNS)));
    stage(weights, warp ? (T)s.sign : 1);
    if (warp)
      fetch(weights, 1);
#pragma unroll 1
    for (int turn = 0; turn < warp; turn++) {
      nm_meet_from_any_line();
#pragma unroll
      for (int k = 0; k < slice; k += NM_STEP_DEPTH) {
        fragment step;
        step.load(on_chip.weights[warp], on_chip.values[turn % 2], 0, 0, k);
        step.add_to(held);
      }
      stage(weights, turn + 1 < warp ? (T)s.sign : 1);
      if (turn + 1 < warp)
        fetch(weights, turn + 2);
    }
    value_slice &values = on_chip.values[warp % 2];
#pragma unroll
    for (int n = 0; n < lane_rows * NM_LANE_COLUMNS; n++)
      values.element[fragment::row(n / NM_LANE_COLUMNS)][fragment::column(n % NM_LANE_COLUMNS)] =
          held[n / NM_LANE_COLUMNS][n % NM_LANE_COLUMNS];
    __syncwarp();
    solve(sums, values);
    nm_meet_from_any_line();
    store(sums);
    for (int turn = warp + 1; turn < turns; turn++)
      nm_meet_from_any_line();
  }
};

template <int Form, typename Solver>
static __global__ void __launch_bounds__(NM_PANEL_WARPS *NM_WARP)
    nm_panel_kernel(Solver solver, nm_substitution s, nm_span rows) {
  using panel = nm_panel<Form, Solver>;
  const int64_t top = rows.begin + threadIdx.x / NM_WARP * NM_PANEL_SLICE,
                first_system = s.systems.begin + blockIdx.x * (int64_t)NM_WARP;
  panel{solver, s, *reinterpret_cast<typename panel::shared *>(nm_shared_memory), rows, top, first_system}.run();
}

template <int Form, typename Solver>
static inline const char *nm_solve_panel(const nm_tile_env *env, const Solver &solver, const nm_substitution &s,
                                         nm_span rows) {
  // A later panel follows a product, which does not write the weights.
  return nm_launch_as(env, rows.begin == s.rows.begin ? NM_IN_TURN : NM_OVERLAPPED, nm_panel_kernel<Form, Solver>,
                      nm_dim(nm_ceil_div(nm_span_length(s.systems), NM_WARP)),
                      nm_dim(nm_ceil_div(nm_span_length(rows), NM_PANEL_SLICE) * NM_WARP),
                      sizeof(typename nm_panel<Form, Solver>::shared), solver, s, rows);
}
