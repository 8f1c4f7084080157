// The CPU's LU factorisation for elements of type NM_ELEMENT, under names made by NM_TYPED. It is included once for
// each type.

#define NM_LANES NM_TYPED(nm_lanes)
#define NM_STRIP_COLUMNS (NM_STRIP_BYTES / (int)sizeof(NM_ELEMENT))

// Forward substitution on a packed strip, with a packed triangle. `size` is a multiple of NM_SOLVE_LINES.
static inline void NM_TYPED(nm_solve_strip)(int64_t size, const NM_ELEMENT *triangle, bool divides,
                                            NM_LANES (*strip)[NM_SOLVE_VECTORS]) {
  for (int64_t first = 0; first < size; first += NM_SOLVE_LINES) {
    const NM_ELEMENT *weights = triangle + first * size;
    NM_LANES x[NM_SOLVE_LINES][NM_SOLVE_VECTORS];
#pragma GCC unroll 16
    for (int at = 0; at < NM_SOLVE_LINES * NM_SOLVE_VECTORS; at++)
      x[at / NM_SOLVE_VECTORS][at % NM_SOLVE_VECTORS] = strip[first + at / NM_SOLVE_VECTORS][at % NM_SOLVE_VECTORS];
    for (int64_t k = 0; k < first; k++)
#pragma GCC unroll 4
      for (int line = 0; line < NM_SOLVE_LINES; line++)
#pragma GCC unroll 4
        for (int v = 0; v < NM_SOLVE_VECTORS; v++)
          x[line][v] -= weights[line * size + k] * strip[k][v];
#pragma GCC unroll 4
    for (int line = 0; line < NM_SOLVE_LINES; line++)
#pragma GCC unroll 4
      for (int v = 0; v < NM_SOLVE_VECTORS; v++) {
#pragma GCC unroll 4
        for (int above = 0; above < line; above++)
          x[line][v] -= weights[line * size + first + above] * x[above][v];
        if (divides)
          x[line][v] /= weights[line * size + first + line];
        strip[first + line][v] = x[line][v];
      }
  }
}

// Copies `lines` × `width` elements, whose lines and columns are so far apart on either side.
static inline __attribute__((always_inline)) void
NM_TYPED(nm_copy_strip)(NM_ELEMENT *restrict to, int64_t to_line, int64_t to_column, const NM_ELEMENT *restrict from,
                        int64_t from_line, int64_t from_column, int64_t lines, int64_t width) {
  if (width == NM_STRIP_COLUMNS && to_column == 1 && from_column == 1)
    for (int64_t line = 0; line < lines; line++)
      memcpy(to + line * to_line, from + line * from_line, NM_STRIP_BYTES);
  else
    for (int64_t column = 0; column < width; column++)
#pragma GCC unroll 4
      for (int64_t line = 0; line < lines; line++)
        to[line * to_line + column * to_column] = from[line * from_line + column * from_column];
}

// Turns the block to the right of a factored square into a part of U, or if `lower`, the block below it into a part of
// L; that is the same work, transposed. The block reaches `length` away from the square.
static inline void NM_TYPED(nm_lu_solve)(const nm_lu_worker *worker, const NM_ELEMENT *square, int64_t size, bool lower,
                                         NM_ELEMENT *block, int64_t length) {
  const int64_t down = lower ? 1 : worker->pitch, across = lower ? worker->pitch : 1;
  const int64_t padded = nm_ceil_div(size, NM_SOLVE_LINES) * NM_SOLVE_LINES;
  const bool transposes = lower && worker->form != NM_SYMMETRIC;
  const int64_t line_stride = transposes ? 1 : worker->pitch, weight_stride = transposes ? worker->pitch : 1;
  NM_ELEMENT *strip = worker->work, *triangle = strip + padded * NM_STRIP_COLUMNS;
  for (int64_t line = 0; line < padded; line++)
    for (int64_t k = 0; k <= line; k++)
      triangle[line * padded + k] = line < size ? square[line * line_stride + k * weight_stride] : k == line;
  for (int64_t first = 0; first < length; first += NM_STRIP_COLUMNS) {
    const int64_t width = nm_min(length - first, NM_STRIP_COLUMNS);
    if (width < NM_STRIP_COLUMNS || size < padded)
      memset(strip, 0, (size_t)padded * NM_STRIP_BYTES);
    NM_TYPED(nm_copy_strip)(strip, NM_STRIP_COLUMNS, 1, block + first * across, down, across, size, width);
    NM_TYPED(nm_solve_strip)(padded, triangle, nm_lu_divides(worker->form, lower), (void *)strip);
    NM_TYPED(nm_copy_strip)(block + first * across, down, across, strip, NM_STRIP_COLUMNS, 1, size, width);
  }
}

static inline void NM_TYPED(nm_lu_subtract)(const nm_lu_worker *worker, NM_ELEMENT *matrix, nm_span rows,
                                            nm_span columns, nm_span pivots) {
  const nm_product product = nm_lu_update(worker->form, matrix, sizeof *matrix, worker->pitch, rows, columns, pivots);
  NM_TYPED(nm_multiply)(&worker->alone, product, worker->work);
}

static inline void NM_TYPED(nm_lu_leaf)(NM_ELEMENT *square, int64_t size, int64_t pitch, nm_lu_form form) {
  const int64_t divided = form == NM_UNIT_LOWER ? pitch : 1;
  for (int64_t rest = size - 1; rest > 0; rest--, square += pitch + 1) {
    for (int64_t i = 1; i <= rest; i++)
      square[i * divided] /= square[0];
    for (int64_t i = 1; i <= rest; i++) {
      const NM_ELEMENT factor = square[i * pitch];
#pragma omp simd
      for (int64_t j = 1; j <= rest; j++)
        square[i * pitch + j] -= factor * square[j];
    }
  }
}

static inline void NM_TYPED(nm_symmetric_leaf)(NM_ELEMENT *square, int64_t size, int64_t pitch) {
  NM_ELEMENT column[NM_LU_LEAF];
  for (int64_t rest = size - 1; rest >= 0; rest--, square += pitch + 1) {
    square[0] = (NM_ELEMENT)sqrt(square[0]);
    for (int64_t i = 1; i <= rest; i++)
      column[i] = square[i * pitch] /= square[0];
    for (int64_t i = 1; i <= rest; i++)
#pragma omp simd
      for (int64_t j = 1; j <= i; j++)
        square[i * pitch + j] -= column[i] * column[j];
  }
}

// Factors a square by halves.
static inline void NM_TYPED(nm_lu_square)(const nm_lu_worker *worker, NM_ELEMENT *square, int64_t size) {
  if (size <= NM_LU_LEAF) {
    if (worker->form == NM_SYMMETRIC)
      NM_TYPED(nm_symmetric_leaf)(square, size, worker->pitch);
    else
      NM_TYPED(nm_lu_leaf)(square, size, worker->pitch, worker->form);
    return;
  }
  const int64_t half = nm_ceil_div(size / 2, NM_LU_GRAIN / 2) * (NM_LU_GRAIN / 2);
  const nm_span rest = {half, size};
  NM_TYPED(nm_lu_square)(worker, square, half);
  if (worker->form != NM_SYMMETRIC)
    NM_TYPED(nm_lu_solve)(worker, square, half, false, square + half, size - half);
  NM_TYPED(nm_lu_solve)(worker, square, half, true, square + half * worker->pitch, size - half);
  NM_TYPED(nm_lu_subtract)(worker, square, rest, rest, (nm_span){0, half});
  NM_TYPED(nm_lu_square)(worker, square + half * (worker->pitch + 1), size - half);
}

static inline void NM_TYPED(nm_lu_run)(const nm_lu_worker *worker, NM_ELEMENT *matrix, const nm_lu_task *task,
                                       nm_span rows, nm_span columns) {
  const bool lower = task->row >= task->column, upper = task->row <= task->column;
  const nm_span own = lower ? columns : rows;
  for (nm_span pivots = {0, 0}; pivots.end < own.begin; pivots.begin = pivots.end) {
    const int64_t ready =
        nm_min(nm_flags_await(task->lower, pivots.begin + 1), nm_flags_await(task->upper, pivots.begin + 1));
    pivots.end = nm_min(ready, own.begin);
    NM_TYPED(nm_lu_subtract)(worker, matrix, rows, columns, pivots);
  }
  NM_ELEMENT *square = matrix + own.begin * (worker->pitch + 1),
             *block = matrix + rows.begin * worker->pitch + columns.begin;
  if (lower && upper) {
    NM_TYPED(nm_lu_square)(worker, square, nm_span_length(own));
  } else {
    nm_flags_await(lower ? task->upper : task->lower, own.end);
    NM_TYPED(nm_lu_solve)(worker, square, nm_span_length(own), lower, block, nm_span_length(lower ? rows : columns));
  }
  if (lower)
    nm_flags_announce(task->lower, own.end);
  if (upper)
    nm_flags_announce(task->upper, own.end);
}

// An upper triangle is factored as the lower one of the transposed square.
static inline void NM_TYPED(nm_lu_transpose)(const nm_tile_env *env, NM_ELEMENT *matrix, int64_t order, int64_t pitch) {
  const int threads = nm_lu_threads(env, order);
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
  for (int64_t top = 0; top < order; top += NM_LU_LEAF)
    for (int64_t column = 0; column < nm_min(top + NM_LU_LEAF, order); column++)
      for (int64_t row = nm_max(top, column + 1); row < nm_min(top + NM_LU_LEAF, order); row++) {
        const NM_ELEMENT below = matrix[row * pitch + column];
        matrix[row * pitch + column] = matrix[column * pitch + row];
        matrix[column * pitch + row] = below;
      }
}

// `flags` has nm_lu_flags_length, and `work` nm_lu_work_bytes.
static inline void NM_TYPED(nm_lu_factor)(const nm_tile_env *env, NM_ELEMENT *matrix, int64_t order, int64_t pitch,
                                          nm_counter *flags, nm_lu_form form, char *work) {
  const int64_t tile = nm_lu_tile(env, order), tiles = nm_ceil_div(order, tile);
  nm_lu_worker worker = {nm_env_of_one(*env), pitch, form, work};
  if (tiles <= 1) {
    NM_TYPED(nm_lu_square)(&worker, matrix, order);
    return;
  }
  nm_flags_reset(flags, nm_lu_flags_length(env, order));
#pragma omp parallel num_threads(nm_lu_threads(env, order)) firstprivate(worker)
  {
    worker.work = work + omp_get_thread_num() * nm_lu_thread_bytes(env, order);
    for (int64_t ticket; (ticket = nm_flags_draw(flags)) < tiles * tiles;) {
      const nm_lu_task task = nm_lu_task_of_ticket(form, flags, tiles, ticket);
      if (!task.idle)
        NM_TYPED(nm_lu_run)
      (&worker, matrix, &task, nm_span_from(task.row * tile, tile, order),
       nm_span_from(task.column * tile, tile, order));
    }
  }
}

#undef NM_LANES
#undef NM_STRIP_COLUMNS
#undef NM_ELEMENT
#undef NM_TYPED
