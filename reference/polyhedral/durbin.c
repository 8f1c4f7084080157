// Durbin's recursion for the Yule-Walker equations: T y = -r, where T is the Toeplitz matrix of 1 and r
// nestmark: quick 133; standard 2000; full 2000; r -0.002..0.002
void durbin(int n, const double r[n], double y[n]) {
#pragma scop
  double z[n], reflection = -r[0], residual = 1;
  y[0] = -r[0];
  for (int k = 1; k < n; k++) {
    residual *= 1 - reflection * reflection;
    double sum = 0;
    for (int i = 0; i < k; i++)
      sum += r[k - 1 - i] * y[i];
    reflection = -(r[k] + sum) / residual;
    for (int i = 0; i < k; i++)
      z[i] = y[i] + reflection * y[k - 1 - i];
    for (int i = 0; i < k; i++)
      y[i] = z[i];
    y[k] = reflection;
  }
#pragma endscop
}
