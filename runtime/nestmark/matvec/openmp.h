// What all passes over a matrix share on the CPU; pass.h has the loops.
//
// On both targets the tiler writes the types `real`, `arguments`, `row`, `column` and `element`, the numbers of sums,
// which stages have work, and a function for each stage:
//
//   at each element                           load_row, load_column, load_element, visit
//   at each row, once its sums are known      end_row, store_row
//   at each element again                     revisit
//   at each column, after all rows            end_column
#pragma once

#include "../openmp.h"

#include <string.h>

#define NM_SWEEP_STEP static inline __attribute__((always_inline))

// A member of the pass that is being defined.
#define NM_PASS(member) NM_JOIN(NM_SWEEP_PASS, member)

enum {
  NM_SWEEP_BAND = 4,     // rows that are swept together, and so share each access to a column's operands and sums
  NM_SWEEP_LINE = 64,    // bytes of a row that one trip takes
  NM_SWEEP_STRIP = 1024, // columns whose operands and sums stay in the first cache
};

// How a team divides a pass, and the partial sums that this needs.
typedef struct nm_sweep_plan {
  int64_t rows, columns;
  int threads;
  bool by_columns;                 // there are too few rows to share out
  int64_t row_pitch, column_pitch; // from one partial sum of a row, or a column, to its next
  int row_parts, column_parts;
} nm_sweep_plan;

// Threads' sums start on cache lines of their own.
static inline int64_t nm_sweep_pitch(int64_t length) {
  return nm_times(nm_floor_div(nm_times(length, 1), 16) + 1, 16);
}

static inline nm_sweep_plan nm_sweep_divide(const nm_tile_env *env, int64_t rows, int64_t columns) {
  // Waking a team takes longer the larger it is.
  const int threads = nm_times(rows, columns) < 16384 + 2048 * (int64_t)env->units ? 1 : (int)nm_max(env->units, 1);
  const bool by_columns =
      threads > 1 && rows < 4 * NM_SWEEP_BAND * (int64_t)threads && columns / threads >= NM_SWEEP_STRIP;
  return (nm_sweep_plan){rows,
                         columns,
                         threads,
                         by_columns,
                         nm_sweep_pitch(rows),
                         nm_sweep_pitch(columns),
                         .row_parts = by_columns ? threads : 0,
                         .column_parts = by_columns ? 1 : threads};
}
