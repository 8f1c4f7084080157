// How an entry point divides its scratch memory, in C and in CUDA.
#pragma once

#include "env.h"
#include "indices.h"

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
