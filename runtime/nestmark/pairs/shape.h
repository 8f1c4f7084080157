// A general contraction: each row meets each column at a point, which takes the steps of the depth in order.
#pragma once

#include "../tile.h"

typedef struct nm_pairs_shape {
  int64_t batches, rows, columns, depth;
  int64_t longest; // of the operands' arrays, in elements
} nm_pairs_shape;

NM_INLINE int64_t nm_pairs_points(nm_pairs_shape shape) {
  return nm_times(shape.batches, nm_times(shape.rows, shape.columns));
}
