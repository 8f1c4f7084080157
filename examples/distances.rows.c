// A hand-written variant of distances.c: each thread takes rows of D, and vector lanes share a sum.
#include <math.h>

void distances(int n, int m, int d, const float P[n][d], const float Q[m][d], float D[n][m]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < d; k++)
        sum += (P[i][k] - Q[j][k]) * (P[i][k] - Q[j][k]);
      D[i][j] = sqrtf(sum);
    }
}
