// The lower triangle of C = alpha (A B' + B A') + beta C
// nestmark: quick n=133,m=45; standard n=1200,m=1000; full 4096
void syr2k(int n, int m, double alpha, double beta, double C[n][n], const double A[n][m], const double B[n][m]) {
#pragma scop
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      C[i][j] *= beta;
    for (int k = 0; k < m; k++)
      for (int j = 0; j <= i; j++)
        C[i][j] += A[j][k] * alpha * B[i][k] + B[j][k] * alpha * A[i][k];
  }
#pragma endscop
}
