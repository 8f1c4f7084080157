// The nest of which the other files here are variants. They share their global names, as copies of one file would.
// nestmark: quick 1000
void scale(int n, double alpha, const double x[n], double y[n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    y[i] = alpha * x[i];
#pragma endscop
}
