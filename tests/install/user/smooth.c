// Its temporary makes the drop-in need scratch memory.
void smooth(int n, const float x[n + 2], float y[n]) {
  float pair[n + 1];
#pragma scop
  for (int i = 0; i <= n; i++)
    pair[i] = x[i] + x[i + 1];
  for (int i = 0; i < n; i++)
    y[i] = pair[i] + pair[i + 1];
#pragma endscop
}
