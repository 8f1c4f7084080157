// Both operands are windows on a signal, and the second product is a triangle that is summed in a wider type
void windows(int n, int m, int p, double beta, const double g[n + p], const double h[m + p], double C[n][m],
             const float u[n + p], float S[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 1; j < m; j++) {
      C[i][j] *= beta;
      for (int k = 0; k < p; k++)
        if (k >= i - 3)
          C[i][j] += g[i + k] * h[k + j];
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      S[i][j] = 0;
      for (int k = 2; k < p; k++)
        S[i][j] += 0.5 * u[i + k] * u[j + k < n + p - 2 ? j + k : 0];
    }
#pragma endscop
}
