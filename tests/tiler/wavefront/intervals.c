// The cheapest order of a chain of matrices, by length; and a triangulation, in a lower triangle
// nestmark: quick 133; p 1..20
#include <math.h>

void intervals(int n, const int p[n + 1], long cost[n][n], const float w[n][n], float T[n][n]) {
#pragma scop
  for (int length = 1; length < n; length++)
    for (int i = 0; i < n - length; i++) {
      long best = 1000000000;
      for (int k = 0; k < length; k++) {
        const long own = cost[i][i + k] + cost[i + k + 1][i + length] + p[i] * p[i + k + 1] * p[i + length + 1];
        if (own < best)
          best = own;
      }
      cost[i][i + length] = best;
    }
  for (int j = 2; j < n; j++)
    for (int i = j - 1; i >= 1; i--) {
      for (int k = j - 1; k > i; k--)
        T[j][i] = fmaxf(T[j][i], T[j][k] + T[k][i]);
      T[j][i] += w[i][j];
    }
#pragma endscop
}
