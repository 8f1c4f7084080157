// A pattern knows one kind of loop nest. It takes a region of a scop, and writes fast code for it.
#pragma once

#include "tiler/emit/program.h"
#include "tiler/schedule/order.h"

// What the partition offers: strongly connected components, in an order in which they may run.
typedef struct nt_offer {
  const nt_scop *scop;
  const nt_options *options;
  nt_components components; // those from the one in question up to the next that has a region
  nt_components earlier;    // all before them
  const bool *taken;        // whether each of those has a region
} nt_offer;

typedef struct nt_region {
  const char *kind;         // map, reduction, contraction, stencil or recurrence
  nt_statements statements; // whole components, in the source's order
  nt_order order;           // with no plan where the pattern proves the flow of values itself
  const void *match;        // for the pattern's writer
} nt_region;

typedef struct nt_pattern {
  const char *name;
  // Fills in the region and returns NULL; or returns why it takes none, and "" if that is not worth telling. The region
  // must be able to run before the rest of offer.components.
  const char *(*match)(nt_offer offer, nt_region *region);
  // Appends the region's code to the program's body.
  void (*write)(nt_program *program, const nt_region *region);
} nt_pattern;
