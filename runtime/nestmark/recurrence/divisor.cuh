// Division, for chains in which its latency sets the time.
#pragma once

#include "../cuda.cuh"

// Quotients within an ulp, and nearly always the true ones. The compiler's own division has a branch, which keeps a
// step's divisions from overlapping and from sharing a reciprocal. Only doubles gain enough to need this.
template <typename T> struct nm_reciprocal {
  T divisor;

  static __device__ __forceinline__ nm_reciprocal of(T divisor) {
    return {divisor};
  }

  __device__ __forceinline__ T times(T dividend) const {
    return dividend / divisor;
  }
};

#ifdef __CUDACC__
template <> struct nm_reciprocal<double> {
  static constexpr unsigned all_exponent = 0x7ff00000, unit = 1 << 20;

  double divisor, scale, reciprocal; // of the divisor times the scale, which keeps it within the range

  static __device__ __forceinline__ unsigned exponent(double value) {
    return __double2hiint(value) & all_exponent;
  }

  static __device__ __forceinline__ nm_reciprocal of(double divisor) {
    const unsigned size = exponent(divisor);
    const double scale = size < 128 * unit ? 0x1p100 : size > all_exponent - 128 * unit ? 0x1p-100 : 1;
    double rough;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(divisor * scale));
    const double error = fma(-divisor * scale, rough, 1.0);
    return {divisor, scale, size == all_exponent || divisor == 0 ? rough : fma(rough, fma(error, error, error), rough)};
  }

  __device__ __forceinline__ double times(double dividend) const {
    const double scaled = dividend * scale, estimate = scaled * reciprocal;
    const double corrected = fma(fma(-divisor * scale, estimate, scaled), reciprocal, estimate);
    return exponent(estimate) - unit < all_exponent - 2 * unit ? corrected : estimate;
  }
};
#endif

static __device__ __forceinline__ double nm_quotient(double dividend, double divisor) {
  return nm_reciprocal<double>::of(divisor).times(dividend);
}

// For a chain whose divisors are known early.
template <typename T> struct nm_divisor {
  nm_reciprocal<T> safe;
  T reciprocal;

  __device__ void set(T divisor) {
    safe = nm_reciprocal<T>::of(divisor);
    reciprocal = safe.times(1);
  }

  // Markstein's correction fails near the ends of the range, so a caller that speculates checks the result later.
  __device__ __forceinline__ T divide(T dividend, bool speculates) const {
    if (!speculates)
      return safe.times(dividend);
    const T estimate = dividend * reciprocal;
    return fma(fma(-safe.divisor, estimate, dividend), reciprocal, estimate);
  }
};
