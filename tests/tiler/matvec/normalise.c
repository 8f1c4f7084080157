// Scales each row to unit length, totals the columns of the result, and finds the mean of those totals
#include <math.h>

void normalise(int m, int n, double A[m][n], double length[m], double total[n], double mean[1]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    length[i] = 1e-30;
    for (int j = 0; j < n; j++)
      length[i] += A[i][j] * A[i][j];
    length[i] = length[i] > 0 ? sqrt(length[i]) : 1;
  }
  for (int j = n - 1; j >= 0; j--) {
    total[j] = 0;
    for (int i = 0; i < m; i++) {
      A[i][j] /= length[i];
      total[j] += A[i][j];
    }
  }
  for (int j = 0; j < n; j++)
    mean[0] += total[j] / n;
#pragma endscop
}
