// The two products of a step of biconjugate gradients: q = A p and s = A' r
// nestmark: quick m=133,n=277; standard m=1900,n=2100; full 16384
void bicg(int m, int n, const double A[n][m], double s[m], double q[n], const double p[m], const double r[n]) {
#pragma scop
  for (int j = 0; j < m; j++)
    s[j] = 0;
  for (int i = 0; i < n; i++) {
    q[i] = 0;
    for (int j = 0; j < m; j++) {
      s[j] += r[i] * A[i][j];
      q[i] += A[i][j] * p[j];
    }
  }
#pragma endscop
}
