// The loads of `nestmark accept`. A kernel compares each result with an answer from the host as it goes, so a device
// stays busy, no call goes unchecked, and a fault is traced to its SM or core. The driver then compares the tally,
// whose checksum of all results only the whole work can give.
#pragma once

#include "suite/ceiling/probes.h"

enum { STRESS_TALLY, STRESS_INPUT };

// All but the checksum stay 0 on a sound device. The first four describe one of the wrong results.
typedef struct nm_tally {
  uint64_t index, got, expected, unit;
  uint64_t wrong, checksum;
} nm_tally;

// A call of stress.memory is a moving inversion: it writes a pattern, checks and inverts it upwards, checks and inverts
// it downwards, and checks it again.
typedef enum { PATTERN_WRITE, PATTERN_UP, PATTERN_DOWN, PATTERN_READ } nm_pattern_pass;
enum { PATTERN_CHECKS = 3 };

// Word i is (base + i stride) ^ (bit << (i + shift) % 64).
typedef struct nm_pattern {
  uint64_t base, stride, bit, shift;
} nm_pattern;

#define PATTERN_STRIDE 0x9E3779B97F4A7C15U

// Calls take three kinds in turn. In the first no two words are alike, so a fault in addressing shows. The second is a
// walking bit, which moves on by one each time. The third is one word throughout: zero, or one drawn from the key.
NM_INLINE nm_pattern nm_pattern_of_call(uint64_t key, uint64_t call) {
  const uint64_t turn = call / 3;
  const nm_pattern addresses = {key, PATTERN_STRIDE, 0, 0};
  const nm_pattern walking_bit = {0, 0, 1, turn};
  const nm_pattern solid = {turn % 2 * turn * key, 0, 0, 0};
  return call % 3 == 0 ? addresses : call % 3 == 1 ? walking_bit : solid;
}

// What word i holds before a pass.
NM_INLINE uint64_t nm_pattern_word(nm_pattern pattern, nm_pattern_pass pass, uint64_t i) {
  const uint64_t word = (pattern.base + i * pattern.stride) ^ pattern.bit << (i + pattern.shift) % 64;
  return pass == PATTERN_DOWN ? ~word : word;
}

// What it holds after the pass.
NM_INLINE uint64_t nm_pattern_next_word(nm_pattern pattern, nm_pattern_pass pass, uint64_t i) {
  return nm_pattern_word(pattern, (nm_pattern_pass)(pass + 1), i);
}

// What a word that was checked adds to the checksum: the same for every pattern, if the word is right.
NM_INLINE uint64_t nm_pattern_receipt(uint64_t key, uint64_t i, uint64_t got, uint64_t expected) {
  return (key + i * PATTERN_STRIDE) ^ got ^ expected;
}

// The inputs of stress.fma and stress.mma, with their answers. Lanes and tiles repeat as in the ceilings.
typedef struct nm_fma_table {
  double start[FMA_PERIOD], f32[FMA_PERIOD], f64[FMA_PERIOD];
} nm_fma_table;

typedef struct nm_mma_table {
  double a[MMA_PERIOD][MMA_M][MMA_K], b[MMA_K][MMA_N], c[MMA_PERIOD][MMA_M][MMA_N];
} nm_mma_table;

// For the variants of stress.memory, whose state counts their calls.
NM_EXTERN size_t nm_pattern_bytes(const nm_call *call);
NM_EXTERN int nm_pattern_prepare(nm_call *call, nm_error *error);
NM_EXTERN void nm_pattern_release(nm_call *call);
NM_EXTERN uint64_t nm_pattern_count_call(const nm_call *call);

// stress.memory, stress.fma and stress.mma, but for the CPU's variants.
enum { STRESS_MEMORY, STRESS_FMA, STRESS_MMA, STRESS_COUNT };
NM_EXTERN const nm_benchmark nm_stress_benchmarks[STRESS_COUNT];

NM_EXTERN const nm_variant nm_stress_memory_cuda[], nm_stress_fma_cuda[], nm_stress_mma_cuda[];
