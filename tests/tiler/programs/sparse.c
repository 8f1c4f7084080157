// Sparse products within a time loop, a neighbour list, and a dense product whose rows are gathered.
// nestmark: column[5 * n]; value[5 * n]
double sparse(int steps, int n, const int *start, const int *column, const double *value, double *x, double *y,
              const int count[n], const short near[n][8], const double place[n][3], double force[n][3],
              const double A[n][n]) {
  double total = 0;
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int k = start[i]; k < start[i + 1]; k++)
        sum += value[k] * x[column[k]];
      y[i] = sum;
      total += sum;
    }
    for (int i = 0; i < n; i++)
      x[i] = 0.125 * y[i] + 0.5;
  }
  for (int i = 0; i < n; i++)
    for (int k = 0; k < count[i]; k++) {
      const int j = near[i][k];
      double gap[3];
      for (int d = 0; d < 3; d++)
        gap[d] = place[j][d] - place[i][d];
      for (int d = 0; d < 3; d++)
        force[i][d] += gap[d];
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      y[i] += A[near[i][0]][j] * x[j];
#pragma endscop
  return total;
}
