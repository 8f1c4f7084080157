// An in-place relaxation on the CPU. A thread copies a tile into a buffer in which each front is contiguous, so that
// the statement runs in vectors, takes it through all its steps there, and copies back what it wrote.
#pragma once

#include "../openmp.h"
#include "../stencil/row.h"
#include "relaxation.h"

// A buffer holds one field after another, each front by front. A front's cells lie in one run, or are split by parity
// into its even rows and its odd ones. The shape is fixed, so offsets in it are constants.
enum {
  NM_MOST_ROWS = 128,                                     // of a tile, in each parity
  NM_MOST_FRONTS = 256,                                   // of a tile, times its parities
  NM_MOST_SHIFT = 32,                                     // radius times a tile's steps
  NM_PARITY_CELLS = NM_MOST_ROWS + NM_MOST_SHIFT / 2 + 8, // of each of two
};

// An odd number of cache lines, so that fronts spread over all of a cache's sets.
static inline int64_t nm_front_cells(int parities) {
  return parities * NM_MOST_ROWS + NM_MOST_SHIFT + 16 * parities - 8;
}

// For a radius up to 2 and a skew up to 3.
static inline int64_t nm_field_cells(int parities) {
  return (NM_MOST_FRONTS / parities + 4 * NM_MOST_SHIFT + 16) * nm_front_cells(parities);
}

static inline int64_t nm_cell_offset(int field, int64_t fronts, int64_t rows, int parities) {
  return field * nm_field_cells(parities) + fronts * nm_front_cells(parities) +
         nm_floor_mod(rows, parities) * NM_PARITY_CELLS + nm_floor_div(rows, parities);
}

// One step of one tile.
typedef struct nm_tile_pass {
  int64_t step;
  nm_span fronts, rows, columns;
  void *cells;
  int64_t left, top; // the front and the row of the first cell
} nm_tile_pass;

// The cell so far along a front's first parity.
static inline int64_t nm_pass_cell(const nm_tile_pass *pass, int parities, int64_t front, int64_t along) {
  return (front - pass->left) * nm_front_cells(parities) + along;
}

// From there to a neighbour of the point that lies level with it in `parity`.
static inline int64_t nm_near(int field, int down, int right, int skew, int parities, int64_t parity) {
  return nm_cell_offset(field, right + skew * down, parity + down, parities);
}

#define NM_POINT static inline __attribute__((always_inline))

// `value` at a vector of cells in each parity, from `first` on.
#define NM_PARITY_VECTORS(type, parities, first, along, parity, value)                                                 \
  __extension__({                                                                                                      \
    enum { nm_lanes = NM_VECTOR_BYTES / sizeof(type) };                                                                \
    type nm_cells[parities][nm_lanes];                                                                                 \
    _Pragma("omp simd simdlen(nm_lanes)") for (int nm_lane = 0; nm_lane < nm_lanes; nm_lane++) {                       \
      const int64_t along = (first) + nm_lane;                                                                         \
      NM_UNROLL for (int parity = 0; parity < (parities); parity++) nm_cells[parity][nm_lane] = (type)(value);         \
    }                                                                                                                  \
    nm_row_vectors_of(nm_cells, parities);                                                                             \
  })

// Gives each point of a pass its new `value`. The points of a front are independent, so its parities run side by side
// as the rows of a stencil do. With two, a point may be left over at either end.
#define NM_FRONTS(type, pass, skew, parities, front, along, parity, value)                                             \
  for (int64_t front = (pass).fronts.begin; front < (pass).fronts.end; front++) {                                      \
    const nm_span nm_crossed = nm_front_rows(front, skew, (pass).rows, (pass).columns);                                \
    const uint64_t nm_first = nm_crossed.begin - (pass).top, nm_end = nm_first + nm_span_length(nm_crossed);           \
    type *const nm_start = (type *)(pass).cells + nm_pass_cell(&(pass), parities, front, 0);                           \
    NM_UNROLL for (int parity = 0; parity < (parities); parity++) {                                                    \
      const uint64_t nm_edge = (parity) ? nm_first : nm_end;                                                           \
      const int64_t along = nm_edge / (parities);                                                                      \
      if (nm_edge % (parities) && nm_first < nm_end)                                                                   \
        nm_start[(parity)*NM_PARITY_CELLS + (along)] = (value);                                                        \
    }                                                                                                                  \
    const int64_t nm_begin = (nm_first + (parities)-1) / (parities), nm_length = nm_end / (parities)-nm_begin;         \
    const int64_t nm_width = NM_VECTOR_BYTES / sizeof(type), nm_last = nm_length - nm_width;                           \
    for (int64_t along = nm_begin; nm_last < 0 && along < nm_begin + nm_length; along++)                               \
      NM_UNROLL for (int parity = 0; parity < (parities); parity++) nm_start[(parity)*NM_PARITY_CELLS + (along)] =     \
          (value);                                                                                                     \
    if (nm_last < 0)                                                                                                   \
      continue;                                                                                                        \
    nm_row_writer nm_out = nm_row_writer_of(nm_start + nm_begin, NM_PARITY_CELLS, sizeof(type), parities,              \
                                            NM_PARITY_VECTORS(type, parities, nm_begin, along, parity, value));        \
    _Pragma("GCC unroll 2") for (int64_t nm_at = nm_row_second(&nm_out, nm_length); nm_at < nm_last;                   \
                                 nm_at += nm_width)                                                                    \
        nm_row_put(&nm_out, nm_at, NM_PARITY_VECTORS(type, parities, nm_begin + nm_at, along, parity, value));         \
    nm_row_put(&nm_out, nm_last, NM_PARITY_VECTORS(type, parities, nm_begin + nm_last, along, parity, value));         \
    nm_row_flush(&nm_out);                                                                                             \
  }                                                                                                                    \
  (void)0

// A thread's way through the passes.
typedef struct nm_worker {
  const nm_relaxation *nest;
  int parities;
  nm_counter *flags;
  nm_round round;
  nm_task task;
  int64_t tile, step;
  nm_tile_pass pass;
} nm_worker;

// About how many tiles can run at once.
static inline double nm_round_parallelism(const nm_relaxation *nest, const nm_round *round) {
  const double drift = nm_drift(nest->radius, nest->skew), columns = (double)nest->columns;
  const double tiles =
      (double)round->bands * (double)nest->rows / round->tile_rows * (columns / round->tile_fronts + 1);
  const double fronts = columns + nest->skew * (double)nest->rows + drift * (double)round->steps;
  return tiles / ((double)(round->bands + round->strips) + fronts / round->tile_fronts);
}

// The largest tiles that stay in a core's cache and leave work for all threads.
static inline nm_round nm_first_round(const nm_tile_env *env, const nm_relaxation *nest, int parities) {
  const struct {
    int shift, rows, fronts;
  } shapes[] = {{NM_MOST_SHIFT, NM_MOST_ROWS * parities, NM_MOST_FRONTS / parities},
                {32, 128, 128},
                {16, 128, 64},
                {16, 64, 64},
                {8, 64, 32}};
  const int64_t cache = nm_level2_bytes(env);
  nm_round round;
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    round = nm_round_at(nest, 0, shapes[s].shift / nest->radius, shapes[s].rows, shapes[s].fronts);
    const int64_t cells =
        (int64_t)(shapes[s].fronts + (nest->skew + 1) * shapes[s].shift) * (NM_MOST_ROWS * parities + NM_MOST_SHIFT);
    if (cells * nest->field_count * nest->element_bytes <= cache &&
        (env->units <= 1 || nm_round_parallelism(nest, &round) >= 1.5 * env->units))
      break;
  }
  return round;
}

static inline int nm_relaxation_threads(const nm_tile_env *env, const nm_relaxation *nest, int parities) {
  const nm_round round = nm_first_round(env, nest, parities);
  return env->units > 1 && nm_round_parallelism(nest, &round) >= 1.5 ? env->units : 1;
}

static inline int64_t nm_relaxation_flags_length(const nm_tile_env *env, nm_relaxation nest, int parities) {
  const nm_round round = nm_first_round(env, &nest, parities);
  return nm_round_flags_length(&round);
}

static inline int64_t nm_relaxation_buffers_length(const nm_tile_env *env, int fields, int parities) {
  return nm_times(nm_max(env->units, 1), fields * nm_field_cells(parities));
}

// The whole team calls this.
static inline void nm_worker_begin_round(nm_worker *worker, int64_t first_step) {
  const nm_round last = worker->round;
  worker->round = nm_round_at(worker->nest, first_step, last.tile_steps, last.tile_rows, last.tile_fronts);
#pragma omp barrier
#pragma omp single
  nm_flags_reset(worker->flags, nm_round_flags_length(&worker->round));
}

// The whole team calls this, for a nest that is not empty.
static inline nm_worker nm_worker_join(const nm_tile_env *env, const nm_relaxation *nest, int parities,
                                       nm_counter *flags, void *buffers) {
  nm_worker worker = {.nest = nest, .parities = parities, .flags = flags, .round = nm_first_round(env, nest, parities)};
  const int64_t buffer_bytes = nest->field_count * nm_field_cells(parities) * nest->element_bytes;
  worker.pass.cells = (char *)buffers + omp_get_thread_num() * buffer_bytes;
  nm_worker_begin_round(&worker, 0);
  return worker;
}

// The columns of a row that the tile writes in one step or another, or if `margin`, that it may touch.
static inline nm_span nm_tile_columns(const nm_worker *worker, int64_t row, bool margin) {
  const nm_relaxation *nest = worker->nest;
  const int radius = nest->radius, drift = nm_drift(radius, nest->skew);
  const int64_t below_top = worker->task.strip * worker->round.tile_rows - row;
  const nm_span holding = {nm_floor_div(below_top - 1, radius) + 1 - margin,
                           nm_floor_div(below_top + worker->round.tile_rows - 1, radius) + 1 + margin};
  const nm_span steps = nm_overlap(holding, worker->task.steps);
  const int64_t first = worker->tile * worker->round.tile_fronts - nest->skew * row;
  return (nm_span){first - drift * (steps.end - 1 + margin),
                   first + worker->round.tile_fronts - drift * (steps.begin - margin)};
}

static inline void nm_copy_spaced(char *to, int64_t to_spacing, const char *from, int64_t from_spacing, int64_t count,
                                  size_t bytes) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    memcpy(to + i * to_spacing, from + i * from_spacing, bytes);
}

// A tile's rows are too short for the processor to see them coming.
static inline void nm_prefetch_spaced(const char *first, int64_t spacing, int64_t count) {
  for (int64_t i = 0; i < count; i += 8)
    __builtin_prefetch(first + i * spacing);
}

// Between the array and the buffer. Coming in, the margin may hold elements that another thread is writing; the
// statement reads none of those.
static inline void nm_tile_copy(const nm_worker *worker, int number, bool inwards) {
  enum { ROWS_AHEAD = 4 };
  const nm_relaxation *nest = worker->nest;
  const nm_field *field = &nest->field[number];
  const int64_t bytes = nest->element_bytes, margin = inwards ? nest->radius : 0;
  const int64_t in_array = field->columns.direction * field->columns.stride * bytes,
                in_buffer = nm_front_cells(worker->parities) * bytes;
  const nm_span written = nm_strip_rows(nest, &worker->round, worker->task.strip, worker->task.steps);
  const nm_span rows = nm_overlap((nm_span){written.begin - margin, written.end + margin}, nm_axis_span(field->rows));
  const nm_span allowed = inwards ? nm_axis_span(field->columns) : nm_span_of(0, nest->columns);
  const int64_t left =
      worker->tile * worker->round.tile_fronts - nm_drift(nest->radius, nest->skew) * worker->task.steps.end;
  for (int64_t row = rows.begin; row < rows.end; row++) {
    const nm_span columns = nm_overlap(nm_tile_columns(worker, row, inwards), allowed);
    if (columns.begin >= columns.end)
      continue;
    char *element = (char *)field->data +
                    (nm_axis_offset(field->rows, row) + nm_axis_offset(field->columns, columns.begin)) * bytes;
    char *cell = (char *)worker->pass.cells + nm_cell_offset(number, columns.begin + nest->skew * row - left,
                                                             row - worker->pass.top, worker->parities) *
                                                  bytes;
    if (inwards && row + ROWS_AHEAD < rows.end)
      nm_prefetch_spaced(element + ROWS_AHEAD * field->rows.direction * field->rows.stride * bytes, in_array,
                         columns.end - columns.begin);
    char *to = inwards ? cell : element, *from = inwards ? element : cell;
    const int64_t to_spacing = inwards ? in_buffer : in_array, from_spacing = inwards ? in_array : in_buffer;
    // A constant size makes each memcpy one move.
    if (bytes == 8)
      nm_copy_spaced(to, to_spacing, from, from_spacing, columns.end - columns.begin, 8);
    else
      nm_copy_spaced(to, to_spacing, from, from_spacing, columns.end - columns.begin, 4);
  }
}

// Draws tickets until it has a task with tiles. False once the last round has none left.
static inline bool nm_worker_next_task(nm_worker *worker) {
  for (;;) {
    const int64_t ticket = nm_flags_draw(worker->flags), next_round = worker->round.first_step + worker->round.steps;
    if (ticket >= nm_round_tickets(&worker->round)) {
      if (next_round == worker->nest->steps)
        return false;
      nm_worker_begin_round(worker, next_round);
    } else if (nm_task_of_ticket(worker->nest, &worker->round, ticket, &worker->task)) {
      worker->tile = worker->task.tiles.begin;
      nm_task_announce(worker->flags, &worker->round, &worker->task, worker->tile);
      if (worker->tile < worker->task.tiles.end)
        return true;
    }
  }
}

static inline bool nm_worker_next_tile(nm_worker *worker) {
  const nm_relaxation *nest = worker->nest;
  if (worker->tile < worker->task.tiles.end) {
    nm_tile_copy(worker, 0, false);
    nm_task_announce(worker->flags, &worker->round, &worker->task, ++worker->tile);
  }
  if (worker->tile >= worker->task.tiles.end && !nm_worker_next_task(worker))
    return false;
  for (int neighbour = 1; neighbour <= NM_TASK_NEIGHBOURS; neighbour++) {
    const nm_counter *counter = nm_task_counter(worker->flags, &worker->round, &worker->task, neighbour);
    if (counter)
      nm_flags_await(counter, worker->tile + 1);
  }
  worker->step = worker->task.steps.begin;
  worker->pass.top = worker->task.strip * worker->round.tile_rows - nest->radius * worker->task.steps.end;
  for (int field = 0; field < nest->field_count; field++)
    nm_tile_copy(worker, field, true);
  return true;
}

// Sets worker->pass to the thread's next one, which the caller then runs. False at the end.
static inline bool nm_worker_next(nm_worker *worker) {
  if (++worker->step >= worker->task.steps.end && !nm_worker_next_tile(worker))
    return false;
  const nm_relaxation *nest = worker->nest;
  const int drift = nm_drift(nest->radius, nest->skew);
  nm_tile_pass *pass = &worker->pass;
  pass->step = nest->first_step + worker->round.first_step + worker->step;
  pass->rows = nm_strip_rows(nest, &worker->round, worker->task.strip, nm_span_of(worker->step, 1));
  pass->columns = nm_span_of(0, nest->columns);
  const int64_t first = worker->tile * worker->round.tile_fronts - drift * worker->step;
  const nm_span crossing = {nest->skew * pass->rows.begin, nest->columns + nest->skew * (pass->rows.end - 1)};
  pass->fronts = nm_overlap(nm_span_of(first, worker->round.tile_fronts), crossing);
  pass->left = first - drift * (worker->task.steps.end - worker->step);
  return true;
}
