// Keeps a product's results in the range that the source's have.
//
// The kernels apply alpha to a sum, where the source applies it to each term, and they multiply the zeros outside an
// operand's triangle too. So a sum can overflow, underflow or meet a NaN where the source's does not. Each of those
// shows in the sum itself, and such an element is summed again, term by term.
#pragma once

#include "product.h"

#include <float.h>
#include <math.h>

// On the CPU a rare path is kept out of the loops that call it. On the GPU a call would cost them registers.
#ifdef __CUDACC__
#define NM_RARELY NM_INLINE
#else
#define NM_RARELY static __attribute__((noinline, unused))
#endif

NM_INLINE bool nm_is_normal(double value) {
  return fabs(value) >= DBL_MIN && fabs(value) <= DBL_MAX;
}

// Multiplies or divides alpha, which cannot overflow or underflow by it.
static inline void nm_product_scale(nm_product *p, double by, bool divides) {
  int own = 0, other = 0;
  const double fraction = frexp(p->alpha, &own), factor = frexp(by, &other);
  p->alpha = divides ? fraction / factor : fraction * factor;
  p->alpha_exponent += own + (divides ? -other : other);
  const double whole = ldexp(p->alpha, p->alpha_exponent);
  if (nm_is_normal(whole) || !nm_is_normal(p->alpha)) {
    p->alpha = whole;
    p->alpha_exponent = 0;
  }
}

// Decides which sums to doubt, and returns whether there is anything to do. `real_bytes` is 0 for integers.
static inline bool nm_product_settle(nm_product *p, int real_bytes) {
  // Up to here, underflow costs a few bits of the very smallest numbers, which is not worth doubting every sum of 0.
  const double harmless_alpha = 256;
  if (p->depth <= 0) {
    p->depth = 0;
    p->alpha = 0; // a sum of no terms is 0 even where alpha is not finite
    p->alpha_exponent = 0;
  }
  if (real_bytes && p->depth) {
    const double least = real_bytes == 4 ? FLT_MIN : DBL_MIN, most = real_bytes == 4 ? FLT_MAX : DBL_MAX;
    const double alpha = fabs(p->alpha);
    const bool fits = !p->alpha_exponent && (alpha == 0 || (alpha >= least && alpha <= most));
    p->least_sum = !fits ? INFINITY : alpha > harmless_alpha ? least : 0;
    p->checks_sums = p->least_sum > 0 || alpha < 1 || p->a.part != NM_WHOLE || p->b.part != NM_WHOLE;
  }
  return p->rows > 0 && p->columns > 0 && p->batches > 0 && (p->depth || p->overwrites || p->beta != 1);
}

// For a product that checks its sums.
NM_INLINE bool nm_sum_is_doubtful(const nm_product *p, double sum) {
  return !((fabs(sum) >= p->least_sum) & (fabs(sum) <= DBL_MAX));
}

// alpha a b, which leaves the range only if the exact value does.
NM_INLINE double nm_scaled_term(const nm_product *p, double a, double b) {
  if (!p->alpha_exponent && (nm_is_normal(a * b) || a == 0 || b == 0))
    return p->alpha * (a * b);
  int of_alpha = 0, of_a = 0, of_b = 0;
  const double fraction = frexp(p->alpha, &of_alpha) * frexp(a, &of_a) * frexp(b, &of_b);
  return ldexp(fraction, p->alpha_exponent + of_alpha + of_a + of_b);
}

NM_INLINE double nm_real_at(nm_matrix m, int real_bytes, int64_t batch, int64_t row, int64_t column) {
  const int64_t offset = nm_offset(m, batch, row, column);
  return real_bytes == 4 ? ((const float *)m.at)[offset] : ((const double *)m.at)[offset];
}

// An element of alpha a b over a part of the depth, from just the terms that the source has.
NM_RARELY double nm_sum_term_by_term(const nm_product *p, int real_bytes, int64_t batch, int64_t row, int64_t column,
                                     nm_span depth) {
  const nm_span rows = {row, row + 1}, columns = {column, column + 1};
  depth = nm_depth_of_tile(p, rows, columns, depth);
  double sum = 0;
  for (int64_t k = depth.begin; k < depth.end && !isnan(sum); k++)
    sum +=
        nm_scaled_term(p, nm_real_at(p->a, real_bytes, batch, row, k), nm_real_at(p->b, real_bytes, batch, k, column));
  return sum;
}
