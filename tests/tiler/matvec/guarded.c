// Whether there is a matrix, and how wide it is, depends on the sizes.
void guarded(int m, int n, const double A[m][n], const double x[n], double y[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    y[i] = 1;
    if (m > 3)
      for (int j = 1; j < n && j < 2 * m; j++)
        y[i] += A[i][j] * x[j];
  }
#pragma endscop
}
