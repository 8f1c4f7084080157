// Half a multigrid cycle: smooth, take the residual, restrict it
// nestmark: quick m=17; standard m=2000; full m=4096
void two_grid(int m, const double u[2 * m + 1][2 * m + 1], const double f[2 * m + 1][2 * m + 1],
              double v[2 * m + 1][2 * m + 1], double coarse[m + 1][m + 1]) {
#pragma scop
  double r[2 * m + 1][2 * m + 1];
#pragma omp parallel for
  for (int i = 1; i < 2 * m; i++)
    for (int j = 1; j < 2 * m; j++)
      v[i][j] = 0.2 * (u[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] + f[i][j]);
#pragma omp parallel for
  for (int i = 1; i < 2 * m; i++)
    for (int j = 1; j < 2 * m; j++)
      r[i][j] = f[i][j] - 4 * v[i][j] + v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1];
#pragma omp parallel for
  for (int i = 1; i < m; i++)
    for (int j = 1; j < m; j++)
      coarse[i][j] = 0.5 * r[2 * i][2 * j] +
                     0.125 * (r[2 * i - 1][2 * j] + r[2 * i + 1][2 * j] + r[2 * i][2 * j - 1] + r[2 * i][2 * j + 1]);
#pragma endscop
}
