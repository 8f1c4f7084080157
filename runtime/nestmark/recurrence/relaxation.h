// The geometry of an in-place relaxation, for both targets. A point is (step, row, column), each counted from 0 in the
// order in which the source runs it, and it touches elements at most `radius` rows and columns away.
//
// A front is the points of one step with equal column + skew * row; they are independent. In the coordinates
//   step,   row + radius * step,   column + skew * row + drift * step
// no dependence points backwards, so boxes in them are legal tiles. They cut the steps into bands and the rows into
// strips. A task is one strip of one band; it runs its tiles in order, each once the tasks before it have passed it.
#pragma once

#include "flags.h"

enum {
  NM_MAX_FIELDS = 5,
  NM_ROUND_STEPS = 1024, // a round has no more, which bounds its flags
};

// Row or column p of the points has the subscript `first + direction * p`.
typedef struct nm_axis {
  int64_t first, direction, extent, stride;
} nm_axis;

// An array that tiles keep a copy of.
typedef struct nm_field {
  void *data;
  nm_axis rows, columns;
} nm_field;

typedef struct nm_relaxation {
  int64_t first_step, steps, rows, columns;
  int radius, skew;
  int element_bytes, field_count;
  nm_field field[NM_MAX_FIELDS]; // only the first is written
} nm_relaxation;

// Some consecutive steps, cut into tiles.
typedef struct nm_round {
  int64_t first_step, steps; // from the nest's first
  int tile_steps, tile_rows, tile_fronts;
  int64_t bands, strips;
} nm_round;

typedef struct nm_task {
  int64_t band, strip;
  nm_span steps; // from the round's first
  nm_span tiles; // those that may hold points
} nm_task;

NM_INLINE nm_span nm_overlap(nm_span a, nm_span b) {
  const nm_span both = {nm_max(a.begin, b.begin), nm_min(a.end, b.end)};
  return both;
}

NM_INLINE nm_span nm_span_of(int64_t begin, int64_t length) {
  const nm_span span = {begin, begin + length};
  return span;
}

// The rows or columns that lie inside the array.
NM_INLINE nm_span nm_axis_span(nm_axis axis) {
  return nm_span_of(axis.direction > 0 ? -axis.first : axis.first - axis.extent + 1, axis.extent);
}

NM_INLINE int64_t nm_axis_offset(nm_axis axis, int64_t place) {
  return (axis.first + axis.direction * place) * axis.stride;
}

// The rows in which a front crosses a box.
NM_INLINE nm_span nm_front_rows(int64_t front, int skew, nm_span rows, nm_span columns) {
  const nm_span crossed = {nm_floor_div(front - columns.end, skew) + 1, nm_floor_div(front - columns.begin, skew) + 1};
  return nm_overlap(rows, crossed);
}

// How many fronts away a point's neighbours can be.
NM_INLINE int nm_drift(int radius, int skew) {
  return radius * (skew + 1);
}

NM_INLINE nm_round nm_round_at(const nm_relaxation *nest, int64_t first_step, int tile_steps, int tile_rows,
                               int tile_fronts) {
  const int64_t steps = nm_min(nest->steps - first_step, NM_ROUND_STEPS);
  const int64_t bands = nm_ceil_div(steps, tile_steps);
  const int64_t strips = nm_ceil_div(nest->rows + nest->radius * (steps - 1), tile_rows);
  const nm_round round = {first_step, steps, tile_steps, tile_rows, tile_fronts, bands, strips};
  return round;
}

NM_INLINE int64_t nm_round_flags_length(const nm_round *round) {
  return nm_flags_length(nm_times(round->bands, round->strips));
}

// Tickets follow the diagonals of bands and strips, roughly the order in which tasks can start. Some name no task.
NM_INLINE int64_t nm_round_tickets(const nm_round *round) {
  return nm_min(round->bands, round->strips) * (round->bands + round->strips - 1);
}

// The rows that a strip holds in some of the steps.
NM_INLINE nm_span nm_strip_rows(const nm_relaxation *nest, const nm_round *round, int64_t strip, nm_span steps) {
  const int64_t top = strip * round->tile_rows;
  const nm_span rows = {top - nest->radius * (steps.end - 1), top + round->tile_rows - nest->radius * steps.begin};
  return nm_overlap(rows, nm_span_of(0, nest->rows));
}

NM_INLINE bool nm_task_of_ticket(const nm_relaxation *nest, const nm_round *round, int64_t ticket, nm_task *task) {
  const int64_t width = nm_min(round->bands, round->strips), across = ticket % width, along = ticket / width - across;
  if (along < 0 || along >= nm_max(round->bands, round->strips))
    return false;
  task->band = width == round->bands ? across : along;
  task->strip = width == round->bands ? along : across;
  task->steps = nm_span_from(task->band * round->tile_steps, round->tile_steps, round->steps);
  const nm_span rows = nm_strip_rows(nest, round, task->strip, task->steps);
  const int drift = nm_drift(nest->radius, nest->skew);
  const int64_t first = nest->skew * rows.begin + drift * task->steps.begin;
  const int64_t last = nest->columns - 1 + nest->skew * (rows.end - 1) + drift * (task->steps.end - 1);
  task->tiles.begin = first / round->tile_fronts;
  task->tiles.end = rows.begin < rows.end ? last / round->tile_fronts + 1 : 0;
  return true;
}

// A task announces the tile that it will run next, and INT64_MAX once it has none. A value is used or overwritten
// within one step and two radii, so a task waits only for the three that touch it: neighbours 1 to 3. Neighbour 0 is
// the task itself. NULL where there is none.
enum { NM_TASK_NEIGHBOURS = 3 };

NM_INLINE nm_counter *nm_task_counter(nm_counter *flags, const nm_round *round, const nm_task *task, int neighbour) {
  const int64_t band = task->band - neighbour / 2, strip = task->strip - neighbour % 2;
  return band < 0 || strip < 0 ? NULL : nm_flags_counter(flags, band * round->strips + strip);
}

NM_WORKER void nm_task_announce(nm_counter *flags, const nm_round *round, const nm_task *task, int64_t tile) {
  nm_flags_announce(nm_task_counter(flags, round, task, 0), tile < task->tiles.end ? tile : INT64_MAX);
}
