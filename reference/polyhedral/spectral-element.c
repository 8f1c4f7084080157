// The gradient within each element of a spectral-element mesh
// nestmark: quick count=7; standard count=16384; full count=262144
void spectral_element(int count, const double D[8][8], const double u[count][8][8][8], double ur[count][8][8][8],
                      double us[count][8][8][8], double ut[count][8][8][8]) {
#pragma scop
#pragma omp parallel for
  for (int e = 0; e < count; e++)
    for (int k = 0; k < 8; k++)
      for (int j = 0; j < 8; j++)
        for (int i = 0; i < 8; i++) {
          double r = 0, s = 0, t = 0;
          for (int l = 0; l < 8; l++) {
            r += D[i][l] * u[e][k][j][l];
            s += D[j][l] * u[e][k][l][i];
            t += D[k][l] * u[e][l][j][i];
          }
          ur[e][k][j][i] = r;
          us[e][k][j][i] = s;
          ut[e][k][j][i] = t;
        }
#pragma endscop
}
