// What the CPU's code assumes of the machine: its vectors, its caches and what its threads cost.
#pragma once

#include "../env.h"

// The widest vector of the instruction set being compiled for.
#if defined(__AVX512F__)
enum { NM_VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { NM_VECTOR_BYTES = 32 };
#else
enum { NM_VECTOR_BYTES = 16 };
#endif

enum { NM_LINE_BYTES = 64, NM_VECTOR_FLOATS = NM_VECTOR_BYTES / 4, NM_LINE_FLOATS = NM_LINE_BYTES / 4 };

// How a loop reads memory fastest. A core's prefetcher runs only so far ahead of each stream, so the loop advances
// through several distant parts at once, and asks for lines this far ahead itself.
enum { NM_STREAMS = 4, NM_PREFETCH_BYTES = 1024 };

// A core's own caches; small ones where they are unknown.

static inline int64_t nm_level1_bytes(const nm_tile_env *env) {
  return env->cache_bytes[0] ? env->cache_bytes[0] : 32 << 10;
}

static inline int64_t nm_level2_bytes(const nm_tile_env *env) {
  return env->cache_bytes[1] ? env->cache_bytes[1] : 512 << 10;
}
