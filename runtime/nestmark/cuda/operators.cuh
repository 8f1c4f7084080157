// The operators of reductions and scans, as combine.cuh takes them. Add and multiply integers as unsigned, where
// wrapping round is defined.
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <type_traits>

template <class Type> struct nm_sum_op {
  using T = Type;
  static __device__ T identity() {
    return -T(0); // adding +0 would turn a sum of -0 into +0
  }
  static __device__ T combine(T a, T b) {
    return a + b;
  }
};

template <class Type> struct nm_product_op {
  using T = Type;
  static __device__ T identity() {
    return 1;
  }
  static __device__ T combine(T a, T b) {
    return a * b;
  }
};

template <class Type> struct nm_minimum_op {
  using T = Type;
  static __device__ T identity() {
    if constexpr (std::is_floating_point_v<T>)
      return INFINITY;
    else
      return (T)(std::make_unsigned_t<T>(-1) >> std::is_signed_v<T>);
  }
  static __device__ T combine(T a, T b) {
    if constexpr (std::is_floating_point_v<T>)
      return fmin(a, b);
    else
      return a < b ? a : b;
  }
};

template <class Type> struct nm_maximum_op {
  using T = Type;
  static __device__ T identity() {
    if constexpr (std::is_floating_point_v<T>)
      return -INFINITY;
    else
      return ~nm_minimum_op<T>::identity();
  }
  static __device__ T combine(T a, T b) {
    if constexpr (std::is_floating_point_v<T>)
      return fmax(a, b);
    else
      return a > b ? a : b;
  }
};

template <class Type> struct nm_and_op {
  using T = Type;
  static __device__ T identity() {
    return ~T(0);
  }
  static __device__ T combine(T a, T b) {
    return a & b;
  }
};

template <class Type> struct nm_or_op {
  using T = Type;
  static __device__ T identity() {
    return 0;
  }
  static __device__ T combine(T a, T b) {
    return a | b;
  }
};

template <class Type> struct nm_xor_op {
  using T = Type;
  static __device__ T identity() {
    return 0;
  }
  static __device__ T combine(T a, T b) {
    return a ^ b;
  }
};
