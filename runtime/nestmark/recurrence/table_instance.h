// The CPU's table for the statements of NM_INSTANCE, with operands of type NM_ELEMENT. It is included once for each
// instance, and defines NM_INSTANCE_fill.

#define NM_OWN(name) NM_JOIN(NM_INSTANCE, name)

typedef __typeof__(NM_OWN(nm_identity)(NULL)) NM_OWN(total);

// right[split][column], for a square of `side` columns. An operand that runs along its splits is read along them.
NM_INLINE void NM_OWN(pack)(const NM_INSTANCE *with, int loop, int side, int64_t column, nm_span splits,
                            NM_ELEMENT (*right)[NM_TABLE_TILE]) {
  const int64_t depth = nm_span_length(splits);
  if (side == NM_TABLE_TILE && NM_OWN(nm_right_runs_along_splits)(with, loop)) {
    _Alignas(NM_LINE_BYTES) NM_ELEMENT lines[NM_TABLE_TILE][NM_TABLE_DEPTH];
    const nm_stream stream = nm_stream_of(lines, 0, NM_TABLE_DEPTH, 1, nm_span_between(0, depth));
    for (int c = 0; c < side; c++)
      for (int64_t s = 0; s < depth; s++)
        lines[c][s] = NM_OWN(nm_right_of)(with, loop, splits.begin + s, column + c, true);
    nm_load_line_tile((nm_line_tile){right, sizeof **right, NM_TABLE_TILE, NM_TABLE_DEPTH, 0, side}, &stream);
    return;
  }
  for (int64_t s = 0; s < depth; s++) {
    NM_SCALAR_LOOP(s);
    for (int c = 0; c < side; c++)
      right[s][c] = NM_OWN(nm_right_of)(with, loop, splits.begin + s, column + c, true);
  }
}

// The cells of a square, whose totals for one loop have rows of NM_TABLE_TILE, take splits that they all have. `side`
// is a constant. Rows past the edge repeat the last.
NM_INLINE void NM_OWN(take_splits)(const NM_INSTANCE *with, int loop, int side, nm_span rows, int64_t column,
                                   nm_span splits, NM_OWN(total) * totals) {
  _Alignas(NM_LINE_BYTES) NM_ELEMENT right[NM_TABLE_DEPTH][NM_TABLE_TILE];
  for (int64_t done = splits.begin; done < splits.end; done += NM_TABLE_DEPTH) {
    const nm_span slice = nm_span_from(done, NM_TABLE_DEPTH, splits.end);
    NM_OWN(pack)(with, loop, side, column, slice, right);
    for (int64_t top = rows.begin; top < rows.end; top += NM_TABLE_ROWS) {
      NM_OWN(total) own[NM_TABLE_ROWS][NM_TABLE_TILE], *kept = totals + (top - rows.begin) * NM_TABLE_TILE;
      NM_UNROLL
      for (int r = 0; r < NM_TABLE_ROWS; r++)
#pragma omp simd
        for (int c = 0; c < side; c++)
          own[r][c] = kept[r * NM_TABLE_TILE + c];
      for (int64_t split = done; split < slice.end; split++) {
        NM_SCALAR_LOOP(split);
        NM_UNROLL
        for (int r = 0; r < NM_TABLE_ROWS; r++) {
          const int64_t row = nm_min(top + r, rows.end - 1);
          const NM_ELEMENT left = NM_OWN(nm_left_of)(with, loop, row, split, true);
#pragma omp simd
          for (int c = 0; c < side; c++)
            own[r][c] = NM_OWN(nm_term)(with, loop, own[r][c], left, right[split - done][c], row, column + c, split);
        }
      }
      NM_UNROLL
      for (int r = 0; r < NM_TABLE_ROWS; r++)
#pragma omp simd
        for (int c = 0; c < side; c++)
          kept[r * NM_TABLE_TILE + c] = own[r][c];
    }
  }
}

// A whole square takes the far splits that all its cells have, other than those in `done`, and returns them with those.
// A loop's points are convex, so the corners decide.
NM_INLINE nm_span NM_OWN(take_far)(const NM_INSTANCE *with, int loop, int side, nm_span rows, nm_span columns,
                                   nm_span done, NM_OWN(total) * totals) {
  nm_span far = NM_OWN(nm_finished_before)(with, loop, rows.begin, columns.begin);
  for (int corner = 0; corner < 4; corner++)
    far = nm_span_within(far, NM_OWN(nm_splits_of)(with, loop, corner / 2 ? rows.end - 1 : rows.begin,
                                                   corner % 2 ? columns.end - 1 : columns.begin));
  if (!nm_span_length(far) || nm_span_length(columns) < side)
    return done;
  for (int after = 0; after < 2; after++)
    NM_OWN(take_splits)(with, loop, side, rows, columns.begin, nm_splits_outside(far, done, after), totals);
  return far;
}

NM_INLINE void NM_OWN(fill_cell)(const NM_INSTANCE *with, int64_t row, int64_t column, const nm_span *done,
                                 const NM_OWN(total) * far) {
  NM_OWN(total) totals[NM_MOST_TERM_LOOPS];
  NM_UNROLL
  for (int loop = 0; loop < NM_OWN(nm_loops)(with); loop++) {
    NM_OWN(total) total = far[(ptrdiff_t)loop * NM_TABLE_TILE * NM_TABLE_TILE];
    for (int after = 0; after < 2; after++) {
      const nm_span near = nm_splits_outside(NM_OWN(nm_splits_of)(with, loop, row, column), done[loop], after);
      for (int64_t split = near.begin; split < near.end; split++) {
        NM_SCALAR_LOOP(split);
        total = NM_OWN(nm_term)(with, loop, total, NM_OWN(nm_left_of)(with, loop, row, split, true),
                                NM_OWN(nm_right_of)(with, loop, split, column, true), row, column, split);
      }
    }
    totals[loop] = total;
  }
  NM_OWN(nm_cell)(with, totals, row, column);
}

static inline void NM_OWN(fill_tile)(NM_INSTANCE with, nm_span rows, nm_span columns) {
  _Alignas(NM_LINE_BYTES) NM_OWN(total) totals[NM_MOST_TERM_LOOPS * NM_TABLE_TILE * NM_TABLE_TILE];
  const ptrdiff_t square = (ptrdiff_t)NM_TABLE_TILE * NM_TABLE_TILE;
  nm_span of_tile[NM_MOST_TERM_LOOPS], of_patch[NM_MOST_TERM_LOOPS];
  for (ptrdiff_t n = 0; n < NM_OWN(nm_loops)(&with) * square; n++)
    totals[n] = NM_OWN(nm_identity)(&with);
  NM_UNROLL
  for (int loop = 0; loop < NM_OWN(nm_loops)(&with); loop++)
    of_tile[loop] =
        NM_OWN(take_far)(&with, loop, NM_TABLE_TILE, rows, columns, nm_span_between(0, 0), totals + loop * square);
  for (int64_t top = rows.begin; top < rows.end; top += NM_TABLE_PATCH)
    for (int64_t first = columns.begin; first < columns.end; first += NM_TABLE_PATCH) {
      const nm_span down = nm_span_from(top, NM_TABLE_PATCH, rows.end),
                    across = nm_span_from(first, NM_TABLE_PATCH, columns.end);
      NM_OWN(total) *own = totals + (top - rows.begin) * NM_TABLE_TILE + (first - columns.begin);
      NM_UNROLL
      for (int loop = 0; loop < NM_OWN(nm_loops)(&with); loop++)
        of_patch[loop] =
            NM_OWN(take_far)(&with, loop, NM_TABLE_PATCH, down, across, of_tile[loop], own + loop * square);
      // The cells of a front are independent, so the processor overlaps them.
      for (int64_t front = top + first; front < down.end + across.end - 1; front++)
        for (int64_t row = nm_max(top, front - across.end + 1); row < nm_min(down.end, front - first + 1); row++)
          if (NM_OWN(nm_has_cell)(&with, row, front - row))
            NM_OWN(fill_cell)
      (&with, row, front - row, of_patch, own + (row - top) * NM_TABLE_TILE + (front - row - first));
    }
}

static inline void NM_OWN(fill)(const nm_tile_env *env, const NM_INSTANCE *with, nm_table shape) {
  const nm_span waves = nm_table_waves(&shape);
#pragma omp parallel num_threads(nm_threads(env)) if (nm_span_length(shape.rows) > 4 * (int64_t)NM_TABLE_TILE)
  for (int64_t wave = waves.begin; wave < waves.end; wave++) {
    const nm_span tiles = nm_tiles_of_wave(&shape, wave);
#pragma omp for schedule(dynamic)
    for (int64_t down = tiles.begin; down < tiles.end; down++)
      NM_OWN(fill_tile)(*with, nm_table_tile(shape.rows, down), nm_table_tile(shape.columns, wave - down));
  }
}

#undef NM_OWN
#undef NM_ELEMENT
#undef NM_INSTANCE
