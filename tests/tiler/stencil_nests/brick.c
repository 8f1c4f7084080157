// One stage of high order in three dimensions: lopsided, periodic along one axis, and adding to what is there
void brick(int l, int m, int n, const float u[l][m][n], const short weight[l][m][n], float out[l][m][n]) {
#pragma scop
  for (int i = 3; i < l - 2; i++)
    for (int j = 0; j < m; j++)
      for (int k = 4; k < n - 1; k++)
        out[i][j][k] += weight[i][j][k - 1] * (u[i - 3][j][k] + u[i + 2][j][k] + u[i][j == 0 ? m - 1 : j - 1][k - 4]) +
                        u[i - 1][j + 1 < m ? j + 1 : 0][k + 1] - u[i][j][k] + u[i + 1][j][k - 2];
#pragma endscop
}
