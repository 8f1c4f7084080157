// Division by a number that is known early, for chains in which a true division's latency would set the time.
#pragma once

#include "../cuda.cuh"

template <typename T> struct nm_divisor {
  T value, reciprocal;

  __device__ void set(T divisor) {
    value = divisor;
    reciprocal = 1 / divisor;
  }

  // Markstein's correction gives the true quotient, except near the ends of the range and in rare ties. A caller that
  // does not ask for the exact one checks the result later.
  __device__ __forceinline__ T divide(T dividend, bool is_exact) const {
    if (is_exact)
      return dividend / value;
    const T estimate = dividend * reciprocal;
    return fma(fma(-value, estimate, dividend), reciprocal, estimate);
  }
};

// A quotient within an ulp, and nearly always the true one. The compiler's own has a branch, which keeps a step's
// divisions from overlapping and from sharing a reciprocal.
static __device__ __forceinline__ double nm_quotient(double dividend, double divisor) {
#ifdef __CUDA_ARCH__
  constexpr unsigned exponent = 0x7ff00000, one = 1 << 20;
  const unsigned size = __double2hiint(divisor) & exponent;
  const double scale = size < 128 * one ? 0x1p100 : size > exponent - 128 * one ? 0x1p-100 : 1;
  const double x = dividend * scale, d = divisor * scale;
  double rough;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(d));
  const double error = fma(-d, rough, 1.0);
  const double reciprocal = size == exponent || divisor == 0 ? rough : fma(rough, fma(error, error, error), rough);
  const double estimate = x * reciprocal, corrected = fma(fma(-d, estimate, x), reciprocal, estimate);
  return (__double2hiint(estimate) & exponent) - one < exponent - 2 * one ? corrected : estimate;
#else
  return dividend / divisor;
#endif
}
