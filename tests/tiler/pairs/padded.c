// Convolutions whose padding is an `if`, a `?:` and a wrap; and a depth that ends at the diagonal
#include <math.h>

void padded(int q, int n, int c, const float in[c][n][n], const float w[q][c][3][3], float A[q][n][n], float B[q][n][n],
            const int L[n][n], const int R[n][q], int S[n][q]) {
#pragma scop
  for (int f = 0; f < q; f++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        float sum = 0;
        for (int k = 0; k < c; k++)
          for (int r = -1; r <= 1; r++)
            for (int s = -1; s <= 1; s++)
              if (y + r >= 0 && y + r < n && x + s >= 0 && x + s < n)
                sum += w[f][k][r + 1][s + 1] * in[k][y + r][x + s];
        A[f][y][x] = sum;
      }
  for (int f = 0; f < q; f++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int k = 0; k < c; k++)
          for (int s = 0; s < 3; s++)
            B[f][y][x] = fmaxf(B[f][y][x], w[f][k][0][s] + (x + s < n ? in[k][y ? y - 1 : n - 1][x + s] : -1));
  for (int i = 0; i < n; i++)
    for (int j = 0; j < q; j++)
      for (int k = 0; k < i; k++)
        S[i][j] += L[i][k] ^ R[k][j];
#pragma endscop
}
