// nestmark: x -1..1
// nestmark: k -2..3
void branches(int n, int least, double x[n], double y[n], float z[n], const int k[n], int q[n], long big[n],
              double best[2]) {
#pragma scop
  double most = -2, t;
  int at = 0;
  for (int i = 0; i < n; i++) // the first assignment changes the condition
    if (x[i] > most) {
      most = x[i];
      at = i;
    }
  best[0] = most;
  best[1] = at;
  for (int i = 0; i < n; i++) {
    if (x[i] > y[i]) {
      t = x[i];
      x[i] = y[i];
      y[i] = t;
    }
    if (k[i]) {
      const int whole = 100 / k[i];
      q[i] = whole + 7 % k[i];
    } else if (least < q[i]) {
      q[i] = least;
    }
    big[i] = (1L << 60) + 1;
    if (x[i] > 0) // no double holds the value that is kept
      big[i] = 9.5 * y[i];
  }
  for (int i = 0; i < n; i++) {
    if (i > 0 && x[i - 1] > 0)
      z[i - 1] += 0.1;
    if (k[i] > 5) // never, so nothing is out of bounds
      y[i + 1] = x[i + 2];
    if (i * i < n)
      q[i]++;
  }
#pragma endscop
}
