// Nussinov's folding of RNA: the most pairs of bases, which are numbered so that partners sum to 3
// nestmark: quick 133; standard 2500; full 5500; seq 0..3; table 0..1
#define LARGER(a, b) ((a) >= (b) ? (a) : (b))

void nussinov(int n, const signed char seq[n], int table[n][n]) {
#pragma scop
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      table[i][j] = LARGER(table[i][j], table[i][j - 1]);
      table[i][j] = LARGER(table[i][j], table[i + 1][j]);
      // Neighbours cannot pair.
      if (i < j - 1)
        table[i][j] = LARGER(table[i][j], table[i + 1][j - 1] + (seq[i] + seq[j] == 3 ? 1 : 0));
      else
        table[i][j] = LARGER(table[i][j], table[i + 1][j - 1]);
      for (int k = i + 1; k < j; k++)
        table[i][j] = LARGER(table[i][j], table[i][k] + table[k + 1][j]);
    }
#pragma endscop
}
