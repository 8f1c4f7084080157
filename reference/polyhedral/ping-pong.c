// Heat in a plate, with the two time levels in one array
// nestmark: quick steps=4,n=67; standard steps=40,n=2000; full steps=100,n=8192
void ping_pong(int steps, int n, double A[2][n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++)
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[(t + 1) % 2][i][j] =
            0.2 * (A[t % 2][i][j] + A[t % 2][i - 1][j] + A[t % 2][i + 1][j] + A[t % 2][i][j - 1] + A[t % 2][i][j + 1]);
#pragma endscop
}
