// How a stencil's sweep stores its rows on the CPU, a few side by side.
//
// A row is all whole vectors: those at its two ends overlap their neighbours. A value may read the very element that it
// replaces, so each vector is stored only after the next has been computed. That also keeps the loads from waiting for
// a store a multiple of 4 KiB away.
#pragma once

#include "../openmp/vector.h"
#include "groups.h"
#include "region.h"

// One vector for each row. Its elements may be of any type.
typedef struct nm_row_vectors {
  nm_floats of_row[NM_ROWS_TOGETHER];
} nm_row_vectors;

typedef struct nm_row_writer {
  char *first;                      // the first row's first element
  int64_t row_bytes, element_bytes; // from a row, and from an element, to the next
  int rows;
  int64_t held_at;
  nm_row_vectors held;
} nm_row_writer;

// `cells` holds a vector's worth of elements for each row.
NM_INLINE nm_row_vectors nm_row_vectors_of(const void *cells, int rows) {
  nm_row_vectors vectors = {0};
  NM_UNROLL
  for (int r = 0; r < rows; r++)
    vectors.of_row[r] = nm_load((const char *)cells + r * sizeof(nm_floats));
  return vectors;
}

// Begins with the rows' first vectors. The rows are `pitch` elements apart.
NM_INLINE nm_row_writer nm_row_writer_of(void *first, int64_t pitch, int64_t element_bytes, int rows,
                                         nm_row_vectors vectors) {
  return (nm_row_writer){first, pitch * element_bytes, element_bytes, rows, 0, vectors};
}

// Where the second vector begins: it steps back to be aligned. In a short row that is not worth one vector more, so the
// first and the last never overlap across a third.
NM_INLINE int64_t nm_row_second(const nm_row_writer *writer, uint64_t length) {
  const uint64_t lanes = NM_VECTOR_BYTES / writer->element_bytes, long_row = 24 * lanes;
  const uint64_t skew = (uintptr_t)writer->first / writer->element_bytes % lanes;
  const uint64_t spare = length < long_row ? -length % lanes : lanes;
  return (int64_t)(lanes - (skew <= spare ? skew : 0));
}

NM_INLINE void nm_row_flush(const nm_row_writer *writer) {
  NM_UNROLL
  for (int r = 0; r < writer->rows; r++)
    nm_store(writer->first + r * writer->row_bytes + writer->held_at * writer->element_bytes, writer->held.of_row[r],
             false);
}

NM_INLINE void nm_row_put(nm_row_writer *writer, int64_t at, nm_row_vectors vectors) {
  nm_row_flush(writer);
  writer->held_at = at;
  writer->held = vectors;
}
