// A transposing map on the CPU goes through tiles. A line of a tile writes one cache line, and so crosses few enough
// for them to stay in the level 1 cache until the following lines have read the rest.
#pragma once

#include "openmp.h"

enum { NM_TILE_LINES = 1024 };

// Enough wherever a line begins within a cache line.
static inline int64_t nm_tiles_along(int64_t length, int element_bytes) {
  return nm_ceil_div(length * element_bytes + NM_LINE_BYTES - element_bytes, NM_LINE_BYTES);
}

// The places of a line that are in a tile. It is cut where the cache lines begin of the array whose place 0 is `start`.
NM_INLINE nm_span nm_places_in_tile(int64_t tile, const void *start, int element_bytes, int64_t length) {
  const int64_t width = NM_LINE_BYTES / element_bytes;
  const int64_t first = tile * width - (int64_t)((uintptr_t)start % NM_LINE_BYTES) / element_bytes;
  const nm_span places = {nm_max(first, 0), nm_min(first + width, length)};
  return places;
}
