// A weather model's horizontal diffusion: a Laplacian, two limited fluxes and their divergence
// nestmark: quick nz=3,n=37; standard nz=60,n=256; full nz=128,n=1024
void diffusion(int nz, int n, const double in[nz][n][n], const double c[nz][n][n], double out[nz][n][n]) {
#pragma scop
  double lap[nz][n][n], fx[nz][n][n], fy[nz][n][n];
#pragma omp parallel for
  for (int k = 0; k < nz; k++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        lap[k][i][j] = 4 * in[k][i][j] - in[k][i - 1][j] - in[k][i + 1][j] - in[k][i][j - 1] - in[k][i][j + 1];
    for (int i = 1; i < n - 2; i++)
      for (int j = 1; j < n - 2; j++) {
        const double dx = lap[k][i + 1][j] - lap[k][i][j], dy = lap[k][i][j + 1] - lap[k][i][j];
        fx[k][i][j] = dx * (in[k][i + 1][j] - in[k][i][j]) > 0 ? 0 : dx;
        fy[k][i][j] = dy * (in[k][i][j + 1] - in[k][i][j]) > 0 ? 0 : dy;
      }
    for (int i = 2; i < n - 2; i++)
      for (int j = 2; j < n - 2; j++)
        out[k][i][j] = in[k][i][j] - c[k][i][j] * (fx[k][i][j] - fx[k][i - 1][j] + fy[k][i][j] - fy[k][i][j - 1]);
  }
#pragma endscop
}
