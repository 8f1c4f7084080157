// How an entry point divides its scratch memory, in C and in CUDA.
#pragma once

#include "arrays.h"
#include "env.h"

NM_INLINE size_t nm_scratch_piece(int64_t length, size_t element_bytes) {
  const int64_t bytes = nm_times(length, (int64_t)element_bytes);
  return bytes ? (size_t)(nm_floor_div(bytes, NM_TILE_ALIGNMENT) + 1) * NM_TILE_ALIGNMENT : 0;
}

// The next piece of scratch memory.
NM_INLINE void *nm_scratch_take(char **cursor, int64_t length, size_t element_bytes) {
  void *piece = *cursor;
  if (length > 0) // or there may be no scratch memory to point into
    *cursor += nm_scratch_piece(length, element_bytes);
  return piece;
}

// The scratch memory that copies may take beside arrays of so many bytes. Some for each unit is allowed in any case:
// smaller pieces of work would leave units idle.
static inline int64_t nm_allowed_copy_bytes(const nm_tile_env *env, int64_t array_bytes) {
  return nm_max(nm_times(array_bytes, 3), nm_max(env->units, 1) * (256 << 10));
}

// The length of the fewest equal strips of a loop whose buffers fit.
static inline int64_t nm_strip_length(int64_t iterations, int64_t bytes_each, int64_t bytes) {
  return nm_ceil_div(iterations, nm_ceil_div(iterations, nm_max(bytes / nm_max(bytes_each, 1), 1)));
}
