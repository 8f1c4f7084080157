// A 3 x 3 convolution layer with its rectifier
// nestmark: quick images=2,channels=5,filters=7,n=13; standard images=4,channels=64,filters=64,n=56
// nestmark: full images=64,channels=128,filters=128,n=56; w -1..1
#include <math.h>

void convolution(int images, int channels, int filters, int n, const float in[images][channels][n + 2][n + 2],
                 const float w[filters][channels][3][3], float out[images][filters][n][n]) {
#pragma scop
  for (int b = 0; b < images; b++)
#pragma omp parallel for
    for (int f = 0; f < filters; f++)
      for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
          float sum = 0;
          for (int c = 0; c < channels; c++)
            for (int r = 0; r < 3; r++)
              for (int s = 0; s < 3; s++)
                sum += w[f][c][r][s] * in[b][c][y + r][x + s];
          out[b][f][y][x] = fmaxf(sum, 0);
        }
#pragma endscop
}
