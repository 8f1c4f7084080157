// The image wraps, so it is copied. A copy for each tap would dwarf the arrays
void filter(int n, int r, int q, const double image[n + r][n + r], const double w[q][r][r], double out[q][n][n]) {
#pragma scop
  for (int f = 0; f < q; f++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int a = 0; a < r; a++)
          for (int b = 0; b < r; b++)
            out[f][y][x] += w[f][a][b] * image[y + a][x + b < n + r - 2 ? x + b : 0];
#pragma endscop
}
