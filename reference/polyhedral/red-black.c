// Gauss-Seidel in the order of a chessboard
// nestmark: quick steps=3,n=67; standard steps=20,n=2000; full steps=50,n=8192
void red_black(int steps, int n, double U[n][n], const double F[n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++)
    for (int colour = 0; colour < 2; colour++)
#pragma omp parallel for
      for (int i = 1; i < n - 1; i++)
        for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
          U[i][j] = 0.25 * (U[i - 1][j] + U[i + 1][j] + U[i][j - 1] + U[i][j + 1] + 0.01 * F[i][j]);
#pragma endscop
}
