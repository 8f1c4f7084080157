// The CPU's reductions for one operator and type: see ../reduce.h. Include it once for each, having defined
//
//   NM_REDUCER           the name of the `static const nm_reducer` to define
//   NM_ELEMENT           the type
//   NM_COMBINE(a, b)     the operator
//   NM_IDENTITY          its identity
//   NM_CLAUSE            its name in OpenMP's reduction clause
//   NM_COST              its time, as a multiple of that of loading its operand
//   NM_IS_REAL_SUM       1 to add the reproducible method
#include "../reduce.h"
#include "team.h"
#include "vector.h"

#include <assert.h>

#ifndef NM_OPENMP_REDUCE_H
#define NM_OPENMP_REDUCE_H

// Whether the input comes from beyond the cores' own caches, where prefetches pay.
static inline bool nm_exceeds_core_caches(const nm_tile_env *env, const nm_reduction *reduction, int64_t bytes) {
  return bytes > (reduction->core_cache_bytes ? reduction->core_cache_bytes : env->cache_bytes[1] * env->units);
}

#endif

#define NM_OWN(name) NM_JOIN(NM_REDUCER, name)

static const char *NM_OWN(plain)(const nm_tile_env *env, const nm_reduction *reduction) {
  const NM_ELEMENT *input = (const NM_ELEMENT *)reduction->input;
  const int64_t count = reduction->count;
  NM_ELEMENT total = NM_IDENTITY;
#if defined(__clang__) // its own min and max start from the largest finite value, which is not their identity
#pragma omp declare reduction(own:NM_ELEMENT                                                                           \
                              : omp_out = NM_COMBINE(omp_out, omp_in)) initializer(omp_priv = NM_IDENTITY)
#pragma omp parallel for simd num_threads(nm_threads(env)) schedule(static) reduction(own : total)
#else
#pragma omp parallel for simd num_threads(nm_threads(env)) schedule(static) reduction(NM_CLAUSE : total)
#endif
  for (int64_t i = 0; i < count; i++)
    total = NM_COMBINE(total, input[i]);
  *(NM_ELEMENT *)reduction->result = total;
  return NULL;
}

// Combines the upper half with the lower until one element is left. The count is a power of two, at most 128.
NM_INLINE NM_ELEMENT NM_OWN(halve)(NM_ELEMENT *lanes, int64_t count) {
  NM_UNROLL
  for (int level = 6; level >= 0; level--) {
    const int half = 1 << level;
    for (int lane = 0; lane < half && half < count; lane++)
      lanes[lane] = NM_COMBINE(lanes[lane], lanes[lane + half]);
  }
  return lanes[0];
}

// One block of the fold, with a lane for each of the GPU's threads.
static NM_ELEMENT NM_OWN(fold_block)(const NM_ELEMENT *input, int64_t count, nm_shape shape, int64_t block) {
  NM_ELEMENT lanes[NM_FOLD_THREADS];
  for (int lane = 0; lane < NM_FOLD_THREADS; lane++)
    lanes[lane] = NM_IDENTITY;
  for (int64_t step = 2 * shape.block * block; step < count; step += 2 * shape.block * shape.grid)
    for (int64_t base = step; base <= step + shape.block; base += shape.block)
      for (int64_t lane = 0, active = nm_min(shape.block, count - base); lane < active; lane++)
        lanes[lane] = NM_COMBINE(lanes[lane], input[base + lane]);
  return NM_OWN(halve)(lanes, shape.block);
}

static const char *NM_OWN(fold)(const nm_tile_env *env, const nm_reduction *reduction) {
  const nm_shape shape = nm_fold_shape(reduction->count, NM_FOLD_BLOCKS, NM_FOLD_THREADS);
  NM_ELEMENT *partials = (NM_ELEMENT *)reduction->workspace;
#pragma omp parallel for num_threads(nm_threads(env)) schedule(static) if (shape.grid > 1)
  for (int64_t block = 0; block < shape.grid; block++)
    partials[block] = NM_OWN(fold_block)((const NM_ELEMENT *)reduction->input, reduction->count, shape, block);
  *(NM_ELEMENT *)reduction->result =
      NM_OWN(fold_block)(partials, shape.grid, nm_fold_shape(shape.grid, NM_FOLD_BLOCKS, NM_FOLD_THREADS), 0);
  return NULL;
}

// Eight vectors of accumulators hide the operator's latency. They read `streams` distant parts of the input at once.
NM_INLINE NM_ELEMENT NM_OWN(in_vectors)(const NM_ELEMENT *input, int64_t count, int streams, int ahead) {
  enum { WIDTH = NM_VECTOR_BYTES / sizeof(NM_ELEMENT), VECTORS = 8, LANES = VECTORS * WIDTH };
  const int step = LANES / streams;
  const int64_t part = count / LANES * step;
  NM_ELEMENT lanes[LANES];
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = NM_IDENTITY;
  for (int64_t i = 0; i < part; i += step) {
    NM_UNROLL
    for (int stream = 0; stream < streams; stream++) {
      const NM_ELEMENT *next = input + stream * part + i;
      if (ahead)
        nm_prefetch(next, step * (int)sizeof(NM_ELEMENT), ahead);
#pragma omp simd
      for (int lane = 0; lane < step; lane++)
        lanes[stream * step + lane] = NM_COMBINE(lanes[stream * step + lane], next[lane]);
    }
  }
  const NM_ELEMENT *rest = input + streams * part;
  for (int64_t lane = 0; lane < count - streams * part; lane++)
    lanes[lane] = NM_COMBINE(lanes[lane], rest[lane]);
  return NM_OWN(halve)(lanes, LANES);
}

static NM_ELEMENT NM_OWN(range)(const NM_ELEMENT *input, int64_t count, bool from_memory) {
  enum { TOO_FEW_FOR_VECTORS = 32 };
  const int most_streams = 8 * NM_VECTOR_BYTES / NM_LINE_BYTES; // a line of each per step
  if (count > TOO_FEW_FOR_VECTORS)
    return from_memory ? NM_OWN(in_vectors)(input, count, most_streams, NM_PREFETCH_BYTES)
                       : NM_OWN(in_vectors)(input, count, 1, 0);
  NM_ELEMENT total = NM_IDENTITY;
  for (int64_t i = 0; i < count; i++)
    total = NM_COMBINE(total, input[i]);
  return total;
}

static const char *NM_OWN(single_pass)(const nm_tile_env *env, const nm_reduction *reduction) {
  const NM_ELEMENT *input = (const NM_ELEMENT *)reduction->input;
  const int64_t count = reduction->count, bytes = count * (int64_t)sizeof(NM_ELEMENT);
  const bool from_memory = nm_exceeds_core_caches(env, reduction, bytes);
  if (!nm_worth_a_team(env, bytes * NM_COST)) {
    *(NM_ELEMENT *)reduction->result = NM_OWN(range)(input, count, from_memory);
    return NULL;
  }
  // Partials are combined in thread order, which the reduction clause does not promise.
  NM_ELEMENT *partials = (NM_ELEMENT *)reduction->workspace;
  int threads = 0;
#pragma omp parallel num_threads(env->units)
  {
    const nm_span mine = nm_team_share_by(nm_team_of_region(), count, NM_LINE_BYTES);
    partials[omp_get_thread_num()] = NM_OWN(range)(input + mine.begin, mine.end - mine.begin, from_memory);
    if (omp_get_thread_num() == 0)
      threads = omp_get_num_threads();
  }
  *(NM_ELEMENT *)reduction->result = NM_OWN(range)(partials, threads, false);
  return NULL;
}

#if NM_IS_REAL_SUM
#include "reproducible_sum.h"
#endif

// In the order of nm_reduce_method.
#if NM_IS_REAL_SUM
static const nm_reducer NM_REDUCER = {
    {NM_OWN(plain), NM_OWN(fold), NULL, NM_OWN(single_pass), NULL, NM_OWN(reproducible)}};
#else
static const nm_reducer NM_REDUCER = {{NM_OWN(plain), NM_OWN(fold), NULL, NM_OWN(single_pass), NULL, NULL}};
#endif

#undef NM_OWN
