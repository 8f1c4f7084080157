// Chaos: an error doubles with each step.
// nestmark: x 0.1..0.9
void logistic(int steps, int n, double x[n]) {
#pragma scop
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++)
      x[i] = 3.99 * x[i] * (1 - x[i]);
#pragma endscop
}
