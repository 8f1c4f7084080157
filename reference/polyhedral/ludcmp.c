// A x = b by Doolittle's factorisation in place, without pivoting, then L y = b and U x = y
// nestmark: quick 133; standard 2000; full 4000; A dominant
void ludcmp(int n, double A[n][n], const double b[n], double x[n], double y[n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double rest = A[i][j];
      for (int k = 0; k < j; k++)
        rest -= A[i][k] * A[k][j];
      A[i][j] = rest / A[j][j];
    }
#pragma omp parallel for
    for (int j = i; j < n; j++) {
      double rest = A[i][j];
      for (int k = 0; k < i; k++)
        rest -= A[i][k] * A[k][j];
      A[i][j] = rest;
    }
  }
  for (int i = 0; i < n; i++) {
    double rest = b[i];
    for (int j = 0; j < i; j++)
      rest -= A[i][j] * y[j];
    y[i] = rest;
  }
  for (int i = n - 1; i >= 0; i--) {
    double rest = y[i];
    for (int j = i + 1; j < n; j++)
      rest -= A[i][j] * x[j];
    x[i] = rest / A[i][i];
  }
#pragma endscop
}
