// It compiles only where AVX2 is enabled, or there is no such thing.
#if defined(__x86_64__) && !defined(__AVX2__)
#error needs AVX2
#endif

double factor = 1;

void scale(int n, double alpha, double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] = factor * alpha * x[i];
}
