// Attention: a product, a softmax and a product
// nestmark: quick heads=2,n=37,d=8; standard heads=4,n=1024,d=64; full heads=16,n=4096,d=64; Q -0.5..0.5; K -0.5..0.5
#include <math.h>

void attention(int heads, int n, int d, const float Q[heads][n][d], const float K[heads][n][d],
               const float V[heads][n][d], float O[heads][n][d]) {
#pragma scop
  for (int h = 0; h < heads; h++)
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
      float weight[n], total = 0;
      for (int j = 0; j < n; j++) {
        float score = 0;
        for (int k = 0; k < d; k++)
          score += Q[h][i][k] * K[h][j][k];
        weight[j] = expf(score);
        total += weight[j];
      }
      for (int k = 0; k < d; k++) {
        float sum = 0;
        for (int j = 0; j < n; j++)
          sum += weight[j] * V[h][j][k];
        O[h][i][k] = sum / total;
      }
    }
#pragma endscop
}
