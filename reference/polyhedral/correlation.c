// Pearson's correlation between each pair of m columns, which are standardised in place
// nestmark: quick m=67,n=133; standard m=1200,n=1400; full m=2600,n=3000
#include <math.h>

void correlation(int m, int n, double data[n][m], double corr[m][m], double mean[m], double stddev[m]) {
#pragma scop
  for (int j = 0; j < m; j++) {
    mean[j] = 0;
    for (int i = 0; i < n; i++)
      mean[j] += data[i][j];
    mean[j] /= n;
  }
  for (int j = 0; j < m; j++) {
    stddev[j] = 0;
    for (int i = 0; i < n; i++)
      stddev[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
    stddev[j] = sqrt(stddev[j] / n);
    // A column that hardly varies is left unscaled.
    stddev[j] = stddev[j] <= 0.1 ? 1 : stddev[j];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      data[i][j] -= mean[j];
      data[i][j] /= sqrt(n) * stddev[j];
    }
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < m - 1; i++) {
    corr[i][i] = 1;
    for (int j = i + 1; j < m; j++) {
      corr[i][j] = 0;
      for (int k = 0; k < n; k++)
        corr[i][j] += data[k][i] * data[k][j];
      corr[j][i] = corr[i][j];
    }
  }
  corr[m - 1][m - 1] = 1;
#pragma endscop
}
