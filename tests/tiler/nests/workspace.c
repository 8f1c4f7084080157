// Parameters that serve as work space. `row` ends with values of several trips and statements, and keeps its first
// element. `carry` is read before it is written, so it is none.
void workspace(int n, int m, double A[n][m], double B[n][m], double row[m], double carry[m], double sum[1]) {
#pragma scop
  for (int i = n - 1; i >= 0; i--) {
    for (int j = 1; j < m; j++)
      if (j <= i + 1)
        row[j] = 2 * A[i][j];
    for (int j = 2; j < m; j += 2)
      if (j <= i + 1)
        row[j] += row[j - 1];
    sum[0] = 0;
    for (int j = 1; j < m; j++)
      if (j <= i + 1)
        sum[0] += row[j];
    for (int j = 1; j < m; j++)
      if (j <= i + 1)
        A[i][j] = row[j] - sum[0];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      B[i][j] -= carry[j];
      carry[j] = A[i][j];
    }
#pragma endscop
}
