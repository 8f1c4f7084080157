// Reductions on both backends, for C. openmp/reduce.h and cuda/reduce.cuh make an nm_reducer of an operator and a type.
// Every method reorders its operands, so the operator must be associative and must commute.
#pragma once

#include "env.h"
#include "indices.h"
#include "shape.h"

typedef enum {
  NM_REDUCE_PLAIN,        // CPU: OpenMP's reduction clause, over threads and vector lanes
  NM_REDUCE_FOLD,         // a tree per block, then again on the partials
  NM_REDUCE_FOLD_WIDE,    // GPU: the fold with enough blocks to fill the device
  NM_REDUCE_SINGLE_PASS,  // vector loads; the same bits on every run on one device
  NM_REDUCE_ATOMIC,       // GPU: the lowest latency; see `next_result`
  NM_REDUCE_REPRODUCIBLE, // floating-point sums: the same bits everywhere; see NM_TILE_ROWS
  NM_REDUCE_METHODS
} nm_reduce_method;

enum { NM_REDUCE_WORKSPACE_BYTES = 128 * 1024 };

// All pointers are to the device's memory.
typedef struct nm_reduction {
  const void *input;
  int64_t count; // 0 gives the identity
  void *result;
  // NM_REDUCE_ATOMIC combines into `result`, which must hold the identity, and writes the identity here: the next call
  // can use it as its result, and needs no launch to clear it.
  void *next_result;
  void *workspace;          // zeroed before its first use, and then left to one method
  nm_shape shape;           // NM_REDUCE_REPRODUCIBLE: at most this many blocks, of this many threads on the GPU
  int64_t core_cache_bytes; // CPU: of all the level 2 caches that the threads use; 0: one for each
} nm_reduction;

typedef const char *nm_reduce_function(const nm_tile_env *env, const nm_reduction *reduction);

typedef struct nm_reducer {
  nm_reduce_function *method[NM_REDUCE_METHODS]; // NULL where the backend or the operator has none
} nm_reducer;

// Returns NULL, or why it failed. On the GPU it only queues the work, on the environment's stream.
static inline const char *nm_reduce(const nm_tile_env *env, const nm_reducer *reducer, nm_reduce_method method,
                                    const nm_reduction *reduction) {
  if ((unsigned)method >= NM_REDUCE_METHODS || !reducer->method[method])
    return "this backend has no such method for the operator";
  if (reduction->count < 0 || reduction->shape.grid < 0)
    return "a reduction's count or grid is negative";
  if (!reduction->result || !reduction->workspace || (method == NM_REDUCE_ATOMIC && !reduction->next_result))
    return "a reduction lacks its result, its workspace or its next result";
  return reducer->method[method](env, reduction);
}

// The order of a reproducible sum depends on the indices alone. The input, padded with zeros, is cut into tiles of
// NM_TILE_ROWS rows. In a tile, neighbouring rows are added in pairs until one is left, and then its upper half is
// added to its lower until one element is left. Neighbouring tiles are added in pairs likewise. So any aligned run of
// 2^k tiles is a subtree, which any thread or block may take.
enum { NM_TILE_ROWS = 8, NM_TILE_ROW_BYTES = 512 };

// The tiles of one part, such that there are at most `parts` of them.
NM_INLINE int64_t nm_tiles_per_part(int64_t tiles, int64_t parts) {
  return nm_ceil_power_of_two(nm_ceil_div(tiles, parts));
}

enum { NM_FOLD_BLOCKS = 64, NM_FOLD_THREADS = 128 };

// One pass of the fold, in which a thread takes two elements a step. It has one block even for no elements.
NM_INLINE nm_shape nm_fold_shape(int64_t count, int64_t most_blocks, int64_t most_threads) {
  const int64_t threads = nm_ceil_power_of_two(nm_min((count + 1) / 2, most_threads));
  const nm_shape shape = {nm_max(1, nm_min(nm_ceil_div(count, 2 * threads), most_blocks)), threads};
  return shape;
}
