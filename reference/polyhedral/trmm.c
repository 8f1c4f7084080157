// B = alpha A' B in place, for a lower triangular A with ones on its diagonal
// nestmark: quick m=67,n=133; standard m=1000,n=1200; full m=2000,n=2600
void trmm(int m, int n, double alpha, const double A[m][m], double B[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < m; k++)
        B[i][j] += A[k][i] * B[k][j];
      B[i][j] *= alpha;
    }
#pragma endscop
}
