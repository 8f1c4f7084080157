// The width of a halo and an offset are parameters.
void halo(int n, int h, int offset, const double in[n + offset], double out[n]) {
#pragma scop
  for (int i = h; i < n - h; i++)
    out[i] = in[offset + i - h] + in[offset + i + h];
#pragma endscop
}
