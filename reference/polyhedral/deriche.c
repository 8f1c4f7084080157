// Deriche's recursive smoothing of an image: forwards and backwards along each axis
// nestmark: quick w=67,h=133; standard w=4096,h=2160; full w=7680,h=4320; alpha 0.25
#include <math.h>

void deriche(int w, int h, float alpha, const float in[w][h], float out[w][h], float forward[w][h],
             float backward[w][h]) {
#pragma scop
  const float decay = expf(-alpha), b1 = 2 * decay, b2 = -decay * decay;
  const float gain = (1 - decay) * (1 - decay) / (1 + 2 * alpha * decay + b2);
  const float a1 = gain, a2 = gain * decay * (alpha - 1), a3 = gain * decay * (alpha + 1), a4 = gain * b2;
#pragma omp parallel for
  for (int i = 0; i < w; i++) {
    float x1 = 0, y1 = 0, y2 = 0;
    for (int j = 0; j < h; j++) {
      forward[i][j] = a1 * in[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = in[i][j];
      y2 = y1;
      y1 = forward[i][j];
    }
  }
#pragma omp parallel for
  for (int i = 0; i < w; i++) {
    float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (int j = h - 1; j >= 0; j--) {
      backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = in[i][j];
      y2 = y1;
      y1 = backward[i][j];
    }
  }
  for (int i = 0; i < w; i++)
    for (int j = 0; j < h; j++)
      out[i][j] = forward[i][j] + backward[i][j];
#pragma omp parallel for
  for (int j = 0; j < h; j++) {
    float x1 = 0, y1 = 0, y2 = 0;
    for (int i = 0; i < w; i++) {
      forward[i][j] = a1 * out[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = out[i][j];
      y2 = y1;
      y1 = forward[i][j];
    }
  }
#pragma omp parallel for
  for (int j = 0; j < h; j++) {
    float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (int i = w - 1; i >= 0; i--) {
      backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = out[i][j];
      y2 = y1;
      y1 = backward[i][j];
    }
  }
  for (int i = 0; i < w; i++)
    for (int j = 0; j < h; j++)
      out[i][j] = forward[i][j] + backward[i][j];
#pragma endscop
}
