// One D2Q9 step: streaming, then collision
// nestmark: quick n=37; standard n=1500; full n=4096; f 0.09..0.13
void lattice_boltzmann(int n, const double f[9][n][n], double g[9][n][n]) {
#pragma scop
#pragma omp parallel for
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      double here[9], rho = 0, u = 0, v = 0;
      for (int q = 0; q < 9; q++) {
        here[q] = f[q][y - (q / 3 - 1)][x - (q % 3 - 1)];
        rho += here[q];
        u += (q % 3 - 1) * here[q];
        v += (q / 3 - 1) * here[q];
      }
      u /= rho;
      v /= rho;
      for (int q = 0; q < 9; q++) {
        const double along = (q % 3 - 1) * u + (q / 3 - 1) * v;
        const double weight = (q % 3 == 1 ? 4.0 : 1.0) * (q / 3 == 1 ? 4.0 : 1.0) / 36;
        g[q][y][x] =
            here[q] + 0.8 * (weight * rho * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v)) - here[q]);
      }
    }
#pragma endscop
}
