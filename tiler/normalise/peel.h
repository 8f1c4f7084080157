// The body of a loop, as a scop of its own.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/read/scop.h"

// Some neighbouring iterations of a loop.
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
  int level;

  // Or the body keeps its loops, but takes only a strip of the outer ones at a time.
  NT_LIST(nt_strip) strips;
  nt_variables buffers; // the temporaries that then need copies for only one strip
} nt_peeled_loop;

// The statements, in the source's order, must all have the same loop at that level. It is moved outside those around
// it, so no dependence may lead backwards in it.
nt_peeled_loop nt_peel_loop_at(const nt_scop *scop, nt_statements statements, int level);

static inline nt_peeled_loop nt_peel_loop(const nt_scop *scop, nt_statements statements) {
  return nt_peel_loop_at(scop, statements, 0);
}

// Whether they have a temporary that could not have copies for whole loops, and would gain by them.
bool nt_strips_may_help(const nt_scop *scop, nt_statements statements);

// There is no body unless the outer loops fill a box. Several are strip-mined only if they are `parallel`.
nt_peeled_loop nt_strip_loops(const nt_scop *scop, nt_statements statements, nt_loops parallel);
