// Equal terms are all rounded the same way.
void drift(int m, int n, const float step[m], float total[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    total[i] = 0;
    for (int j = 0; j < n; j++)
      total[i] += step[i];
  }
#pragma endscop
}
