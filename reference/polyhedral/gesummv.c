// y = alpha A x + beta B x, by way of tmp = A x
// nestmark: quick 133; standard 1300; full 16384
void gesummv(int n, double alpha, double beta, const double A[n][n], const double B[n][n], double tmp[n],
             const double x[n], double y[n]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    tmp[i] = 0;
    y[i] = 0;
    for (int j = 0; j < n; j++) {
      tmp[i] += A[i][j] * x[j];
      y[i] += B[i][j] * x[j];
    }
    y[i] = alpha * tmp[i] + beta * y[i];
  }
#pragma endscop
}
