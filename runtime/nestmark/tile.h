// What all of nestmark-tile's output shares, in C and in CUDA.
#pragma once

#include "env.h"

#ifdef __CUDACC__
#define NM_INLINE static inline __host__ __device__
#else
#define NM_INLINE static inline
#endif

// Entry points return NULL, or why they failed.
#define NM_TRY(call)                                                                                                   \
  do {                                                                                                                 \
    const char *const nm_failure = (call);                                                                             \
    if (nm_failure)                                                                                                    \
      return nm_failure;                                                                                               \
  } while (0)

NM_INLINE int64_t nm_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

NM_INLINE int64_t nm_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

// The divisor is a positive constant, so the test folds, and a power of two costs one shift.
NM_INLINE int64_t nm_floor_div(int64_t a, int64_t divisor) {
  if ((divisor & (divisor - 1)) == 0)
    return (a & -divisor) / divisor;
  return (a < 0 ? a - divisor + 1 : a) / divisor;
}

NM_INLINE int64_t nm_floor_mod(int64_t a, int64_t divisor) {
  return a - divisor * nm_floor_div(a, divisor);
}

NM_INLINE int64_t nm_pieces(int64_t length, int64_t piece) {
  return (length + piece - 1) / piece;
}

// [begin, end)
typedef struct nm_span {
  int64_t begin, end;
} nm_span;

// The `length` indices from `begin`, as far as they are below `limit`.
NM_INLINE nm_span nm_span_from(int64_t begin, int64_t length, int64_t limit) {
  const nm_span span = {begin, nm_min(begin + length, limit)};
  return span;
}

NM_INLINE int64_t nm_span_length(nm_span span) {
  return nm_max(span.end - span.begin, 0);
}

// Lengths saturate far beyond any memory, so that an absurd size is refused and does not wrap.
NM_INLINE int64_t nm_times(int64_t a, int64_t b) {
  const int64_t most = INT64_MAX >> 10;
  return a <= 0 || b <= 0 ? 0 : a > most / b ? most : a * b;
}

NM_INLINE size_t nm_scratch_piece(int64_t length, size_t element_bytes) {
  const int64_t bytes = nm_times(length, (int64_t)element_bytes);
  return bytes ? (size_t)(nm_floor_div(bytes, NM_TILE_ALIGNMENT) + 1) * NM_TILE_ALIGNMENT : 0;
}

// The next piece of scratch memory.
static inline void *nm_scratch_take(char **cursor, int64_t length, size_t element_bytes) {
  void *piece = *cursor;
  if (length > 0) // or there may be no scratch memory to point into
    *cursor += nm_scratch_piece(length, element_bytes);
  return piece;
}
