// The loop bodies of the `for` family, for both backends.
#pragma once

#include <nestmark/parallel_for.h>

// for.triad

#define TRIAD_SCALE 3.0F

NM_INLINE float triad_value(const nm_map *arrays, int64_t index, const float *inputs) {
  (void)arrays, (void)index;
  return inputs[0] + TRIAD_SCALE * inputs[1];
}

NM_INLINE void triad(const nm_map *arrays, int64_t index) {
  const float inputs[] = {((const float *)arrays->input[0])[index], ((const float *)arrays->input[1])[index]};
  ((float *)arrays->output)[index] = triad_value(arrays, index, inputs);
}

// for.compute: independent chains of multiply-adds, enough of them to hide each other's latency.

enum { COMPUTE_CHAINS = 8, COMPUTE_STEPS = 32 };

NM_INLINE float compute_value(const nm_map *arrays, int64_t index, const float *x) {
  (void)arrays, (void)index;
  float value[COMPUTE_CHAINS], sum = 0;
  NM_UNROLL
  for (int chain = 0; chain < COMPUTE_CHAINS; chain++)
    value[chain] = (float)(chain + 1);
  NM_UNROLL
  for (int step = 0; step < COMPUTE_STEPS; step++) {
    NM_UNROLL
    for (int chain = 0; chain < COMPUTE_CHAINS; chain++)
      value[chain] = value[chain] * *x + 1;
  }
  NM_UNROLL
  for (int chain = 0; chain < COMPUTE_CHAINS; chain++)
    sum += value[chain];
  return sum;
}

NM_INLINE void compute(const nm_map *arrays, int64_t index) {
  const float x = ((const float *)arrays->input[0])[index];
  ((float *)arrays->output)[index] = compute_value(arrays, index, &x);
}

// for.irregular: the input says how long each index works.

NM_INLINE void irregular(const nm_map *arrays, int64_t index) {
  uint32_t state = (uint32_t)index + 1;
  for (uint32_t trips = ((const uint32_t *)arrays->input[0])[index]; trips > 0; trips--)
    state = (state ^ state >> 15) * 0x2C1B3C6DU + 1;
  ((uint32_t *)arrays->output)[index] = state;
}

// for.details: a row of the output for each member.

enum { DETAILS_ROWS = 7 };

NM_INLINE void details(const nm_map *arrays, const nm_loop_details *at) {
  const int64_t members[DETAILS_ROWS] = {at->index, at->total, at->mode, at->round, at->rounds, at->active, at->final};
  NM_UNROLL
  for (int row = 0; row < DETAILS_ROWS; row++)
    ((int64_t *)arrays->output)[row * at->total + at->index] = members[row];
}

// for.chain: each loop reads what a neighbouring index of the loop before wrote, so none can be skipped or overlap.

typedef struct chain_arguments {
  const uint32_t *from;
  uint32_t *to;
  int64_t count;
  uint32_t loop;
} chain_arguments;

NM_INLINE void chain_link(const chain_arguments *link, int64_t index) {
  link->to[index] = 3 * link->from[index + 1 < link->count ? index + 1 : 0] + link->loop;
}

NM_EXTERN const nm_loop nm_cuda_triad, nm_cuda_triad_map, nm_cuda_compute, nm_cuda_compute_map, nm_cuda_irregular,
    nm_cuda_details, nm_cuda_chain_link;
