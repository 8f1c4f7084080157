// General contractions on the CPU. A thread takes a block of points, keeps what they hold in the level 2 cache, and
// packs a slab of each operand's depth at a time.
#pragma once

#include "../openmp.h"
#include "shape.h"

#include <string.h>

enum {
  NM_PAIRS_KERNEL_ROWS = 6, // of two vectors each, which leaves four of 16 registers for the operands and a term
  NM_PAIRS_ROWS = 32 * NM_PAIRS_KERNEL_ROWS,
  NM_PAIRS_COLUMN_UNIT = 32, // a multiple of any micro-kernel's width
  NM_PAIRS_COLUMNS = 8 * NM_PAIRS_COLUMN_UNIT,
  NM_PAIRS_SLAB_DEPTH = 128,
  // Rows that are a power of two apart would compete for a few of the cache's sets.
  NM_PAIRS_COLUMN_PITCH = NM_PAIRS_COLUMNS + 16,
  NM_PAIRS_DEPTH_PITCH = NM_PAIRS_SLAB_DEPTH + 16,
};

typedef struct nm_pairs_plan {
  nm_pairs_shape shape;
  int threads;
  int64_t rows, columns; // of a block
  int64_t blocks;
} nm_pairs_plan;

typedef struct nm_pairs_block {
  int64_t batch;
  nm_span rows, columns;
} nm_pairs_block;

// Otherwise the micro-kernel would mostly compute on padding.
static inline bool nm_pairs_repay(const nm_tile_env *env, nm_pairs_shape shape) {
  (void)env;
  return shape.rows >= 3 && shape.columns >= 4 && shape.depth >= 4;
}

static inline int64_t nm_pairs_blocks(const nm_pairs_plan *plan) {
  return nm_times(plan->shape.batches,
                  nm_ceil_div(plan->shape.rows, plan->rows) * nm_ceil_div(plan->shape.columns, plan->columns));
}

// Blocks shrink until each thread has several.
static inline nm_pairs_plan nm_plan_pairs(const nm_tile_env *env, nm_pairs_shape shape) {
  nm_pairs_plan plan = {shape, nm_worth_a_team(env, nm_times(nm_pairs_points(shape), shape.depth)) ? env->units : 1,
                        NM_PAIRS_ROWS, NM_PAIRS_COLUMNS, 0};
  while (plan.threads > 1 && nm_pairs_blocks(&plan) < 4 * (int64_t)plan.threads && plan.rows > NM_PAIRS_KERNEL_ROWS) {
    if (plan.columns > plan.rows && plan.columns > NM_PAIRS_COLUMN_UNIT)
      plan.columns /= 2;
    else
      plan.rows /= 2;
  }
  plan.blocks = nm_pairs_blocks(&plan);
  return plan;
}

static inline nm_pairs_block nm_pairs_block_at(const nm_pairs_plan *plan, int64_t number) {
  const int64_t down = nm_ceil_div(plan->shape.rows, plan->rows),
                across = nm_ceil_div(plan->shape.columns, plan->columns);
  const nm_pairs_block block = {number / across / down,
                                nm_span_from(number / across % down * plan->rows, plan->rows, plan->shape.rows),
                                nm_span_from(number % across * plan->columns, plan->columns, plan->shape.columns)};
  return block;
}

// With the padding that the micro-kernel computes on.
static inline void nm_clear_block(void *held, size_t element_bytes, nm_pairs_block block) {
  const int64_t rows = nm_ceil_div(nm_span_length(block.rows), NM_PAIRS_KERNEL_ROWS) * NM_PAIRS_KERNEL_ROWS;
  const int64_t columns = nm_ceil_div(nm_span_length(block.columns), NM_PAIRS_COLUMN_UNIT) * NM_PAIRS_COLUMN_UNIT;
  for (int64_t row = 0; row < rows; row++)
    memset((char *)held + row * NM_PAIRS_COLUMN_PITCH * element_bytes, 0, columns * element_bytes);
}

// to[i][j] = array[outer[i] + inner[j]]. Runs of neighbours are copied whole; other elements a cache line's worth at a
// time, so that both arrays are used along their lines.
NM_INLINE void nm_pack_operand(void *to, size_t row_bytes, const void *array, size_t element_bytes,
                               const int64_t *outer, int64_t outers, const int64_t *inner, int64_t inners) {
  enum { SHORTEST_RUN = 12, TOGETHER = 16 };
  for (int64_t first = 0, count = 0; first < inners; first += count) {
    for (count = 1; first + count < inners && inner[first + count] == inner[first] + count;)
      count++;
    const bool is_run = count >= SHORTEST_RUN;
    count = is_run ? count : nm_min(count > 1 ? count : TOGETHER, inners - first);
    for (int64_t i = 0; i < outers; i++) {
      char *row = (char *)to + i * row_bytes;
      const char *from = (const char *)array + outer[i] * (int64_t)element_bytes;
      if (is_run)
        memcpy(row + first * element_bytes, from + inner[first] * (int64_t)element_bytes, count * element_bytes);
      for (int64_t j = first; !is_run && j < first + count; j++)
        memcpy(row + j * element_bytes, from + inner[j] * (int64_t)element_bytes, element_bytes);
    }
  }
}

// Those of a block's columns or steps, from `begin` to `end`, that differ only in their last counter.
typedef struct nm_pairs_run {
  int64_t line;   // numbers the values of the other counters
  int64_t offset; // from an index in the block to the place on the line
  int begin, end;
} nm_pairs_run;

// The block has `count` of them, from number `first`. A whole line has `length`.
static inline nm_pairs_run nm_first_run(int64_t first, int count, int64_t length) {
  const nm_pairs_run run = {first / length, first % length, 0, (int)nm_min(count, length - first % length)};
  return run;
}

static inline void nm_next_run(nm_pairs_run *run, int count, int64_t length) {
  run->line++;
  run->begin = run->end;
  run->offset = -run->begin;
  run->end = (int)nm_min(count, run->begin + length);
}

NM_INLINE bool nm_any_at(const int *flags, int count, int pitch) {
  int any = 0;
  for (int i = 0; i < count; i++)
    any |= flags[i * pitch];
  return any;
}

// Drops the steps at either end of a slab that no line takes, from `depth` and from the mask, and returns how many are
// left. `skips` then says which lines leave out one of those.
NM_INLINE int nm_trim_slab(nm_span *depth, int *mask, int line_pitch, int step_pitch, int64_t lines, int *skips) {
  int first = 0, end = (int)nm_span_length(*depth);
  while (first < end && !nm_any_at(mask + first * step_pitch, (int)lines, line_pitch))
    first++;
  while (first < end && !nm_any_at(mask + (end - 1) * step_pitch, (int)lines, line_pitch))
    end--;
  memset(skips, 0, lines * sizeof *skips);
  for (int step = 0; step < end - first; step++) {
    const int *from = mask + (first + step) * step_pitch;
    int *to = mask + step * step_pitch;
#pragma omp simd
    for (int line = 0; line < (int)lines; line++) {
      skips[line] |= !from[line * line_pitch];
      to[line * line_pitch] = from[line * line_pitch];
    }
  }
  depth->end = depth->begin + end;
  depth->begin += first;
  return end - first;
}
