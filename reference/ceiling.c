#include "reference/reference.h"

#include <math.h>
#include <string.h>

void nm_reference_copy(int64_t n, const float *in, float *out) {
#pragma omp parallel for
  for (int64_t i = 0; i < n; i++)
    out[i] = in[i];
}

void nm_reference_launch(int64_t n, uint32_t *out) {
  for (int64_t i = 0; i < n; i++)
    out[i] = (uint32_t)i + 1;
}

void nm_reference_fma_f32(int64_t n, int period, int steps, float factor, float term, const float *start, float *out) {
  for (int64_t i = 0; i < n; i++) {
    out[i] = i < period ? start[i] : out[i - period];
    for (int step = 0; step < steps && i < period; step++)
      out[i] = fmaf(out[i], factor, term);
  }
}

void nm_reference_fma_f64(int64_t n, int period, int steps, double factor, double term, const double *start,
                          double *out) {
  for (int64_t i = 0; i < n; i++) {
    out[i] = i < period ? start[i] : out[i - period];
    for (int step = 0; step < steps && i < period; step++)
      out[i] = fma(out[i], factor, term);
  }
}

void nm_reference_mma(int64_t n, int period, int steps, const double (*a)[16][16], const double (*b)[32],
                      double (*out)[16][32]) {
#pragma omp parallel for
  for (int64_t tile = 0; tile < n; tile++)
    for (int i = 0; i < 16; i++)
      for (int j = 0; j < 32; j++) {
        double product = 0;
        for (int k = 0; k < 16; k++)
          product += a[tile % period][i][k] * b[k][j];
        out[tile][i][j] = steps * product;
      }
}

void nm_reference_gemm(int64_t m, int64_t n, int64_t k, const int8_t *a, const int8_t *b, float *c) {
#pragma omp parallel for
  for (int64_t i = 0; i < m; i++)
    for (int64_t j = 0; j < n; j++) {
      int32_t sum = 0;
      for (int64_t p = 0; p < k; p++)
        sum += a[i * k + p] * b[j * k + p];
      c[i * n + j] = (float)sum;
    }
}

uint32_t nm_reference_chase(int64_t steps, uint32_t cycle) {
  return (uint32_t)(steps % cycle);
}

void nm_reference_allreduce(int64_t rows, int64_t n, const float *in, float *out) {
#pragma omp parallel for
  for (int64_t i = 0; i < n; i++) {
    float sum = 0;
    for (int64_t row = 0; row < rows; row++)
      sum += in[row * n + i];
    for (int64_t row = 0; row < rows; row++)
      out[row * n + i] = sum;
  }
}

uint64_t nm_reference_pattern_checksum(int64_t n, uint64_t key, uint64_t stride) {
  // 0 + 1 + ... + (n - 1), halved before it can wrap.
  const uint64_t count = n;
  const uint64_t triangle = count % 2 ? (count - 1) / 2 * count : count / 2 * (count - 1);
  return count * key + triangle * stride;
}

uint64_t nm_reference_repeated_checksum(int64_t n, int64_t period, const double *values) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < period; i++) {
    uint64_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    sum += bits * (n / period + (i < n % period));
  }
  return sum;
}
