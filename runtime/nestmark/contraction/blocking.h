// How the CPU divides a product, after Goto and van de Geijn (2008). A slab of each operand is packed into panels. One
// panel of a stays in the level 1 cache while a block of b's panels streams from level 2 through the micro-kernel.
#pragma once

#include "../openmp.h"
#include "range.h"

// The micro-kernel's sums: as many vectors as leave registers for one row of b and one element of a.
#if defined(__AVX512F__)
enum { NM_KERNEL_ROWS = 12, NM_KERNEL_VECTORS = 2 };
#elif defined(__AVX__)
enum { NM_KERNEL_ROWS = 6, NM_KERNEL_VECTORS = 2 };
#elif defined(__aarch64__)
enum { NM_KERNEL_ROWS = 6, NM_KERNEL_VECTORS = 3 };
#else
enum { NM_KERNEL_ROWS = 4, NM_KERNEL_VECTORS = 3 };
#endif

enum {
  NM_KERNEL_ROW_BYTES = NM_KERNEL_VECTORS * NM_VECTOR_BYTES,
  NM_WIDEST_PANEL = NM_KERNEL_ROW_BYTES / 4,
  NM_PREFETCH_AHEAD = 512,
  NM_SLAB_LINES = 4096,
  NM_MOST_BLOCKS = 64,
  NM_TRIANGLE_PATCH_LINES = 144,
  NM_TEAM_POINTS = 1 << 16, // fewer multiply-adds take less time than a team's barriers
  NM_ELEMENT_POINTS = 16,   // an element of the result costs as much as so many multiply-adds
  NM_SMALL_RESULT_LINES = 64,
};

// The start of a team's scratch memory: for each block of b, how many of a's panels have been taken.
typedef struct nm_claims {
  _Alignas(NM_LINE_BYTES) int64_t taken;
} nm_claims[NM_MOST_BLOCKS];

typedef struct nm_slab {
  int64_t batch;
  nm_span rows, columns, depth;
  void *a, *b; // packed
} nm_slab;

// For a job of so many elements or multiply-adds.
static inline int nm_threads_for(const nm_tile_env *env, int64_t points) {
  return points < NM_TEAM_POINTS || env->units < 1 ? 1 : env->units;
}

// An operand that is computed first must serve enough lines of the other. Plain loops are slower at long sums.
static inline bool nm_operand_repays_its_copy(int64_t lines_served, int64_t depth) {
  return lines_served >= (depth < 64 ? 6 : 3);
}

// A loop of smaller products is faster as plain loops, which share that loop among the threads.
static inline bool nm_product_repays_a_call(const nm_tile_env *env, int64_t rows, int64_t columns, int64_t depth,
                                            int64_t batches) {
  return nm_times(nm_times(rows, columns), nm_times(depth, batches)) >=
         nm_min(4096 * (int64_t)env->units, 4 * (int64_t)NM_TEAM_POINTS);
}

// Packing would then cost more than it saves, or the micro-kernel would mostly multiply zeros.
static inline bool nm_product_is_thin(const nm_product *p) {
  return p->rows <= 2 || p->columns <= 2 || (p->rows <= 8 && p->columns <= 4) ||
         (p->depth <= 3 && p->b.column_stride == 1);
}

static inline int64_t nm_team_claim(nm_team team, int64_t *counter) {
  return team.size > 1 ? __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED) : (*counter)++;
}

// The size of the fewest equal pieces that are no longer than `most`, rounded up to whole units.
static inline int64_t nm_even_piece(int64_t length, int64_t most, int64_t unit) {
  return length <= 0 ? unit : nm_ceil_div(nm_ceil_div(length, nm_ceil_div(length, most)), unit) * unit;
}

// A slab's depth, in bytes, at most: a panel of a then fills half the level 1 cache. The kernel for 32-byte vectors can
// also stream that panel from level 2. Where a thread's share of level 3 holds two thousand such lines, it takes deeper
// slabs, and so passes over the result less often.
static inline int64_t nm_line_bytes(const nm_tile_env *env) {
  const int64_t level1 = nm_level1_bytes(env);
  const int64_t streamed = nm_min(env->cache_bytes[1] / 64, env->cache_bytes[2] / nm_max(env->units, 1) / 2048);
  return nm_max(nm_min(nm_max(level1 / 2 / NM_KERNEL_ROWS, 64), 4096),
                NM_VECTOR_BYTES == 32 ? nm_min(streamed, 8192) : 0);
}

// A block fills at most half the level 2 cache. A team has about the root of its size in blocks or more, so that each
// member reads a small part of both operands.
static inline int64_t nm_block_count(const nm_tile_env *env, nm_team team, int64_t row_panels, int64_t column_panels,
                                     int64_t depth) {
  const int64_t level2 = nm_level2_bytes(env);
  int64_t blocks = nm_ceil_div(column_panels * NM_KERNEL_ROW_BYTES * depth, level2 / 2 + 1);
  while (blocks * blocks * row_panels * NM_KERNEL_ROWS < team.size * column_panels * NM_KERNEL_ROWS * 2)
    blocks++;
  return nm_max(nm_min(blocks, nm_min(column_panels, NM_MOST_BLOCKS)), 1);
}

// For elements of 4 or 8 bytes, with room to fill up the last panel.
static inline int64_t nm_packed_bytes(const nm_tile_env *env, int64_t lines, int64_t depth) {
  const int64_t padded = nm_min(nm_max(lines, 0), NM_SLAB_LINES) + NM_WIDEST_PANEL;
  return nm_ceil_div(padded * nm_min(nm_max(depth, 0) * 8, nm_line_bytes(env)), NM_LINE_BYTES) * NM_LINE_BYTES;
}

static inline int64_t nm_team_bytes(const nm_tile_env *env, int64_t rows, int64_t columns, int64_t depth) {
  return (int64_t)sizeof(nm_claims) + nm_packed_bytes(env, rows, depth) + nm_packed_bytes(env, columns, depth);
}

// With batches enough for all, or too small to share, each thread is a team of its own.
static inline bool nm_threads_take_batches(const nm_tile_env *env, int64_t rows, int64_t columns, int64_t batches) {
  const int64_t area = nm_times(rows, columns);
  return batches > 1 && area <= 1 << 20 &&
         (batches >= 4 * (int64_t)env->units || batches % nm_max(env->units, 1) == 0 || area <= 1 << 12);
}

// A small result has too few tiles for a team. Each thread then sums a part of the depth, into a result of its own.
static inline bool nm_threads_take_depth(const nm_product *p, int threads) {
  return threads > 1 && p->batches == 1 && nm_max(p->rows, p->columns) <= NM_SMALL_RESULT_LINES &&
         p->depth >= NM_SMALL_RESULT_LINES * (int64_t)threads;
}

enum { NM_SMALL_RESULT_BYTES = NM_SMALL_RESULT_LINES * NM_SMALL_RESULT_LINES * 8 };

// That result, and then the thread's own scratch memory.
static inline int64_t nm_depth_share_bytes(const nm_tile_env *env, int64_t depth) {
  return NM_SMALL_RESULT_BYTES + nm_team_bytes(env, NM_SMALL_RESULT_LINES, NM_SMALL_RESULT_LINES, depth);
}

// A result is best cut into one patch for each thread, which packs its own operands: they then never cross between
// cores, and there is no barrier.
typedef struct nm_patches {
  int down, across;
  int64_t rows, columns; // of each
} nm_patches;

// Those with the shortest sides.
static inline nm_patches nm_patches_for(const nm_product *p, int threads, int kernel_columns) {
  nm_patches best = {1, 1, p->rows, p->columns};
  for (int down = 1; down <= threads; down++) {
    if (threads % down)
      continue;
    const nm_patches next = {down, threads / down,
                             nm_ceil_div(p->rows, (int64_t)down * NM_KERNEL_ROWS) * NM_KERNEL_ROWS,
                             nm_ceil_div(p->columns, (int64_t)(threads / down) * kernel_columns) * kernel_columns};
    if (down == 1 || next.rows + next.columns <= best.rows + best.columns)
      best = next;
  }
  return best;
}

static inline nm_matrix nm_matrix_from(nm_matrix m, int64_t row, int64_t column, int64_t element_bytes) {
  m.at = (char *)m.at + nm_offset(m, 0, row, column) * element_bytes;
  m.diagonal += row - column;
  return m;
}

// Beyond the result's edge it has no rows or no columns.
static inline nm_product nm_patch_of(nm_product p, nm_patches patches, int number, int64_t element_bytes) {
  const int64_t row = number / patches.across * patches.rows, column = number % patches.across * patches.columns;
  p.rows = nm_min(p.rows - row, patches.rows), p.columns = nm_min(p.columns - column, patches.columns);
  p.a = nm_matrix_from(p.a, row, 0, element_bytes), p.b = nm_matrix_from(p.b, 0, column, element_bytes);
  p.c = nm_matrix_from(p.c, row, column, element_bytes);
  return p;
}

// The scratch memory of a product. For one batch it never shrinks as a size grows.
static inline int64_t nm_product_work_bytes(const nm_tile_env *env, int64_t rows, int64_t columns, int64_t depth,
                                            int64_t batches) {
  const int64_t threads = nm_max(env->units, 1), shared = nm_team_bytes(env, rows, columns, depth);
  if (threads == 1 || nm_threads_take_batches(env, rows, columns, batches))
    return threads * shared;
  // No patches have longer sides than those of the squarest grid.
  int64_t down = 1;
  for (int64_t divisor = 2; divisor * divisor <= threads; divisor++)
    down = threads % divisor ? down : divisor;
  const int64_t side = (rows / down + columns / (threads / down)) / 2 + 2 * (int64_t)NM_WIDEST_PANEL;
  return nm_max(shared, threads * nm_max(nm_team_bytes(env, side, side, depth), nm_depth_share_bytes(env, depth)));
}

// The patches of a triangle differ in work, so a large one is left to a team. So are patches that outgrow the scratch
// memory because the team is smaller than was asked for.
static inline bool nm_patches_serve(const nm_tile_env *env, const nm_product *p, nm_patches patches) {
  const bool even = p->a.part == NM_WHOLE && p->b.part == NM_WHOLE && p->c.part == NM_WHOLE;
  return (even || nm_max(patches.rows, patches.columns) <= NM_TRIANGLE_PATCH_LINES) &&
         (int64_t)patches.down * patches.across * nm_team_bytes(env, patches.rows, patches.columns, p->depth) <=
             nm_product_work_bytes(env, p->rows, p->columns, p->depth, p->batches);
}
