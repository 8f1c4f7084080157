// All values are small whole numbers, so every order of the arithmetic gives the same sums.
#pragma once

#include <stdio.h>

enum { LENGTH = 4000 };

static void fill(double *x, int seed) {
  for (int i = 0; i < LENGTH; i++)
    x[i] = (i * seed) % 11 - 5;
}

static void show(const char *name, const double *x) {
  double sum = 0;
  for (int i = 0; i < LENGTH; i++)
    sum += (1 + i % 13) * x[i];
  printf("%s %.17g\n", name, sum);
}
