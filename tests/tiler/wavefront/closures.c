// Shortest paths with negative cycles, by columns; and with the next vertex, and a distance that is read early
// nestmark: quick 133; D -1..99; E -1..99; next 0..99
void closures(int n, float D[n][n], double E[n][n], int next[n][n]) {
#pragma scop
  for (int k = 1; k < n; k++)
    for (int j = 1; j < n; j++)
      for (int i = 1; i < n; i++)
        if (D[i][k] + 0.5f * D[k][j] < D[i][j] && D[i][j] > -1000)
          D[i][j] = D[i][k] + 0.5f * D[k][j];
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++) {
      const double to_pivot = E[i][k];
      for (int j = 0; j < n; j++)
        if (to_pivot + 0.5 * E[k][j] < E[i][j]) {
          E[i][j] = E[i][k] + 0.5 * E[k][j];
          next[i][j] = next[i][k] + k;
        }
    }
#pragma endscop
}
