// Kernels with a thread for each element of a matrix.
#pragma once

#include "../cuda.cuh"
#include "range.h"

#include <type_traits>

enum { NM_ELEMENT_THREADS = 128 };

static __device__ inline int64_t nm_element_number() {
  return (int64_t)blockIdx.x * NM_ELEMENT_THREADS + threadIdx.x;
}

// Launches kernel(count, arguments...) with at least `count` threads.
template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_for_each(const nm_tile_env *env, Kernel kernel, int64_t count,
                                             Arguments... arguments) {
  const int64_t blocks = nm_ceil_div(count, NM_ELEMENT_THREADS);
  return count > 0 ? nm_launch(env, kernel, nm_dim(blocks), nm_dim(NM_ELEMENT_THREADS), count, arguments...) : NULL;
}

template <typename T> constexpr int nm_real_bytes = std::is_floating_point_v<T> ? sizeof(T) : 0;

// Gives an element of the result its value, from the sum over all its depth.
template <typename T>
static __device__ inline void nm_store_sum(const nm_product &p, int64_t batch, int64_t row, int64_t column, T old,
                                           T sum) {
  T alpha = (T)p.alpha;
  if (nm_real_bytes<T> && p.checks_sums && nm_sum_is_doubtful(&p, sum)) {
    sum = (T)nm_sum_term_by_term(&p, nm_real_bytes<T>, batch, row, column, {0, p.depth});
    alpha = 1;
  }
  ((T *)p.c.at)[nm_offset(p.c, batch, row, column)] = alpha * sum + (p.overwrites ? T() : (T)p.beta * old);
}

template <typename T>
static __device__ inline T nm_old_element(const nm_product &p, int64_t batch, int64_t row, int64_t column) {
  return p.overwrites ? T() : ((const T *)p.c.at)[nm_offset(p.c, batch, row, column)];
}

// Sets the thread's element of the result from sum_of(batch, row, column). There are fewer than 2^31, so the divisions
// are cheap.
template <typename T, typename Sum>
static __device__ inline void nm_set_element(int64_t count, const nm_product &p, Sum sum_of) {
  const unsigned number = (unsigned)nm_element_number(), line = number / (unsigned)p.columns;
  const int64_t batch = line / (unsigned)p.rows, row = line % (unsigned)p.rows, column = number % (unsigned)p.columns;
  if (number >= count || !nm_part_holds(p.c, {row, row + 1}, {column, column + 1}))
    return;
  const T old = nm_old_element<T>(p, batch, row, column); // on its way while the thread sums
  nm_store_sum(p, batch, row, column, old, sum_of(batch, row, column));
}

// The sum of a[k * a_stride] * b[k * b_stride]; without `Both`, of a's elements alone.
template <bool Both, typename T>
static __device__ inline T nm_strided_sum(int64_t length, const T *a, int64_t a_stride, const T *b = NULL,
                                          int64_t b_stride = 0) {
  constexpr int together = Both ? 16 : 32; // steps whose loads are all issued before the sum waits for one
  T sum = 0;
#pragma unroll 1
  for (int64_t left = length; left > 0; left -= together) {
    const int steps = (int)nm_min(left, together);
    T from_a[together], from_b[together];
#pragma unroll
    for (int k = 0; k < together; k++, a += a_stride, b += b_stride)
      from_a[k] = k < steps ? *a : T(), from_b[k] = !Both ? T(1) : k < steps ? *b : T();
#pragma unroll
    for (int k = 0; k < together; k++)
      sum += from_a[k] * from_b[k];
  }
  return sum;
}

// Straight from global memory.
template <typename T>
static __global__ void __launch_bounds__(NM_ELEMENT_THREADS, 1) nm_direct_product_kernel(int64_t count, nm_product p) {
  nm_set_element<T>(count, p, [&](int64_t batch, int64_t row, int64_t column) {
    return nm_strided_sum<true>(p.depth, (const T *)p.a.at + nm_offset(p.a, batch, row, 0), p.a.column_stride,
                                (const T *)p.b.at + nm_offset(p.b, batch, 0, column), p.b.row_stride);
  });
}

// Ends a product from the results of its depth's shares, which lie densely one after another.
template <typename T>
static __global__ void __launch_bounds__(NM_ELEMENT_THREADS, 1)
    nm_add_shares_kernel(int64_t count, nm_product p, const T *results, int64_t shares) {
  nm_set_element<T>(count, p, [&](int64_t, int64_t, int64_t) {
    return nm_strided_sum<false>(shares, results + nm_element_number(), count);
  });
}
