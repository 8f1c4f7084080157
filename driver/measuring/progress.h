// Progress, with the time left, on standard error.
#pragma once

#include "driver/planning/plan.h"

typedef struct nm_progress {
  const nm_plan *plan;
  double start, deadline, shown_at, load_start;
  double *cost; // of each row, in rough seconds; scaled by how long the finished ones took
  double cost_done, cost_total;
  int rows_done;
  bool on_terminal, load_has_begun;
} nm_progress;

void nm_progress_start(nm_progress *progress, const nm_plan *plan, double deadline);
void nm_progress_count(nm_progress *progress, int row);

// Says that `row` is being worked on, if enough time has passed.
void nm_progress_show(nm_progress *progress, int row);

// Clears the line, on a terminal.
void nm_progress_finish(nm_progress *progress);
