// A sum in loops with long steps, whose counters span far more than their iterations; and a row for each point.
void buffers(int n, const double A[n][n], double B[n][n], double C[n][n]) {
#pragma scop
  for (int i = 0; i < 1000 * n; i += 1000)
    for (int j = 0; j < 1000 * n; j += 1000) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += A[i / 1000][k] * k;
      B[i / 1000][j / 1000] = sum * j;
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double row[n];
      for (int k = 0; k < n; k++)
        row[k] = A[i][k] - A[j][k];
      for (int k = 0; k < n; k++)
        C[i][j] += row[k] * row[n - 1 - k];
    }
#pragma endscop
}
