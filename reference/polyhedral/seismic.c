// Acoustic waves in three dimensions, to eighth order
// nestmark: quick steps=2,n=29; standard steps=5,n=200; full steps=10,n=768; V 0.05..0.1
void seismic(int steps, int n, float P[n][n][n], float Q[n][n][n], const float V[n][n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int i = 4; i < n - 4; i++)
      for (int j = 4; j < n - 4; j++)
        for (int k = 4; k < n - 4; k++)
          Q[i][j][k] = 2 * P[i][j][k] - Q[i][j][k] +
                       V[i][j][k] * (-8.541667f * P[i][j][k] +
                                     1.6f * (P[i - 1][j][k] + P[i + 1][j][k] + P[i][j - 1][k] + P[i][j + 1][k] +
                                             P[i][j][k - 1] + P[i][j][k + 1]) +
                                     -0.2f * (P[i - 2][j][k] + P[i + 2][j][k] + P[i][j - 2][k] + P[i][j + 2][k] +
                                              P[i][j][k - 2] + P[i][j][k + 2]) +
                                     0.025397f * (P[i - 3][j][k] + P[i + 3][j][k] + P[i][j - 3][k] + P[i][j + 3][k] +
                                                  P[i][j][k - 3] + P[i][j][k + 3]) +
                                     -0.001786f * (P[i - 4][j][k] + P[i + 4][j][k] + P[i][j - 4][k] + P[i][j + 4][k] +
                                                   P[i][j][k - 4] + P[i][j][k + 4]));
#pragma omp parallel for
    for (int i = 4; i < n - 4; i++)
      for (int j = 4; j < n - 4; j++)
        for (int k = 4; k < n - 4; k++)
          P[i][j][k] = 2 * Q[i][j][k] - P[i][j][k] +
                       V[i][j][k] * (-8.541667f * Q[i][j][k] +
                                     1.6f * (Q[i - 1][j][k] + Q[i + 1][j][k] + Q[i][j - 1][k] + Q[i][j + 1][k] +
                                             Q[i][j][k - 1] + Q[i][j][k + 1]) +
                                     -0.2f * (Q[i - 2][j][k] + Q[i + 2][j][k] + Q[i][j - 2][k] + Q[i][j + 2][k] +
                                              Q[i][j][k - 2] + Q[i][j][k + 2]) +
                                     0.025397f * (Q[i - 3][j][k] + Q[i + 3][j][k] + Q[i][j - 3][k] + Q[i][j + 3][k] +
                                                  Q[i][j][k - 3] + Q[i][j][k + 3]) +
                                     -0.001786f * (Q[i - 4][j][k] + Q[i + 4][j][k] + Q[i][j - 4][k] + Q[i][j + 4][k] +
                                                   Q[i][j][k - 4] + Q[i][j][k + 4]));
  }
#pragma endscop
}
