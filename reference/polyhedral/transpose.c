// A matrix, transposed
// nestmark: quick m=67,n=133; standard m=4000,n=4000; full m=16384,n=16384
// nestmark: gpu 6144
void transpose(int m, int n, const float A[m][n], float B[n][m]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      B[j][i] = A[i][j];
#pragma endscop
}
