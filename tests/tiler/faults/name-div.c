// Valid C, since it includes no header; but the output includes stdlib.h, which has a div.
void div(int n, const double u[n][n], const double v[n][n], double d[n][n]) {
#pragma scop
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      d[i][j] = (u[i][j] - u[i - 1][j]) + (v[i][j] - v[i][j - 1]);
#pragma endscop
}
