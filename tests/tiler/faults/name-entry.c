// The size has the name of the entry point.
void smooth(int smooth_run, const double x[smooth_run], double y[smooth_run]) {
#pragma scop
  for (int i = 1; i < smooth_run; i++)
    y[i] = 0.5 * (x[i - 1] + x[i]);
#pragma endscop
}
