// L x = b by forward substitution
// nestmark: quick 277; standard 2000; full 16384; L dominant
void trisolv(int n, const double L[n][n], double x[n], const double b[n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++)
      x[i] -= L[i][j] * x[j];
    x[i] /= L[i][i];
  }
#pragma endscop
}
