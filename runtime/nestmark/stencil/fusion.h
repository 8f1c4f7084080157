// For a loop that runs several sweeps of a plane, its members, on the CPU. Each member stays behind the loop by its
// slope; along X, by as many whole vectors. What a member reads of another's latest results comes from registers, so
// each field passes through the caches once.
#pragma once

#include "row.h"

// A vector of each row that runs together with the one at `first`.
NM_INLINE nm_row_vectors nm_load_rows(const void *first, int64_t row_bytes) {
  nm_row_vectors vectors;
  NM_UNROLL
  for (int r = 0; r < NM_ROWS_TOGETHER; r++)
    vectors.of_row[r] = nm_load((const char *)first + r * row_bytes);
  return vectors;
}

NM_INLINE void nm_store_rows(void *first, int64_t row_bytes, nm_row_vectors vectors) {
  NM_UNROLL
  for (int r = 0; r < NM_ROWS_TOGETHER; r++)
    nm_store((char *)first + r * row_bytes, vectors.of_row[r], false);
}

// The bytes of `low` from number `first` on, and then those of `high`. Elements have four bytes or eight.
NM_INLINE nm_floats nm_join_vectors(nm_floats low, nm_floats high, int first) {
  nm_floats joined = {0};
#if defined(__clang__)
  NM_UNROLL
  for (int lane = 0, from = first / 4; lane < NM_VECTOR_FLOATS; lane++, from++)
    joined[lane] = (from < NM_VECTOR_FLOATS ? low : high)[from % NM_VECTOR_FLOATS];
#else
  nm_integers narrow = {0};
  int64_t __attribute__((vector_size(NM_VECTOR_BYTES))) wide = {0};
  NM_UNROLL
  for (int lane = 0; lane < NM_VECTOR_FLOATS; lane++) {
    narrow[lane] = first / 4 + lane;
    wide[lane / 2] = first / 8 + lane / 2;
  }
  joined = first % 8 ? __builtin_shuffle(low, high, narrow)
                     : (nm_floats)__builtin_shuffle((nm_doubles)low, (nm_doubles)high, wide);
#endif
  return joined;
}

// Replaces the rows of `loaded` that another member has just computed, `above` rows further up. They begin at byte
// `first` of its results `low`, and go on in `high`. Their loads are then dead code.
NM_INLINE nm_row_vectors nm_forward_rows(nm_row_vectors loaded, nm_row_vectors low, nm_row_vectors high, int above,
                                         int first) {
  NM_UNROLL
  for (int r = above; r < NM_ROWS_TOGETHER; r++)
    loaded.of_row[r] = nm_join_vectors(low.of_row[r - above], high.of_row[r - above], first);
  return loaded;
}
