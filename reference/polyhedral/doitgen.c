// Each row of a tensor times the matrix C4, in place, by way of one row `sum`
// nestmark: quick nr=7,nq=11,np=37; standard nr=150,nq=140,np=160; full nr=250,nq=220,np=270
void doitgen(int nr, int nq, int np, double A[nr][nq][np], const double C4[np][np], double sum[np]) {
#pragma scop
  for (int r = 0; r < nr; r++)
    for (int q = 0; q < nq; q++) {
      for (int p = 0; p < np; p++) {
        sum[p] = 0;
        for (int s = 0; s < np; s++)
          sum[p] += A[r][q][s] * C4[s][p];
      }
      for (int p = 0; p < np; p++)
        A[r][q][p] = sum[p];
    }
#pragma endscop
}
