// logf on vectors, within 2 ulp. Inlined, with its constants in registers, it keeps up with memory on AVX2, which calls
// into libmvec do not.
#pragma once

#include <math.h>
#include <nestmark/openmp/vector.h>

typedef uint32_t nm_words __attribute__((vector_size(NM_VECTOR_BYTES)));

NM_INLINE bool nm_any_sign_bit(nm_words lanes) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask((__m512i)lanes);
#elif defined(__AVX2__)
  return _mm256_movemask_ps((nm_floats)lanes);
#elif defined(__x86_64__)
  return _mm_movemask_ps((nm_floats)lanes);
#else
  return (lanes[0] | lanes[1] | lanes[2] | lanes[3]) >> 31;
#endif
}

// For positive, normal, finite x. x = 2^e (1 + f) with |f| at most 1/3, and log(1 + f) = f + f² P(f), where P is a
// minimax fit good to half an ulp.
NM_INLINE nm_floats nm_log_ordinary(nm_floats x) {
  enum { TWO_THIRDS = 0x3F2AAAAB, EXPONENT_UNIT = 1 << 23 };
  static const float p[] = {-0.499999374F, 0.333331972F, -0.250078201F, 0.200111687F,
                            -0.164159596F, 0.139958069F, -0.153885469F, 0.140263632F};
  const nm_words bits = (nm_words)x, exponent = (bits - TWO_THIRDS) & (uint32_t)-EXPONENT_UNIT;
  const nm_floats f = (nm_floats)(bits - exponent) - 1, square = f * f;
  // In pairs, for a shorter chain of dependent steps.
  nm_floats sum = p[6] + p[7] * f;
  NM_UNROLL
  for (int k = 4; k >= 0; k -= 2)
    sum = sum * square + (p[k] + p[k + 1] * f);
  return __builtin_convertvector((nm_integers)exponent, nm_floats) * (float)(M_LN2 / EXPONENT_UNIT) +
         (sum * square + f);
}

// Stores the logarithms of `count` vectors. A batch with a subnormal, or anything else unusual, goes through logf.
NM_INLINE void nm_store_logs(float *to, const nm_floats *x, int64_t count, bool streaming) {
  enum { SMALLEST_NORMAL = 0x00800000 };
  nm_words unusual = {0};
  for (int64_t v = 0; v < count; v++) // one of the two has the sign bit unless x is positive, normal and finite
    unusual |= ((nm_words)x[v] - SMALLEST_NORMAL) | ((nm_words)x[v] + SMALLEST_NORMAL);
  if (nm_any_sign_bit(unusual)) {
    for (int64_t i = 0; i < count * NM_VECTOR_FLOATS; i++)
      to[i] = logf(x[i / NM_VECTOR_FLOATS][i % NM_VECTOR_FLOATS]);
    return;
  }
#pragma GCC unroll 2
  for (int64_t v = 0; v < count; v++)
    nm_store(to + v * NM_VECTOR_FLOATS, nm_log_ordinary(x[v]), streaming);
}
