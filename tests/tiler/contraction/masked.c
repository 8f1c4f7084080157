// Triangular operands on either side, which keep some results from parts of the other operand
void masked(int n, int m, double alpha, const double L[n][n], const double B[n][m], double left[n][m],
            const float P[m][n], const float U[n][n], float right[m][n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = i + 1; k < n; k++)
        left[i][j] += alpha * L[k][i] * B[k][j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k <= j; k++)
        right[i][j] += P[i][k] * U[k][j];
#pragma endscop
}
