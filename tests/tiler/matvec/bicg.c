// The two products of a BiCG step, in one loop
void bicg(int m, int n, const double A[n][m], double s[m], double q[n], const double p[m], const double r[n]) {
#pragma scop
  for (int i = 0; i < m; i++)
    s[i] = 0;
  for (int i = 0; i < n; i++) {
    q[i] = 0;
    for (int j = 0; j < m; j++) {
      const double a = A[i][j];
      s[j] = s[j] + r[i] * a;
      q[i] = q[i] + a * p[j];
    }
  }
#pragma endscop
}
