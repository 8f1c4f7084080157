// nestmark: column[4 * n]
enum { HALO = 1 };
struct pair {
  double re, im;
};
static int clamp(int i, int n) {
  if (i >= n)
    return n - 1;
  return i;
}
double f(int n, const int *start, const int *column, struct pair *z, double *now, double *next) {
  double sum = 0;
  int t;
#pragma scop
  for (t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      next[i * n + 1] = now[clamp(i + HALO, n) * n] + now[(i + 1) % n * n];
    double *held = now;
    now = next, next = held;
  }
rows:
  for (int i = 0; i < n; i++) {
    if (z[i].re < 0)
      continue;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += z[column[k]].im;
  }
#pragma endscop
  return sum + t;
}
