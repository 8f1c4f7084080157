// Heat on a torus
// nestmark: quick steps=3,n=67; standard steps=20,n=2000; full steps=50,n=8192
void periodic(int steps, int n, double A[n][n], double B[n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        B[i][j] = 0.2 * (A[i][j] + A[i == 0 ? n - 1 : i - 1][j] + A[i == n - 1 ? 0 : i + 1][j] +
                         A[i][j == 0 ? n - 1 : j - 1] + A[i][j == n - 1 ? 0 : j + 1]);
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        A[i][j] = B[i][j];
  }
#pragma endscop
}
