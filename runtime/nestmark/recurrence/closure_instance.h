// The CPU's Floyd-Warshall for the statements of NM_INSTANCE, on cells of type NM_ELEMENT. It is included once for each
// instance, and defines NM_INSTANCE_close.

#define NM_OWN(name) NM_JOIN(NM_INSTANCE, name)

// Pivots act on some columns of a row, where neither is the pivot's own.
NM_INLINE void NM_OWN(close_run)(const NM_INSTANCE *with, NM_ELEMENT *own, NM_ELEMENT left, const NM_ELEMENT *up,
                                 int64_t pivot, int64_t row, int64_t first, nm_span places, bool in_row) {
#pragma omp simd
  for (int64_t c = places.begin; c < places.end; c++)
    own[c] = NM_OWN(nm_step)(with, own[c], left, up[c], pivot, row, first + c, in_row, false);
}

// A tile that holds the pivots' rows, their columns, or both, in the source's order.
static inline void NM_OWN(close_lines)(NM_INSTANCE with, nm_span indices, int64_t round, int64_t down, int64_t across,
                                       NM_ELEMENT *copies) {
  const nm_span pivots = nm_pivot_block(indices, round), rows = nm_pivot_block(indices, down),
                columns = nm_pivot_block(indices, across);
  const int64_t height = nm_span_length(rows), width = nm_span_length(columns);
  _Alignas(NM_LINE_BYTES) NM_ELEMENT tile[NM_PIVOT_BLOCK][NM_PIVOT_BLOCK], up[NM_PIVOT_BLOCK], whole[NM_PIVOT_BLOCK];
  for (int64_t r = 0; r < height; r++)
    for (int64_t c = 0; c < width; c++)
      tile[r][c] = NM_OWN(nm_get)(&with, rows.begin + r, columns.begin + c);
  for (int64_t k = 0, pivot = pivots.begin; pivot < pivots.end; k++, pivot++) {
    const int64_t line = k * NM_PIVOT_BLOCK;
    const NM_ELEMENT *source =
        down == round ? tile[k] : copies + nm_pivot_copy(NM_PIVOT_ROWS, down > round, round) + line;
    for (int64_t c = 0; c < width; c++)
      up[c] = down == round ? NM_OWN(nm_begin)(&with, source[c]) : source[c];
    for (int64_t r = 0; r < height; r++) {
      const int64_t row = rows.begin + r;
      NM_ELEMENT *own = tile[r];
      if (row == pivot) {
        memcpy(own, up, (size_t)width * sizeof *up);
        if (copies)
          memcpy(copies + nm_pivot_copy(NM_PIVOT_ROWS, false, across) + line, up, (size_t)width * sizeof *up);
      }
      if (across != round) {
        const NM_ELEMENT left = copies[nm_pivot_copy(NM_PIVOT_COLUMNS, across > round, round) + line + r];
        NM_OWN(close_run)(&with, own, left, up, pivot, row, columns.begin, nm_span_between(0, width), row == pivot);
      } else {
        const NM_ELEMENT before = NM_OWN(nm_begin)(&with, own[k]);
        const NM_ELEMENT after = NM_OWN(nm_step)(&with, before, before, up[k], pivot, row, pivot, row == pivot, true);
        // One loop over the whole row keeps to whole vectors.
#pragma omp simd
        for (int c = 0; c < (int)width; c++) {
          whole[c] = c > (int)k ? after : before;
          own[c] = NM_OWN(nm_step)(&with, own[c], whole[c], up[c], pivot, row, columns.begin + c, row == pivot, false);
        }
        own[k] = after;
        if (copies) {
          copies[nm_pivot_copy(NM_PIVOT_COLUMNS, false, down) + line + r] = before;
          copies[nm_pivot_copy(NM_PIVOT_COLUMNS, true, down) + line + r] = after;
        }
      }
      if (row == pivot) {
        memcpy(up, own, (size_t)width * sizeof *up);
        if (copies)
          memcpy(copies + nm_pivot_copy(NM_PIVOT_ROWS, true, across) + line, up, (size_t)width * sizeof *up);
      }
    }
  }
  for (int64_t r = 0; r < height; r++)
    for (int64_t c = 0; c < width; c++)
      NM_OWN(nm_put)(&with, tile[r][c], rows.begin + r, columns.begin + c);
}

enum {
  NM_OWN(lanes) = NM_CLOSURE_ROW_BYTES / sizeof(NM_ELEMENT) >= 64   ? 64
                  : NM_CLOSURE_ROW_BYTES / sizeof(NM_ELEMENT) >= 32 ? 32
                                                                    : 16
};

// The cells from (row, column) on. `left` and `up` start at their copies.
NM_INLINE void NM_OWN(close_cells)(const NM_INSTANCE *with, nm_span pivots, int64_t row, int64_t column, int height,
                                   int width, const NM_ELEMENT *left, const NM_ELEMENT *up) {
  NM_ELEMENT own[NM_CLOSURE_ROWS][NM_OWN(lanes)];
  NM_UNROLL
  for (int r = 0; r < height; r++)
#pragma omp simd
    for (int c = 0; c < width; c++)
      own[r][c] = NM_OWN(nm_get)(with, row + r, column + c);
  for (int64_t pivot = pivots.begin; pivot < pivots.end; pivot++, left += NM_PIVOT_BLOCK, up += NM_PIVOT_BLOCK) {
    NM_SCALAR_LOOP(pivot);
    NM_UNROLL
    for (int r = 0; r < height; r++)
      NM_OWN(close_run)(with, own[r], left[r], up, pivot, row + r, column, nm_span_between(0, width), false);
  }
  NM_UNROLL
  for (int r = 0; r < height; r++)
#pragma omp simd
    for (int c = 0; c < width; c++)
      NM_OWN(nm_put)(with, own[r][c], row + r, column + c);
}

// One block of rows, apart from the pivots' columns. Rows are taken from end to end, as the prefetcher likes them.
static inline void NM_OWN(close_rest)(NM_INSTANCE with, nm_span indices, int64_t round, int64_t down,
                                      const NM_ELEMENT *copies) {
  const nm_span pivots = nm_pivot_block(indices, round), rows = nm_pivot_block(indices, down);
  const int64_t band = 4 * (int64_t)NM_CLOSURE_ROWS;
  for (int64_t top = rows.begin; top < rows.end; top += band)
    for (int64_t column = indices.begin; column < indices.end; column += NM_OWN(lanes)) {
      const int64_t across = (column - indices.begin) / NM_PIVOT_BLOCK,
                    place = (column - indices.begin) % NM_PIVOT_BLOCK;
      const int width = (int)nm_min(indices.end - column, NM_OWN(lanes));
      const NM_ELEMENT *left = copies + nm_pivot_copy(NM_PIVOT_COLUMNS, across > round, down);
      const NM_ELEMENT *up = copies + nm_pivot_copy(NM_PIVOT_ROWS, down > round, across) + place;
      for (int64_t row = top; across != round && row < nm_min(top + band, rows.end);) {
        const bool is_whole = width == NM_OWN(lanes) && row + NM_CLOSURE_ROWS <= rows.end;
        if (is_whole)
          NM_OWN(close_cells)
        (&with, pivots, row, column, NM_CLOSURE_ROWS, NM_OWN(lanes), left + (row - rows.begin), up);
        else NM_OWN(close_cells)(&with, pivots, row, column, 1, width, left + (row - rows.begin), up);
        row += is_whole ? NM_CLOSURE_ROWS : 1;
      }
    }
}

// `copies` has nm_pivot_copies_length.
static inline void NM_OWN(close)(const nm_tile_env *env, const NM_INSTANCE *with, nm_span indices, NM_ELEMENT *copies) {
  const int64_t blocks = nm_pivot_blocks(indices);
  if (blocks == 1) {
    NM_OWN(close_lines)(*with, indices, 0, 0, 0, NULL);
    return;
  }
#pragma omp parallel num_threads(nm_threads(env)) if (blocks > 2)
  for (int64_t round = 0; round < blocks; round++) {
#pragma omp single
    NM_OWN(close_lines)(*with, indices, round, round, round, copies);
#pragma omp for schedule(dynamic)
    for (int64_t across = 0; across < blocks; across++)
      if (across != round)
        NM_OWN(close_lines)(*with, indices, round, round, across, copies);
#pragma omp for schedule(dynamic)
    for (int64_t down = 0; down < blocks; down++)
      if (down != round) {
        NM_OWN(close_lines)(*with, indices, round, down, round, copies);
        NM_OWN(close_rest)(*with, indices, round, down, copies);
      }
  }
}

#undef NM_OWN
#undef NM_ELEMENT
#undef NM_INSTANCE
