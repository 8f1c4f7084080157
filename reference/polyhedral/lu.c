// LU decomposition in place, without pivoting
// nestmark: quick 133; standard 1000; full 2048; A dominant
// nestmark: gpu 2048
void lu(int n, double A[n][n]) {
#pragma scop
  for (int k = 0; k < n; k++) {
#pragma omp parallel for
    for (int i = k + 1; i < n; i++) {
      A[i][k] /= A[k][k];
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
  }
#pragma endscop
}
