// Calls the tiled distances.c, to find which of some points on a line is nearest to another.
#include "device.h"
#include "distances.h"

enum { POINTS = 1000, DIMENSIONS = 3 };

int main(void) {
  float(*target)[DIMENSIONS] = allocate(sizeof *target);
  float(*points)[DIMENSIONS] = allocate(POINTS * sizeof *points);
  float *distance = allocate(POINTS * sizeof *distance);
  target[0][0] = 700;
  target[0][1] = 3;
  target[0][2] = 4;
  for (int i = 0; i < POINTS; i++)
    points[i][0] = (float)i;

  // The casts let this one call fit both targets: the GPU's takes flat pointers.
  distances(1, POINTS, DIMENSIONS, (void *)target, (void *)points, (void *)distance);

  int nearest = 0;
  for (int i = 1; i < POINTS; i++)
    if (distance[i] < distance[nearest])
      nearest = i;
  printf("point %d, at a distance of %g\n", nearest, distance[nearest]);
  release(target);
  release(points);
  release(distance);
  return 0;
}
