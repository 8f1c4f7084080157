// Arithmetic on indices, lengths and spans of indices.
#pragma once

#include "portable.h"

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

NM_INLINE int64_t nm_ceil_div(int64_t dividend, int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

// The least power of two that is at least `value`.
NM_INLINE int64_t nm_ceil_power_of_two(int64_t value) {
  int64_t power = 1;
  while (power < value)
    power *= 2;
  return power;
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
