// How far each sweep of a stencil stays behind the others, so that it may update its field in place.
#include "tiler/patterns/stencil/openmp.h"

#include <limits.h>

// How far along an axis, in the direction `sign`, `reader` reads what `writer` writes; INT_MIN if it does not.
static int reach(const nt_sweep *reader, const nt_sweep *writer, nt_grid_axis axis, int sign) {
  int farthest = INT_MIN;
  NT_EACH (const nt_tap, tap, reader->taps)
    if (writer->field >= 0 && tap->field == writer->field)
      nt_raise(&farthest, sign * tap->offset[axis]);
  return farthest;
}

// How far `later` must stay behind `earlier`, so that it neither reads too soon nor overwrites too soon.
static int distance(const nt_sweep *earlier, const nt_sweep *later, nt_grid_axis axis, int sign) {
  int least = 0;
  nt_raise(&least, reach(later, earlier, axis, sign));
  nt_raise(&least, reach(earlier, later, axis, -sign));
  return least;
}

static bool conflict(const nt_sweep *a, const nt_sweep *b) {
  return (a->field >= 0 && a->field == b->field) || reach(a, b, NT_X, 1) > INT_MIN || reach(b, a, NT_X, 1) > INT_MIN;
}

// The least lags that keep all the distances: one for each sweep, behind the start of its step, then that of the next
// step's start.
static int *least_lags(const nt_stencil *stencil, nt_grid_axis axis, int sign) {
  const int count = stencil->sweeps.count;
  const nt_sweep *sweeps = stencil->sweeps.at;
  int *lags = nt_allocate(stencil->job, (count + 1) * sizeof(int));
  for (int later = 0; later < count; later++)
    for (int earlier = 0; earlier < later; earlier++)
      if (conflict(&sweeps[earlier], &sweeps[later]))
        nt_raise(&lags[later], lags[earlier] + distance(&sweeps[earlier], &sweeps[later], axis, sign));
  for (int earlier = 0; earlier < count; earlier++) {
    nt_raise(&lags[count], lags[earlier]);
    for (int later = 0; later < count; later++)
      nt_raise(&lags[count], lags[earlier] + distance(&sweeps[earlier], &sweeps[later], axis, sign) - lags[later]);
  }
  return lags;
}

// Each sweep then falls back as far as the step's own lag allows, so that it runs close to those that use its results.
static int *find_lags(const nt_stencil *stencil, nt_grid_axis axis, int sign) {
  const int count = stencil->sweeps.count;
  const nt_sweep *sweeps = stencil->sweeps.at;
  int *lags = least_lags(stencil, axis, sign);
  for (int s = count - 1; s >= 0; s--) {
    int most = lags[count];
    for (int other = 0; other < count; other++) {
      const int next_step = other > s && conflict(&sweeps[s], &sweeps[other]) ? 0 : lags[count];
      const int limit = next_step + lags[other] - distance(&sweeps[s], &sweeps[other], axis, sign);
      most = limit < most ? limit : most;
    }
    lags[s] = most;
  }
  return lags;
}

const nt_slope *nt_stencil_slopes(const nt_stencil *stencil) {
  nt_slope *slopes = nt_allocate(stencil->job, (stencil->sweeps.count + 1) * sizeof *slopes);
  for (nt_grid_axis axis = 0; axis < NT_AXES; axis++) {
    const int *end = find_lags(stencil, axis, 1), *begin = least_lags(stencil, axis, -1);
    for (int s = 0; s <= stencil->sweeps.count; s++) {
      slopes[s].end[axis] = end[s];
      slopes[s].begin[axis] = begin[s];
    }
  }
  return slopes;
}
