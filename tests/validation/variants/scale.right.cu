// It passes.
template <class T> __global__ void kernel(int n, T alpha, const T *x, T *y) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    y[i] = alpha * x[i];
}

void scale(int n, double alpha, const double *x, double *y) {
  kernel<<<1, 64>>>(n, alpha, x, y);
}
