// Part of a multigrid cycle: interpolate a correction, smooth, and restrict
void cycle(int l, int m, const double e[l + 1][m + 1], const double u[2 * l][2 * m], double v[2 * l][2 * m],
           double coarse[l][m]) {
  double w[2 * l][2 * m];
#pragma scop
  for (int i = 0; i < 2 * l; i++)
    for (int j = 0; j < 2 * m; j++)
      w[i][j] = u[i][j] + 0.5 * (e[i / 2][j / 2] + e[(i + 1) / 2][(j + 1) / 2]);
  for (int i = 1; i < 2 * l - 1; i++)
    for (int j = 1; j < 2 * m - 2; j++)
      v[i][j] = 0.25 * (w[i - 1][j] + w[i + 1][j] + w[i][j - 1] + w[i][j + 1]);
  for (int i = 1; i < l; i++)
    for (int j = 1; j < m; j++)
      coarse[i][j] = v[2 * i][2 * j] + v[2 * i - 1][2 * j] - v[2 * i + 1][2 * j - 2];
#pragma endscop
}
