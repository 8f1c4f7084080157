// The plain loop of each benchmark: the truth that variants are compared with. Nothing here is shared with a variant.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void nm_reference_reshuffle(int64_t n, const float (*in)[16], float (*out)[16]);

// Integer sums and products wrap round. `in` and `result` have the type in the name.
typedef enum { NM_REFERENCE_SUM, NM_REFERENCE_PRODUCT, NM_REFERENCE_MIN, NM_REFERENCE_MAX } nm_reference_operator;
typedef void nm_reference_reduce(nm_reference_operator op, int64_t n, const void *in, void *result);
nm_reference_reduce nm_reference_reduce_f32, nm_reference_reduce_f64, nm_reference_reduce_i32, nm_reference_reduce_i64;

void nm_reference_triad(int64_t n, float scale, const float *b, const float *c, float *a);
void nm_reference_compute(int64_t n, int chains, int steps, const float *x, float *y);
void nm_reference_irregular(int64_t n, const uint32_t *trips, uint32_t *out);
// `out` has seven rows of n: index, total, mode, round, rounds, active, final.
void nm_reference_details(int64_t n, int mode, int64_t grid, int64_t block, int64_t *out);
void nm_reference_chain(int64_t n, int loops, const uint32_t *in, uint32_t *out);

void nm_reference_copy(int64_t n, const float *in, float *out);
void nm_reference_launch(int64_t n, uint32_t *out);
// Lane i starts from start[i % period], and takes x = fma(x, factor, term) `steps` times.
void nm_reference_fma_f32(int64_t n, int period, int steps, float factor, float term, const float *start, float *out);
void nm_reference_fma_f64(int64_t n, int period, int steps, double factor, double term, const double *start,
                          double *out);
// Tile t is `steps` times the product of a[t % period] and b.
void nm_reference_mma(int64_t n, int period, int steps, const double (*a)[16][16], const double (*b)[32],
                      double (*out)[16][32]);
// c = a b', where a is m by k and b is n by k.
void nm_reference_gemm(int64_t m, int64_t n, int64_t k, const int8_t *a, const int8_t *b, float *c);
// How far along a cycle that many steps lead.
uint32_t nm_reference_chase(int64_t steps, uint32_t cycle);
// Each of the rows of `out` is the sum of the rows of `in`.
void nm_reference_allreduce(int64_t rows, int64_t n, const float *in, float *out);
// Both wrap round. The sum of the n words key + i * stride; and the sum of the bits of
// values[i % period] over i < n.
uint64_t nm_reference_pattern_checksum(int64_t n, uint64_t key, uint64_t stride);
uint64_t nm_reference_repeated_checksum(int64_t n, int64_t period, const double *values);
