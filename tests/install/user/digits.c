// Each digit of the result comes from one of the places where a CMake project sets a macro.
#include "ones.h"

#ifndef TENS
#define TENS 0
#endif
#ifndef HUNDREDS
#define HUNDREDS 0
#endif
#ifndef THOUSANDS
#define THOUSANDS 0
#endif

void digits(int n, int x[n]) {
#pragma scop
  for (int i = 0; i < n; i++)
    x[i] = 1000 * THOUSANDS + 100 * HUNDREDS + 10 * TENS + ONES;
#pragma endscop
}
