// x1 += A y1 and x2 += A' y2
// nestmark: quick 277; standard 4000; full 16384
// nestmark: gpu 6144
void mvt(int n, double x1[n], double x2[n], const double y_1[n], const double y_2[n], const double A[n][n]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x1[i] += A[i][j] * y_1[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      x2[j] += A[i][j] * y_2[i];
#pragma endscop
}
