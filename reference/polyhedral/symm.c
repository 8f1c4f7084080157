// C = alpha A B + beta C, for a symmetric A of which the lower triangle is stored
// nestmark: quick m=67,n=133; standard m=1000,n=1200; full m=2000,n=2600
void symm(int m, int n, double alpha, double beta, double C[m][n], const double A[m][m], const double B[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++) {
      double below = 0;
      for (int k = 0; k < i; k++) {
        C[k][j] += alpha * B[i][j] * A[i][k];
        below += B[k][j] * A[i][k];
      }
      C[i][j] = beta * C[i][j] + alpha * B[i][j] * A[i][i] + alpha * below;
    }
#pragma endscop
}
