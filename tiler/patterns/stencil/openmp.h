// The parts of a stencil's code for the CPU.
#pragma once

#include "tiler/patterns/stencil/text.h"

// How far a sweep has to stay behind the start of its step, along each axis: at a piece's end, and at its beginning.
typedef struct nt_slope {
  int end[NT_AXES], begin[NT_AXES];
} nt_slope;

// One for each sweep, and then that of a whole step.
const nt_slope *nt_stencil_slopes(const nt_stencil *stencil);

typedef struct nt_loop_writer {
  nt_program *program;
  const nt_stencil *stencil;
  int *earlier_bytes; // for each field, those of the buffers before its own; -1 if it has none
  // The source's variables that the sweeps use, as a structure that the runtime hands back to them.
  const char *closure;
  nt_texts declarations, names;
  const char *totals; // the type of a structure with a part of each
} nt_loop_writer;

// What a tap reads. In a sweep's interior no subscript wraps round.
const char *nt_text_of_tap(const nt_loop_writer *w, const nt_tap *tap, bool in_interior);

// Declares `nm_lanes`.
void nt_declare_lanes(nt_job *job, nt_code *code, const char *type);

// Defines a function that gives `value` for one vector of each of `nm_rows` rows, from a point on. It has `more`
// parameters, and runs `start` first.
const char *nt_define_vectors(const nt_loop_writer *w, const nt_sweep *sweep, const char *more, nt_code *start,
                              const char *value);

// How many rows, neighbours along Z, the sweep computes side by side when it runs on its own.
int nt_sweep_rows_together(const nt_sweep *sweep);

// The sweep with margins so wide that no tap of its interior wraps round.
nt_sweep nt_sweep_clear_of_periods(const nt_stencil *stencil, const nt_sweep *sweep);

// Sets the closure.
void nt_define_closure(nt_loop_writer *w);

// Defines an nm_loops around `loops`, which run over `nm_box`, and returns its name.
const char *nt_define_loops(const nt_loop_writer *w, const char *stem, nt_code *loops);

// The names of the nm_loops for a sweep's interior, and for its edges or "NULL".
typedef struct nt_sweep_loops {
  const char *interior, *edge;
} nt_sweep_loops;

// With a `count` above 1, so many sweeps of the same box run together, point by point.
nt_sweep_loops nt_define_sweep_loops(const nt_loop_writer *w, const nt_sweep *sweeps, int count, bool has_edges);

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

nt_code *nt_fusion_loops(const nt_loop_writer *w, const nt_fusion *fusion);
