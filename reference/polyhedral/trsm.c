// A triangular system with many right-hand sides
// nestmark: quick m=67,n=37; standard m=1000,n=1000; full m=4096,n=4096; L dominant
void trsm(int m, int n, const double L[m][m], double B[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++) {
      for (int k = 0; k < i; k++)
        B[i][j] -= L[i][k] * B[k][j];
      B[i][j] /= L[i][i];
    }
#pragma endscop
}
