// Library functions, an infinity, and a local array for each row.
// nestmark: X -30..30
#include <math.h>

void softmax(int m, int n, const float X[m][n], float Y[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    float weight[n];
    float largest = -INFINITY;
    float sum = 0;
    for (int j = 0; j < n; j++) {
      const float next = fmaxf(largest, X[i][j]);
      sum = sum * expf(largest - next) + expf(X[i][j] - next);
      largest = next;
    }
    for (int j = n - 1; j >= 0; j--)
      weight[j] = expf(X[i][j] - largest);
    for (int j = 0; j < n; j++)
      Y[i][j] = weight[j] / sum;
  }
#pragma endscop
}
