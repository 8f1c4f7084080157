// The parts of a loop that runs several sweeps of a plane, its members, on the CPU. Each member stays behind the loop's
// place (nm_top, nm_left) by its slope; along X, by as many whole vectors. What a member reads of another's latest
// results comes from registers, so each field passes through the caches once.
#pragma once

#include "row.h"

#define NM_DECLARE_VECTOR(type)                                                                                        \
  typedef type nm_vector __attribute__((vector_size(NM_VECTOR_BYTES), aligned(sizeof(type)), may_alias));              \
  enum { nm_lanes = sizeof(nm_vector) / sizeof(type) }

#define NM_UNROLLED(counter, first, end)                                                                               \
  _Pragma("GCC unroll 64") for (int counter = (first); counter < (end); counter++)

// Runs `statement` in each of `count` rows, with z set and nm_r as the row's number.
#define NM_EACH_ROW(count, z, statement)                                                                               \
  NM_UNROLLED(nm_r, 0, count) {                                                                                        \
    const int64_t z = nm_z + nm_r;                                                                                     \
    (void)z;                                                                                                           \
    statement;                                                                                                         \
  }

// vectors[r] = `value` in row r, for the vector of points x that begins at `first`. Without simdlen, gcc
// tuned for Intel would compute a 64-byte vector in halves and join them on the stack.
#define NM_COMPUTE_VECTORS(vectors, count, type, z, x, first, value)                                                   \
  do {                                                                                                                 \
    type nm_cells[count][nm_lanes];                                                                                    \
    _Pragma("omp simd simdlen(nm_lanes)") for (int nm_lane = 0; nm_lane < nm_lanes; nm_lane++) {                       \
      const int64_t x = (first) + nm_lane;                                                                             \
      (void)x;                                                                                                         \
      NM_EACH_ROW(count, z, nm_cells[nm_r][nm_lane] = (type)(value))                                                   \
    }                                                                                                                  \
    NM_EACH_ROW(count, z, (vectors)[nm_r] = *(nm_vector *)nm_cells[nm_r])                                              \
  } while (0)

// The arguments after `rear` are the members' slopes, and `rear` is the steepest of those along X.
// nm_results[member][age][r] is the vector that a member computed in row r, so many iterations ago.
#define NM_FUSED_SWEEPS(type, history, rear, ...)                                                                      \
  NM_DECLARE_VECTOR(type);                                                                                             \
  typedef type nm_element;                                                                                             \
  static const int64_t nm_lag[][NM_AXES] = {__VA_ARGS__};                                                              \
  enum { nm_members = sizeof nm_lag / sizeof *nm_lag, nm_history = (history), nm_rear = (rear) };                      \
  nm_element *nm_rows[nm_members][NM_ROWS_TOGETHER];                                                                   \
  nm_vector nm_results[nm_members][nm_history][NM_ROWS_TOGETHER]

#define NM_FUSED_ROWS(region)                                                                                          \
  for (int64_t nm_top = (region).begin[NM_Z]; nm_top < (region).end[NM_Z]; nm_top += NM_ROWS_TOGETHER)

#define NM_FUSED_TRIPS(region)                                                                                         \
  _Pragma("GCC unroll 2") for (int64_t nm_left = (region).begin[NM_X]; nm_left < (region).end[NM_X];                   \
                               nm_left += nm_lanes)

// Runs `statement` with nm_z at the member's first row.
#define NM_AS_MEMBER(member, statement)                                                                                \
  do {                                                                                                                 \
    const int64_t nm_z = nm_top - nm_lag[member][NM_Z];                                                                \
    statement;                                                                                                         \
  } while (0)

// The place in memory of nm_results[member][age][r] while the loop is at `left`.
#define NM_FUSED_HOME(member, age, r, left)                                                                            \
  *(nm_vector *)(nm_rows[member][r] + (left) - (nm_lag[member][NM_X] + (age)) * nm_lanes)

// Before the first iteration, the older results are in memory.
#define NM_FUSED_START(member, row, z, region)                                                                         \
  NM_AS_MEMBER(member, NM_EACH_ROW(NM_ROWS_TOGETHER, z, nm_rows[member][nm_r] = (row)));                               \
  NM_UNROLLED(nm_r, 0, NM_ROWS_TOGETHER)                                                                               \
  NM_UNROLLED(nm_age, 1, nm_history)                                                                                   \
  nm_results[member][nm_age][nm_r] = NM_FUSED_HOME(member, nm_age, nm_r, (region).begin[NM_X])

// to = the lanes of `low` from number `first` on, and then those of `high`.
#if defined(__clang__)
#define NM_JOIN_LANES(to, low, high, first)                                                                            \
  NM_UNROLLED(nm_lane, (first), (first) + nm_lanes)                                                                    \
  (to)[nm_lane - (first)] = (nm_lane < nm_lanes ? (low) : (high))[nm_lane % nm_lanes]
#else
#define NM_JOIN_LANES(to, low, high, first)                                                                            \
  do {                                                                                                                 \
    __typeof__(((low) < (high))[0]) __attribute__((vector_size(sizeof(to)))) nm_picks = {0};                           \
    NM_UNROLLED(nm_lane, 0, nm_lanes) nm_picks[nm_lane] = (first) + nm_lane;                                           \
    (to) = __builtin_shuffle(low, high, nm_picks);                                                                     \
  } while (0)
#endif

// Declares name[r][lane] as the values of `element` in memory.
#define NM_FUSED_LOAD(name, member, z, x, element)                                                                     \
  nm_element name[NM_ROWS_TOGETHER][nm_lanes];                                                                         \
  NM_AS_MEMBER(member, NM_EACH_ROW(NM_ROWS_TOGETHER, z, const int64_t x = nm_left - nm_lag[member][NM_X] * nm_lanes;   \
                                   *(nm_vector *)(name)[nm_r] = *(nm_vector *)&(element)))

// Replaces those that lie `offset` along X from what `source` computed `age` iterations ago and `above` rows up. Their
// loads are then dead code.
#define NM_FUSED_FORWARD(name, source, age, above, offset)                                                             \
  NM_UNROLLED(nm_r, above, NM_ROWS_TOGETHER) {                                                                         \
    nm_vector nm_joined = {0};                                                                                         \
    NM_JOIN_LANES(nm_joined, nm_results[source][(age) + ((offset) < 0)][nm_r - (above)],                               \
                  nm_results[source][(age) - ((offset) > 0)][nm_r - (above)], ((offset) < 0) * nm_lanes + (offset));   \
    *(nm_vector *)(name)[nm_r] = nm_joined;                                                                            \
  }                                                                                                                    \
  (void)0

#define NM_FUSED_COMPUTE(member, z, x, value)                                                                          \
  NM_AS_MEMBER(member, NM_COMPUTE_VECTORS(nm_results[member][0], NM_ROWS_TOGETHER, nm_element, z, x,                   \
                                          nm_left - nm_lag[member][NM_X] * nm_lanes, value))

#define NM_EACH_RESULT NM_UNROLLED(nm_m, 0, nm_members) NM_UNROLLED(nm_r, 0, NM_ROWS_TOGETHER)

// Ends an iteration. All members store level with the rearmost, so that no load waits for a store a multiple of 4 KiB
// away.
#define NM_FUSED_STORE()                                                                                               \
  NM_EACH_RESULT {                                                                                                     \
    const int64_t nm_due = nm_rear - nm_lag[nm_m][NM_X];                                                               \
    NM_FUSED_HOME(nm_m, nm_due, nm_r, nm_left) = nm_results[nm_m][nm_due][nm_r];                                       \
    NM_UNROLLED(nm_back, 1, nm_history)                                                                                \
    nm_results[nm_m][nm_history - nm_back][nm_r] = nm_results[nm_m][nm_history - nm_back - 1][nm_r];                   \
  }                                                                                                                    \
  (void)0

// After the last iteration, the results that were not yet due.
#define NM_FUSED_FINISH(region)                                                                                        \
  NM_EACH_RESULT NM_UNROLLED(nm_age, 1, nm_history) if (nm_age <= nm_rear - nm_lag[nm_m][NM_X])                        \
      NM_FUSED_HOME(nm_m, nm_age, nm_r, (region).end[NM_X]) = nm_results[nm_m][nm_age][nm_r]
