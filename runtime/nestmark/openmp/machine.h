// What the CPU's code assumes of the machine: its vectors, its caches and what its threads cost.
#pragma once

#include "../env.h"
#include "../indices.h"

// The widest vector of the instruction set being compiled for.
#if defined(__AVX512F__)
enum { NM_VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { NM_VECTOR_BYTES = 32 };
#else
enum { NM_VECTOR_BYTES = 16 };
#endif

enum { NM_LINE_BYTES = 64, NM_VECTOR_FLOATS = NM_VECTOR_BYTES / 4, NM_LINE_FLOATS = NM_LINE_BYTES / 4 };

// The next loop's iterations touch different data, so it may be vectorised without a check.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" // it is a permission, not a demand
#define NM_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define NM_INDEPENDENT _Pragma("GCC ivdep")
#endif

// How a loop reads memory fastest. A core's prefetcher runs only so far ahead of each stream, so the loop advances
// through several distant parts at once, and asks for lines this far ahead itself.
enum { NM_STREAMS = 4, NM_PREFETCH_BYTES = 1024, NM_PAGE_BYTES = 4096 };

// Zen 5 reads one page after another a quarter faster with none of that help; a Xeon loses a quarter or more.
static inline bool nm_prefetches_best_alone(void) {
#if defined(__AVX512F__)
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

// A core's own caches; small ones where they are unknown.

static inline int64_t nm_level1_bytes(const nm_tile_env *env) {
  return env->cache_bytes[0] ? env->cache_bytes[0] : 32 << 10;
}

static inline int64_t nm_level2_bytes(const nm_tile_env *env) {
  return env->cache_bytes[1] ? env->cache_bytes[1] : 512 << 10;
}

// A virtual machine may hide its caches; those of a large server are then assumed.
enum { NM_UNKNOWN_CACHE_BYTES = 256 << 20 };

// Of one instance.
static inline int64_t nm_last_level_bytes(const nm_tile_env *env) {
  for (int level = NM_TILE_CACHE_LEVELS - 1; level >= 0; level--)
    if (env->cache_bytes[level])
      return env->cache_bytes[level];
  return NM_UNKNOWN_CACHE_BYTES;
}

static inline int nm_threads(const nm_tile_env *env) {
  return env->units > 1 ? env->units : 1;
}

// Whether moving this many bytes repays waking the team. The choice is all threads or one: libgomp ends the threads
// that a smaller team leaves out, and their replacements would not be bound.
static inline bool nm_worth_a_team(const nm_tile_env *env, int64_t bytes) {
  return env->units > 1 && bytes >= 1024 * nm_min(224 + 28 * (int64_t)env->units, 2048);
}
