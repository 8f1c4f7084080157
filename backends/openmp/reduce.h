// The CPU's reductions for one operator and type: see backends/reduce.h. Include it once for each, having defined
//
//   NM_REDUCER           the name of the `static const nm_reducer` to define
//   NM_ELEMENT           the type
//   NM_COMBINE(a, b)     the operator
//   NM_IDENTITY          its identity
//   NM_CLAUSE            its name in OpenMP's reduction clause
//   NM_COST              its time, as a multiple of that of loading its operand
//   NM_IS_REAL_SUM       1 to add the reproducible method
#include "backends/openmp/isa.h"
#include "backends/openmp/team.h"
#include "backends/reduce.h"

#include <nestmark/openmp/vector.h>

#define OWN(name) NM_JOIN(NM_REDUCER, name)
#define T NM_ELEMENT

static int OWN(plain)(const nm_device *device, const nm_reduction *reduction, nm_error *error) {
  (void)device, (void)error;
  const T *input = reduction->input;
  const int64_t count = reduction->count;
  T total = NM_IDENTITY;
#if defined(__clang__) // its own min and max start from the largest finite value, which is not their identity
#pragma omp declare reduction(own:T : omp_out = NM_COMBINE(omp_out, omp_in)) initializer(omp_priv = NM_IDENTITY)
#pragma omp parallel for schedule(static) reduction(own : total)
#else
#pragma omp parallel for schedule(static) reduction(NM_CLAUSE : total)
#endif
  for (int64_t i = 0; i < count; i++)
    total = NM_COMBINE(total, input[i]);
  *(T *)reduction->result = total;
  return 0;
}

// Combines the upper half with the lower until one element is left. The count is a power of two, at most 128.
NM_INLINE T OWN(halve)(T *lanes, int64_t count) {
  NM_UNROLL
  for (int level = 6; level >= 0; level--) {
    const int half = 1 << level;
    for (int lane = 0; lane < half && half < count; lane++)
      lanes[lane] = NM_COMBINE(lanes[lane], lanes[lane + half]);
  }
  return lanes[0];
}

// One block of the fold, with a lane for each of the GPU's threads.
static T OWN(fold_block)(const T *input, int64_t count, nm_shape shape, int64_t block) {
  T lanes[NM_FOLD_THREADS];
  for (int lane = 0; lane < NM_FOLD_THREADS; lane++)
    lanes[lane] = NM_IDENTITY;
  for (int64_t step = 2 * shape.block * block; step < count; step += 2 * shape.block * shape.grid)
    for (int64_t base = step; base <= step + shape.block; base += shape.block)
      for (int64_t lane = 0, active = nm_min(shape.block, count - base); lane < active; lane++)
        lanes[lane] = NM_COMBINE(lanes[lane], input[base + lane]);
  return OWN(halve)(lanes, shape.block);
}

static int OWN(fold)(const nm_device *device, const nm_reduction *reduction, nm_error *error) {
  (void)device, (void)error;
  const nm_shape shape = nm_fold_shape(reduction->count, NM_FOLD_BLOCKS, NM_FOLD_THREADS);
  T *partials = reduction->workspace;
#pragma omp parallel for schedule(static) if (shape.grid > 1)
  for (int64_t block = 0; block < shape.grid; block++)
    partials[block] = OWN(fold_block)(reduction->input, reduction->count, shape, block);
  *(T *)reduction->result =
      OWN(fold_block)(partials, shape.grid, nm_fold_shape(shape.grid, NM_FOLD_BLOCKS, NM_FOLD_THREADS), 0);
  return 0;
}

// Eight vectors of accumulators hide the operator's latency. They read `streams` distant parts of the input at once.
NM_INLINE T OWN(sweep)(const T *input, int64_t count, int streams, int ahead) {
  enum { WIDTH = NM_VECTOR_BYTES / sizeof(T), VECTORS = 8, LANES = VECTORS * WIDTH };
  const int step = LANES / streams;
  const int64_t part = count / LANES * step;
  T lanes[LANES];
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = NM_IDENTITY;
  for (int64_t i = 0; i < part; i += step) {
    NM_UNROLL
    for (int stream = 0; stream < streams; stream++) {
      const T *next = input + stream * part + i;
      if (ahead)
        nm_prefetch(next, step * (int)sizeof(T), ahead);
#pragma omp simd
      for (int lane = 0; lane < step; lane++)
        lanes[stream * step + lane] = NM_COMBINE(lanes[stream * step + lane], next[lane]);
    }
  }
  const T *rest = input + streams * part;
  for (int64_t lane = 0; lane < count - streams * part; lane++)
    lanes[lane] = NM_COMBINE(lanes[lane], rest[lane]);
  return OWN(halve)(lanes, LANES);
}

static T OWN(range)(const T *input, int64_t count, bool from_memory) {
  enum { TOO_FEW_FOR_VECTORS = 32 };
  const int most_streams = 8 * NM_VECTOR_BYTES / NM_LINE_BYTES; // a line of each per step
  if (count > TOO_FEW_FOR_VECTORS)
    return from_memory ? OWN(sweep)(input, count, most_streams, NM_PREFETCH_BYTES) : OWN(sweep)(input, count, 1, 0);
  T total = NM_IDENTITY;
  for (int64_t i = 0; i < count; i++)
    total = NM_COMBINE(total, input[i]);
  return total;
}

static int OWN(single_pass)(const nm_device *device, const nm_reduction *reduction, nm_error *error) {
  (void)error;
  const T *input = reduction->input;
  const int64_t count = reduction->count, bytes = count * (int64_t)sizeof(T);
  const bool from_memory = nm_exceeds_core_caches(device, bytes);
  if (!nm_worth_a_team(device, bytes * NM_COST)) {
    *(T *)reduction->result = OWN(range)(input, count, from_memory);
    return 0;
  }
  // Partials are combined in thread order, which the reduction clause does not promise.
  T *partials = reduction->workspace;
  int threads = 0;
#pragma omp parallel
  {
    const nm_span mine = nm_team_share_by(nm_team_of_region(), count, NM_LINE_BYTES);
    partials[omp_get_thread_num()] = OWN(range)(input + mine.begin, mine.end - mine.begin, from_memory);
    if (omp_get_thread_num() == 0)
      threads = omp_get_num_threads();
  }
  *(T *)reduction->result = OWN(range)(partials, threads, false);
  return 0;
}

#if NM_IS_REAL_SUM
#include "backends/openmp/reproducible_sum.h"
#endif

static const nm_reducer NM_REDUCER = {{
    [NM_REDUCE_PLAIN] = OWN(plain),
    [NM_REDUCE_FOLD] = OWN(fold),
    [NM_REDUCE_SINGLE_PASS] = OWN(single_pass),
#if NM_IS_REAL_SUM
    [NM_REDUCE_REPRODUCIBLE] = OWN(reproducible),
#endif
}};

#undef T
#undef OWN
