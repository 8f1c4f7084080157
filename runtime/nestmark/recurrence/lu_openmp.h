// LU factorisation without pivoting on the CPU: nm_lu_factor_f64 and nm_lu_factor_f32.
#pragma once

#include "../contraction/openmp.h"
#include "lu.h"

enum {
  NM_LU_GRAIN = 48, // whole panels of the product's kernels
  NM_LU_MOST_TILE = 7 * NM_LU_GRAIN,
  NM_LU_LEAF = 32,        // the largest square that plain loops factor
  NM_LU_TEAM_ORDER = 160, // a smaller matrix is one thread's
  // A triangular solve keeps this many lines of a strip in registers.
  NM_SOLVE_LINES = 4,
  NM_SOLVE_VECTORS = 3,
  NM_STRIP_BYTES = NM_SOLVE_VECTORS * NM_VECTOR_BYTES,
};

// What one thread works with.
typedef struct nm_lu_worker {
  nm_tile_env alone;
  int64_t pitch;
  nm_lu_form form;
  void *work;
} nm_lu_worker;

static inline int nm_lu_threads(const nm_tile_env *env, int64_t order) {
  return order >= NM_LU_TEAM_ORDER && env->units > 1 ? env->units : 1;
}

// Large tiles pack their operands less often, but the tiles on the diagonal run one after another, and must leave the
// team enough to do meanwhile.
static inline int64_t nm_lu_tile(const nm_tile_env *env, int64_t order) {
  const int threads = nm_lu_threads(env, order);
  int64_t tile = nm_min(nm_max(nm_ceil_div(order, NM_LU_GRAIN), 1) * NM_LU_GRAIN, NM_LU_MOST_TILE);
  while (threads > 1 && tile > NM_LU_GRAIN && nm_times(order, order) < 10 * tile * tile * threads)
    tile -= NM_LU_GRAIN;
  return tile;
}

static inline int64_t nm_lu_flags_length(const nm_tile_env *env, int64_t order) {
  return nm_lu_flags_for(nm_ceil_div(order, nm_lu_tile(env, order)));
}

// For a product, or for a solve's triangle and strip.
static inline int64_t nm_lu_thread_bytes(const nm_tile_env *env, int64_t order) {
  const int64_t tile = nm_lu_tile(env, order), solve = tile * (tile * (int64_t)sizeof(double) + NM_STRIP_BYTES);
  const nm_tile_env alone = nm_env_of_one(*env);
  return (int64_t)nm_scratch_piece(nm_max(solve, nm_product_work_bytes(&alone, tile, tile, order, 1)), 1);
}

static inline int64_t nm_lu_work_bytes(const nm_tile_env *env, int64_t order) {
  return nm_lu_threads(env, order) * nm_lu_thread_bytes(env, order);
}

#define NM_ELEMENT double
#define NM_TYPED(name) name##_f64
#include "lu_typed.h"

#define NM_ELEMENT float
#define NM_TYPED(name) name##_f32
#include "lu_typed.h" // NOLINT(readability-duplicate-include)
