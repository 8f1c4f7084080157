// How a harness sees a loop nest: `--emit descriptor` writes its nm_tile_descriptor, and `--emit variants` a table of
// nm_tile_variant. Their functions take the sizes, and the arrays, in the order of the source's parameters; scalars
// have fixed values.
#pragma once

#include "arrays.h"
#include "env.h"

// A build that compiles a table or a descriptor for several instruction sets names each copy through NM_ISA.
#ifdef NM_ISA
#define NM_TILE_PASTE(name, suffix) name##_##suffix
#define NM_TILE_SUFFIXED(name, suffix) NM_TILE_PASTE(name, suffix)
#define NM_TILE_TABLE(name) NM_TILE_SUFFIXED(name, NM_ISA)
#else
#define NM_TILE_TABLE(name) name
#endif

enum { NM_TILE_MAX_RANK = 16, NM_TILE_MAX_ARRAYS = 512 };

typedef struct nm_tile_variant {
  const char *name; // NULL ends a table
  bool tuned;
  size_t (*scratch_bytes)(const nm_tile_env *env, const int64_t *sizes);
  const char *(*run)(const nm_tile_env *env, const int64_t *sizes, void *const *arrays);
} nm_tile_variant;

typedef enum {
  NM_TILE_IN,
  NM_TILE_OUT, // every element is written, and none is read before that
  NM_TILE_IN_OUT,
} nm_tile_access;

typedef struct nm_tile_array {
  const char *name;
  int element_bytes;
  bool floating;
  int rank;
  nm_tile_access access;
  double low, high; // of its inputs
  bool dominant;    // its diagonal is raised until it dominates each row and column
  bool holds_sums;  // its cells (cells.h) have room for one
  bool ascends;     // it holds where each row of a sparse matrix starts: see nm_row_start
} nm_tile_array;

typedef struct nm_tile_counts {
  double instances;   // of statements
  double operations;  // in floating point, as written; but two for each point of a matrix product
  double bytes;       // of the inputs that are read and the results that are written, each once
  double results;     // elements written
  double local_bytes; // of the source's local arrays
  double evenness;    // the sum over the statements of log(1 + instances): high only where all of them have work
} nm_tile_counts;

// One run of the source that follows its rounding errors (rounding.h).
typedef struct nm_tile_tracking {
  bool sampled; // or it follows the worst case
  uint64_t key; // of its random numbers
  int threads;
  void *const *arrays; // an NM_TILE_IN array as it is; any other as cells (cells.h), with its inputs and no errors
  char *scratch;
} nm_tile_tracking;

typedef struct nm_tile_descriptor {
  const char *summary;
  const char *quick, *standard, *full, *gpu; // default sizes, or NULL
  int size_count, array_count;
  const char *const *size_names;
  const nm_tile_array *arrays;
  const double *scalars;    // the values of the other parameters, in their order
  int float_bytes;          // of the widest floating-point arithmetic; 0 if there is none
  bool multiplies_matrices; // in floating point

  // Gives each array's extents and returns NULL, or says why the function cannot take these sizes.
  const char *(*shape)(const int64_t *sizes, int64_t (*extents)[NM_TILE_MAX_RANK]);
  nm_tile_counts (*count)(const int64_t *sizes);
  // The source, as the C compiler reads it.
  void (*reference)(const int64_t *sizes, void *const *arrays);
  // Both are NULL if it rounds nothing. The scratch bytes depend on neither a pass's arrays nor its key.
  void (*track)(const int64_t *sizes, const nm_tile_tracking *pass);
  double (*tracking_bytes)(const int64_t *sizes, const nm_tile_tracking *pass);
  bool tracks_serially; // some of its deepest loops run on one thread
  // Replaces the range of each index array's inputs, which depends on the sizes; NULL if there are none.
  void (*index_ranges)(const int64_t *sizes, nm_span *ranges);
} nm_tile_descriptor;

// Element `index` of an array that ascends from `low` to `high` - 1. `fraction` is random, in [0, 1), so that rows are
// up to twice as long as their mean.
static inline double nm_row_start(double low, double high, int64_t index, int64_t length, double fraction) {
  const double place = index == 0            ? 0
                       : index == length - 1 ? 1
                                             : ((double)index + fraction - 0.5) / (double)(length - 1);
  return low + (double)(int64_t)((high - 1 - low) * place);
}

// The array's description, with the range that its inputs have at some sizes.
static inline nm_tile_array nm_tile_array_at(const nm_tile_descriptor *nest, int array, const int64_t *sizes) {
  nm_span ranges[NM_TILE_MAX_ARRAYS];
  nm_tile_array found = nest->arrays[array];
  ranges[array] = nm_elements(0, 0);
  if (nest->index_ranges)
    nest->index_ranges(sizes, ranges);
  if (nm_span_length(ranges[array])) {
    found.low = (double)ranges[array].begin;
    found.high = (double)ranges[array].end;
  }
  return found;
}

// The rest serves `count`. A loop whose trips all count alike is one multiplication; any other is summed over at most
// `samples` evenly spread trips, so that an absurd size is still described at once.

static inline int64_t nm_trips(int64_t first, int64_t last, int64_t step) {
  return last < first ? 0 : (last - first) / step + 1;
}

static inline int64_t nm_sampled_trip(int64_t sample, int64_t samples, int64_t trips) {
  return samples == trips ? sample : (int64_t)(((double)sample + 0.5) * (double)trips / (double)samples);
}
