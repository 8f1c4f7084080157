// What the tiler is asked to write.
#pragma once

#include <stdbool.h>

typedef enum { NT_OPENMP, NT_CUDA, NT_TARGET_COUNT } nt_target;

typedef enum { NT_TUNED, NT_TILED, NT_PLAIN } nt_schedule_choice;

// Entry points or their header; the whole file; or, for a harness, every variant in a table, the descriptor, or the
// reference.
typedef enum { NT_SINGLE, NT_HEADER, NT_PROGRAM, NT_VARIANTS, NT_DESCRIPTOR, NT_REFERENCE } nt_product;

enum { NT_MAX_EXTENTS = 12, NT_MAX_TILE = 65536, NT_MAX_GRID = 2147483647 };

// Outermost first. The last one also serves any further dimensions; with none, the tiler chooses.
typedef struct nt_extents {
  int count;
  int at[NT_MAX_EXTENTS];
} nt_extents;

typedef struct nt_options {
  nt_target target;
  nt_schedule_choice schedule;
  nt_extents tile, grid;
  bool full_grid;          // launch the whole requested grid
  bool all_barriers;       // put a barrier after every access to shared memory
  bool launches_each_step; // for the sizes at which one kernel cannot hold a chain of steps
  nt_product product;
  bool skip_tiled;                 // leave those out of the variants: they take longest to write
  bool skip_ablations;             // the same of tiled-full-grid and tiled-all-barriers alone
  const char *variant;             // the file whose function a reference calls in place of the source's, or NULL
  const char *prefix;              // of the entry points; NULL: the function's name, with a drop-in wrapper
  const char *const *preprocessor; // its -I, -D and -U flags, a word each, and then NULL; or NULL
} nt_options;

static inline int nt_extent_or(const nt_extents *extents, int dimension, int otherwise) {
  return extents->count == 0 ? otherwise : extents->at[dimension < extents->count ? dimension : extents->count - 1];
}
