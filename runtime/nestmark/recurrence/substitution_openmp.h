// Triangular systems on the CPU: what substitution_instance.h needs for any statements.
#pragma once

#include "../contraction/openmp.h"
#include "../openmp/vector.h"
#include "substitution.h"

enum {
  NM_PANEL_ROWS = 48,                   // with many systems, the rows that are left to the source's statements
  NM_PANEL_BYTES = 4 * NM_VECTOR_BYTES, // of their systems at a time
  NM_CHAIN_ROWS = 128,                  // with few, the rows of a task
  NM_CHAIN_GRAIN = 16,                  // and those of them that run one by one
  NM_CHAIN_PIVOTS = 16 * NM_CHAIN_ROWS, // that it takes at once, at most
  NM_SOLVED_TOGETHER = 4,
};

static inline int nm_substitution_threads(const nm_tile_env *env, int form, nm_span rows, nm_span systems) {
  const int64_t terms = nm_times(nm_unknowns(rows, systems), nm_span_length(rows) / 2);
  return nm_worth_a_team(env, nm_takes_products(form, systems) ? terms : terms * 2) ? env->units : 1;
}

// With too few systems to give each thread a panel, the team shares each product instead.
static inline bool nm_threads_take_systems(int threads, nm_span systems) {
  return nm_span_length(systems) >= threads * (int64_t)NM_PANEL_BYTES / 8;
}

static inline int64_t nm_substitution_thread_bytes(const nm_tile_env *env, int threads, nm_span rows, nm_span systems) {
  const nm_tile_env alone = nm_env_of_one(*env);
  const int64_t half = nm_span_length(rows) / 2 + NM_PANEL_ROWS;
  const int64_t share = nm_span_length(systems) / threads + 2 * (int64_t)NM_LINE_FLOATS;
  return (int64_t)nm_scratch_piece(nm_product_work_bytes(&alone, half, share, half, 1), 1);
}

static inline int64_t nm_substitution_bytes(const nm_tile_env *env, int form, nm_span rows, nm_span systems,
                                            int64_t element_bytes) {
  const int threads = nm_substitution_threads(env, form, rows, systems);
  const int64_t half = nm_span_length(rows) / 2 + NM_PANEL_ROWS;
  (void)element_bytes;
  if (!nm_takes_products(form, systems))
    return nm_flags_length(1) * (int64_t)sizeof(nm_counter);
  if (nm_span_length(rows) <= NM_PANEL_ROWS)
    return 0;
  return nm_threads_take_systems(threads, systems) ? threads * nm_substitution_thread_bytes(env, threads, rows, systems)
                                                   : nm_product_work_bytes(env, half, nm_span_length(systems), half, 1);
}

// Tiny systems of their own weights gain nothing from vectors.
static inline bool nm_blocks_repay(const nm_tile_env *env, int form, nm_span rows, nm_span systems) {
  (void)env;
  return nm_span_length(rows) > (nm_takes_products(form, systems) ? 3 : NM_CHAIN_GRAIN);
}

static inline void nm_multiply_reals(const nm_tile_env *env, nm_product product, size_t element_bytes, void *work) {
  (element_bytes == 8 ? nm_multiply_f64 : nm_multiply_f32)(env, product, work);
}
