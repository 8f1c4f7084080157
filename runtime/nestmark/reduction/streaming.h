// Passes over more data than the CPU's caches hold. A line is taken in chunks; between two, results are streamed out
// and later operands are asked for.
#pragma once

#include "../openmp/output_stream.h"
#include "openmp.h"

enum { NM_CHUNK_POINTS = NM_LONGEST_RUN_BYTES / 8 };

// A large team spans several instances of the last cache on some processors, where eight cores share each.
static inline bool nm_exceeds_caches(const nm_tile_env *env, int64_t points, int point_bytes) {
  return nm_times(points, point_bytes) / nm_ceil_div(nm_threads(env), 8) > nm_last_level_bytes(env);
}

// The points of a scan that a team takes next. One thread alone reads them only once, and takes all.
static inline nm_span nm_round_from(const nm_rows_plan *plan, nm_team team, int64_t first, int64_t points) {
  const nm_span round = {first, team.size > 1 ? nm_min(points, first + team.size * plan->cached_points) : points};
  return round;
}

// How many points ahead to prefetch. While a pass works on data in the cache, it fetches those of the next `period` of
// points, if the caches of the threads that share them have room.
static inline int64_t nm_prefetch_points(const nm_rows_plan *plan, int64_t period, int sharers) {
  return period > 0 && period <= sharers * plan->cached_points ? period : 2 * (int64_t)NM_CHUNK_POINTS;
}

NM_INLINE void nm_prefetch_chunk(const void *from, int element_bytes, int64_t points_ahead) {
  nm_prefetch(from, NM_CHUNK_POINTS * element_bytes, (int)points_ahead * element_bytes);
}

// Replaces each term of a chunk by the sum of `running` and the terms before it, and returns the sum of all. Within a
// vector this is the scan of Hillis and Steele (1986).
#define NM_DEFINE_SUMS_BEFORE(T)                                                                                       \
  NM_INLINE T nm_sums_before_##T##s(T terms[NM_CHUNK_POINTS], int64_t count, T running) {                              \
    enum { LANES = NM_VECTOR_BYTES / sizeof(T) };                                                                      \
    const nm_floats zeros = (nm_floats) - (nm_##T##s){0};                                                              \
    for (int64_t at = count; at % LANES; at++)                                                                         \
      terms[at] = (T)-0.0;                                                                                             \
    for (int64_t at = 0; at < count; at += LANES) {                                                                    \
      nm_##T##s sums = (nm_##T##s)nm_load(terms + at);                                                                 \
      NM_UNROLL                                                                                                        \
      for (int step = 0; step < __builtin_ctz(LANES); step++)                                                          \
        sums += (nm_##T##s)nm_shifted((nm_floats)sums, sizeof(T) << step, zeros);                                      \
      nm_store(terms + at, (nm_floats)(running + (nm_##T##s)nm_shifted((nm_floats)sums, sizeof(T), zeros)), false);    \
      running += sums[LANES - 1];                                                                                      \
    }                                                                                                                  \
    return running;                                                                                                    \
  }

NM_DEFINE_SUMS_BEFORE(float)
NM_DEFINE_SUMS_BEFORE(double)
