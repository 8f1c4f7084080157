// Three-point Jacobi relaxation: each step sweeps from A to B and back
// nestmark: quick n=1033,tsteps=5; standard n=2000,tsteps=500; full n=67108864,tsteps=50
void jacobi_1d(int tsteps, int n, double A[n], double B[n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      B[i] = 0.33333 * (A[i - 1] + A[i] + A[i + 1]);
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      A[i] = 0.33333 * (B[i - 1] + B[i] + B[i + 1]);
  }
#pragma endscop
}
