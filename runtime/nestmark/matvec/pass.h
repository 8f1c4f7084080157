// The loops of one pass over a matrix on the CPU. It is included once for each pass, with NM_SWEEP_PASS as the prefix
// of the members that the tiler has written; openmp.h lists them.
#include "openmp.h"

// Arrays of sums have at least one element.
#define NM_REAL NM_PASS(real)
#define NM_ROW_SUMS (NM_PASS(row_sums) + !NM_PASS(row_sums))
#define NM_COLUMN_SUMS (NM_PASS(column_sums) + !NM_PASS(column_sums))
#define NM_LANES (NM_SWEEP_LINE / (int)sizeof(NM_REAL))

// Neighbouring rows.
typedef struct {
  int64_t first;
  NM_PASS(row) row[NM_SWEEP_BAND];
} NM_PASS(band);

// What one thread works with.
typedef struct {
  NM_PASS(arguments) arguments;
  nm_span columns;
  NM_REAL *column_parts; // [sum][column]
  int64_t column_pitch;
  NM_PASS(band) ahead, behind;                  // to visit, and to revisit
  NM_REAL row_sums[NM_SWEEP_BAND][NM_ROW_SUMS]; // of `ahead`
} NM_PASS(work);

typedef NM_REAL NM_PASS(lanes)[NM_SWEEP_BAND][NM_ROW_SUMS][NM_LANES];

NM_SWEEP_STEP void NM_PASS(sweep_column)(const NM_PASS(work) * work, int ahead, int behind, int64_t j,
                                         NM_PASS(lanes) lanes, int lane) {
  const NM_PASS(arguments) *arguments = &work->arguments;
  NM_PASS(column) column;
  NM_PASS(element) element;
  NM_REAL row_sums[NM_ROW_SUMS], column_sums[NM_COLUMN_SUMS];
  NM_PASS(load_column)(arguments, j, &column);
#pragma GCC unroll 16
  for (int s = 0; s < NM_COLUMN_SUMS; s++)
    column_sums[s] = NM_PASS(column_sums) ? work->column_parts[s * work->column_pitch + j] : 0;
#pragma GCC unroll 16
  for (int r = 0; r < NM_SWEEP_BAND; r++) {
    if (r >= ahead)
      continue;
#pragma GCC unroll 16
    for (int s = 0; s < NM_ROW_SUMS; s++)
      row_sums[s] = lanes[r][s][lane];
    NM_PASS(load_element)(arguments, work->ahead.first + r, j, &element);
    NM_PASS(visit)(arguments, work->ahead.first + r, j, &work->ahead.row[r], &column, &element, row_sums, column_sums);
#pragma GCC unroll 16
    for (int s = 0; s < NM_ROW_SUMS; s++)
      lanes[r][s][lane] = row_sums[s];
  }
#pragma GCC unroll 16
  for (int r = 0; r < NM_SWEEP_BAND; r++) {
    if (r >= behind)
      continue;
    NM_PASS(load_element)(arguments, work->behind.first + r, j, &element);
    NM_PASS(revisit)(arguments, work->behind.first + r, j, &work->behind.row[r], &column, &element, NULL, column_sums);
  }
#pragma GCC unroll 16
  for (int s = 0; s < NM_PASS(column_sums); s++)
    work->column_parts[s * work->column_pitch + j] = column_sums[s];
}

// Visits `ahead` rows and revisits `behind` rows in one loop, so that memory never rests. Both are constants.
NM_SWEEP_STEP void NM_PASS(sweep)(NM_PASS(work) * shared, int ahead, int behind) {
  const NM_PASS(work) work = *shared; // no store to an array can change a copy
  NM_PASS(lanes) lanes = {{{0}}};
  int64_t j = work.columns.begin;
  for (; j + NM_LANES <= work.columns.end; j += NM_LANES) {
#ifdef __clang__ // it would unroll so short a loop first, and then not know that the trips are independent
#pragma clang loop vectorize(assume_safety) vectorize_width(NM_LANES) unroll(disable)
#else
#pragma omp simd
#endif
    for (int lane = 0; lane < NM_LANES; lane++)
      NM_PASS(sweep_column)(&work, ahead, behind, j + lane, lanes, lane);
  }
  NM_PASS(lanes) rest = {{{0}}};
  for (; j < work.columns.end; j++)
    NM_PASS(sweep_column)(&work, ahead, behind, j, rest, 0);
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
static __attribute__((noinline)) void NM_PASS(sweep_bands)(NM_PASS(work) * work, int ahead, int behind) {
  if (NM_PASS(revisits) && ahead == NM_SWEEP_BAND && behind == NM_SWEEP_BAND) {
    NM_PASS(sweep)(work, NM_SWEEP_BAND, NM_SWEEP_BAND);
    return;
  }
  if (NM_PASS(revisits) && behind == NM_SWEEP_BAND)
    NM_PASS(sweep)(work, 0, NM_SWEEP_BAND);
  else if (NM_PASS(revisits) && behind)
    NM_PASS(sweep)(work, 0, 1);
  if (ahead == NM_SWEEP_BAND)
    NM_PASS(sweep)(work, NM_SWEEP_BAND, 0);
  else if (ahead)
    NM_PASS(sweep)(work, 1, 0);
}

// Returns how many rows it took.
static inline int NM_PASS(load_band)(const NM_PASS(arguments) * arguments, NM_PASS(band) * band, int64_t first,
                                     int64_t end) {
  const int count = end - first >= NM_SWEEP_BAND ? NM_SWEEP_BAND : end > first;
  band->first = first;
  for (int r = 0; r < count; r++)
    NM_PASS(load_row)(arguments, first + r, &band->row[r]);
  return count;
}

// Takes whole rows through all their stages.
static inline void NM_PASS(sweep_rows)(NM_PASS(work) * work, nm_span rows) {
  for (int ahead = 0, behind = 0; rows.begin < rows.end || behind; rows.begin += ahead) {
    ahead = NM_PASS(load_band)(&work->arguments, &work->ahead, rows.begin, rows.end);
    NM_PASS(sweep_bands)(work, ahead, behind);
    for (int r = 0; r < ahead; r++) {
      NM_PASS(end_row)(&work->arguments, rows.begin + r, &work->ahead.row[r], work->row_sums[r]);
      NM_PASS(store_row)(&work->arguments, rows.begin + r, &work->ahead.row[r]);
    }
    work->behind = work->ahead;
    behind = NM_PASS(revisits) ? ahead : 0;
  }
}

// Visits some columns of all rows, adding to row_parts[sum][row]; or, if that is NULL, revisits them.
static inline void NM_PASS(sweep_strips)(NM_PASS(work) * work, const nm_sweep_plan *plan, nm_span columns,
                                         NM_REAL *row_parts) {
  for (int64_t j = columns.begin; j < columns.end; j += NM_SWEEP_STRIP) {
    work->columns = nm_span_from(j, NM_SWEEP_STRIP, columns.end);
    for (int64_t i = 0; i < plan->rows;) {
      const int count = NM_PASS(load_band)(&work->arguments, row_parts ? &work->ahead : &work->behind, i, plan->rows);
      NM_PASS(sweep_bands)(work, row_parts ? count : 0, row_parts ? 0 : count);
      for (int r = 0; row_parts && r < count; r++)
        for (int s = 0; s < NM_PASS(row_sums); s++)
          row_parts[s * plan->row_pitch + i + r] += work->row_sums[r][s];
      i += count;
    }
  }
}

// Adds up parts[part][sum][index].
NM_SWEEP_STEP void NM_PASS(add_parts)(NM_REAL *sums, int count, const NM_REAL *parts, int part_count, int64_t pitch,
                                      int64_t index) {
  for (int part = 0; part < part_count; part++)
    for (int s = 0; s < count; s++)
      sums[s] += parts[((int64_t)part * count + s) * pitch + index];
}

static inline void NM_PASS(sweep_by_columns)(NM_PASS(work) * work, const nm_sweep_plan *plan, NM_REAL *row_parts,
                                             nm_team team) {
  const nm_span rows = nm_team_share(team, plan->rows), columns = nm_team_share_by(team, plan->columns, NM_LANES);
  NM_REAL *own = row_parts + plan->row_pitch * NM_PASS(row_sums) * team.member;
  memset(own, 0, sizeof *own * NM_PASS(row_sums) * plan->row_pitch);
  for (int s = 0; s < NM_PASS(column_sums); s++)
    memset(work->column_parts + s * plan->column_pitch + columns.begin, 0, sizeof *own * (columns.end - columns.begin));
  NM_PASS(sweep_strips)(work, plan, columns, own);
  nm_team_wait(team);
  for (int64_t i = rows.begin; i < rows.end; i++) {
    NM_PASS(row) row;
    NM_REAL sums[NM_ROW_SUMS] = {0};
    NM_PASS(add_parts)(sums, NM_PASS(row_sums), row_parts, team.size, plan->row_pitch, i);
    NM_PASS(load_row)(&work->arguments, i, &row);
    NM_PASS(end_row)(&work->arguments, i, &row, sums);
    NM_PASS(store_row)(&work->arguments, i, &row);
  }
  if (NM_PASS(revisits)) {
    nm_team_wait(team);
    NM_PASS(sweep_strips)(work, plan, columns, NULL);
  }
}

// One thread's share of the whole pass.
static void NM_PASS(share)(const nm_sweep_plan *plan, NM_REAL *scratch, const NM_PASS(arguments) * arguments,
                           nm_team team) {
  const int64_t part_length = plan->column_pitch * NM_PASS(column_sums);
  NM_PASS(work) work = {*arguments, {0, plan->columns}, scratch, .column_pitch = plan->column_pitch};
  if (plan->by_columns) {
    NM_PASS(sweep_by_columns)(&work, plan, scratch + part_length, team);
  } else {
    work.column_parts = (NM_REAL *)memset(scratch + team.member * part_length, 0, sizeof *scratch * part_length);
    NM_PASS(sweep_rows)(&work, nm_team_share_by(team, plan->rows, NM_SWEEP_BAND));
  }
  if (!NM_PASS(ends_columns))
    return;
  nm_team_wait(team);
  const nm_span columns = nm_team_share_by(team, plan->columns, NM_LANES);
  for (int64_t j = columns.begin; j < columns.end; j++) {
    NM_REAL sums[NM_COLUMN_SUMS] = {0};
    NM_PASS(add_parts)(sums, NM_PASS(column_sums), scratch, plan->by_columns ? 1 : team.size, plan->column_pitch, j);
    NM_PASS(end_column)(arguments, j, sums);
  }
}

static inline int64_t NM_PASS(scratch_length)(const nm_tile_env *env, int64_t rows, int64_t columns) {
  const nm_sweep_plan plan = nm_sweep_divide(env, rows, columns);
  return nm_times((int64_t)plan.row_parts * NM_PASS(row_sums), plan.row_pitch) +
         nm_times((int64_t)plan.column_parts * NM_PASS(column_sums), plan.column_pitch);
}

static inline void NM_PASS(run)(const nm_tile_env *env, int64_t rows, int64_t columns, NM_REAL *scratch,
                                const NM_PASS(arguments) * arguments) {
  const nm_sweep_plan plan = nm_sweep_divide(env, rows, columns);
  if (plan.threads == 1) {
    NM_PASS(share)(&plan, scratch, arguments, nm_team_of_one());
    return;
  }
#pragma omp parallel num_threads(plan.threads)
  NM_PASS(share)(&plan, scratch, arguments, nm_team_of_region());
}

#undef NM_REAL
#undef NM_ROW_SUMS
#undef NM_COLUMN_SUMS
#undef NM_LANES
#undef NM_SWEEP_PASS
