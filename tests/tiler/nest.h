// Tiles a loop nest, compiles the output and the source, loads them, and sets one against the other.
#pragma once

#include "tests/tiler/draw.h"
#include "tests/tiler/shim/record.h"
#include "tiler/patterns/pattern.h"
#include "tiler/tiler.h"

#include <nestmark/descriptor.h>
#include <string.h>

typedef struct nest {
  nt_job job; // owns the texts
  const char *source, *code[NT_TARGET_COUNT], *explanation[NT_TARGET_COUNT];
  void *library;
  const nm_tile_descriptor *descriptor;
  const nm_tile_variant *variants[NT_TARGET_COUNT];
  shim_record *shim;
  // A test may change these once it is loaded.
  nm_tile_env env;
  double tolerance; // of floating-point results, relative to 1 plus their size; at 0, the bits must be equal
  bool relative;    // the tolerance is relative to their size alone, for results of any magnitude
  bool derived;     // in place of a tolerance, results may differ by their worst rounding errors (docs/method.md)
  bool whole;       // inputs are whole numbers; with `derived`, results must be equal if the source rounds nothing
  // Changes an input once it is filled; a NaN or an infinity may then be the right result. May be NULL.
  void (*plant)(const nm_tile_array *array, void *data, int64_t length);
} nest;

// Fails the test if the tiler or a compiler objects. Of the options, the tile sizes and the grid count.
void nest_load(nest *n, const char *source, nt_options options);
void nest_load_file(nest *n, const char *path, nt_options options);
// The OpenMP code is compiled at -O2, for one of the instruction sets that this CPU runs; `isa` counts through them.
void nest_load_optimised(nest *n, const char *source, nt_options options, int isa);
void nest_unload(nest *n);

const nm_tile_variant *nest_variant(const nest *n, nt_target target, const char *name);

// NULL if the variant leaves exactly the bits that the source does, on random inputs; otherwise what went wrong.
// Arrays border on memory that cannot be touched: at their ends, or with `mirrored` at their starts.
const char *nest_compare(nest *n, const nm_tile_variant *variant, const int64_t *sizes, bool mirrored);

// What nest_compare returns if results differ within derived bounds that are too wide to mean anything.
extern const char nest_inconclusive[];

// As nest_compare. The bits must be equal where the variant keeps the source's order; elsewhere the bound is derived.
const char *nest_judge(nest *n, nt_target target, const nm_tile_variant *variant, const int64_t *sizes, bool mirrored);

// "n=3 m=4", with a space before it.
const char *nest_size_text(nest *n, const int64_t *sizes);

// Fails the test unless every variant of both targets passes nest_judge, at `trials` random sizes up to `largest`.
// Returns how many of those sizes the nest could take.
int nest_check(nest *n, int trials, int largest);

// Offers a pattern each component of the source that has one of the deepest statements. NULL if it takes them all, and
// else its objections.
const char *nest_objections(nt_job *job, const nt_pattern *pattern, const char *source);

static inline int occurrences(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++)
    count++;
  return count;
}
