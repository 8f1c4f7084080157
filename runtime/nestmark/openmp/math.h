// Math that the compiler can vectorise with no flag of its own, and so without -ffast-math.
#pragma once

// Both arms of a select may then be computed. That changes no result, only the floating-point exception flags. Before
// version 12 the pragma would also drop options of the command line.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-trapping-math")
#endif

#include "../portable.h"

#include <math.h>

#ifndef __cplusplus
// A root that need not set errno is one instruction.
double sqrt(double) __attribute__((const)); // NOLINT(readability-redundant-declaration)
float sqrtf(float) __attribute__((const));  // NOLINT(readability-redundant-declaration)
#endif

// glibc has vector forms, within 4 ulp, of five functions since 2.22 and of the others since 2.35. Under names of their
// own they serve only `tuned`.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define NM_HAS_VECTOR_FORM __attribute__((simd("notinbranch")))
#else
#define NM_HAS_VECTOR_FORM
#endif
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define NM_HAS_LATER_VECTOR_FORM NM_HAS_VECTOR_FORM
#else
#define NM_HAS_LATER_VECTOR_FORM
#endif

#define NM_UNARY_FUNCTION(name, form)                                                                                  \
  form double nm_vector_##name(double) __asm__(#name) __attribute__((const, nothrow));                                 \
  form float nm_vector_##name##f(float) __asm__(#name "f") __attribute__((const, nothrow))
#define NM_BINARY_FUNCTION(name, form)                                                                                 \
  form double nm_vector_##name(double, double) __asm__(#name) __attribute__((const, nothrow));                         \
  form float nm_vector_##name##f(float, float) __asm__(#name "f") __attribute__((const, nothrow))

NM_UNARY_FUNCTION(cos, NM_HAS_VECTOR_FORM);
NM_UNARY_FUNCTION(exp, NM_HAS_VECTOR_FORM);
NM_UNARY_FUNCTION(log, NM_HAS_VECTOR_FORM);
NM_UNARY_FUNCTION(sin, NM_HAS_VECTOR_FORM);
NM_BINARY_FUNCTION(pow, NM_HAS_VECTOR_FORM);
NM_UNARY_FUNCTION(acos, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(acosh, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(asin, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(asinh, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(atan, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(atanh, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(cbrt, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(cosh, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(erf, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(erfc, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(exp2, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(expm1, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(log10, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(log1p, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(log2, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(sinh, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(tan, NM_HAS_LATER_VECTOR_FORM);
NM_UNARY_FUNCTION(tanh, NM_HAS_LATER_VECTOR_FORM);
NM_BINARY_FUNCTION(atan2, NM_HAS_LATER_VECTOR_FORM);
NM_BINARY_FUNCTION(hypot, NM_HAS_LATER_VECTOR_FORM);

// fmin and fmax pass over a NaN, which x86's instructions do not, so the compiler would call the library. The forms
// for a `running` value that is no NaN are one instruction.
#define NM_EXTREME(name, T, beats)                                                                                     \
  NM_INLINE T nm_running_##name(T running, T term) {                                                                   \
    return term beats running ? term : running;                                                                        \
  }                                                                                                                    \
  NM_INLINE T nm_vector_##name(T a, T b) {                                                                             \
    return a != a ? b : nm_running_##name(a, b);                                                                       \
  }

NM_EXTREME(fmin, double, <)
NM_EXTREME(fminf, float, <)
NM_EXTREME(fmax, double, >)
NM_EXTREME(fmaxf, float, >)

// No instruction rounds halves away from zero. Adding the number just below a half gives the library's result.
NM_INLINE double nm_vector_round(double x) {
  return trunc(x + copysign(0x1.fffffffffffffp-2, x));
}

NM_INLINE float nm_vector_roundf(float x) {
  return truncf(x + copysignf(0x1.fffffep-2F, x));
}

NM_INLINE double nm_rsqrt(double x) {
  return 1 / sqrt(x);
}

NM_INLINE float nm_rsqrtf(float x) {
  return 1 / sqrtf(x);
}
