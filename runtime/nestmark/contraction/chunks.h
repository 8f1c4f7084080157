// Cuts a product into chunks, so that the copies of its matrices stay small beside the function's own arrays. The copy
// of a convolution's image, for example, is as many times larger than the image as the filter has taps.
// Include it after the target's product, for its nm_product_work_bytes.
#pragma once

#include "../tile.h"

// The roles of a product's loops. A chunk takes some iterations of each role's outermost loop.
enum { NM_BATCH, NM_ROW, NM_COLUMN, NM_DEPTH, NM_ROLES };

enum { NM_MOST_COPIES = 33 }; // two operands of 16 terms, and the result

typedef struct nm_copies {
  int64_t outer[NM_ROLES], inner[NM_ROLES]; // the iterations of a role's outermost loop, and of its others together
  int64_t array_bytes;                      // of the function's parameters
  int element_bytes;
  bool at_once;                   // all must be made before the result changes, so there can be only one chunk
  unsigned roles[NM_MOST_COPIES]; // that each copy runs along, as bits; 0 after the last
} nm_copies;

typedef struct nm_chunks {
  int64_t count; // 0: the product cannot run
  int64_t outer[NM_ROLES], step[NM_ROLES];
  int64_t work_bytes; // of any chunk's product
  int64_t bytes;      // of scratch memory: that work space, and then the copies
} nm_chunks;

typedef struct nm_chunk {
  int64_t first[NM_ROLES], count[NM_ROLES];
} nm_chunk;

static inline nm_chunks nm_no_chunks(void) {
  const nm_chunks none = {0, {0}, {0}, 0, 0};
  return none;
}

static inline int64_t nm_copy_bytes(const nm_copies *copies, unsigned roles, const int64_t *step) {
  int64_t length = 1;
  for (int role = 0; role < NM_ROLES; role++)
    if (roles >> role & 1)
      length = nm_times(length, nm_times(step[role], copies->inner[role]));
  return (int64_t)nm_scratch_piece(length, (size_t)copies->element_bytes);
}

static inline int64_t nm_all_copies_bytes(const nm_copies *copies, const int64_t *step) {
  int64_t bytes = 0;
  for (int c = 0; c < NM_MOST_COPIES && copies->roles[c]; c++)
    bytes += nm_copy_bytes(copies, copies->roles[c], step);
  return bytes;
}

// The largest copy's batches, whose cut costs nothing, or else its longest side. -1 if it cannot shrink.
static inline int nm_role_to_cut(const nm_copies *copies, const int64_t *step) {
  unsigned largest = copies->roles[0];
  for (int c = 1; c < NM_MOST_COPIES && copies->roles[c]; c++)
    if (nm_copy_bytes(copies, copies->roles[c], step) > nm_copy_bytes(copies, largest, step))
      largest = copies->roles[c];
  int best = -1;
  for (int role = 0; role < NM_ROLES && best != NM_BATCH; role++)
    if (largest >> role & 1 && step[role] > 1 &&
        (best < 0 || nm_times(step[role], copies->inner[role]) > nm_times(step[best], copies->inner[best])))
      best = role;
  return best;
}

// A smaller product may need more, so each mixture of whole and last chunks is asked.
static inline int64_t nm_chunks_work_bytes(const nm_tile_env *env, const nm_copies *copies, const int64_t *step) {
  unsigned ragged = 0;
  for (int role = 0; role < NM_ROLES; role++)
    ragged |= (unsigned)(copies->outer[role] % step[role] != 0) << role;
  int64_t most = 0;
  for (unsigned last = 0; last <= ragged; last++) {
    if (last & ~ragged)
      continue;
    int64_t size[NM_ROLES];
    for (int role = 0; role < NM_ROLES; role++) {
      const int64_t outer = last >> role & 1 ? copies->outer[role] % step[role] : step[role];
      size[role] = nm_times(nm_min(outer, copies->outer[role]), copies->inner[role]);
    }
    most = nm_max(most, nm_product_work_bytes(env, size[NM_ROW], size[NM_COLUMN], size[NM_DEPTH], size[NM_BATCH]));
  }
  return most;
}

static inline nm_chunks nm_plan_chunks(const nm_tile_env *env, const nm_copies *copies) {
  const int64_t allowed = nm_allowed_copy_bytes(env, copies->array_bytes);
  nm_chunks chunks = nm_no_chunks();
  for (int role = 0; role < NM_ROLES; role++) {
    chunks.outer[role] = copies->outer[role];
    chunks.step[role] = nm_max(copies->outer[role], 1);
  }
  while (nm_all_copies_bytes(copies, chunks.step) > allowed) {
    const int role = copies->at_once ? -1 : nm_role_to_cut(copies, chunks.step);
    if (role < 0)
      return nm_no_chunks();
    chunks.step[role] = nm_ceil_div(chunks.step[role], 2);
  }
  chunks.count = 1;
  for (int role = 0; role < NM_ROLES; role++) // with no depth, beta still applies
    chunks.count = nm_times(chunks.count, nm_max(nm_ceil_div(chunks.outer[role], chunks.step[role]), 1));
  chunks.work_bytes = nm_chunks_work_bytes(env, copies, chunks.step);
  chunks.bytes = (int64_t)nm_scratch_piece(chunks.work_bytes, 1) + nm_all_copies_bytes(copies, chunks.step);
  return chunks;
}

// The chunks of one part of the result follow each other, from the start of the depth.
static inline nm_chunk nm_chunk_at(const nm_chunks *chunks, int64_t number) {
  nm_chunk chunk;
  for (int role = NM_ROLES - 1; role >= 0; role--) {
    const int64_t step = chunks->step[role], pieces = nm_max(nm_ceil_div(chunks->outer[role], step), 1);
    chunk.first[role] = number % pieces * step;
    chunk.count[role] = nm_min(step, chunks->outer[role] - chunk.first[role]);
    number /= pieces;
  }
  return chunk;
}
