// The same sums twice. The analysis takes the first in strips, and the second, whose bound names j, one at a time.
void columns(int m, int n, const double A[m][n], double in_strips[n], double singly[n]) {
#pragma scop
  for (int j = n - 1; j >= 0; j--) {
    double sum = A[0][j];
    for (int i = 1; i < m; i++)
      sum += A[i][j] * A[i - 1][j];
    in_strips[j] = sum / 3;
  }
  for (int j = 0; j < n; j++) {
    double sum = A[0][j];
    for (int i = 1; i + j < m + j; i++)
      sum += A[i][j] * A[i - 1][j];
    singly[j] = sum / 3;
  }
#pragma endscop
}
