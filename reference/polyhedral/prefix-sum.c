// Running totals of a vector
// nestmark: quick n=10007; standard n=16777216; full n=134217728
void prefix_sum(int n, const double x[n], double total[n + 1]) {
#pragma scop
  total[0] = 0;
  for (int i = 0; i < n; i++)
    total[i + 1] = total[i] + x[i];
#pragma endscop
}
