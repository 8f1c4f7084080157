// A lopsided stencil of radius 2, and then the grid's row maxima
void wide(int tsteps, int n, int m, double A[n][m], double peaks[n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++)
    for (int i = 2; i < n - 2; i++)
      for (int j = m - 3; j >= 2; j--)
        A[i][j] = (A[i - 1][j - 2] + A[i - 2][j + 2] + A[i - 2][j - 2] + A[i][j + 2] + A[i][j - 1] + A[i + 1][j + 2] +
                   A[i + 2][j - 2]) /
                  7;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      peaks[i] = A[i][j] > peaks[i] ? A[i][j] : peaks[i];
#pragma endscop
}
