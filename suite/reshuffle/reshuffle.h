// The loop body of `reshuffle`, for both backends.
#pragma once

#include "reference/reshuffle_table.h"
#include "suite/benchmark.h"

#include <math.h>
#include <nestmark/indices.h>

enum { RESHUFFLE_IN, RESHUFFLE_OUT };
enum { COLUMNS = 16, TERMS = 3, WARP = 32 };

// One thread needs seconds for more.
#define RESHUFFLE_SERIAL_BYTES (16384.0 * 2 * COLUMNS * sizeof(float))

// The input that is term `term` of an output, or -1.
NM_INLINE int reshuffle_source(int output, int term) {
  const int table[COLUMNS][TERMS] = NM_RESHUFFLE_TABLE;
  return table[output][term];
}

// Outputs [first, last) of the row that the pointers start at, whose columns lie `stride` apart.
NM_INLINE void reshuffle_row(const float *in, float *out, int64_t stride, int first, int last) {
  NM_UNROLL
  for (int output = first; output < last; output++) {
    float sum = in[reshuffle_source(output, 0) * stride];
    NM_UNROLL
    for (int term = 1; term < TERMS; term++)
      if (reshuffle_source(output, term) >= 0)
        sum += in[reshuffle_source(output, term) * stride];
    out[output * stride] = logf(sum);
  }
}

// Flat indices cover whole warps of rows, `split` times.
NM_INLINE int64_t reshuffle_split_count(int64_t n, int split) {
  return nm_ceil_div(n, WARP) * WARP * split;
}

// A row's outputs are shared by `split` (2 or 4) warps. All lanes of a warp have the same part, so it never diverges.
NM_INLINE void reshuffle_split(const float *in, float *out, int64_t n, uint64_t flat, int split) {
  const int64_t row = (int64_t)(WARP * (flat / WARP / split) + flat % WARP);
  const int part = (int)(flat / WARP % split), share = COLUMNS / split;
  if (row >= n)
    return;
  NM_UNROLL
  for (int p = 0; p < split; p++)
    if (part == p)
      reshuffle_row(in + row, out + row, n, p * share, (p + 1) * share);
}

NM_EXTERN const nm_variant nm_reshuffle_cuda[];
