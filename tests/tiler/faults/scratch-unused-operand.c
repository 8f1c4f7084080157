// A filter. As an operand of a matrix product, the image would be copied r^2 times.
void filter(int n, int r, int q, const float image[n + r][n + r], const float w[q][r][r], float out[q][n][n]) {
#pragma scop
  for (int f = 0; f < q; f++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int a = 0; a < r; a++)
          for (int b = 0; b < r; b++)
            out[f][y][x] += w[f][a][b] * image[y + a][x + b];
#pragma endscop
}
