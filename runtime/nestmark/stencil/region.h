// A box of a stencil's places. An array of two dimensions has the axes Z and X, and one of one has X; the others run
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

NM_INLINE double nm_region_places(nm_region region) {
  double places = 1;
  for (int axis = 0; axis < NM_AXES; axis++)
    places *= (double)nm_max(0, region.end[axis] - region.begin[axis]);
  return places;
}

// The least region that holds both.
NM_INLINE nm_region nm_region_around(nm_region a, nm_region b) {
  if (nm_region_is_empty(a) || nm_region_is_empty(b))
    return nm_region_is_empty(a) ? b : a;
  for (int axis = 0; axis < NM_AXES; axis++)
    a.begin[axis] = nm_min(a.begin[axis], b.begin[axis]), a.end[axis] = nm_max(a.end[axis], b.end[axis]);
  return a;
}

NM_INLINE nm_region nm_region_common(nm_region a, nm_region b) {
  for (int axis = 0; axis < NM_AXES; axis++)
    a.begin[axis] = nm_max(a.begin[axis], b.begin[axis]), a.end[axis] = nm_min(a.end[axis], b.end[axis]);
  return a;
}
