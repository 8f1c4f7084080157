// Sums of like terms, which lie the closer together the longer they are.
void row_sums(int m, int n, const float A[m][n], float sums[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++)
      sum += A[i][j];
    sums[i] = sum;
  }
#pragma endscop
}
