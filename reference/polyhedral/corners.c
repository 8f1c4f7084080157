// Harris's corner strength: gradients, their products, box sums and a determinant
// nestmark: quick h=37,w=67; standard h=2160,w=3840; full h=16384,w=16384
// nestmark: gpu 6144
void corners(int h, int w, const float image[h][w], float strength[h][w]) {
#pragma scop
  float gx[h][w], gy[h][w];
#pragma omp parallel for
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      gx[y][x] = image[y - 1][x + 1] - image[y - 1][x - 1] + 2 * (image[y][x + 1] - image[y][x - 1]) +
                 image[y + 1][x + 1] - image[y + 1][x - 1];
      gy[y][x] = image[y + 1][x - 1] - image[y - 1][x - 1] + 2 * (image[y + 1][x] - image[y - 1][x]) +
                 image[y + 1][x + 1] - image[y - 1][x + 1];
    }
#pragma omp parallel for
  for (int y = 2; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      float xx = 0, xy = 0, yy = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          xx += gx[y + dy][x + dx] * gx[y + dy][x + dx];
          xy += gx[y + dy][x + dx] * gy[y + dy][x + dx];
          yy += gy[y + dy][x + dx] * gy[y + dy][x + dx];
        }
      strength[y][x] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
    }
#pragma endscop
}
