// D = alpha A B C + beta D, by way of tmp = alpha A B
// nestmark: quick ni=67,nj=71,nk=45,nl=133; standard 800; full 4096
// nestmark: gpu 1408
void two_mm(int ni, int nj, int nk, int nl, double alpha, double beta, double tmp[ni][nj], const double A[ni][nk],
            const double B[nk][nj], const double C[nj][nl], double D[ni][nl]) {
#pragma scop
#pragma omp parallel for
  for (int i = 0; i < ni; i++) {
    for (int j = 0; j < nj; j++)
      tmp[i][j] = 0;
    for (int k = 0; k < nk; k++)
      for (int j = 0; j < nj; j++)
        tmp[i][j] += alpha * A[i][k] * B[k][j];
  }
#pragma omp parallel for
  for (int i = 0; i < ni; i++) {
    for (int l = 0; l < nl; l++)
      D[i][l] *= beta;
    for (int j = 0; j < nj; j++)
      for (int l = 0; l < nl; l++)
        D[i][l] += tmp[i][j] * C[j][l];
  }
#pragma endscop
}
