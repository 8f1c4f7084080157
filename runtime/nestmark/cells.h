// How the rounding analysis (rounding.h) keeps an element in memory. A cell is a row of words: the value, its worst
// error or its sampled errors, and two more where the element holds a sum. The words of a float are floats, or
// "narrow"; all others are doubles.
#pragma once

#include <stdbool.h>

enum { NM_TILE_SAMPLES = 4 };

// Or a small float's error would underflow.
#define NM_NARROW_ERROR_SCALE 0x1p24

#define NM_CELL_WORDS(sampled, holds_sums) (1 + ((sampled) ? NM_TILE_SAMPLES : 1) + ((holds_sums) ? 2 : 0))

static inline double nm_cell_word(const void *cell, bool narrow, int word) {
  return narrow ? ((const float *)cell)[word] : ((const double *)cell)[word];
}

static inline void nm_cell_set_word(void *cell, bool narrow, int word, double value) {
  if (narrow)
    ((float *)cell)[word] = (float)value;
  else
    ((double *)cell)[word] = value;
}

// One of its sampled errors, or at 0 its worst.
static inline double nm_cell_error(const void *cell, bool narrow, int sample) {
  return nm_cell_word(cell, narrow, 1 + sample) * (narrow ? 1 / NM_NARROW_ERROR_SCALE : 1);
}
