// What the messages hold. Every word can be worked out by its receiver, and so can a sum over any number of ranks.
#pragma once

#include <nestmark/portable.h>

// Word i is `senders` a(i) + `weight` b(i), modulo 2^32, where a and b are drawn from the key. One sender has 1 and an
// odd weight of its own. A sum of messages has the sums of both.
typedef struct nm_payload {
  uint64_t key;
  uint32_t senders, weight;
} nm_payload;

// What a receive buffer holds until a message arrives.
#define NM_UNRECEIVED 0xA5A5A5A5U

NM_INLINE uint32_t nm_payload_word(nm_payload payload, int64_t index) {
  uint64_t bits = (payload.key + (uint64_t)index) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9U;
  return payload.senders * (uint32_t)(bits >> 32) + payload.weight * ((uint32_t)(bits >> 7) | 1);
}

// What is expected in a buffer: `copies` times a row of `parts` messages of `words` each. Part p has the weight
// payload.weight + 2 p, and starts at the word `first` of its payload.
typedef struct nm_expectation {
  nm_payload payload;
  int64_t copies, parts, words, first;
} nm_expectation;

NM_INLINE uint32_t nm_expected_word(nm_expectation expected, int64_t part, int64_t index) {
  expected.payload.weight += 2 * (uint32_t)part;
  return nm_payload_word(expected.payload, expected.first + index);
}

// The wrong words of a buffer, and one of them.
typedef struct nm_damage {
  unsigned long long count;
  int64_t part, index;
  uint32_t got, expected;
} nm_damage;
