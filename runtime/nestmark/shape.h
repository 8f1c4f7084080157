#pragma once

#include <stdint.h>

// Of a launch; 0 leaves the choice open.
typedef struct nm_shape {
  int64_t grid, block;
} nm_shape;
