// Cholesky's factorisation of a lower triangle, row by row, and of an upper one, pivot by pivot
// nestmark: A dominant; R dominant
#include <math.h>

void cholesky(int n, double A[n][n], double R[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[j][k];
      A[i][j] /= A[j][j];
    }
    for (int k = 0; k < i; k++)
      A[i][i] -= A[i][k] * A[i][k];
    A[i][i] = sqrt(A[i][i]);
  }
  for (int k = 0; k < n; k++) {
    R[k][k] = sqrt(R[k][k]);
    for (int j = k + 1; j < n; j++)
      R[k][j] /= R[k][k];
    for (int i = k + 1; i < n; i++)
      for (int j = i; j < n; j++)
        R[i][j] -= R[k][i] * R[k][j];
  }
#pragma endscop
}
