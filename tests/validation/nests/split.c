// One loop runs to a parameter, and another from it; a third is held back by an array of fixed extent.
void split(int n, int middle, int few, double x[n], double table[20]) {
#pragma scop
  for (int i = 0; i < middle; i++)
    x[i] *= 3;
  for (int i = middle; i < n; i++)
    x[i] *= 5;
  for (int i = 0; i < few; i++)
    table[i] *= 7;
#pragma endscop
}
