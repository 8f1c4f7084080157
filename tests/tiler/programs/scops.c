// Scops among other code. The source's loops must run 2 times.
#include "check.h"

#ifndef N
#define N 20
#endif
#define min(a, b) ((a) < (b) ? (a) : (b))
#define SWAP(a, b)                                                                                                     \
  do {                                                                                                                 \
    double *held = (a);                                                                                                \
    (a) = (b);                                                                                                         \
    (b) = held;                                                                                                        \
  } while (0)

struct grid {
  int nx, ny, nz;
  double *cells;
};

static double y1[LENGTH], a[LENGTH], b[LENGTH]; // math.h has a y1
static double scale = 2;

static void order(double *low, double *high) {
  if (*low <= *high)
    return;
  const double held = *low;
  *low = *high;
  *high = held;
}

static void step(int steps, double *now, double *next) {
  int t, i = -1;
#pragma scop
  for (t = 0; t < steps; t++) {
    for (i = 1; i < N; i++)
      next[i] = now[i - 1] - now[i + 1] + t;
    SWAP(now, next);
  }
  now[0] += 1;
#pragma endscop
  printf("%d %d %d\n", t, i, now == a);
}

static void sweep(const struct grid *g, double *out) {
  const int nx = g->nx, ny = g->ny, slice = nx * ny;
#pragma scop
  double total = 0;
  for (int k = 0; k < g->nz; k++)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
        const int at = k * slice + j * nx + i;
        out[at] = scale * g->cells[j > 0 ? at - nx : at];
        total += out[at];
      }
#pragma endscop
  printf("%g\n", total);
}

static void rescale(int n, double *x) {
  double square = -1;
#pragma scop
  for (int i = 0; i < n; i++) {
    square = x[i] * x[i];
    x[i] = scale * square + scale;
  }
#pragma endscop
  printf("%g\n", square);
}

int main(void) {
  fill(a, 3);
  fill(b, 7);
  for (int steps = 0; steps < 4; steps++)
    step(steps, a, b);
  show("step", a);
  sweep(&(struct grid){7, 5, 3, a}, y1);
  show("sweep", y1);
  rescale(0, b);
  rescale(9, b);
  rescale(1, &scale); // it writes the scalar that it reads
  printf("%g\n", scale);

  int i, j, m = 6;
  double(*rows)[m] = (double(*)[m])b, last = 0;
  for (; m < 8; m++) { // `rows` keeps its length
#pragma scop
    for (i = 0; i < N; i++) {
      if (a[i] > 0)
        for (j = 0; j < min(i, 5); j++)
          order(&rows[i][j], &rows[i][j + 1]);
      last = rows[i][0];
    }
#pragma endscop
    printf("%d %d %g\n", i, j, last);
  }
  show("order", b);
}
