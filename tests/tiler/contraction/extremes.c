// The source's terms are all in range, but their factors, multiplied in another order, are not
// nestmark: huge 1e200; tiny 1e-200; small 1e-20; H 1e200..2e200; T 1e-200..2e-200; F 1e19..1.5e19; G 1e-25..2e-25
// nestmark: under 1e-200..2e-200; low 1e-30..2e-30; weighted 1e-30..2e-30; faint 1e-200..2e-200; scaled 1e-3..2e-3
void extremes(int n, int m, int p, double huge, double tiny, float small, const double H[n + p][m + p],
              const double T[n + p][m + p], const float F[n + p][m + p], const float G[n + p][m + p], double over[n][m],
              double under[n][m], double twice[n][m], double faint[n][m], float mean[n][m], float low[n][m],
              float weighted[n][m], float scaled[n][m]) {
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      scaled[i][j] = scaled[i][j] / 1e-39F * 1e-10F;
      for (int k = 0; k < p; k++) {
        over[i][j] += tiny * H[i][k] * H[k][j];
        under[i][j] += T[i][k] * (huge * T[k][j]);
        twice[i][j] += tiny * H[i][k] * (H[k][j] / huge);
        faint[i][j] += huge * T[i][k] * T[i][0] * (T[k][j] * huge);
        mean[i][j] += F[i][k] * F[k][j] / 1000;
        low[i][j] += G[i][k] / small * G[k][j];
        weighted[i][j] += G[i][k] * F[k][j] * G[0][k];
        scaled[i][j] += F[i][k] * F[k][j] * 1e-10F;
      }
    }
#pragma endscop
}
