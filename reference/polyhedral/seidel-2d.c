// Nine-point Gauss-Seidel relaxation, in place
// nestmark: quick n=133,tsteps=5; standard n=1000,tsteps=20; full n=4000,tsteps=20
// nestmark: gpu n=4000,tsteps=10
void seidel_2d(int tsteps, int n, double A[n][n]) {
#pragma scop
  for (int t = 0; t < tsteps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = (A[i - 1][j - 1] + A[i - 1][j] + A[i - 1][j + 1] + A[i][j - 1] + A[i][j] + A[i][j + 1] +
                   A[i + 1][j - 1] + A[i + 1][j] + A[i + 1][j + 1]) /
                  9.0;
#pragma endscop
}
