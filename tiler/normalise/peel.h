// The body of a loop, as a scop of its own.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/read/scop.h"

// Some neighbouring iterations of a parallel loop.
typedef struct nt_strip {
  const char *first, *count; // two more sizes in the body
  nt_interval whole;
} nt_strip;

typedef struct nt_peeled_loop {
  // In it the loop's counter is one more size, and the statements have one loop less. A temporary that carries values
  // into or out of one iteration has a negative private_depth.
  const nt_scop *body;
  const char *counter;
  isl_set *values; // of the counter, in the sizes
  bool descends;

  // Or the body keeps its loops, but takes only a strip of the outer ones at a time.
  NT_LIST(nt_strip) strips;
  nt_variables buffers; // the temporaries that then need copies for only one strip
} nt_peeled_loop;

// The statements, in the source's order, must all have the same outermost loop.
nt_peeled_loop nt_peel_loop(const nt_scop *scop, nt_statements statements);

// Strip-mines the loops that an oversized temporary has copies for. There is no body unless those are among the
// `parallel` ones and fill a box.
nt_peeled_loop nt_strip_loops(const nt_scop *scop, nt_statements statements, nt_loops parallel);
