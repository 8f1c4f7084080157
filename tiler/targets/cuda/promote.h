// Keeps parts of arrays in registers or shared memory while a tile, or one stage of it, runs.
#pragma once

#include "tiler/targets/cuda/kernel.h"

typedef struct nt_buffer {
  struct nt_buffer *outer; // the one that was allocated before it and is still alive
  const char *name;
  nt_accesses accesses; // those that use it
  bool shared;
  int begin, end;        // its bytes of shared memory; both are the first free byte for registers
  isl_multi_aff *origin; // shared: the array's element at the box's corner
  NT_LIST(int) extents;  // shared: of the box, without padding
} nt_buffer;

// The code of a tile's or a stage's child, between the copies into and out of its buffers.
nt_code *nt_promote(nt_site site, const nt_plan *plan);

// NULL if the access goes to global memory.
const nt_buffer *nt_buffer_for(nt_site site, const nt_access *access);

const char *nt_buffer_element(nt_site site, const nt_buffer *buffer, isl_pw_multi_aff *element);
nt_touch nt_buffer_touch(const nt_buffer *buffer, bool writes);

// The first declares the buffer and fills it; the second writes it back.
nt_code *nt_buffer_load(nt_site site, const nt_buffer *buffer);
nt_code *nt_buffer_store(nt_site site, const nt_buffer *buffer);

// The elements that some of the accesses read, or write, at a site.
isl_set *nt_footprint(nt_site site, nt_accesses accesses, bool reads, bool writes);

// A row has an odd length, so that a warp that walks down a column meets every bank.
static inline int nt_padded_row(int length, int rank) {
  return rank > 1 ? length | 1 : length;
}
