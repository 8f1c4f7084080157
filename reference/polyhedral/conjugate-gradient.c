// Conjugate gradients on a shifted five-point Laplacian
// nestmark: quick steps=3,n=67; standard steps=20,n=2000; full steps=20,n=8192
void conjugate_gradient(int steps, int n, double x[n][n], double r[n][n], double p[n][n], double q[n][n]) {
#pragma scop
  double rr = 0;
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      p[i][j] = r[i][j];
      rr += r[i][j] * r[i][j];
    }
  for (int t = 0; t < steps; t++) {
    double pq = 0, next = 0;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        q[i][j] = 6 * p[i][j] - p[i - 1][j] - p[i + 1][j] - p[i][j - 1] - p[i][j + 1];
        pq += p[i][j] * q[i][j];
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        x[i][j] += rr / pq * p[i][j];
        r[i][j] -= rr / pq * q[i][j];
        next += r[i][j] * r[i][j];
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        p[i][j] = r[i][j] + next / rr * p[i][j];
    rr = next;
  }
#pragma endscop
}
