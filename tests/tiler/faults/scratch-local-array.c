// A local array that only passes each value on. A copy of it for each point would be n^4 elements.
void square(int n, const double A[n][n], double B[n][n]) {
#pragma scop
  double t[n][n];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      t[i][j] = A[i][j] * A[i][j];
      B[i][j] = t[i][j] + 1;
    }
#pragma endscop
}
