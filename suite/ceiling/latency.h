// ceiling.latency: one thread follows a chain that visits every line of an array once, in an order that no prefetcher
// can guess. A call goes on from where the last one stopped, so that it finds nothing cached that does not fit.
#pragma once

#include "suite/benchmark.h"

#include <nestmark/portable.h>

enum { CHASE_ADVANCE, CHASE_CHAIN };

// A line's first word has the index of the next line's, and its second has its own place in the chain.
enum { CHASE_LINE_WORDS = 32, CHASE_STEPS = 65521 };

// Stores how many places it advanced, modulo the chain's length. Any wrong load lands elsewhere.
NM_INLINE void nm_chase(const uint32_t *chain, uint32_t lines, int64_t steps, uint32_t *cursor, uint32_t *advance) {
  uint32_t at = *cursor;
  const uint32_t first_place = chain[at + 1];
  for (int64_t step = 0; step < steps; step++)
    at = chain[at];
  *cursor = at;
  *advance = (chain[at + 1] + lines - first_place) % lines;
}

static inline uint32_t nm_chase_lines(const nm_problem *problem) {
  return (uint32_t)(problem->array[CHASE_CHAIN].dimension[0] / CHASE_LINE_WORDS);
}

// A lap fills the caches. A chain that is far too long for them needs none.
static inline int64_t nm_chase_warming_steps(const nm_call *call) {
  const bool may_fit =
      nm_array_bytes(&call->problem->array[CHASE_CHAIN]) < 2 * (double)nm_device_cache_bytes(&call->device->info);
  return may_fit ? nm_chase_lines(call->problem) : 0;
}

static inline size_t nm_chase_cursor_bytes(const nm_call *call) {
  (void)call;
  return sizeof(uint32_t);
}

NM_EXTERN const nm_benchmark nm_ceiling_latency;
NM_EXTERN const nm_variant nm_latency_cuda[];
