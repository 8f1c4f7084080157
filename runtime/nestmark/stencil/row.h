// The loops of a stencil's sweep on the CPU.
#pragma once

#include "../openmp/machine.h"
#include "groups.h"
#include "region.h"

// How far the second vector of a row steps back to be aligned. In a short row that is not worth one vector more, so
// the first and the last never overlap across a third.
static inline int64_t nm_row_skew(const void *start, uint64_t length, size_t element_bytes) {
  const uint64_t lanes = NM_VECTOR_BYTES / element_bytes, long_row = 24 * lanes;
  const uint64_t skew = (uintptr_t)start / element_bytes % lanes, spare = length < long_row ? -length % lanes : lanes;
  return skew <= spare ? (int64_t)skew : 0;
}

#define NM_DECLARE_VECTOR(type)                                                                                        \
  typedef type nm_vector __attribute__((vector_size(NM_VECTOR_BYTES), aligned(sizeof(type)), may_alias));              \
  enum { nm_lanes = sizeof(nm_vector) / sizeof(type) }

#define NM_UNROLLED(counter, first, end)                                                                               \
  _Pragma("GCC unroll 64") for (int counter = (first); counter < (end); counter++)

// Runs `statement` in each of `count` rows, with z set and nm_r as the row's number.
#define NM_EACH_ROW(count, z, statement)                                                                               \
  NM_UNROLLED(nm_r, 0, count) {                                                                                        \
    const int64_t z = nm_z + nm_r;                                                                                     \
    (void)z;                                                                                                           \
    statement;                                                                                                         \
  }

// vectors[r] = `value` in row r, for the vector of places x that begins at `first`. Without simdlen, gcc
// tuned for Intel would compute a 64-byte vector in halves and join them on the stack.
#define NM_COMPUTE_VECTORS(vectors, count, type, z, x, first, value)                                                   \
  do {                                                                                                                 \
    type nm_cells[count][nm_lanes];                                                                                    \
    _Pragma("omp simd simdlen(nm_lanes)") for (int nm_lane = 0; nm_lane < nm_lanes; nm_lane++) {                       \
      const int64_t x = (first) + nm_lane;                                                                             \
      (void)x;                                                                                                         \
      NM_EACH_ROW(count, z, nm_cells[nm_r][nm_lane] = (type)(value))                                                   \
    }                                                                                                                  \
    NM_EACH_ROW(count, z, (vectors)[nm_r] = *(nm_vector *)nm_cells[nm_r])                                              \
  } while (0)

// row[x] = value for each x of a region, in `count` rows from z = nm_z, where no value depends on another's result.
//
// A row is all whole vectors: those at its two ends overlap their neighbours. A value may read the very element that
// it replaces, so each vector is stored only after the next has been computed. That also keeps the loads from waiting
// for a store a multiple of 4 KiB away.
#define NM_ROWS(count, type, row, z, x, region, value)                                                                 \
  do {                                                                                                                 \
    NM_DECLARE_VECTOR(type);                                                                                           \
    type *nm_out[count];                                                                                               \
    NM_EACH_ROW(count, z, nm_out[nm_r] = (row))                                                                        \
    const int64_t nm_last = (region).end[NM_X] - nm_lanes;                                                             \
    int64_t nm_held_at = (region).begin[NM_X];                                                                         \
    if (nm_last < nm_held_at) {                                                                                        \
      for (int64_t x = nm_held_at; x < nm_last + nm_lanes; x++)                                                        \
        NM_EACH_ROW(count, z, nm_out[nm_r][x] = (type)(value))                                                         \
      break;                                                                                                           \
    }                                                                                                                  \
    nm_vector nm_held[count], nm_fresh[count];                                                                         \
    NM_COMPUTE_VECTORS(nm_held, count, type, z, x, nm_held_at, value);                                                 \
    const int64_t nm_skew = nm_row_skew(nm_out[0] + nm_held_at, nm_last + nm_lanes - nm_held_at, sizeof(type));        \
    _Pragma("GCC unroll 2") for (int64_t nm_at = nm_held_at + nm_lanes - nm_skew; nm_at < nm_last;                     \
                                 nm_at += nm_lanes) {                                                                  \
      NM_COMPUTE_VECTORS(nm_fresh, count, type, z, x, nm_at, value);                                                   \
      NM_EACH_ROW(count, z, *(nm_vector *)(nm_out[nm_r] + nm_held_at) = nm_held[nm_r]; nm_held[nm_r] = nm_fresh[nm_r]) \
      nm_held_at = nm_at;                                                                                              \
    }                                                                                                                  \
    NM_COMPUTE_VECTORS(nm_fresh, count, type, z, x, nm_last, value);                                                   \
    NM_EACH_ROW(count, z, *(nm_vector *)(nm_out[nm_r] + nm_held_at) = nm_held[nm_r];                                   \
                *(nm_vector *)(nm_out[nm_r] + nm_last) = nm_fresh[nm_r])                                               \
  } while (0)

// row[x] = value at each place of a region. `together` rows, neighbours along Z, run side by side and share their
// loads.
#define NM_SWEEP(together, type, row, z, y, x, region, value)                                                          \
  do {                                                                                                                 \
    int64_t nm_z = (region).begin[NM_Z];                                                                               \
    for (; nm_z + (together) <= (region).end[NM_Z]; nm_z += (together))                                                \
      for (int64_t y = (region).begin[NM_Y]; y < (region).end[NM_Y]; y++)                                              \
        NM_ROWS(together, type, row, z, x, region, value);                                                             \
    for (; (together) > 1 && nm_z < (region).end[NM_Z]; nm_z++)                                                        \
      for (int64_t y = (region).begin[NM_Y]; y < (region).end[NM_Y]; y++)                                              \
        NM_ROWS(1, type, row, z, x, region, value);                                                                    \
  } while (0)
