// A = Q R by modified Gram-Schmidt, which needs at least as many rows as columns
// nestmark: quick m=133,n=67; standard m=1200,n=1000; full m=2600,n=2000; A -1..1
#include <math.h>

void gramschmidt(int m, int n, double A[m][n], double R[n][n], double Q[m][n]) {
#pragma scop
  for (int k = 0; k < n; k++) {
    double squares = 0;
    for (int i = 0; i < m; i++)
      squares += A[i][k] * A[i][k];
    R[k][k] = sqrt(squares);
    for (int i = 0; i < m; i++)
      Q[i][k] = A[i][k] / R[k][k];
#pragma omp parallel for
    for (int j = k + 1; j < n; j++) {
      R[k][j] = 0;
      for (int i = 0; i < m; i++)
        R[k][j] += Q[i][k] * A[i][j];
      for (int i = 0; i < m; i++)
        A[i][j] -= Q[i][k] * R[k][j];
    }
  }
#pragma endscop
}
