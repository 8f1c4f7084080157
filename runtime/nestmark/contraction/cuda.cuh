// Products on the GPU.
#pragma once

#include "block.cuh"
#include "elements.cuh"

// Blocks that run together take a band of this many rows of tiles, so that they share operands in the level 2 cache.
enum { NM_BAND_TILES = 12 };

// A row of the grid sums one share of the depth, into a result of its own.
template <typename T> static __device__ inline void nm_narrow_to_share(nm_product *p, int64_t share_depth) {
  const int64_t before = blockIdx.y * share_depth;
  p->depth = nm_min(share_depth, p->depth - before);
  p->a.at = (T *)p->a.at + before * p->a.column_stride, p->a.diagonal -= before;
  p->b.at = (T *)p->b.at + before * p->b.row_stride, p->b.diagonal += before;
  p->c.at = (T *)p->c.at + blockIdx.y * p->batches * p->c.batch_stride;
}

struct nm_tile_position {
  unsigned row, column;
};

// With a triangular operand the tiles differ in depth. The deepest go first, so that all blocks end together.
static __device__ inline nm_tile_position nm_position_of_tile(const nm_product &p, unsigned tile, unsigned down,
                                                              unsigned across) {
  if (p.a.part != NM_WHOLE)
    return {p.a.part == NM_LOWER ? down - 1 - tile / across : tile / across, tile % across};
  if (p.b.part != NM_WHOLE)
    return {tile % down, p.b.part == NM_UPPER ? across - 1 - tile / down : tile / down};
  const unsigned top = tile / across / NM_BAND_TILES * NM_BAND_TILES, within = tile - top * across;
  const unsigned height = (unsigned)nm_min(down - top, NM_BAND_TILES);
  return {top + within % height, within / height};
}

template <typename Tiling>
static __global__ void __launch_bounds__(Tiling::threads, Tiling::resident)
    nm_product_kernel(nm_product p, unsigned down, unsigned across, int64_t share_depth) {
  if constexpr (Tiling::rows == NM_SMALL_TILE || sizeof(typename Tiling::element) < 8) // others lack the registers
    nm_narrow_to_share<typename Tiling::element>(&p, share_depth);
  const unsigned batch = blockIdx.x / (down * across), tile = blockIdx.x % (down * across);
  const nm_tile_position at = nm_position_of_tile(p, tile, down, across);
  nm_multiply_tile<Tiling>(p, batch, (int64_t)at.row * Tiling::rows, (int64_t)at.column * Tiling::columns,
                           nm_shared_memory);
}

template <typename Tiling>
static inline const char *nm_launch_product(const nm_tile_env *env, const nm_product &p, int64_t share_depth) {
  const int64_t down = nm_ceil_div(p.rows, Tiling::rows), across = nm_ceil_div(p.columns, Tiling::columns);
  const int64_t blocks = nm_times(nm_times(down, across), p.batches);
  return nm_launch_shared(
      env, nm_product_kernel<Tiling>, nm_dim(blocks, share_depth < p.depth ? nm_ceil_div(p.depth, share_depth) : 1),
      nm_dim(Tiling::threads), Tiling::shared_bytes, p, (unsigned)down, (unsigned)across, share_depth);
}

static inline int64_t nm_small_tiles(const nm_product &p) {
  return nm_times(nm_times(nm_ceil_div(p.rows, NM_SMALL_TILE), nm_ceil_div(p.columns, NM_SMALL_TILE)), p.batches);
}

// Into how many shares the depth may be cut, so that a small result gives each multiprocessor two blocks; or four,
// where the sums are so long that adding up the shares costs little.
static inline int64_t nm_depth_shares(const nm_tile_env *env, const nm_product &p) {
  constexpr int64_t least_share = 64, least_depth = 256, least_shares = 3; // fewer do not repay a second launch
  constexpr int64_t long_depth = 2048;
  const int64_t blocks = (p.depth < long_depth ? 2 : 4) * (int64_t)env->units;
  const int64_t shares = nm_min(blocks / nm_max(nm_small_tiles(p), 1), p.depth / least_share);
  return p.depth >= least_depth && shares >= least_shares ? shares : 1;
}

static inline int64_t nm_product_work_bytes(const nm_tile_env *env, int64_t rows, int64_t columns, int64_t depth,
                                            int64_t batches) {
  const int64_t shares = nm_depth_shares(env, nm_product_sized(rows, columns, depth, batches));
  return shares > 1 ? nm_times(nm_times(rows, columns), batches) * shares * (int64_t)sizeof(double) : 0;
}

// A second launch adds the shares in their order, so the result is the same on every run.
template <typename Tiling>
static inline const char *nm_multiply_in_shares(const nm_tile_env *env, const nm_product &p, int64_t shares,
                                                void *work) {
  using T = typename Tiling::element;
  const int64_t share_depth = nm_ceil_div(p.depth, shares * NM_SLICE_DEPTH) * NM_SLICE_DEPTH;
  nm_product shared = p;
  shared.c.at = work, shared.c.row_stride = p.columns, shared.c.batch_stride = p.rows * p.columns;
  shared.alpha = 1;
  shared.overwrites = true;
  shared.checks_sums = false; // their total is checked
  NM_TRY(nm_launch_product<Tiling>(env, shared, share_depth));
  return nm_launch_for_each(env, nm_add_shares_kernel<T>, p.rows * p.columns * p.batches, p, (const T *)work,
                            nm_ceil_div(p.depth, share_depth));
}

template <typename T> static inline bool nm_is_aligned(nm_matrix m, nm_layout layout) {
  const int64_t strides = (layout == NM_ROW_MAJOR ? m.row_stride : m.column_stride) | m.batch_stride;
  return ((uintptr_t)m.at | (uintptr_t)strides * sizeof(T)) % NM_WIDEST_ACCESS == 0;
}

// The elements that the busiest multiprocessor computes.
template <typename Tiling> static inline double nm_busiest_load(const nm_tile_env *env, const nm_product &p) {
  const double down = (double)nm_ceil_div(p.rows, Tiling::rows),
               across = (double)nm_ceil_div(p.columns, Tiling::columns);
  const double tiles = p.c.part == NM_WHOLE ? down * across : (down * across + fmax(down, across)) / 2;
  const double each = tiles * (double)p.batches / fmax(env->units, 1);
  const bool depths_differ = p.a.part != NM_WHOLE || p.b.part != NM_WHOLE; // the deepest has twice the mean
  return (depths_differ ? fmax(each + 0.25, 2) : ceil(each)) * Tiling::rows * Tiling::columns;
}

// Every GPU since 7.5 gives a block 64 KiB. Those with fast double precision, the x.0 of each generation, give more.
static inline int nm_shared_bytes_allowed(const nm_tile_env *env) {
  return (env->capability == 80 || env->capability == 90 || env->capability == 100 ? 163 : 64) << 10;
}

// Where tiles would be nearly empty, or the whole product takes less time than filling their pipeline.
static inline bool nm_goes_direct(const nm_tile_env *env, const nm_product &p) {
  constexpr int64_t tiny_area = 256, steps_per_element = 12, steps_per_unit = 1 << 15;
  const int64_t area = nm_times(p.rows, p.columns), elements = nm_times(area, p.batches);
  return elements <= INT_MAX &&
         (area <= tiny_area || nm_times(elements, p.depth + steps_per_element) <= env->units * steps_per_unit);
}

// `work` has nm_product_work_bytes; without it the depth is not shared. Large tiles move less data for each
// multiply-add; small ones keep more multiprocessors busy.
template <typename T, nm_layout LayoutA, nm_layout LayoutB>
static inline const char *nm_multiply(const nm_tile_env *env, nm_product p, void *work = NULL) {
  using large = nm_large_tiling<T, LayoutA, LayoutB, false>;
  using medium = nm_medium_tiling<T, LayoutA, LayoutB>;
  using small = nm_small_tiling<T, LayoutA, LayoutB>;
  constexpr double small_cost = 1.2, medium_cost = 1.04;
  if (!nm_product_settle(&p, nm_real_bytes<T>))
    return NULL;
  const bool aligned = nm_is_aligned<T>(p.a, LayoutA) && nm_is_aligned<T>(p.b, LayoutB);
  const int64_t shares = work ? nm_depth_shares(env, p) : 1;
  if constexpr (sizeof(T) < 8)
    if (shares > 1 && aligned && p.rows >= 4 * large::rows && nm_small_tiles(p) * shares > 3 * env->units)
      return nm_multiply_in_shares<nm_large_tiling<T, LayoutA, LayoutB, true>>(env, p, shares, work);
  if (shares > 1)
    return nm_multiply_in_shares<small>(env, p, shares, work);
  if (nm_goes_direct(env, p))
    return nm_launch_for_each(env, nm_direct_product_kernel<T>, p.rows * p.columns * p.batches, p);
  const double with_small = small_cost * nm_busiest_load<small>(env, p), with_large = nm_busiest_load<large>(env, p);
  if (large::shared_bytes > nm_shared_bytes_allowed(env))
    return nm_launch_product<small>(env, p, p.depth);
  if constexpr (sizeof(T) == 8)
    if (aligned && medium_cost * nm_busiest_load<medium>(env, p) < fmin(with_small, with_large))
      return nm_launch_product<medium>(env, p, p.depth);
  if (with_small < with_large)
    return nm_launch_product<small>(env, p, p.depth);
  if (aligned)
    return nm_launch_product<nm_large_tiling<T, LayoutA, LayoutB, true>>(env, p, p.depth);
  return nm_launch_product<large>(env, p, p.depth);
}

// What the tiler has built around a product.
struct nm_product_context {
  int64_t rounds;    // of the loops around it
  int terms, copies; // a round's products, and the operands that it computes first
  int64_t copied;    // their elements
  int loads;         // in a step of a thread that sums an element by itself
};

// Whether that is faster than such threads. The rates are an H100's; only their ratios matter.
static inline bool nm_products_repay(const nm_tile_env *env, const nm_product &p, nm_product_context around) {
  const double launch_ns = 1500, tile_step_ns = 15, idle_tile_steps = 32, copy_ns = 0.5;
  const double thread_step_ns = 90, load_ns = 0.02;
  const double units = fmax(env->units, 1), depth = (double)p.depth, shares = (double)nm_depth_shares(env, p);
  const double elements = (double)nm_times(nm_times(p.rows, p.columns), nm_times(p.batches, around.rounds));
  const double product_ns = launch_ns * (shares > 1 ? 2 : 1) + tile_step_ns * (depth + idle_tile_steps) *
                                                                   fmax(1 / shares, (double)nm_small_tiles(p) / units);
  const double round_ns =
      around.terms * product_ns + around.copies * launch_ns + (double)around.copied * copy_ns / units;
  return (double)around.rounds * round_ns <
         launch_ns + depth * fmax(thread_step_ns, elements * around.loads * load_ns / units);
}

#include "chunks.h"
