// Functions that have drop-ins. calls.c calls them.
#include <stddef.h>
#include <stdint.h>

#define AT(i, j) ((i)*pitch + (j))

typedef struct {
  double re, im;
} complex_number;

static const double weights[] = {1, 2, -1};

static inline int clamp(int i, int n) {
  if (i < 0)
    return 0;
  return i < n ? i : n - 1;
}

void smooth(int rows, int columns, int pitch, const double *from, double *to) {
#pragma scop
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      const double *row = from + clamp(i - 1, rows) * pitch;
      int left = j - 1;
      if (left < 0)
        left += columns;
      to[AT(i, j)] = weights[0] * row[left] + weights[2] * from[AT(i, (j + 1) % columns)];
    }
#pragma endscop
}

double norm(size_t n, const complex_number *z) {
  if (n == 0)
    return -1;
  double sum = 0;
#pragma scop
  for (size_t i = 0; i < n; i++) {
    if (z[i].re < 0)
      continue;
    const complex_number own = z[i];
    sum += own.re * own.re + own.im * own.im;
  }
#pragma endscop
  return sum;
}

void multiply(int32_t rows, const int *start, const int *column, const double *x, double *y) {
  int i, k;
  double sum;
#pragma scop
  for (i = 0; i < rows; i++) {
    sum = 0;
    for (k = start[i]; k < start[i + 1]; k++)
      sum += (k % 3) * x[column[k]];
    y[i] = sum;
  }
#pragma endscop
}
