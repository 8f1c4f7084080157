// The partial sums stay small in this order, but not in vector lanes.
void alternating(int m, int n, const float A[m][n], float sums[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    sums[i] = 0;
    for (int j = 0; j < n; j++)
      sums[i] += j % 2 ? -A[i][j] : A[i][j];
  }
#pragma endscop
}
