// A string with three time levels in one array, and its energy in each step
// nestmark: quick steps=7,n=670
void string(int steps, int n, double u[3][n], double energy[steps + 1]) {
#pragma scop
  for (int t = 1; t <= steps; t++) {
    energy[t] = 0;
    for (int i = 1; i < n - 1; i++) {
      u[(t + 1) % 3][i] =
          2 * u[t % 3][i] - u[(t + 2) % 3][i] + 0.25 * (u[t % 3][i - 1] - 2 * u[t % 3][i] + u[t % 3][i + 1]);
      energy[t] += u[(t + 1) % 3][i] * u[(t + 1) % 3][i];
    }
  }
#pragma endscop
}
