// Part of reduce.h: the sum in the order that ../reduce.h lays down.

enum { NM_OWN(ROW) = NM_TILE_ROW_BYTES / sizeof(NM_ELEMENT), NM_OWN(TILE) = NM_TILE_ROWS * NM_OWN(ROW) };

typedef NM_ELEMENT NM_OWN(vector) __attribute__((vector_size(NM_VECTOR_BYTES)));

// Adds neighbours in pairs, in place, until one is left.
NM_INLINE NM_ELEMENT NM_OWN(pairwise)(NM_ELEMENT *values, int64_t count) {
  for (int64_t gap = 1; gap < count; gap *= 2)
    for (int64_t i = 0; i + gap < count; i += 2 * gap)
      values[i] += values[i + gap];
  return count ? values[0] : 0;
}

enum { NM_OWN(WIDTH) = NM_VECTOR_BYTES / sizeof(NM_ELEMENT), NM_OWN(COLUMNS) = NM_OWN(ROW) / NM_OWN(WIDTH) };

NM_INLINE NM_OWN(vector) NM_OWN(load)(const NM_ELEMENT *from) {
  return (NM_OWN(vector))nm_load(from);
}

// The last step of a tile: its one remaining row.
NM_INLINE NM_ELEMENT NM_OWN(finish_row)(NM_OWN(vector) * row) {
  NM_UNROLL
  for (int done = 1; done < NM_OWN(COLUMNS); done++) {
    const int last = NM_OWN(COLUMNS) - done, half = 1 << (31 - __builtin_clz(last));
    row[last - half] += row[last];
  }
  NM_ELEMENT lanes[NM_OWN(WIDTH)];
  memcpy(lanes, row, sizeof lanes);
  return NM_OWN(halve)(lanes, NM_OWN(WIDTH));
}

// From the caches: a column at a time, all in registers.
static NM_ELEMENT NM_OWN(tile)(const NM_ELEMENT *tile) {
  static_assert(NM_TILE_ROWS == 8, "the sum below spells the rows out");
  NM_OWN(vector) sums[NM_OWN(COLUMNS)];
  NM_UNROLL
  for (int64_t c = 0; c < NM_OWN(COLUMNS); c++) {
    NM_OWN(vector) row[NM_TILE_ROWS];
    NM_UNROLL
    for (int64_t r = 0; r < NM_TILE_ROWS; r++)
      row[r] = NM_OWN(load)(tile + r * NM_OWN(ROW) + c * NM_OWN(WIDTH));
    sums[c] = ((row[0] + row[1]) + (row[2] + row[3])) + ((row[4] + row[5]) + (row[6] + row[7]));
  }
  return NM_OWN(finish_row)(sums);
}

// From memory: one tile of each of several streams, `apart` elements from each other, two rows at a time and prefetched
// in address order. A sum of 2^k pairs waits at level k until its neighbour is done, like the carries of a counter.
NM_INLINE void NM_OWN(tiles_side_by_side)(const NM_ELEMENT *tile, int64_t apart, NM_ELEMENT *sums) {
  enum { TOP = 2 };
  NM_OWN(vector) waiting[NM_STREAMS][TOP + 1][NM_OWN(COLUMNS)];
  NM_UNROLL
  for (int64_t r = 0; r < NM_TILE_ROWS; r += 2) {
#pragma GCC unroll 2
    for (int64_t c = 0; c < NM_OWN(COLUMNS); c++) {
      NM_UNROLL
      for (int stream = 0; stream < NM_STREAMS; stream++) {
        const NM_ELEMENT *next = tile + stream * apart + r * NM_OWN(ROW) + c * NM_OWN(WIDTH);
        if (c * NM_VECTOR_BYTES % NM_LINE_BYTES == 0)
          nm_prefetch(next + c * NM_OWN(WIDTH), 2 * NM_LINE_BYTES, NM_PREFETCH_BYTES);
        NM_OWN(vector) sum = NM_OWN(load)(next) + NM_OWN(load)(next + NM_OWN(ROW));
        int level = 0;
        for (; r / 2 >> level & 1; level++)
          sum += waiting[stream][level][c];
        waiting[stream][level][c] = sum;
      }
    }
  }
  for (int stream = 0; stream < NM_STREAMS; stream++)
    sums[stream] = NM_OWN(finish_row)(waiting[stream][TOP]);
}

// `length` is a power of two of tiles.
static void NM_OWN(subtrees_side_by_side)(const NM_ELEMENT *input, int64_t length, int64_t apart, NM_ELEMENT *sums) {
  if (length == NM_OWN(TILE)) {
    NM_OWN(tiles_side_by_side)(input, apart, sums);
    return;
  }
  NM_ELEMENT upper[NM_STREAMS];
  NM_OWN(subtrees_side_by_side)(input, length / 2, apart, sums);
  NM_OWN(subtrees_side_by_side)(input + length / 2, length / 2, apart, upper);
  for (int stream = 0; stream < NM_STREAMS; stream++)
    sums[stream] += upper[stream];
}

// Fewer elements than a tile. Adding a padding zero changes nothing, so rows and lanes that hold only those are left
// out.
static NM_ELEMENT NM_OWN(partial_tile)(const NM_ELEMENT *input, int64_t count) {
  NM_ELEMENT tile[NM_OWN(TILE)];
  const int64_t padded = count > NM_OWN(ROW) ? NM_OWN(TILE) : nm_ceil_power_of_two(count);
  memcpy(tile, input, count * sizeof(NM_ELEMENT));
  memset(tile + count, 0, (padded - count) * sizeof(NM_ELEMENT));
  return count > NM_OWN(ROW) ? NM_OWN(tile)(tile) : NM_OWN(halve)(tile, padded);
}

static NM_ELEMENT NM_OWN(subtree)(const NM_ELEMENT *input, int64_t count, bool from_memory) {
  // Each new stream starts slowly. But on a Xeon, streams a large power of two apart fall into the same banks and sets.
  enum { MOST_TILES_APART = NM_VECTOR_BYTES == 64 ? 32 : 1024 };
  if (count <= NM_OWN(TILE))
    return count == NM_OWN(TILE) ? NM_OWN(tile)(input) : NM_OWN(partial_tile)(input, count);
  const int64_t half = (int64_t)1 << (63 - __builtin_clzll(count - 1));
  const bool side_by_side = from_memory && count == 2 * half && count >= (int64_t)NM_STREAMS * NM_OWN(TILE) &&
                            count <= (int64_t)NM_STREAMS * MOST_TILES_APART * NM_OWN(TILE);
  if (!side_by_side)
    return NM_OWN(subtree)(input, half, from_memory) + NM_OWN(subtree)(input + half, count - half, from_memory);
  NM_ELEMENT sums[NM_STREAMS];
  NM_OWN(subtrees_side_by_side)(input, count / NM_STREAMS, count / NM_STREAMS, sums);
  return NM_OWN(pairwise)(sums, NM_STREAMS);
}

static const char *NM_OWN(reproducible)(const nm_tile_env *env, const nm_reduction *reduction) {
  enum { PARTS_PER_THREAD = 32 }; // parts are powers of two, so it takes many to share them evenly
  const NM_ELEMENT *input = (const NM_ELEMENT *)reduction->input;
  const int64_t count = reduction->count, bytes = count * (int64_t)sizeof(NM_ELEMENT);
  const bool from_memory = nm_exceeds_core_caches(env, reduction, bytes) && !nm_prefetches_best_alone();
  NM_ELEMENT sum;
  if (nm_worth_a_team(env, bytes)) {
    const int64_t wanted = reduction->shape.grid ? reduction->shape.grid : (int64_t)env->units * PARTS_PER_THREAD;
    const int64_t most = nm_min(wanted, NM_REDUCE_WORKSPACE_BYTES / sizeof(NM_ELEMENT));
    const int64_t length = NM_OWN(TILE) * nm_tiles_per_part(nm_ceil_div(count, NM_OWN(TILE)), most);
    const int64_t parts = nm_ceil_div(count, length);
    NM_ELEMENT *partials = (NM_ELEMENT *)reduction->workspace;
#pragma omp parallel for num_threads(nm_threads(env)) schedule(static)
    for (int64_t part = 0; part < parts; part++)
      partials[part] = NM_OWN(subtree)(input + part * length, nm_min(length, count - part * length), from_memory);
    sum = NM_OWN(pairwise)(partials, parts);
  } else {
    sum = NM_OWN(subtree)(input, count, from_memory);
  }
  *(NM_ELEMENT *)reduction->result = sum + 0; // -0 becomes +0, however much padding was added
  return NULL;
}
