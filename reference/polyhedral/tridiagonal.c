// Many tridiagonal systems by Thomas's algorithm, each along a row
// nestmark: quick m=37,n=67; standard m=4000,n=2000; full m=65536,n=1024; b 3..4
// nestmark: gpu m=32768,n=1024
void tridiagonal(int m, int n, const double a[m][n], const double b[m][n], const double c[m][n], const double d[m][n],
                 double x[m][n]) {
#pragma scop
#pragma omp parallel for
  for (int s = 0; s < m; s++) {
    double upper[n];
    upper[0] = c[s][0] / b[s][0];
    x[s][0] = d[s][0] / b[s][0];
    for (int i = 1; i < n; i++) {
      const double pivot = b[s][i] - a[s][i] * upper[i - 1];
      upper[i] = c[s][i] / pivot;
      x[s][i] = (d[s][i] - a[s][i] * x[s][i - 1]) / pivot;
    }
    for (int i = n - 2; i >= 0; i--)
      x[s][i] -= upper[i] * x[s][i + 1];
  }
#pragma endscop
}
