// The loops of one pass over a matrix on the CPU. It is included once for each pass, with NM_SWEEP_PASS as the prefix
// of the members that the tiler has written; docs/tuned-matvec.md lists them.
#include "openmp.h"

// Arrays of sums have at least one element.
#define NM_REAL NM_SWEEP(real)
#define NM_ROW_SUMS (NM_SWEEP(row_sums) + !NM_SWEEP(row_sums))
#define NM_COLUMN_SUMS (NM_SWEEP(column_sums) + !NM_SWEEP(column_sums))
#define NM_LANES (NM_SWEEP_LINE / (int)sizeof(NM_REAL))

// Neighbouring rows.
typedef struct {
  int64_t first;
  NM_SWEEP(row) row[NM_SWEEP_BAND];
} NM_SWEEP(band);

// What one thread works with.
typedef struct {
  NM_SWEEP(arguments) arguments;
  nm_span columns;
  NM_REAL *column_parts; // [sum][column]
  int64_t column_pitch;
  NM_SWEEP(band) ahead, behind;                 // to visit, and to revisit
  NM_REAL row_sums[NM_SWEEP_BAND][NM_ROW_SUMS]; // of `ahead`
} NM_SWEEP(work);

typedef NM_REAL NM_SWEEP(lanes)[NM_SWEEP_BAND][NM_ROW_SUMS][NM_LANES];

NM_SWEEP_STEP void NM_SWEEP(sweep_column)(const NM_SWEEP(work) * work, int ahead, int behind, int64_t j,
                                          NM_SWEEP(lanes) lanes, int lane) {
  const NM_SWEEP(arguments) *arguments = &work->arguments;
  NM_SWEEP(column) column;
  NM_SWEEP(element) element;
  NM_REAL row_sums[NM_ROW_SUMS], column_sums[NM_COLUMN_SUMS];
  NM_SWEEP(load_column)(arguments, j, &column);
#pragma GCC unroll 16
  for (int s = 0; s < NM_COLUMN_SUMS; s++)
    column_sums[s] = NM_SWEEP(column_sums) ? work->column_parts[s * work->column_pitch + j] : 0;
#pragma GCC unroll 16
  for (int r = 0; r < NM_SWEEP_BAND; r++) {
    if (r >= ahead)
      continue;
#pragma GCC unroll 16
    for (int s = 0; s < NM_ROW_SUMS; s++)
      row_sums[s] = lanes[r][s][lane];
    NM_SWEEP(load_element)(arguments, work->ahead.first + r, j, &element);
    NM_SWEEP(visit)(arguments, work->ahead.first + r, j, &work->ahead.row[r], &column, &element, row_sums, column_sums);
#pragma GCC unroll 16
    for (int s = 0; s < NM_ROW_SUMS; s++)
      lanes[r][s][lane] = row_sums[s];
  }
#pragma GCC unroll 16
  for (int r = 0; r < NM_SWEEP_BAND; r++) {
    if (r >= behind)
      continue;
    NM_SWEEP(load_element)(arguments, work->behind.first + r, j, &element);
    NM_SWEEP(revisit)(arguments, work->behind.first + r, j, &work->behind.row[r], &column, &element, NULL, column_sums);
  }
#pragma GCC unroll 16
  for (int s = 0; s < NM_SWEEP(column_sums); s++)
    work->column_parts[s * work->column_pitch + j] = column_sums[s];
}

// Visits `ahead` rows and revisits `behind` rows in one loop, so that memory never rests. Both are constants.
NM_SWEEP_STEP void NM_SWEEP(sweep)(NM_SWEEP(work) * shared, int ahead, int behind) {
  const NM_SWEEP(work) work = *shared; // no store to an array can change a copy
  NM_SWEEP(lanes) lanes = {{{0}}};
  int64_t j = work.columns.begin;
  for (; j + NM_LANES <= work.columns.end; j += NM_LANES) {
#ifdef __clang__ // it would unroll so short a loop first, and then not know that the trips are independent
#pragma clang loop vectorize(assume_safety) vectorize_width(NM_LANES) unroll(disable)
#else
#pragma omp simd
#endif
    for (int lane = 0; lane < NM_LANES; lane++)
      NM_SWEEP(sweep_column)(&work, ahead, behind, j + lane, lanes, lane);
  }
  NM_SWEEP(lanes) rest = {{{0}}};
  for (; j < work.columns.end; j++)
    NM_SWEEP(sweep_column)(&work, ahead, behind, j, rest, 0);
  for (int r = 0; r < ahead; r++)
    for (int s = 0; s < NM_ROW_SUMS; s++) {
      NM_REAL sum = rest[r][s][0];
#pragma omp simd reduction(+ : sum)
      for (int lane = 0; lane < NM_LANES; lane++)
        sum += lanes[r][s][lane];
      shared->row_sums[r][s] = sum;
    }
}

// Each count is 0, 1 or a whole band.
static __attribute__((noinline)) void NM_SWEEP(sweep_bands)(NM_SWEEP(work) * work, int ahead, int behind) {
  if (NM_SWEEP(revisits) && ahead == NM_SWEEP_BAND && behind == NM_SWEEP_BAND) {
    NM_SWEEP(sweep)(work, NM_SWEEP_BAND, NM_SWEEP_BAND);
    return;
  }
  if (NM_SWEEP(revisits) && behind == NM_SWEEP_BAND)
    NM_SWEEP(sweep)(work, 0, NM_SWEEP_BAND);
  else if (NM_SWEEP(revisits) && behind)
    NM_SWEEP(sweep)(work, 0, 1);
  if (ahead == NM_SWEEP_BAND)
    NM_SWEEP(sweep)(work, NM_SWEEP_BAND, 0);
  else if (ahead)
    NM_SWEEP(sweep)(work, 1, 0);
}

// Returns how many rows it took.
static inline int NM_SWEEP(load_band)(const NM_SWEEP(arguments) * arguments, NM_SWEEP(band) * band, int64_t first,
                                      int64_t end) {
  const int count = end - first >= NM_SWEEP_BAND ? NM_SWEEP_BAND : end > first;
  band->first = first;
  for (int r = 0; r < count; r++)
    NM_SWEEP(load_row)(arguments, first + r, &band->row[r]);
  return count;
}

// Takes whole rows through all their stages.
static inline void NM_SWEEP(sweep_rows)(NM_SWEEP(work) * work, nm_span rows) {
  for (int ahead = 0, behind = 0; rows.begin < rows.end || behind; rows.begin += ahead) {
    ahead = NM_SWEEP(load_band)(&work->arguments, &work->ahead, rows.begin, rows.end);
    NM_SWEEP(sweep_bands)(work, ahead, behind);
    for (int r = 0; r < ahead; r++) {
      NM_SWEEP(end_row)(&work->arguments, rows.begin + r, &work->ahead.row[r], work->row_sums[r]);
      NM_SWEEP(store_row)(&work->arguments, rows.begin + r, &work->ahead.row[r]);
    }
    work->behind = work->ahead;
    behind = NM_SWEEP(revisits) ? ahead : 0;
  }
}

// Visits some columns of all rows, adding to row_parts[sum][row]; or, if that is NULL, revisits them.
static inline void NM_SWEEP(sweep_strips)(NM_SWEEP(work) * work, const nm_sweep_plan *plan, nm_span columns,
                                          NM_REAL *row_parts) {
  for (int64_t j = columns.begin; j < columns.end; j += NM_SWEEP_STRIP) {
    work->columns = nm_span_from(j, NM_SWEEP_STRIP, columns.end);
    for (int64_t i = 0; i < plan->rows;) {
      const int count = NM_SWEEP(load_band)(&work->arguments, row_parts ? &work->ahead : &work->behind, i, plan->rows);
      NM_SWEEP(sweep_bands)(work, row_parts ? count : 0, row_parts ? 0 : count);
      for (int r = 0; row_parts && r < count; r++)
        for (int s = 0; s < NM_SWEEP(row_sums); s++)
          row_parts[s * plan->row_pitch + i + r] += work->row_sums[r][s];
      i += count;
    }
  }
}

// Adds up parts[part][sum][index].
NM_SWEEP_STEP void NM_SWEEP(add_parts)(NM_REAL *sums, int count, const NM_REAL *parts, int part_count, int64_t pitch,
                                       int64_t index) {
  for (int part = 0; part < part_count; part++)
    for (int s = 0; s < count; s++)
      sums[s] += parts[((int64_t)part * count + s) * pitch + index];
}

static inline void NM_SWEEP(sweep_by_columns)(NM_SWEEP(work) * work, const nm_sweep_plan *plan, NM_REAL *row_parts,
                                              nm_crew crew) {
  const nm_span rows = nm_sweep_share(crew, plan->rows, 1), columns = nm_sweep_share(crew, plan->columns, NM_LANES);
  NM_REAL *own = row_parts + plan->row_pitch * NM_SWEEP(row_sums) * crew.member;
  memset(own, 0, sizeof *own * NM_SWEEP(row_sums) * plan->row_pitch);
  for (int s = 0; s < NM_SWEEP(column_sums); s++)
    memset(work->column_parts + s * plan->column_pitch + columns.begin, 0, sizeof *own * (columns.end - columns.begin));
  NM_SWEEP(sweep_strips)(work, plan, columns, own);
  nm_crew_wait(crew);
  for (int64_t i = rows.begin; i < rows.end; i++) {
    NM_SWEEP(row) row;
    NM_REAL sums[NM_ROW_SUMS] = {0};
    NM_SWEEP(add_parts)(sums, NM_SWEEP(row_sums), row_parts, crew.size, plan->row_pitch, i);
    NM_SWEEP(load_row)(&work->arguments, i, &row);
    NM_SWEEP(end_row)(&work->arguments, i, &row, sums);
    NM_SWEEP(store_row)(&work->arguments, i, &row);
  }
  if (NM_SWEEP(revisits)) {
    nm_crew_wait(crew);
    NM_SWEEP(sweep_strips)(work, plan, columns, NULL);
  }
}

// One thread's share of the whole pass.
static void NM_SWEEP(share)(const nm_sweep_plan *plan, NM_REAL *scratch, const NM_SWEEP(arguments) * arguments,
                            nm_crew crew) {
  const int64_t part_length = plan->column_pitch * NM_SWEEP(column_sums);
  NM_SWEEP(work) work = {*arguments, {0, plan->columns}, scratch, .column_pitch = plan->column_pitch};
  if (plan->by_columns) {
    NM_SWEEP(sweep_by_columns)(&work, plan, scratch + part_length, crew);
  } else {
    work.column_parts = (NM_REAL *)memset(scratch + crew.member * part_length, 0, sizeof *scratch * part_length);
    NM_SWEEP(sweep_rows)(&work, nm_sweep_share(crew, plan->rows, NM_SWEEP_BAND));
  }
  if (!NM_SWEEP(ends_columns))
    return;
  nm_crew_wait(crew);
  const nm_span columns = nm_sweep_share(crew, plan->columns, NM_LANES);
  for (int64_t j = columns.begin; j < columns.end; j++) {
    NM_REAL sums[NM_COLUMN_SUMS] = {0};
    NM_SWEEP(add_parts)(sums, NM_SWEEP(column_sums), scratch, plan->by_columns ? 1 : crew.size, plan->column_pitch, j);
    NM_SWEEP(end_column)(arguments, j, sums);
  }
}

static inline int64_t NM_SWEEP(scratch_length)(const nm_tile_env *env, int64_t rows, int64_t columns) {
  const nm_sweep_plan plan = nm_sweep_divide(env, rows, columns);
  return nm_times((int64_t)plan.row_parts * NM_SWEEP(row_sums), plan.row_pitch) +
         nm_times((int64_t)plan.column_parts * NM_SWEEP(column_sums), plan.column_pitch);
}

static inline void NM_SWEEP(run)(const nm_tile_env *env, int64_t rows, int64_t columns, NM_REAL *scratch,
                                 const NM_SWEEP(arguments) * arguments) {
  const nm_sweep_plan plan = nm_sweep_divide(env, rows, columns);
  if (plan.threads == 1) {
    NM_SWEEP(share)(&plan, scratch, arguments, (nm_crew){0, 1});
    return;
  }
#pragma omp parallel num_threads(plan.threads)
  NM_SWEEP(share)(&plan, scratch, arguments, (nm_crew){omp_get_thread_num(), omp_get_num_threads()});
}

#undef NM_REAL
#undef NM_ROW_SUMS
#undef NM_COLUMN_SUMS
#undef NM_LANES
#undef NM_SWEEP_PASS
