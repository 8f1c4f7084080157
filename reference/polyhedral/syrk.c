// The lower triangle of C = alpha A A' + beta C
// nestmark: quick n=133,m=45; standard 1000; full 4096
// nestmark: gpu 2048
void syrk(int n, int m, double alpha, double beta, double C[n][n], const double A[n][m]) {
#pragma scop
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      C[i][j] *= beta;
      for (int k = 0; k < m; k++)
        C[i][j] += alpha * A[i][k] * A[j][k];
    }
#pragma endscop
}
