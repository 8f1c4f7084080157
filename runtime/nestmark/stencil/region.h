// A box of a stencil's points. An array of two dimensions has the axes Z and X, and one of one has X; the others run
// from 0 to 1.
#pragma once

#include "../tile.h"

enum { NM_Z, NM_Y, NM_X, NM_AXES };

typedef struct nm_region {
  int64_t begin[NM_AXES], end[NM_AXES];
} nm_region;

NM_INLINE nm_region nm_region_of(bool exists, int64_t z_begin, int64_t z_end, int64_t y_begin, int64_t y_end,
                                 int64_t x_begin, int64_t x_end) {
  const nm_region region = {{z_begin, y_begin, x_begin}, {exists ? z_end : z_begin, y_end, x_end}};
  return region;
}

NM_INLINE bool nm_region_is_empty(nm_region region) {
  return region.begin[NM_Z] >= region.end[NM_Z] || region.begin[NM_Y] >= region.end[NM_Y] ||
         region.begin[NM_X] >= region.end[NM_X];
}

NM_INLINE double nm_region_points(nm_region region) {
  double points = 1;
  for (int axis = 0; axis < NM_AXES; axis++)
    points *= (double)nm_max(0, region.end[axis] - region.begin[axis]);
  return points;
}

// The least region that holds both.
NM_INLINE nm_region nm_region_around(nm_region a, nm_region b) {
  if (nm_region_is_empty(a) || nm_region_is_empty(b))
    return nm_region_is_empty(a) ? b : a;
  for (int axis = 0; axis < NM_AXES; axis++) {
    a.begin[axis] = nm_min(a.begin[axis], b.begin[axis]);
    a.end[axis] = nm_max(a.end[axis], b.end[axis]);
  }
  return a;
}

NM_INLINE nm_region nm_region_common(nm_region a, nm_region b) {
  for (int axis = 0; axis < NM_AXES; axis++) {
    a.begin[axis] = nm_max(a.begin[axis], b.begin[axis]);
    a.end[axis] = nm_min(a.end[axis], b.end[axis]);
  }
  return a;
}

// Without a margin at both ends of each axis.
NM_INLINE nm_region nm_region_shrunk(nm_region region, int z, int y, int x) {
  return nm_region_of(true, region.begin[NM_Z] + z, region.end[NM_Z] - z, region.begin[NM_Y] + y, region.end[NM_Y] - y,
                      region.begin[NM_X] + x, region.end[NM_X] - x);
}

// The same point of a periodic axis, from no further than a period outside it.
NM_INLINE int64_t nm_wrapped(int64_t point, int64_t period) {
  return point < 0 ? point + period : point >= period ? point - period : point;
}

// What a region has outside a `hole` in it makes a box on each of the hole's sides. Any of them may be empty.
enum { NM_SIDES = 2 * NM_AXES };

NM_INLINE nm_region nm_region_beside(nm_region region, nm_region hole, int side) {
  const int axis = side / 2;
  if (nm_region_is_empty(hole))
    return side ? hole : region;
  for (int outer = 0; outer < axis; outer++) {
    region.begin[outer] = hole.begin[outer];
    region.end[outer] = hole.end[outer];
  }
  if (side % 2)
    region.begin[axis] = hole.end[axis];
  else
    region.end[axis] = hole.begin[axis];
  return region;
}
