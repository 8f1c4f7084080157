// With p = 0 nothing is added, so nothing is divided either
void share(int n, int m, int p, double C[n][m], double D[n][m], int K[n][m], double A[n][p], double B[p][m],
           const int U[n][p], const int V[p][m]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += A[i][k] * B[k][j] * (100 / p);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      D[i][j] *= 100 / n;
      for (int k = 0; k < p; k++)
        D[i][j] += A[i][k] * (A[i][k] + 100 % p) * B[k][j] * (100 / p);
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      K[i][j] = 0;
      for (int k = 0; k < p; k++)
        K[i][j] += U[i][k] * V[k][j] * (100 / p);
    }
#pragma endscop
}
