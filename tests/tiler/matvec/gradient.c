// The gradient of a least-squares fit in single precision. Column 0 holds the observations.
void gradient(int m, int n, const float X[m][n + 1], const float w[n + 1], float g[n + 1]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    float residual = X[i][0];
    for (int j = 1; j <= n; j++)
      residual -= X[i][j] * w[j];
    for (int j = 1; j <= n; j++)
      g[j] -= residual * X[i][j];
  }
#pragma endscop
}
