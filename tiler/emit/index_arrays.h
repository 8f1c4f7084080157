// Inputs for a benchmark whose subscripts or loop bounds come from arrays. All texts are expressions in the sizes.
#pragma once

#include "tiler/emit/text.h"
#include "tiler/read/hints.h"

typedef struct nt_index_range {
  const char *low, *high; // NULL unless they depend on the sizes
  bool ascends;           // it holds where each row starts
  bool is_needed;         // nothing tells which of its values are valid
} nt_index_range;

// A loop from `first` to an element of an array plus `offset`; or between two neighbouring elements.
typedef struct nt_counted_loop {
  const nt_syntax *loop;
  int array; // its number among the parameters
  long first, offset;
} nt_counted_loop;

typedef struct nt_index_arrays {
  const nt_scop *scop;
  const nt_hints *hints;
  nt_index_range *ranges; // by parameter number
  NT_LIST(nt_counted_loop) loops;
} nt_index_arrays;

// Takes the scop as written. Where an extent or a range cannot be derived, it fails with the comment that would give
// it.
nt_index_arrays nt_find_index_arrays(const nt_scop *written, const nt_hints *hints);

// The extent that a harness gives an array parameter.
const char *nt_text_of_allocated(const nt_index_arrays *found, int parameter, int dimension);

// The mean number of iterations of a loop on data, as a double.
const char *nt_text_of_mean_iterations(const nt_index_arrays *found, const nt_syntax *loop);
