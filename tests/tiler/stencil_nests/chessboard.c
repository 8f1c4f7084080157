// Gauss-Seidel on a chessboard, counting the steps down, with the largest value of each
#include <math.h>
void chessboard(int steps, int n, int m, float u[n][m], const float f[n][m], float peak[steps + 1]) {
#pragma scop
  for (int t = steps; t > 0; t--) {
    const float weight = 0.25f / (1 + t);
    float largest = 0;
    for (int colour = 0; colour < 2; colour++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1 + (i + colour) % 2; j < m - 1; j += 2) {
          u[i][j] = weight * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) + f[i][j];
          largest = fmaxf(largest, fabsf(u[i][j]));
        }
    peak[t] = 2 * largest;
  }
#pragma endscop
}
