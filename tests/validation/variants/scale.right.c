// It passes.
double factor = 1;

void scale(int n, double alpha, double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = factor * alpha * x[i];
}
