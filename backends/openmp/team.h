// What a loop of a given size costs on the CPU.
#pragma once

#include "backends/backend.h"

#include <nestmark/openmp/team.h>

// Whether moving this many bytes repays waking the team. The choice is all threads or one: libgomp ends the threads
// that a smaller team leaves out, and their replacements would not be bound.
NM_INLINE bool nm_worth_a_team(const nm_device *device, int64_t bytes) {
  return device->info.units > 1 && bytes >= 1024 * nm_min(224 + 28 * (int64_t)device->info.units, 2048);
}

// Whether a loop over this many bytes runs from memory, where streaming stores pay.
NM_INLINE bool nm_exceeds_caches(const nm_device *device, int64_t bytes) {
  return bytes > nm_device_cache_bytes(&device->info);
}

// Whether a loop over this many bytes runs from beyond the cores' own caches, where prefetches pay.
NM_INLINE bool nm_exceeds_core_caches(const nm_device *device, int64_t bytes) {
  return bytes > device->info.cache[1].bytes * device->info.cache[1].count;
}
