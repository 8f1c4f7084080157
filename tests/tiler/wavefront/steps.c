// Householder's reflections, which look right; Gram and Schmidt's along rows, which looks left; and a falling chain
// nestmark: quick m=133,n=67; A -1..1; V -1..1
#include <math.h>

void steps(int m, int n, double A[m + n][n], double V[n][m + n], double R[n][n], double y[m]) {
#pragma scop
  for (int k = 0; k < n; k++) {
    double squares = 0;
    for (int i = k; i < m + n; i++)
      squares += A[i][k] * A[i][k];
    double norm = A[k][k] > 0 ? -sqrt(squares) : sqrt(squares);
    double scale = 1 / (squares - norm * A[k][k]);
    A[k][k] -= norm;
    for (int j = k + 1; j < n; j++) {
      double along = 0;
      for (int i = k; i < m + n; i++)
        along += A[i][k] * A[i][j];
      for (int i = k; i < m + n; i++)
        A[i][j] -= scale * along * A[i][k];
    }
  }
  for (int j = 0; j < n; j++) {
    double v[m + n];
    for (int i = 0; i < m + n; i++)
      v[i] = V[j][i];
    for (int k = 0; k < j; k++) {
      R[k][j] = 0;
      for (int i = 0; i < m + n; i++)
        R[k][j] += V[k][i] * v[i];
      for (int i = 0; i < m + n; i++)
        v[i] -= R[k][j] * V[k][i];
    }
    double squares = 0;
    for (int i = 0; i < m + n; i++)
      squares += v[i] * v[i];
    for (int i = 0; i < m + n; i++)
      V[j][i] = v[i] / sqrt(squares);
  }
  for (int t = n; t > 0; t--) {
    double largest = 0;
    for (int i = 0; i < m; i++)
      largest = fmax(largest, fabs(y[i]));
    for (int i = 0; i < m / 2; i++) {
      double low = y[i];
      y[i] = (y[m - 1 - i] + t) / (1 + largest);
      y[m - 1 - i] = low / 2;
    }
  }
#pragma endscop
}
