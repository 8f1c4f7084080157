// Triangular systems: from the right with a sum apart, backwards by columns through a scalar, and with a unit diagonal
// nestmark: quick m=37,n=167; T dominant
void substitutions(int m, int n, const double T[n][n], double B[m][n], double C[n][m], double y[n]) {
#pragma scop
  for (int r = 0; r < m; r++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < j; k++)
        sum += B[r][k] * T[k][j];
      B[r][j] = (3 * B[r][j] - sum) / T[j][j];
    }
  for (int r = 0; r < m; r++)
    for (int k = n - 1; k >= 0; k--) {
      double solved = C[k][r] / T[k][k];
      C[k][r] = solved;
      for (int i = 0; i < k; i++)
        C[i][r] -= solved * T[i][k];
    }
  for (int i = n - 1; i >= 1; i--)
    for (int k = i + 1; k < n; k++)
      y[i] -= T[k][i] * y[k] / 1024;
#pragma endscop
}
