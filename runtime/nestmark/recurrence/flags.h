// Tasks that wait for one another inside one parallel region or one launch. A worker draws its tasks by ticket, and a
// task waits only for tasks with lower tickets. Those have been drawn by workers that are running, so the lowest
// unfinished task never waits, however few workers the machine runs at once.
#pragma once

#include "../tile.h"

// The flags are an array of counters that start at 0: the next ticket, then what the tasks have announced.
typedef int64_t nm_counter;

#ifdef __cplusplus

#include "../cuda.cuh"

#define NM_WORKER static __device__ inline

enum { NM_COUNTER_SPACING = 1 };

static inline const char *nm_flags_reset(const nm_tile_env *env, nm_counter *flags, int64_t length) {
  return nm_status(cudaMemsetAsync(flags, 0, (size_t)length * sizeof *flags, (cudaStream_t)env->stream));
}

// The whole block calls this.
NM_WORKER int64_t nm_flags_draw(nm_counter *flags) {
  __shared__ int64_t ticket;
  __syncthreads();
  if (threadIdx.x == 0)
    ticket = (int64_t)atomicAdd((unsigned long long *)flags, 1ULL);
  __syncthreads();
  return ticket;
}

// Returns what it saw. After a barrier, the caller's whole block sees what was written before the announcement.
NM_WORKER int64_t nm_flags_await(const nm_counter *counter, int64_t least) {
  int64_t seen;
  while ((seen = *(const volatile nm_counter *)counter) < least) {
  }
  __threadfence();
  return seen;
}

// One thread calls this, after a barrier that follows its block's writes.
NM_WORKER void nm_flags_announce(nm_counter *counter, int64_t value) {
  __threadfence();
  *(volatile nm_counter *)counter = value;
}

#else

#include <sched.h>
#include <string.h>

#define NM_WORKER static inline

// For the products that one worker runs on its own.
static inline nm_tile_env nm_env_of_one(nm_tile_env env) {
  env.cache_bytes[2] /= nm_max(env.units, 1);
  env.units = 1;
  return env;
}

// A cache line each.
enum { NM_COUNTER_SPACING = 8 };

static inline void nm_flags_reset(nm_counter *flags, int64_t length) {
  memset(flags, 0, (size_t)length * sizeof *flags);
}

NM_WORKER int64_t nm_flags_draw(nm_counter *flags) {
  return __atomic_fetch_add(flags, 1, __ATOMIC_RELAXED);
}

// It yields, since the thread that it waits for may need this core.
NM_WORKER int64_t nm_flags_await(const nm_counter *counter, int64_t least) {
  int64_t seen;
  while ((seen = __atomic_load_n(counter, __ATOMIC_ACQUIRE)) < least)
    sched_yield();
  return seen;
}

NM_WORKER void nm_flags_announce(nm_counter *counter, int64_t value) {
  __atomic_store_n(counter, value, __ATOMIC_RELEASE);
}

#endif

NM_INLINE int64_t nm_flags_length(int64_t counters) {
  return nm_times(counters + 1, NM_COUNTER_SPACING);
}

NM_INLINE nm_counter *nm_flags_counter(nm_counter *flags, int64_t number) {
  return flags + (number + 1) * NM_COUNTER_SPACING;
}
