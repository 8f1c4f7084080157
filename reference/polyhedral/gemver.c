// A += u1 v1' + u2 v2'; then x += beta A' y + z, and w += alpha A x
// nestmark: quick 133; standard 2000; full 16384
void gemver(int n, double alpha, double beta, double A[n][n], const double u1[n], const double v1[n],
            const double u2[n], const double v2[n], double w[n], double x[n], const double y[n], const double z[n]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] += u1[i] * v1[j] + u2[i] * v2[j];
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x[i] += beta * A[j][i] * y[j];
  for (int i = 0; i < n; i++)
    x[i] += z[i];
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      w[i] += alpha * A[i][j] * x[j];
#pragma endscop
}
