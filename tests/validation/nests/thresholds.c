// Each kind of jump that a rounding can decide. The first row of A has none before it.
#include <math.h>

void thresholds(int m, int n, const float A[m][n], float chosen[m], float stepped[m], int counted[m], float guarded[m],
                float copied[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++)
      sum += A[i][j];
    const float fraction = 128 * sum - floorf(128 * sum);
    chosen[i] = fraction > 0.5f && sum > 0 ? A[i][0] : -A[i][0];
    stepped[i] = floorf(128 * sum);
    counted[i] = (int)(128 * sum);
    if (fraction < 0.75f) {
      const float twice = 2 * A[i][1];
      guarded[i] += twice;
      copied[i] = twice;
    } else if (sum < 0)
      guarded[i] = A[i - 1][0];
  }
#pragma endscop
}
