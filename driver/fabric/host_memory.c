#include "driver/fabric/transport.h"

#include <nestmark/indices.h>
#include <string.h>

// A piece of expected words is kept for the next check. Working it out takes several times as long as a message does,
// and over such a pause the buffers would leave the cache. A block is cleared while it is still in the first level.
enum { PIECE = 1 << 18, BLOCK = 2048 };

static void fill(uint32_t *to, int64_t words, nm_payload payload) {
  for (int64_t i = 0; i < words; i++)
    to[i] = nm_payload_word(payload, i);
}

static bool has_same_words(nm_expectation a, nm_expectation b) {
  return a.payload.key == b.payload.key && a.payload.senders == b.payload.senders &&
         a.payload.weight == b.payload.weight && a.parts == b.parts && a.words == b.words && a.first == b.first;
}

// The words from `begin` to `end` of a row of parts.
static const uint32_t *expected_piece(nm_expectation expected, int64_t begin, int64_t end) {
  static uint32_t piece[PIECE];
  static nm_expectation kept;
  static int64_t kept_begin;
  if (begin == kept_begin && has_same_words(expected, kept))
    return piece;
  for (int64_t part = begin / expected.words; part * expected.words < end; part++) {
    const int64_t start = part * expected.words;
    const int64_t stop = nm_min(end, start + expected.words);
    for (int64_t i = nm_max(begin, start); i < stop; i++)
      piece[i - begin] = nm_expected_word(expected, part, i - start);
  }
  kept = expected;
  kept_begin = begin;
  return piece;
}

// The damage gets its index in the row.
static void check_block(uint32_t *got, const uint32_t *right, int64_t begin, int64_t words, nm_damage *damage) {
  const bool differs = memcmp(got, right, words * sizeof *got) != 0;
  for (int64_t i = 0; i < words && differs; i++)
    if (got[i] != right[i] && damage->count++ == 0)
      *damage = (nm_damage){1, 0, begin + i, got[i], right[i]};
  memset(got, NM_UNRECEIVED & 0xFF, words * sizeof *got);
}

static nm_damage check(uint32_t *received, nm_expectation expected) {
  const int64_t row = expected.parts * expected.words;
  nm_damage damage = {0};
  for (int64_t begin = 0; begin < row; begin += PIECE) {
    const int64_t end = nm_min(row, begin + PIECE);
    const uint32_t *piece = expected_piece(expected, begin, end);
    for (int64_t copy = 0; copy < expected.copies; copy++)
      for (int64_t at = begin; at < end; at += BLOCK)
        check_block(received + copy * row + at, piece + (at - begin), at, nm_min(BLOCK, end - at), &damage);
  }
  damage.part = damage.index / expected.words;
  damage.index %= expected.words;
  return damage;
}

static void copy(uint32_t *to, const uint32_t *from, int64_t words) {
  memcpy(to, from, words * sizeof *to);
}

const nm_memory_functions nm_host_memory = {fill, check, copy};
