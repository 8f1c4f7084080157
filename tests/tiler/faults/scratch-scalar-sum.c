// A short sum for each pair of points, which belongs in a register.
#include <math.h>
void potential(int n, const double x[n][3], double u[n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double r2 = 0.01;
      for (int k = 0; k < 3; k++)
        r2 += (x[i][k] - x[j][k]) * (x[i][k] - x[j][k]);
      u[i] += 1 / sqrt(r2);
    }
#pragma endscop
}
