// The CPU's substitution for the statements of NM_INSTANCE, on elements of type NM_ELEMENT. It is included once for
// each instance, and defines NM_INSTANCE_substitute.

#define NM_OWN(name) NM_JOIN(NM_INSTANCE, name)
#define NM_AT(view, ...) NM_VIEW_AT(NM_ELEMENT, s->view, __VA_ARGS__)

NM_INLINE NM_ELEMENT NM_OWN(solve)(const NM_INSTANCE *with, int form, const nm_substitution *s, NM_ELEMENT sum,
                                   int64_t row, int64_t system) {
  const NM_ELEMENT solved = NM_OWN(nm_finish)(with, sum, row, system);
  if (form & NM_KEEPS_SOLVED)
    NM_AT(solved, 0, row, system) = solved;
  return solved;
}

// A block on the diagonal, with vectors across the systems.
static inline void NM_OWN(panel)(NM_INSTANCE with, int form, const nm_substitution *shape, nm_span rows,
                                 nm_span systems) {
  enum { lanes = NM_PANEL_BYTES / sizeof(NM_ELEMENT) };
  const nm_substitution copy = *shape, *s = &copy;
  NM_ELEMENT solved[NM_PANEL_ROWS][lanes];
  for (int64_t first = systems.begin; first < systems.end; first += lanes) {
    const int64_t width = nm_min(systems.end - first, lanes);
    for (int64_t row = rows.begin; row < rows.end; row++) {
      NM_ELEMENT sum[lanes], *own = solved[row - rows.begin];
      if (width < lanes)
        memset(own, 0, sizeof sum);
      for (int64_t lane = 0; lane < width; lane++)
        own[lane] = NM_AT(sums, row, 0, first + lane);
      memcpy(sum, own, sizeof sum);
      for (int64_t pivot = rows.begin; pivot < row; pivot++) {
        const NM_ELEMENT weight = NM_AT(weights, row, pivot, 0);
#pragma omp simd
        for (int lane = 0; lane < lanes; lane++)
          sum[lane] = NM_OWN(nm_update)(&with, sum[lane], weight, solved[pivot - rows.begin][lane]);
      }
      memcpy(own, sum, sizeof sum);
#pragma omp simd
      for (int64_t lane = 0; lane < width; lane++)
        own[lane] = NM_OWN(solve)(&with, form, s, own[lane], row, first + lane);
    }
  }
}

static inline void NM_OWN(halves)(const nm_tile_env *env, const NM_INSTANCE *with, int form, const nm_substitution *s,
                                  nm_span rows, nm_span systems, void *work) {
  if (nm_span_length(rows) <= NM_PANEL_ROWS) {
    NM_OWN(panel)(*with, form, s, rows, systems);
    return;
  }
  const nm_span first = {rows.begin, nm_middle_row(rows, NM_PANEL_ROWS)}, second = {first.end, rows.end};
  NM_OWN(halves)(env, with, form, s, first, systems, work);
  nm_multiply_reals(env, nm_substitution_product(s, form, sizeof(NM_ELEMENT), second, first, systems),
                    sizeof(NM_ELEMENT), work);
  NM_OWN(halves)(env, with, form, s, second, systems, work);
}

// Adds `count` terms, a multiple of NM_CHAIN_GRAIN, to each of the sums, along rows of weights whose stride is `step`.
NM_INLINE void NM_OWN(dots)(const NM_INSTANCE *with, const NM_ELEMENT *weights, int64_t pitch, int64_t step,
                            const NM_ELEMENT *solved, int64_t count, NM_ELEMENT *sums, int64_t rows) {
  enum { lanes = NM_VECTOR_BYTES / sizeof(NM_ELEMENT) };
  for (int64_t top = 0; top < rows; top += NM_SOLVED_TOGETHER) {
    NM_ELEMENT part[NM_SOLVED_TOGETHER][lanes];
    for (int n = 0; n < NM_SOLVED_TOGETHER * lanes; n++)
      part[n / lanes][n % lanes] = -(NM_ELEMENT)0;
    for (int64_t done = 0; done < count; done += lanes) {
      NM_UNROLL
      for (int r = 0; r < NM_SOLVED_TOGETHER; r++) {
        const NM_ELEMENT *line = weights + nm_min(top + r, rows - 1) * pitch + done * step;
#pragma omp simd
        for (int lane = 0; lane < lanes; lane++)
          part[r][lane] = NM_OWN(nm_update)(with, part[r][lane], line[lane * step], solved[done + lane]);
      }
    }
    for (int r = 0; r < NM_SOLVED_TOGETHER && top + r < rows; r++) {
      NM_ELEMENT total = part[r][0];
      for (int lane = 1; lane < lanes; lane++)
        total += part[r][lane];
      sums[top + r] += total;
    }
  }
}

// The same, down columns of weights whose stride is `step`.
NM_INLINE void NM_OWN(columns)(const NM_INSTANCE *with, const NM_ELEMENT *weights, int64_t pitch, int64_t step,
                               const NM_ELEMENT *solved, int64_t count, NM_ELEMENT *sums, int64_t rows) {
  for (int64_t done = 0; done < count; done += NM_CHAIN_GRAIN / 2)
#pragma omp simd
    for (int64_t row = 0; row < rows; row++) {
      NM_ELEMENT sum = sums[row];
      NM_UNROLL
      for (int p = 0; p < NM_CHAIN_GRAIN / 2; p++)
        sum = NM_OWN(nm_update)(with, sum, weights[(done + p) * pitch + row * step], solved[done + p]);
      sums[row] = sum;
    }
}

// Solved pivots act on the sums of some rows. The strides that vectors can follow get code of their own.
static inline void NM_OWN(act)(NM_INSTANCE with, const nm_substitution *s, nm_span rows, nm_span pivots, int64_t system,
                               const NM_ELEMENT *solved, NM_ELEMENT *sums) {
  const NM_ELEMENT *weights = &NM_AT(weights, rows.begin, pivots.begin, system);
  const int64_t down = s->weights.stride[0], across = s->weights.stride[1];
  const int64_t count = nm_span_length(pivots), height = nm_span_length(rows);
  if (across == 1)
    NM_OWN(dots)(&with, weights, down, 1, solved, count, sums, height);
  else if (across == -1)
    NM_OWN(dots)(&with, weights, down, -1, solved, count, sums, height);
  else if (down == 1)
    NM_OWN(columns)(&with, weights, across, 1, solved, count, sums, height);
  else if (down == -1)
    NM_OWN(columns)(&with, weights, across, -1, solved, count, sums, height);
  else
    NM_OWN(columns)(&with, weights, across, down, solved, count, sums, height);
}

// A block of one system's rows. It takes earlier pivots in ever shorter runs, whose ends do not depend on timing.
// `solved_rows` counts those that other threads have finished; NULL: all.
static inline void NM_OWN(task)(const NM_INSTANCE *with, int form, const nm_substitution *s, nm_span rows,
                                int64_t system, const nm_counter *solved_rows) {
  NM_ELEMENT sums[NM_CHAIN_ROWS], solved[NM_CHAIN_PIVOTS];
  for (int64_t row = rows.begin; row < rows.end; row++)
    sums[row - rows.begin] = NM_AT(sums, row, 0, system);
  for (nm_span pivots = {s->rows.begin, 0}; pivots.begin < rows.begin; pivots.begin = pivots.end) {
    const int64_t blocks = (rows.begin - pivots.begin) / NM_CHAIN_ROWS;
    pivots.end = pivots.begin + nm_min(nm_max(blocks * 3 / 4, 1) * NM_CHAIN_ROWS, NM_CHAIN_PIVOTS);
    if (solved_rows)
      nm_flags_await(solved_rows, pivots.end - s->rows.begin);
    for (int64_t pivot = pivots.begin; pivot < pivots.end; pivot++)
      solved[pivot - pivots.begin] = NM_AT(solved, 0, pivot, system);
    NM_OWN(act)(*with, s, rows, pivots, system, solved, sums);
  }
  for (int64_t top = rows.begin; top < rows.end; top += NM_CHAIN_GRAIN) {
    const nm_span grain = nm_span_from(top, NM_CHAIN_GRAIN, rows.end);
    if (top > rows.begin)
      NM_OWN(act)(*with, s, grain, nm_span_between(rows.begin, top), system, solved, sums + (top - rows.begin));
    for (int64_t row = top; row < grain.end; row++) {
      NM_ELEMENT sum = sums[row - rows.begin];
      for (int64_t pivot = top; pivot < row; pivot++)
        sum = NM_OWN(nm_update)(with, sum, NM_AT(weights, row, pivot, system), solved[pivot - rows.begin]);
      solved[row - rows.begin] = NM_OWN(solve)(with, form, s, sum, row, system);
    }
  }
}

static inline void NM_OWN(chains)(const NM_INSTANCE *with, int form, const nm_substitution *s, int threads,
                                  nm_counter *flags) {
  const int64_t tasks = nm_ceil_div(nm_span_length(s->rows), NM_CHAIN_ROWS);
  if (threads == 1 || nm_span_length(s->systems) * 2 > nm_min(tasks, 2 * (int64_t)threads)) {
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int64_t system = s->systems.begin; system < s->systems.end; system++)
      for (int64_t top = s->rows.begin; top < s->rows.end; top += NM_CHAIN_ROWS)
        NM_OWN(task)(with, form, s, nm_span_from(top, NM_CHAIN_ROWS, s->rows.end), system, NULL);
    return;
  }
  for (int64_t system = s->systems.begin; system < s->systems.end; system++) {
    nm_flags_reset(flags, nm_flags_length(1));
#pragma omp parallel num_threads(threads)
    for (int64_t ticket; (ticket = nm_flags_draw(flags)) < tasks;) {
      const nm_span rows = nm_span_from(s->rows.begin + ticket * NM_CHAIN_ROWS, NM_CHAIN_ROWS, s->rows.end);
      NM_OWN(task)(with, form, s, rows, system, nm_flags_counter(flags, 0));
      nm_flags_announce(nm_flags_counter(flags, 0), rows.end - s->rows.begin);
    }
  }
}

// `work` has nm_substitution_bytes.
static inline void NM_OWN(substitute)(const nm_tile_env *env, const NM_INSTANCE *with, int form,
                                      const nm_substitution *s, char *work) {
  const int threads = nm_substitution_threads(env, form, s->rows, s->systems);
  if (!nm_takes_products(form, s->systems)) {
    NM_OWN(chains)(with, form, s, threads, (nm_counter *)work);
  } else if (!nm_threads_take_systems(threads, s->systems)) {
    NM_OWN(halves)(env, with, form, s, s->rows, s->systems, work);
  } else {
    const nm_tile_env alone = nm_env_of_one(*env);
    const int64_t bytes =
        nm_span_length(s->rows) > NM_PANEL_ROWS ? nm_substitution_thread_bytes(env, threads, s->rows, s->systems) : 0;
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int member = 0; member < threads; member++) {
      const nm_span share =
          nm_team_share_by((nm_team){member, threads}, nm_span_length(s->systems), NM_LINE_FLOATS / 2);
      const nm_span systems = {s->systems.begin + share.begin, s->systems.begin + share.end};
      NM_OWN(halves)(&alone, with, form, s, s->rows, systems, bytes ? work + member * bytes : NULL);
    }
  }
}

#undef NM_AT
#undef NM_OWN
#undef NM_ELEMENT
#undef NM_INSTANCE
