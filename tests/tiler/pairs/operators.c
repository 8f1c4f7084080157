// Routes of two legs with the loops in another order; the nearest code word with its number; and a triangle of
// distances between bytes, whose depth runs backwards
#include <math.h>
#include <stdlib.h>

void operators(int n, int m, int d, const float A[n][d], const float B[d][m], float C[n][m], const double P[n][d],
               const double Q[m][d], const double limit[n][m], int best[n][m], const unsigned char U[n][d],
               short far[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int k = 0; k < d; k++)
      for (int j = 0; j < m; j++)
        C[i][j] = fminf(A[i][k] + B[k][j], C[i][j]);
  for (int j = 1; j < m; j++)
    for (int i = 0; i < n; i++) {
      double least = limit[i][j];
      best[i][j] = -1;
      for (int k = 2; k < d; k++) {
        double gap = P[i][k] - Q[j][k];
        gap *= gap;
        best[i][j] = gap < least ? k + i : best[i][j];
        least = gap < least ? gap : least;
      }
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      int sum = 0;
      for (int k = d - 1; k >= 0; k--)
        sum = sum / 2 + abs(U[i][k] - U[j][k]);
      far[i][j] = (short)sum;
    }
#pragma endscop
}
