// The two ways in which a warp multiplies. Its lanes stand in 8 rows of 4, and each lane sums `Rows` × 8 elements of
// the result. A fragment is what a lane needs from shared memory for one step.
#pragma once

#include "stages.cuh"

enum { NM_STEP_DEPTH = 4, NM_LANE_COLUMNS = 8, NM_WARP_COLUMNS = 4 * NM_LANE_COLUMNS };

static __device__ inline int nm_lane_row() {
  return threadIdx.x % 32 / 4;
}

static __device__ inline int nm_lane_column() {
  return threadIdx.x % 4;
}

// Multiply-adds, for any type.
template <typename T, int Rows, typename SliceA, typename SliceB> struct nm_scalar_warp {
  T a[Rows][NM_STEP_DEPTH], b[NM_LANE_COLUMNS][NM_STEP_DEPTH];

  // A lane reads four neighbours at once: steps of one line, or lines at one step.
  template <typename Slice> static __device__ int line(int lane, int lanes, int number) {
    return Slice::along_depth ? number * lanes + lane : (number / 4 * lanes + lane) * 4 + number % 4;
  }

  static __device__ int row(int r) {
    return line<SliceA>(nm_lane_row(), 8, r);
  }

  static __device__ int column(int c) {
    return line<SliceB>(nm_lane_column(), 4, c);
  }

  template <typename Slice, int Lines>
  static __device__ void read(T (&to)[Lines][NM_STEP_DEPTH], const Slice &from, int first, int lane, int lanes, int k) {
    struct alignas(NM_WIDEST_ACCESS) four {
      T at[4];
    };
#pragma unroll
    for (int n = 0; n < Lines; n++) {
      const int number = Slice::along_depth ? n : n / 4 * 4, step = Slice::along_depth ? 0 : n % 4;
      const four values = reinterpret_cast<const four &>(from.at(first + line<Slice>(lane, lanes, number), k + step));
#pragma unroll
      for (int e = 0; e < 4; e++)
        (Slice::along_depth ? to[number][e] : to[number + e][step]) = values.at[e];
    }
  }

  __device__ void load(const SliceA &from_a, const SliceB &from_b, int first_row, int first_column, int k) {
    read(a, from_a, first_row, nm_lane_row(), 8, k);
    read(b, from_b, first_column, nm_lane_column(), 4, k);
  }

  __device__ void add_to(T (&sum)[Rows][NM_LANE_COLUMNS]) const {
#pragma unroll
    for (int k = 0; k < NM_STEP_DEPTH; k++)
#pragma unroll
      for (int r = 0; r < Rows; r++)
#pragma unroll
        for (int c = 0; c < NM_LANE_COLUMNS; c++)
          sum[r][c] += a[r][k] * b[c][k];
  }
};

template <typename T, int Rows, typename SliceA, typename SliceB>
struct nm_fragment : nm_scalar_warp<T, Rows, SliceA, SliceB> {};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
// Tensor cores, which round as double-precision multiply-adds do. The PTX manual gives the places of a lane's elements.
template <int Rows, typename SliceA, typename SliceB> struct nm_fragment<double, Rows, SliceA, SliceB> {
  double a[Rows], b[NM_LANE_COLUMNS / 2];

  static __device__ int row(int r) {
    return 8 * r + nm_lane_row();
  }

  static __device__ int column(int c) {
    return c / 2 * 8 + 2 * nm_lane_column() + c % 2;
  }

  __device__ void load(const SliceA &from_a, const SliceB &from_b, int first_row, int first_column, int k) {
#pragma unroll
    for (int r = 0; r < Rows; r++)
      a[r] = from_a.at(first_row + row(r), k + nm_lane_column());
#pragma unroll
    for (int c = 0; c < NM_LANE_COLUMNS / 2; c++)
      b[c] = from_b.at(first_column + row(c), k + nm_lane_column());
  }

  __device__ void add_to(double (&sum)[Rows][NM_LANE_COLUMNS]) const {
#pragma unroll
    for (int r = 0; r < Rows; r += 2)
#pragma unroll
      for (int c = 0; c < NM_LANE_COLUMNS; c += 2) {
#if __CUDA_ARCH__ >= 900
        asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                     : "+d"(sum[r][c]), "+d"(sum[r][c + 1]), "+d"(sum[r + 1][c]), "+d"(sum[r + 1][c + 1])
                     : "d"(a[r]), "d"(a[r + 1]), "d"(b[c / 2]));
#else
#pragma unroll
        for (int half = r; half < r + 2; half++)
          asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                       : "+d"(sum[half][c]), "+d"(sum[half][c + 1])
                       : "d"(a[half]), "d"(b[c / 2]));
#endif
      }
  }
};
#endif
