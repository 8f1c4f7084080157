// G = (A B) (C D), by way of E = A B and F = C D
// nestmark: quick ni=67,nj=71,nk=45,nl=133,nm=37; standard ni=800,nj=900,nk=1000,nl=1100,nm=1200
// nestmark: full ni=1600,nj=1800,nk=2000,nl=2200,nm=2400
void three_mm(int ni, int nj, int nk, int nl, int nm, double E[ni][nj], const double A[ni][nk], const double B[nk][nj],
              double F[nj][nl], const double C[nj][nm], const double D[nm][nl], double G[ni][nl]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++) {
      E[i][j] = 0;
      for (int k = 0; k < nk; k++)
        E[i][j] += A[i][k] * B[k][j];
    }
#pragma omp parallel for
  for (int j = 0; j < nj; j++)
    for (int l = 0; l < nl; l++) {
      F[j][l] = 0;
      for (int m = 0; m < nm; m++)
        F[j][l] += C[j][m] * D[m][l];
    }
#pragma omp parallel for
  for (int i = 0; i < ni; i++)
    for (int l = 0; l < nl; l++) {
      G[i][l] = 0;
      for (int j = 0; j < nj; j++)
        G[i][l] += E[i][j] * F[j][l];
    }
#pragma endscop
}
