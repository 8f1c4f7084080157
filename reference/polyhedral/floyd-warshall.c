// The shortest path between every pair of vertices, in place
// nestmark: quick 133; standard 2800; full 5600; path 1..100000
// With no negative cycle, step k leaves the values of row k as they are, so threads may share the rows.
void floyd_warshall(int n, int path[n][n]) {
#pragma scop
  for (int k = 0; k < n; k++)
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        path[i][j] = path[i][j] < path[i][k] + path[k][j] ? path[i][j] : path[i][k] + path[k][j];
#pragma endscop
}
