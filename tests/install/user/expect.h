#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                                              \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition);                                              \
      exit(EXIT_FAILURE);                                                                                              \
    }                                                                                                                  \
  } while (0)
