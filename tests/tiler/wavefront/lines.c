// Independent lines: along rows with a local array, down columns with the lines innermost, and along a middle axis
// nestmark: quick m=37,n=67; D 3..4
void lines(int m, int n, const double D[m][n], double X[m][n], float Y[n][m], const unsigned char P[3][n][m],
           float Q[3][n][m], const float gain[n], float last[3][m]) {
#pragma scop
  for (int s = 0; s < m; s++) {
    double upper[n];
    for (int i = 0; i < n; i++) {
      const double pivot = i > 0 ? D[s][i] - upper[i - 1] : D[s][i];
      upper[i] = 1 / pivot;
      if (i > 0)
        X[s][i] -= X[s][i - 1];
      else
        X[s][i] += 1;
      X[s][i] /= pivot;
    }
    for (int i = n - 2; i >= 0; i--)
      X[s][i] -= upper[i] * X[s][i + 1];
  }
  for (int i = n - 4; i >= 1; i--)
    for (int s = 1; s < m; s++) {
      Y[i][s] = 0.25f * (Y[i + 1][s] - Y[i + 3][s]) + Y[i - 1][s] * gain[i];
      Y[i - 1][s] -= Y[i][s] / 8;
    }
  for (int c = 0; c < 3; c++)
    for (int s = 0; s < m; s++) {
      float state[2];
      state[0] = 0;
      state[1] = 1;
      for (int i = 0; i < n; i++) {
        Q[c][i][s] = state[0] + P[c][i][s];
        state[0] = state[1] - 0.5f * Q[c][i][s];
        state[1] = 0.25f * Q[c][i][s] + last[c][s];
        last[c][s] = state[1] / 4;
      }
    }
#pragma endscop
}
