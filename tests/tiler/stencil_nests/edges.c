// Edges in an image of bytes: a blur with clamped edges, gradients over short loops, and the strongest of a cross
// nestmark: quick h=37,w=67
#include <stdlib.h>
void strong_edges(int h, int w, const unsigned char image[h][w], int size[h][w], short edges[h][w], long total[1]) {
  int blur[h][w];
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int sum = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          sum += image[y + dy < 0 ? 0 : y + dy >= h ? h - 1 : y + dy][x + dx < 0 ? 0 : x + dx >= w ? w - 1 : x + dx];
      blur[y][x] = sum / 9;
    }
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      size[y][x] = abs(blur[y][x + 1] - blur[y][x - 1]) + abs(blur[y + 1][x] - blur[y - 1][x]);
  for (int y = 1; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      edges[y][x] = size[y][x] >= size[y][x - 1] && size[y][x] >= size[y - 1][x] ? size[y][x] : 0;
      total[0] += edges[y][x];
    }
#pragma endscop
}
