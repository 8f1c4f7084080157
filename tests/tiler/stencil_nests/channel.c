// Layers of two interleaved integers on a cylinder: periodic along one axis, and mirrored or left out along the other
void channel(int steps, int l, int n, int m, unsigned q[l][n][m][2]) {
  unsigned next[n][m][2];
#pragma scop
  for (int k = 0; k < l; k++)
    for (int t = 0; t < steps; t++) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int c = 0; c < 2; c++) {
            unsigned sum = q[k][i == 0 ? n - 1 : i - 1][j][c] + 3 * q[k][i][j == 0 ? 1 : j - 1][1 - c];
            for (int jj = j; jj <= j + 2; jj++)
              if (jj < m)
                sum += q[k][i + 1 < n ? i + 1 : 0][jj][c] >> 1;
            next[i][j][c] = sum;
          }
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          for (int c = 0; c < 2; c++)
            q[k][i][j][c] = next[i][j][c];
    }
#pragma endscop
}
