// aos_sums: the sums of AOS_ROWS rows, in the order of the outputs, by the shuffles that each instruction set is good
// at.
#pragma once

#include "suite/reshuffle/reshuffle.h"

#include <nestmark/openmp/vector.h>

// With AVX-512, longer bursts of loads and of stores leave memory idle in between.
enum { AOS_ROWS = NM_VECTOR_BYTES == 64 ? 4 : 8 };

#if defined(__AVX2__) && !defined(__AVX512F__)

// In each half of the four vectors.
NM_INLINE void transpose_4_by_4(nm_floats *m) {
  const nm_floats a = _mm256_shuffle_ps(m[0], m[1], 0x44), b = _mm256_shuffle_ps(m[0], m[1], 0xEE),
                  c = _mm256_shuffle_ps(m[2], m[3], 0x44), d = _mm256_shuffle_ps(m[2], m[3], 0xEE);
  m[0] = _mm256_shuffle_ps(a, c, 0x88), m[1] = _mm256_shuffle_ps(a, c, 0xDD);
  m[2] = _mm256_shuffle_ps(b, d, 0x88), m[3] = _mm256_shuffle_ps(b, d, 0xDD);
}

// A row spans two vectors, and picking across them is slow. It is cheaper to transpose, add columns, and transpose
// back.
NM_INLINE void aos_sums(const float *rows, nm_floats *sums) {
  nm_floats in[COLUMNS], out[COLUMNS];
  NM_UNROLL
  for (int first = 0; first < COLUMNS; first += 4) {
    NM_UNROLL
    for (int64_t r = 0; r < 4; r++)
      in[first + r] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows + r * COLUMNS + first)),
                                           _mm_loadu_ps(rows + (r + 4) * COLUMNS + first), 1);
    transpose_4_by_4(in + first);
  }
  NM_UNROLL
  for (int first = 0; first < COLUMNS; first += 8) {
    NM_UNROLL
    for (int output = first; output < first + 8; output++) {
      out[output] = in[reshuffle_source(output, 0)];
      NM_UNROLL
      for (int term = 1; term < TERMS; term++)
        if (reshuffle_source(output, term) >= 0)
          out[output] += in[reshuffle_source(output, term)];
    }
    transpose_4_by_4(out + first);
    transpose_4_by_4(out + first + 4);
    NM_UNROLL
    for (int r = 0; r < 4; r++) {
      sums[2 * r + first / 8] = _mm256_permute2f128_ps(out[first + r], out[first + 4 + r], 0x20);
      sums[2 * (r + 4) + first / 8] = _mm256_permute2f128_ps(out[first + r], out[first + 4 + r], 0x31);
    }
  }
}

#else

// Term `term` of a vector of outputs; 0, which leaves a positive sum as it is, where an output has none.
NM_INLINE nm_floats gather(const float *row, int first_output, int term) {
  int32_t sources[NM_VECTOR_FLOATS], every = -1;
  NM_UNROLL
  for (int lane = 0; lane < NM_VECTOR_FLOATS; lane++)
    every &= sources[lane] = reshuffle_source(first_output + lane, term);
  const nm_integers source = (nm_integers)nm_load(sources);
  if (every < 0)
    return (nm_floats){0};
#if defined(__AVX512F__)
  const nm_floats picked = _mm512_permutexvar_ps((__m512i)source, nm_load(row));
#else
  const nm_floats picked = {row[source[0] & 15], row[source[1] & 15], row[source[2] & 15], row[source[3] & 15]};
#endif
  return (nm_floats)((nm_integers)picked & (source >= 0));
}

NM_INLINE void aos_sums(const float *rows, nm_floats *sums) {
#pragma GCC unroll 1
  for (const float *row = rows; row < rows + (int64_t)AOS_ROWS * COLUMNS; row += COLUMNS) {
    NM_UNROLL
    for (int output = 0; output < COLUMNS; output += NM_VECTOR_FLOATS)
      *sums++ = gather(row, output, 0) + gather(row, output, 1) + gather(row, output, 2);
  }
}

#endif
