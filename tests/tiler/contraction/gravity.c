// A double factor brings products that no float holds back to about 1e32
// nestmark: A 1e20..2e20; B 1e20..2e20
void gravity(int n, int m, int p, const float A[n][p], const float B[p][m], float C[n][m]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += 6.674e-11 * A[i][k] * B[k][j];
#pragma endscop
}
