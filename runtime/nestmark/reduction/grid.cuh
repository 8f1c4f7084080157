// How the GPU's threads are dealt to rows. A row's team is a power of two of one block's threads; where rows are few,
// it is so many in each of several blocks, its parts.
#pragma once

#include "../cuda.cuh"

enum {
  NM_ROW_THREADS = 256,
  NM_RESIDENT_ROW_THREADS = 1024, // of a row that stays in registers
  NM_MOST_PARTS = 8192,           // that one block combines
  NM_BUFFER_BYTES = 256,          // for each thread that the GPU can run, however small the arrays
};

// How a kernel goes through a row.
enum {
  NM_STREAMED,  // a round at a time
  NM_RESIDENT,  // in one round, whose items stay in registers from pass to pass
  NM_ONE_ROUND, // each part of a scan takes one round, and then ends
};

// Left to itself, the compiler would spend on several items the registers that other blocks need to hide their loads.
// Loops around a scan need more.
#define NM_ROW_BOUNDS(items, mode, scans)                                                                              \
  __launch_bounds__((mode) == NM_RESIDENT ? NM_RESIDENT_ROW_THREADS : NM_ROW_THREADS,                                  \
                    (mode) == NM_RESIDENT || (items) == 1 ? 1                                                          \
                    : (scans) && (mode) == NM_STREAMED    ? 3                                                          \
                                                          : 4)

typedef struct nm_rows_shape {
  int64_t rows, lines, length; // a row's longest pass has so many lines of points
  int items;                   // the points of a line that a thread takes at once
  int resident_items;          // the same, if the whole row then stays in registers; 0 where that gains nothing
  int totals, scans;
  bool side_by_side; // neighbouring rows are neighbours in memory
  bool waits;        // a team waits for itself between passes, so its parts must all run at once
  int64_t row_bytes, point_bytes, array_bytes; // of the buffers of a row and of a point, and of the function's arrays
} nm_rows_shape;

typedef struct nm_rows_grid {
  int64_t rows, row_blocks; // a block takes `1 << rows_shift` rows at a time
  int64_t blocks;
  int parts;
  // Powers of two, as shifts. `width` neighbouring lanes take neighbouring points; lanes are `1 << lane_shift` threads
  // apart.
  int rows_shift, lanes_shift, width_shift, lane_shift;
  bool narrow; // lines are too short for a warp to take all its items from one
  bool resident, draws_tickets, waits;
  int64_t row_slots, thread_slots;            // how many of each kind of buffer are in use at once
  int parts_ahead;                            // how far a part of a scan prefetches; 0: it does not
  int64_t scans_at, totals_at, scratch_bytes; // after the counters
  char *scratch;
} nm_rows_grid;

constexpr int nm_narrow_items(int items) {
  return items < 2 ? items : 2;
}

static inline int nm_shift_reaching(int64_t value, int most) {
  int shift = 0;
  while (shift < most && (int64_t)1 << shift < value)
    shift++;
  return shift;
}

static inline int nm_shift_within(int64_t value, int most) {
  return nm_shift_reaching(value + 1, most + 1) - 1;
}

static inline int64_t nm_rounds(const nm_rows_shape &shape, const nm_rows_grid &grid) {
  const int64_t segments = nm_times(shape.lines, nm_ceil_div(shape.length, (int64_t)shape.items << grid.width_shift));
  return nm_ceil_div(segments, 1 << (grid.lanes_shift - grid.width_shift));
}

// Wide teams fill the GPU; narrow ones spend less on combining.
static inline void nm_choose_lanes(const nm_rows_shape &shape, int64_t threads_wanted, int block_shift,
                                   nm_rows_grid *grid) {
  const int warp_shift = (int)nm_min(NM_WARP_SHIFT, block_shift);
  const int filling = nm_shift_reaching(nm_ceil_div(threads_wanted, nm_max(shape.rows, 1)), block_shift);
  const int64_t chunks = nm_ceil_div(shape.length, shape.items);
  grid->width_shift = shape.side_by_side ? 0 : grid->narrow ? nm_shift_reaching(chunks, warp_shift) : NM_WARP_SHIFT;
  const int64_t segments = nm_times(shape.lines, nm_ceil_div(chunks, 1 << grid->width_shift));
  const int useful = grid->width_shift + nm_shift_reaching(segments, block_shift - grid->width_shift);
  if (shape.side_by_side)
    grid->lanes_shift = (int)nm_min(nm_min(useful, filling), block_shift - nm_shift_reaching(shape.rows, warp_shift));
  else
    grid->lanes_shift = (int)nm_min(useful, nm_max(filling, grid->width_shift + nm_shift_reaching(segments / 4, 10)));
}

static inline int64_t nm_choose_parts(const nm_rows_shape &shape, const nm_rows_grid &grid, int64_t threads_wanted) {
  const int64_t rounds = nm_rounds(shape, grid);
  if (grid.resident || (grid.row_blocks << (grid.rows_shift + grid.lanes_shift)) * 4 >= threads_wanted || rounds <= 1)
    return 1;
  if (shape.scans) // each part must take one round, and wait only for those before it
    return shape.waits || nm_times(rounds, grid.row_blocks) > INT32_MAX ? 1 : rounds;
  return nm_min(rounds, nm_max(1, (shape.totals ? NM_MOST_PARTS : INT32_MAX) / grid.row_blocks));
}

// The buffers of all threads at work stay within the size of the function's arrays, or a little for each thread.
static inline nm_rows_grid nm_plan_rows(const nm_tile_env *env, nm_rows_shape shape) {
  const int64_t threads_wanted = (int64_t)env->units * NM_THREADS_PER_UNIT;
  const int64_t budget = nm_max(shape.array_bytes, threads_wanted * NM_BUFFER_BYTES);
  const int64_t most_threads = shape.point_bytes ? nm_max(1, budget / shape.point_bytes) : INT64_MAX >> 1;
  const int64_t most_rows = shape.row_bytes ? nm_max(1, budget / shape.row_bytes) : INT64_MAX >> 1;
  const int block_shift = nm_shift_within(nm_min(most_threads, NM_ROW_THREADS), 10);
  shape.length = nm_max(shape.length, 0);
  nm_rows_grid grid = {};
  grid.rows = shape.rows;
  const int items = shape.resident_items ? shape.resident_items : shape.items;
  grid.narrow = !shape.side_by_side && (2 * shape.length <= (int64_t)items * NM_WARP || most_threads < NM_WARP);
  grid.resident =
      shape.resident_items && !shape.side_by_side && shape.length <= (int64_t)items * NM_RESIDENT_ROW_THREADS;
  shape.items = grid.narrow ? nm_narrow_items(shape.items) : shape.items;
  if (grid.resident) {
    grid.lanes_shift = nm_shift_reaching(nm_ceil_div(shape.length, shape.resident_items), 10);
    grid.width_shift = (int)nm_min(grid.lanes_shift, NM_WARP_SHIFT);
  } else {
    nm_choose_lanes(shape, nm_times(threads_wanted, nm_ceil_div(shape.rows, nm_min(nm_max(shape.rows, 1), most_rows))),
                    block_shift, &grid);
  }
  grid.rows_shift = (int)nm_min(nm_shift_reaching(shape.rows, (int)nm_max(block_shift - grid.lanes_shift, 0)),
                                nm_shift_within(nm_min(most_rows, NM_ROW_THREADS), 10));
  grid.lane_shift = shape.side_by_side ? grid.rows_shift : 0;
  grid.row_blocks = nm_ceil_div(nm_max(shape.rows, 0), 1 << grid.rows_shift);

  const int threads_shift = grid.rows_shift + grid.lanes_shift;
  const int64_t most_blocks = nm_max(1, nm_min(most_threads >> threads_shift, INT32_MAX));
  const int64_t teams = nm_min(nm_min(grid.row_blocks, most_rows >> grid.rows_shift), most_blocks);
  const int64_t parts = teams && teams == grid.row_blocks ? nm_choose_parts(shape, grid, threads_wanted) : 1;
  grid.parts = (int)(teams * parts <= most_blocks ? parts : shape.scans ? 1 : most_blocks / teams);
  grid.blocks = teams * grid.parts;
  grid.row_slots = teams << grid.rows_shift;
  grid.thread_slots = grid.blocks << threads_shift;
  grid.draws_tickets = shape.scans && grid.parts > 1;
  grid.parts_ahead = grid.draws_tickets ? (int)nm_max(1, env->units * 3 / 4 / teams) : 0;
  grid.waits = shape.waits;
  if (grid.parts > 1 && (shape.totals || shape.scans || shape.waits)) {
    grid.scans_at = nm_ceil_div(teams + 1, 4) * 16;
    grid.totals_at = grid.scans_at + shape.scans * grid.row_slots * grid.parts * 16;
    grid.scratch_bytes = grid.totals_at + shape.totals * grid.row_slots * grid.parts * 8;
  }
  return grid;
}

template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_rows(const nm_tile_env *env, nm_rows_grid grid, char *scratch, Kernel kernel,
                                         Arguments... arguments) {
  const int threads = 1 << (grid.rows_shift + grid.lanes_shift);
  if (grid.waits && grid.parts > 1) {
    int each = 0;
    NM_TRY(nm_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0)));
    grid.parts = (int)nm_max(1, nm_min(grid.parts, (int64_t)each * env->units / grid.row_blocks));
    grid.blocks = grid.row_blocks * grid.parts;
  }
  grid.scratch = scratch;
  if (grid.parts > 1 && grid.totals_at)
    NM_TRY(nm_status(cudaMemsetAsync(scratch, 0, grid.totals_at, (cudaStream_t)env->stream)));
  const nm_launch_order order = grid.waits && grid.parts > 1 ? NM_COOPERATIVE : NM_IN_TURN;
  return grid.blocks ? nm_launch_as(env, order, kernel, nm_dim(grid.blocks), nm_dim(threads), 0, grid, arguments...)
                     : NULL;
}
