// The CPU's recurrence over intervals for the statements of NM_INSTANCE, on a table of type NM_ELEMENT. It is included
// once for each instance, and defines NM_INSTANCE_fill.

#define NM_OWN(name) NM_JOIN(NM_INSTANCE, name)

typedef __typeof__(NM_OWN(nm_identity)(NULL)) NM_OWN(total);

// Some splits, for a few rows of a tile. Rows past the edge repeat the last one.
NM_INLINE void NM_OWN(take_splits)(const NM_INSTANCE *with, nm_interval_tile tile, int64_t top, nm_span splits,
                                   int width, NM_ELEMENT (*right)[NM_INTERVAL_TILE],
                                   NM_OWN(total) (*totals)[NM_INTERVAL_TILE]) {
  NM_OWN(total) own[NM_INTERVAL_ROWS][NM_INTERVAL_TILE];
  memcpy(own, totals, sizeof own);
  for (int64_t split = splits.begin; split < splits.end; split++, right++) {
    NM_UNROLL
    for (int r = 0; r < NM_INTERVAL_ROWS; r++) {
      const int64_t first = nm_min(top + r, tile.firsts.end - 1);
      const NM_ELEMENT left = NM_OWN(nm_left_of)(with, first, split);
#pragma omp simd
      for (int c = 0; c < width; c++)
        own[r][c] = NM_OWN(nm_term)(with, own[r][c], left, (*right)[c], first, tile.lasts.begin + c, split);
    }
  }
  memcpy(totals, own, sizeof own);
}

static inline void NM_OWN(fill_tile)(NM_INSTANCE with, const nm_intervals *shape, nm_interval_tile tile) {
  const int width = (int)nm_span_length(tile.lasts);
  _Alignas(NM_LINE_BYTES) NM_OWN(total) totals[NM_INTERVAL_TILE][NM_INTERVAL_TILE];
  _Alignas(NM_LINE_BYTES) NM_ELEMENT right[NM_INTERVAL_DEPTH][NM_INTERVAL_TILE];
  for (int n = 0; n < NM_INTERVAL_TILE * NM_INTERVAL_TILE; n++)
    totals[n / NM_INTERVAL_TILE][n % NM_INTERVAL_TILE] = NM_OWN(nm_identity)(&with);
  for (int64_t done = tile.far.begin; done < tile.far.end && width && nm_span_length(tile.firsts);
       done += NM_INTERVAL_DEPTH) {
    const nm_span splits = nm_span_from(done, NM_INTERVAL_DEPTH, tile.far.end);
    for (int64_t split = done; split < splits.end; split++)
#pragma omp simd
      for (int c = 0; c < width; c++)
        right[split - done][c] = NM_OWN(nm_right_of)(&with, split, tile.lasts.begin + c);
    for (int64_t top = tile.firsts.begin; top < tile.firsts.end; top += NM_INTERVAL_ROWS)
      if (width == NM_INTERVAL_TILE)
        NM_OWN(take_splits)(&with, tile, top, splits, NM_INTERVAL_TILE, right, totals + (top - tile.firsts.begin));
      else
        NM_OWN(take_splits)(&with, tile, top, splits, width, right, totals + (top - tile.firsts.begin));
  }
  // Once a split's left operand is finished, it acts on all the later cells of its row, which makes vectors.
  for (int64_t first = tile.firsts.end - 1; first >= tile.firsts.begin; first--) {
    NM_OWN(total) *own = totals[first - tile.firsts.begin];
    int64_t split = first + shape->lowest;
    for (int64_t last = nm_max(tile.lasts.begin, first); last < tile.lasts.end; last++) {
      const int64_t shortest = nm_max(last, first + shape->gap);
      for (; split <= last + shape->highest && shortest == last; split++) {
        split = nm_span_has(tile.far, split) ? tile.far.end : split;
        if (split > last + shape->highest)
          break;
        const NM_ELEMENT left = NM_OWN(nm_left_of)(&with, first, split);
#pragma omp simd
        for (int64_t later = last; later < tile.lasts.end; later++)
          own[later - tile.lasts.begin] =
              NM_OWN(nm_term)(&with, own[later - tile.lasts.begin], left, NM_OWN(nm_right_of)(&with, split, later),
                              first, later, split);
      }
      NM_OWN(nm_cell)(&with, own[last - tile.lasts.begin], first, last);
    }
  }
}

static inline void NM_OWN(fill)(const nm_tile_env *env, const NM_INSTANCE *with, nm_intervals shape) {
  const int64_t tiles = nm_interval_tiles(&shape);
#pragma omp parallel num_threads(nm_threads(env)) if (tiles > 4)
  for (int64_t distance = 0; distance < tiles; distance++) {
#pragma omp for schedule(dynamic)
    for (int64_t number = 0; number < tiles - distance; number++)
      NM_OWN(fill_tile)(*with, &shape, nm_interval_tile_at(&shape, number, distance));
  }
}

#undef NM_OWN
#undef NM_ELEMENT
#undef NM_INSTANCE
