// Sound in a medium of varying speed: fourth order, single precision, three time levels, a point source and receivers
// nestmark: quick steps=6,n=150,m=170; c2 0..0.1
void acoustic(int steps, int n, int m, float u[n][m], float old[n][m], const float c2[n][m], const float wavelet[steps],
              float traces[steps][m]) {
  float next[n][m];
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 2; i < n - 2; i++)
      for (int j = 2; j < m - 2; j++) {
        const float near = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
        const float far = u[i - 2][j] + u[i + 2][j] + u[i][j - 2] + u[i][j + 2];
        next[i][j] = 2 * u[i][j] - old[i][j] + c2[i][j] * (4.0f / 3 * near - 1.0f / 12 * far - 5 * u[i][j]);
      }
    if (n > 4 && m > 4)
      next[n / 2][m / 2] += wavelet[t];
    for (int i = 2; i < n - 2; i++)
      for (int j = 2; j < m - 2; j++) {
        old[i][j] = u[i][j];
        u[i][j] = next[i][j];
      }
    for (int j = 0; j < m && n > 3; j++)
      traces[t][j] = u[3][j] - u[2][j];
  }
#pragma endscop
}
