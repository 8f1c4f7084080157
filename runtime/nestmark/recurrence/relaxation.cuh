// An in-place relaxation on the GPU. A band is one step, and a block runs a task with a thread for each row. A tile
// lies skewed in shared memory, and each thread keeps its point's neighbours in registers. The steps follow each other
// a tile apart, so that all but the first find their input in the L2 cache.
#pragma once

#include "relaxation.h"

typedef struct nm_relaxation_point {
  int64_t step, row, column;
} nm_relaxation_point;

template <typename T, int Fields, int Radius, int Skew, int Rows = (Fields <= 2 ? 64 : 32)> struct nm_relaxer {
  // A tile's copy is `width` fronts wide, its halo included.
  static constexpr int width = 32, threads = 2 * Rows, halo = Radius * (Skew + 1), fronts = width - 2 * halo;
  static constexpr int height = Rows + 2 * Radius, side = 2 * Radius + 1;
  typedef T copy[height][width + 1];

  struct neighbours {
    T value[Fields][side][side];

    __device__ T &operator()(int field, int down, int right) {
      return value[field][Radius + down][Radius + right];
    }
  };

  // Calls visit(turn, row, front, element) for the cells of a copy that lie in a box. Cell [0][0] is in row `top` and
  // on front `left`. A thread stays on one front, so its elements are evenly spaced.
  template <typename Visit>
  static __device__ void each_cell(const nm_field &field, int64_t top, int64_t left, nm_span rows, nm_span columns,
                                   Visit visit) {
    constexpr int leap = threads / width;
    const int front = threadIdx.x % width, first = threadIdx.x / width;
    const nm_span inside = nm_front_rows(left + front, Skew, rows, columns);
    const int begin = (int)nm_min(nm_max(inside.begin - top, 0), height);
    const int end = (int)nm_min(nm_max(inside.end - top, 0), height);
    int64_t offset =
        nm_axis_offset(field.rows, top + first) + nm_axis_offset(field.columns, left + front - Skew * (top + first));
    const int64_t spacing =
        leap * (field.rows.direction * field.rows.stride - Skew * field.columns.direction * field.columns.stride);
#pragma unroll
    for (int turn = 0; turn * leap < height; turn++, offset += spacing) {
      const int row = first + turn * leap;
      if (row >= begin && row < end)
        visit(turn, row, front, (T *)field.data + offset);
    }
  }

  static __device__ void fetch(copy &cells, const nm_field &field, int64_t top, int64_t left) {
    // All of a thread's loads are under way before its first store waits for one.
    constexpr int leap = threads / width, turns = (height + leap - 1) / leap;
    T values[turns] = {};
    each_cell(field, top, left, nm_axis_span(field.rows), nm_axis_span(field.columns),
              [&](int turn, int, int, const T *element) { values[turn] = *element; });
#pragma unroll
    for (int turn = 0; turn < turns; turn++)
      if (const int row = threadIdx.x / width + turn * leap; row < height)
        cells[row][threadIdx.x % width] = values[turn];
  }

  static __device__ void store(const copy &cells, const nm_relaxation &nest, int64_t top, int64_t left) {
    const nm_span rows = nm_overlap(nm_span_of(top + Radius, Rows), nm_span_of(0, nest.rows));
    if (threadIdx.x % width - halo < (unsigned)fronts)
      each_cell(nest.field[0], top, left, rows, nm_span_of(0, nest.columns),
                [&](int, int row, int front, T *element) { *element = cells[row][front]; });
  }

  // Moves a thread's neighbours on to `front`. Only the rightmost of each row is new, except at the tile's start. A row
  // above is read only as far as it has got, which is as far as the statement reads it.
  static __device__ void advance(neighbours &near, const copy (&cells)[Fields], int front, bool at_start) {
#pragma unroll
    for (int field = 0; field < Fields; field++)
#pragma unroll
      for (int down = -Radius; down <= Radius; down++) {
        const int newest = field == 0 && down < 0 && -down * Skew <= Radius ? -down * Skew - 1 : Radius;
#pragma unroll
        for (int right = -Radius; right <= newest; right++)
          near(field, down, right) = at_start || right == newest
                                         ? cells[field][Radius + threadIdx.x + down][halo + front + right + Skew * down]
                                         : near(field, down, right + 1);
      }
  }

  template <typename Update>
  static __device__ void relax(copy (&cells)[Fields], const nm_relaxation &nest, int64_t step, int64_t top,
                               int64_t left, Update update) {
    const int64_t row = top + Radius + threadIdx.x, column = left + halo - Skew * row;
    const bool has_row = threadIdx.x < Rows && row >= 0 && row < nest.rows;
    const int begin = (int)nm_min(nm_max(-column, 0), fronts);
    const int end = has_row ? (int)nm_min(nm_max(nest.columns - column, 0), fronts) : 0;
    neighbours near = {};
#pragma unroll
    for (int front = 0; front < fronts; front++) {
      if (threadIdx.x < Rows)
        advance(near, cells, front, front == 0);
      if (front >= begin && front < end) {
        update(near, nm_relaxation_point{step, row, column + front});
        cells[0][Radius + threadIdx.x][halo + front] = near(0, 0, 0);
      }
      __syncthreads();
    }
  }

  template <typename Update>
  static __device__ void run_task(const nm_relaxation &nest, const nm_round &round, const nm_task &task,
                                  nm_counter *flags, Update update) {
    __shared__ copy cells[Fields];
    const int64_t step = task.steps.begin, top = task.strip * Rows - Radius * step - Radius;
    // The first threads watch a neighbour each, while the last one announces.
    const nm_counter *watched =
        threadIdx.x < NM_TASK_NEIGHBOURS ? nm_task_counter(flags, &round, &task, 1 + threadIdx.x) : NULL;
    for (int64_t tile = task.tiles.begin;; tile++) {
      if (threadIdx.x == threads - 1)
        nm_task_announce(flags, &round, &task, tile);
      if (tile >= task.tiles.end)
        return;
      const int64_t left = tile * fronts - halo * step - halo;
      if (watched)
        nm_flags_await(watched, tile + 1);
      __syncthreads();
#pragma unroll
      for (int field = 0; field < Fields; field++)
        fetch(cells[field], nest.field[field], top, left);
      __syncthreads();
      relax(cells, nest, nest.first_step + round.first_step + step, top, left, update);
      store(cells[0], nest, top, left);
      __syncthreads();
    }
  }

  // A kernel's body. update(near, point) sets near(0, 0, 0).
  template <typename Update>
  static __device__ void run(const nm_relaxation &nest, const nm_round &round, nm_counter *flags, Update update) {
    nm_task task;
    for (int64_t ticket; (ticket = nm_flags_draw(flags)) < nm_round_tickets(&round);)
      if (nm_task_of_ticket(&nest, &round, ticket, &task))
        run_task(nest, round, task, flags, update);
  }

  static int64_t flags_length(nm_relaxation nest) {
    const nm_round longest = nm_round_at(&nest, 0, 1, Rows, fronts);
    return nm_round_flags_length(&longest);
  }

  template <typename Kernel, typename... Arguments>
  static const char *launch(const nm_tile_env *env, Kernel kernel, nm_relaxation nest, nm_counter *flags,
                            Arguments... arguments) {
    for (int64_t step = 0; step < nest.steps; step += NM_ROUND_STEPS) {
      const nm_round round = nm_round_at(&nest, step, 1, Rows, fronts);
      const int64_t blocks = nm_min(round.bands * round.strips, nm_max(env->units, 1) * (2048 / threads));
      NM_TRY(nm_flags_reset(env, flags, nm_round_flags_length(&round)));
      NM_TRY(nm_launch(env, kernel, nm_dim(blocks), nm_dim(threads), nest, round, flags, arguments...));
    }
    return NULL;
  }
};
