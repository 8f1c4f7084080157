// Reads whose values go nowhere, or not always; and a scalar that only a dead subscript uses.
// nestmark: shift 3
void dead_reads(int n, int m, int k, int shift, const double a[n], const double c[k], double b[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    const double unused = c[i + shift];
    const double sometimes = a[i];
    (void)unused;
    b[i] = i < n ? sometimes : 0;
  }
#pragma endscop
}
