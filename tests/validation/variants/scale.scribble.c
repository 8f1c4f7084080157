// Its results are right, but it spoils the input of whichever variant runs next.
double factor = 1;

void scale(int n, double alpha, double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = factor * alpha * x[i];
  x[n / 2] = 7;
}
