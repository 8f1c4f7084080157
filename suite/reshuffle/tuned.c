// The tuned CPU variants of `reshuffle`: vector sums, a vector logf, and streaming stores beyond the caches.
#include "suite/reshuffle/tuned.h"

#include "backends/env.h"
#include "suite/reshuffle/aos_sums.h"
#include "suite/reshuffle/reshuffle.h"
#include "suite/reshuffle/vector_log.h"

#include <nestmark/openmp/team.h>
#include <nestmark/openmp/vector.h>

// A row's logarithms take as long as moving this many bytes in the caches.
enum { ROW_COST_BYTES = 1024 };

// Sums are made a batch at a time, and then their logarithms: together they would not fit in the registers.
enum { BATCH_ROWS = AOS_ROWS, BATCH_FLOATS = BATCH_ROWS * COLUMNS, BATCH_VECTORS = BATCH_FLOATS / NM_VECTOR_FLOATS };

// Long enough for each column to be a stream to the memory, and short enough for two strips in the level 2 cache.
enum { STRIP_ROWS = 2048, STRIP_LINES = STRIP_ROWS / NM_LINE_FLOATS };

NM_INLINE void aos_batch(const float *in, float *out, int64_t first, bool streaming) {
  nm_floats sums[BATCH_VECTORS];
  for (int64_t done = 0; streaming && done < BATCH_FLOATS; done += (int64_t)NM_STREAMS * NM_LINE_FLOATS)
    nm_prefetch_next_pages(in + first * COLUMNS + done);
  aos_sums(in + first * COLUMNS, sums);
  nm_store_logs(out + first * COLUMNS, sums, BATCH_VECTORS, streaming);
}

NM_INLINE void aos_rows(const float *in, float *out, nm_span rows, bool streaming) {
  int64_t row = rows.begin;
  for (; row + BATCH_ROWS <= rows.end; row += BATCH_ROWS)
    aos_batch(in, out, row, streaming);
  for (; row < rows.end; row++)
    reshuffle_row(in + row * COLUMNS, out + row * COLUMNS, 1, 0, COLUMNS);
}

// While a strip is worked on, the next is asked for, a few columns side by side. `done` elements are behind.
NM_INLINE void prefetch_next_strip(const float *strip, int64_t n, uint64_t done) {
  NM_UNROLL
  for (uint64_t k = 0; k < BATCH_FLOATS / NM_LINE_FLOATS; k++) {
    const uint64_t line = done / NM_LINE_FLOATS + k;
    const uint64_t column = line / STRIP_LINES / NM_STREAMS * NM_STREAMS + line % NM_STREAMS;
    nm_prefetch(strip + column * n + line / NM_STREAMS % STRIP_LINES * NM_LINE_FLOATS, NM_LINE_BYTES,
                STRIP_ROWS * sizeof *strip);
  }
}

// One output column of a strip of rows.
NM_INLINE void soa_column(const float *in, float *out, int64_t n, int output, nm_span rows, bool streaming) {
  float *column = out + output * n;
  const float *term[TERMS];
  for (int t = 0; t < TERMS; t++)
    term[t] = reshuffle_source(output, t) < 0 ? NULL : in + reshuffle_source(output, t) * n;
  int64_t row = rows.begin;
  for (int64_t count; (count = nm_min(BATCH_VECTORS, (rows.end - row) / NM_VECTOR_FLOATS)) > 0;) {
    if (streaming)
      prefetch_next_strip(in + rows.begin, n, output * (int64_t)STRIP_ROWS + row - rows.begin);
    nm_floats sums[BATCH_VECTORS];
    for (int64_t v = 0, at = row; v < count; v++, at += NM_VECTOR_FLOATS) {
      sums[v] = nm_load(term[0] + at);
      for (int t = 1; t < TERMS && term[t]; t++)
        sums[v] += nm_load(term[t] + at);
    }
    nm_store_logs(column + row, sums, count, streaming);
    row += count * NM_VECTOR_FLOATS;
  }
  for (; row < rows.end; row++) {
    float sum = term[0][row];
    for (int t = 1; t < TERMS && term[t]; t++)
      sum += term[t][row];
    column[row] = logf(sum);
  }
}

// A row at a time would keep 32 streams open, and for n a power of two they all fall into one set of the cache. So a
// strip is done column by column. Each column's strips are cut where its own cache lines begin.
NM_INLINE void soa_rows(const float *in, float *out, int64_t n, nm_span rows, bool streaming) {
  for (int64_t strip = rows.begin; strip < rows.end; strip += STRIP_ROWS)
    for (int output = 0; output < COLUMNS; output++) {
      const int64_t shift = streaming ? (int64_t)(-(uintptr_t)(out + output * n) % NM_LINE_BYTES / sizeof *out) : 0;
      const nm_span cut = {nm_min(n, strip + shift), nm_min(n, nm_min(rows.end, strip + STRIP_ROWS) + shift)};
      if (strip == 0 && shift)
        soa_column(in, out, n, output, (nm_span){0, cut.begin}, false);
      soa_column(in, out, n, output, cut, streaming);
    }
}

static void run_rows(const nm_call *call, nm_span rows, bool is_soa) {
  const float *in = call->array[RESHUFFLE_IN];
  float *out = call->array[RESHUFFLE_OUT];
  const int64_t n = call->problem->extent[0];
  if ((int64_t)call->problem->bytes <= nm_device_cache_bytes(&call->device->info)) {
    is_soa ? soa_rows(in, out, n, rows, false) : aos_rows(in, out, rows, false);
    return;
  }
  is_soa ? soa_rows(in, out, n, rows, true) : aos_rows(in, out, rows, true);
  nm_stream_fence();
}

static int run(const nm_call *call, bool is_soa) {
  const int64_t n = call->problem->extent[0];
  const nm_tile_env env = nm_device_env(call->device);
  if (!nm_worth_a_team(&env, n * ROW_COST_BYTES)) {
    run_rows(call, (nm_span){0, n}, is_soa);
    return 0;
  }
#pragma omp parallel
  run_rows(call, nm_team_share_by(nm_team_of_region(), n, NM_LINE_FLOATS), is_soa);
  return 0;
}

int NM_ISA_NAME(nm_reshuffle_aos_tuned)(const nm_call *call, nm_error *error) {
  (void)error;
  return run(call, false);
}

int NM_ISA_NAME(nm_reshuffle_soa_tuned)(const nm_call *call, nm_error *error) {
  (void)error;
  return run(call, true);
}
