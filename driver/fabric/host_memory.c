#include "driver/fabric/transport.h"

#include <nestmark/indices.h>
#include <string.h>

// Small enough that the expected words stay in the first-level cache while each copy is compared with them.
enum { PIECE = 2048 };

static void fill(uint32_t *to, int64_t words, nm_payload payload) {
  for (int64_t i = 0; i < words; i++)
    to[i] = nm_payload_word(payload, i);
}

static void check_piece(uint32_t *got, const uint32_t *expected, int64_t words, nm_damage place, nm_damage *damage) {
  const bool differs = memcmp(got, expected, words * sizeof *got) != 0;
  for (int64_t i = 0; i < words && differs; i++)
    if (got[i] != expected[i] && damage->count++ == 0)
      *damage = (nm_damage){1, place.part, place.index + i, got[i], expected[i]};
  memset(got, NM_UNRECEIVED & 0xFF, words * sizeof *got);
}

static nm_damage check(uint32_t *received, nm_expectation expected) {
  nm_damage damage = {0};
  uint32_t piece[PIECE];
  for (int64_t part = 0; part < expected.parts; part++)
    for (int64_t begin = 0; begin < expected.words; begin += PIECE) {
      const int64_t words = nm_min(PIECE, expected.words - begin);
      for (int64_t i = 0; i < words; i++)
        piece[i] = nm_expected_word(expected, part, begin + i);
      for (int64_t copy = 0; copy < expected.copies; copy++)
        check_piece(received + (copy * expected.parts + part) * expected.words + begin, piece, words,
                    (nm_damage){.part = part, .index = begin}, &damage);
    }
  return damage;
}

static void copy(uint32_t *to, const uint32_t *from, int64_t words) {
  memcpy(to, from, words * sizeof *to);
}

const nm_memory_functions nm_host_memory = {fill, check, copy};
