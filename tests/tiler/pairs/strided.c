// Groups of filters with a stride of two, and a bias
void strided(int g, int q, int n, const double image[g][3][2 * n + 1][2 * n + 1], const double w[g][q][3][3][3],
             const double bias[q], double out[g][q][n][n], int c) {
#pragma scop
  for (int b = 0; b < g; b++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int f = 0; f < q; f++) {
          double sum = bias[f];
          for (int k = 0; k < 3; k++)
            for (int r = 0; r < 3; r++)
              for (int s = 0; s < 3; s++)
                sum += w[b][f][k][r][s] * image[b][k][2 * y + r][2 * x + 2 - s];
          out[b][f][y][x] = sum * c;
        }
#pragma endscop
}
