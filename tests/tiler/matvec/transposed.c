// y = A A' x: the rows' sums need those of whole columns, so the matrix is read twice
void transposed(int m, int n, const double A[m][n], const double x[m], double y[m]) {
  double t[n];
#pragma scop
  for (int i = 0; i < m; i++)
    y[i] = 0;
  for (int j = 0; j < n; j++) {
    t[j] = 0;
    for (int i = 0; i < m; i++)
      t[j] += A[i][j] * x[i];
    for (int i = 0; i < m; i++)
      y[i] += A[i][j] * t[j];
  }
#pragma endscop
}
