// The body of a sequential loop, as a scop of its own.
#pragma once

#include "tiler/read/scop.h"

typedef struct nt_peeled_loop {
  // In it the loop's counter is one more size, and the statements have one loop less. A temporary that carries values
  // into or out of one iteration has a negative private_depth.
  const nt_scop *body;
  const char *counter;
  isl_set *values; // of the counter, in the sizes
  bool descends;
} nt_peeled_loop;

// The statements, in the source's order, must all have the same outermost loop.
nt_peeled_loop nt_peel_loop(const nt_scop *scop, nt_statements statements);
