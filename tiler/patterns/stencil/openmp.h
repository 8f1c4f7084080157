// The parts of a stencil's code for the CPU.
#pragma once

#include "tiler/patterns/stencil/stencil.h"

// How far a sweep has to stay behind the start of its step, along each axis: at a piece's end, and at its beginning.
typedef struct nt_slope {
  int end[NT_AXES], begin[NT_AXES];
} nt_slope;

// One for each sweep, and then that of a whole step.
const nt_slope *nt_stencil_slopes(const nt_stencil *stencil);

// How many rows, neighbours along Z, the sweep computes side by side when it runs on its own.
int nt_sweep_rows_together(const nt_stencil *stencil, const nt_sweep *sweep);

// {z, y, x}
const char *nt_text_of_lags(nt_job *job, const int lags[NT_AXES]);

// A pointer to the row that the sweep writes.
const char *nt_sweep_text_of_row(const nt_stencil *stencil, const nt_sweep *sweep);

// Consecutive sweeps that run in one loop, each as far behind as its slope says.
typedef struct nt_fusion {
  const nt_stencil *stencil;
  const nt_sweep *sweeps;
  const nt_slope *slopes;
  int count;
} nt_fusion;

// The longest that begins with sweep `first` and is worth while. Its count is 1 if there is none.
nt_fusion nt_fusion_from(const nt_stencil *stencil, const nt_slope *slopes, int first);

// How many of a row's latest vectors its loop keeps.
int nt_fusion_history(const nt_fusion *fusion);

nt_code *nt_fusion_loops(const nt_program *program, const nt_fusion *fusion);
