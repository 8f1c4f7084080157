// Its results are twice too large.
double factor = 2;

void scale(int n, double alpha, double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = factor * alpha * x[i];
}
