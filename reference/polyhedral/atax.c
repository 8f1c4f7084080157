// y = A' A x, by way of tmp = A x
// nestmark: quick m=133,n=277; standard 4000; full 16384
// nestmark: gpu 6144
void atax(int m, int n, const double A[m][n], const double x[n], double y[n], double tmp[m]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < m; i++) {
    tmp[i] = 0;
    for (int j = 0; j < n; j++)
      tmp[i] += A[i][j] * x[j];
  }
  for (int j = 0; j < n; j++)
    y[j] = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      y[j] += A[i][j] * tmp[i];
#pragma endscop
}
