// Heat in a plate by alternating directions: each step solves a tridiagonal system down every column, then every row
// nestmark: quick n=67,tsteps=3; standard n=1000,tsteps=20; full n=2000,tsteps=100
void adi(int tsteps, int n, double u[n][n], double v[n][n], double p[n][n], double q[n][n]) {
#pragma scop
  // The diffusion numbers down and across, and from them each system's diagonal and the entries beside it
  const double down = 2.0 * n * n / tsteps, across = 1.0 * n * n / tsteps;
  const double a = -down / 2, b = 1 + down, d = -across / 2, e = 1 + across;
  for (int t = 0; t < tsteps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) {
      v[0][i] = 1;
      p[i][0] = 0;
      q[i][0] = v[0][i];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = -a / (a * p[i][j - 1] + b);
        q[i][j] =
            (-d * u[j][i - 1] + (1 + 2 * d) * u[j][i] - d * u[j][i + 1] - a * q[i][j - 1]) / (a * p[i][j - 1] + b);
      }
      v[n - 1][i] = 1;
      for (int j = n - 2; j >= 1; j--)
        v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
    }
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) {
      u[i][0] = 1;
      p[i][0] = 0;
      q[i][0] = u[i][0];
      for (int j = 1; j < n - 1; j++) {
        p[i][j] = -d / (d * p[i][j - 1] + e);
        q[i][j] =
            (-a * v[i - 1][j] + (1 + 2 * a) * v[i][j] - a * v[i + 1][j] - d * q[i][j - 1]) / (d * p[i][j - 1] + e);
      }
      u[i][n - 1] = 1;
      for (int j = n - 2; j >= 1; j--)
        u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
    }
  }
#pragma endscop
}
