// Two reacting species on a ring of ghost cells, which loops of their own fill
// nestmark: quick steps=3,n=37,m=67; u 0..1; v 0..0.3
void species(int steps, int n, int m, float u[n + 2][m + 2], float v[n + 2][m + 2]) {
  float lu[n + 2][m + 2], lv[n + 2][m + 2];
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j <= m; j++) {
      u[0][j] = u[n][j];
      u[n + 1][j] = u[1][j];
      v[0][j] = v[n][j];
      v[n + 1][j] = v[1][j];
    }
    for (int i = 1; i <= n; i++) {
      u[i][0] = u[i][m];
      u[i][m + 1] = u[i][1];
      v[i][0] = v[i][m];
      v[i][m + 1] = v[i][1];
    }
    for (int i = 1; i <= n; i++)
      for (int j = 1; j <= m; j++) {
        lu[i][j] = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j];
        lv[i][j] = v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1] - 4 * v[i][j];
      }
    for (int i = 1; i <= n; i++)
      for (int j = 1; j <= m; j++) {
        const float a = u[i][j], b = v[i][j];
        u[i][j] = a + 0.2f * lu[i][j] - a * b * b + 0.04f * (1 - a);
        v[i][j] = b + 0.1f * lv[i][j] + a * b * b - 0.1f * b;
      }
  }
#pragma endscop
}
