// The cheapest order of a chain of matrices, with its splits; an elimination that keeps no multipliers; and a
// Sylvester equation, backwards
// nestmark: quick 133; p 1..20; A dominant; T dominant
void tables(int n, const int p[n + 1], long cost[n][n], int split[n][n], double A[n][n], double b[n],
            const double T[n][n], double X[n][n]) {
#pragma scop
  for (int length = 1; length < n; length++)
    for (int i = 0; i < n - length; i++) {
      long best = 1000000000;
      for (int k = 0; k < length; k++) {
        const long own = cost[i][i + k] + cost[i + k + 1][i + length] + p[i] * p[i + k + 1] * p[i + length + 1];
        if (own < best) {
          best = own;
          split[i][i + length] = k;
        }
      }
      cost[i][i + length] = best;
    }
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      const double multiplier = A[i][k] / A[k][k];
      for (int j = k + 1; j < n; j++)
        A[i][j] -= multiplier * A[k][j];
      b[i] -= multiplier * b[k];
    }
  for (int i = n - 1; i >= 0; i--)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < n; k++)
        X[i][j] -= T[i][k] * X[k][j];
      for (int k = 0; k < j; k++)
        X[i][j] -= X[i][k] * T[k][j];
      X[i][j] /= T[i][i] + T[j][j];
    }
#pragma endscop
}
