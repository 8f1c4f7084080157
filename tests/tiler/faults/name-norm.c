// CUDA has a function called norm, and C has none.
#include <math.h>
void norm(int n, int d, const double P[n][d], double length[n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    double squares = 0;
    for (int k = 0; k < d; k++)
      squares += P[i][k] * P[i][k];
    length[i] = sqrt(squares);
  }
#pragma endscop
}
