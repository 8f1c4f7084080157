// What a caller gives an entry point.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NM_TILE_CACHE_LEVELS = 3, NM_TILE_ALIGNMENT = 256 };

// All that an entry point needs besides its arguments: it allocates nothing and asks the system nothing.
typedef struct nm_tile_env {
  void *stream;                              // the cudaStream_t that its work is queued on
  void *scratch;                             // on the device, aligned to NM_TILE_ALIGNMENT; need not be zeroed
  size_t scratch_bytes;                      // at least what the entry point's _scratch_bytes function gives
  int units;                                 // OpenMP threads, or multiprocessors
  int capability;                            // of a GPU: 90 for 9.0
  int64_t cache_bytes[NM_TILE_CACHE_LEVELS]; // of one instance, from level 1; 0 where unknown
} nm_tile_env;
