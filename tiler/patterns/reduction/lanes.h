// The loops within one point of a batch on the CPU, and which of them take the vector lanes.
#pragma once

#include "tiler/patterns/reduction/reduction.h"

// A floating-point total of a vector loop. The lanes work on `part`, which starts at the identity.
typedef struct nt_lane_total {
  const nt_plan *loop;
  nt_total total;
  const char *part;
} nt_lane_total;

// A scalar of a loop that has gone innermost, a strip at a time. It has an element for each iteration of the strip.
typedef struct nt_lane_array {
  const nt_variable *variable;
  const nt_plan *strips;
  int level;
  const char *name;
} nt_lane_array;

typedef struct nt_lanes {
  nt_plan *plan;
  NT_LIST(nt_lane_total) totals;
  NT_LIST(nt_lane_array) arrays;
  bool stalls; // a long innermost loop strides through memory, or is a chain of floating-point operations
} nt_lanes;

nt_lanes nt_choose_lanes(const nt_scop *scop, const nt_phase *pass);

// The most elements by which an iteration moves an access of the deepest statements; NT_FAR if that grows with a size.
enum { NT_MOST_INTERLEAVED = 4, NT_FAR = 1 << 16 };
long nt_widest_stride(nt_job *job, nt_statements statements, int level);

// Whether a loop inside `level` is a better place for the lanes, since it runs along memory too and fills them.
bool nt_has_lanes_inside(nt_job *job, nt_statements statements, int level);

// Whether the loop runs along memory, and has iterations enough.
bool nt_suits_lanes(nt_job *job, nt_statements statements, int level);
