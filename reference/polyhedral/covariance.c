// The sample covariance of each pair of m columns, which are centred in place
// nestmark: quick m=67,n=133; standard m=1200,n=1400; full m=2600,n=3000
void covariance(int m, int n, double data[n][m], double cov[m][m], double mean[m]) {
#pragma scop
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += data[i][j];
    mean[j] /= n;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      data[i][j] -= mean[j];
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < m; i++)
    for (int j = i; j < m; j++) {
      cov[i][j] = 0;
      for (int k = 0; k < n; k++)
        cov[i][j] += data[k][i] * data[k][j];
      cov[i][j] /= n - 1.0;
      cov[j][i] = cov[i][j];
    }
#pragma endscop
}
