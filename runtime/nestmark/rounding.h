// Arithmetic that carries each value's rounding error along. `--emit descriptor` writes a loop nest in these terms, and
// docs/method.md derives the error bound from what comes out.
//
// A pass follows either the worst case, as a running error analysis does (Wilkinson), or NM_TILE_SAMPLES random cases,
// whose signs let errors cancel as real ones do. That one too takes the worst case within a statement, and draws its
// samples when it stores the result. Which pass it is, is a constant in the code, so the compiler drops what the other
// needs. The caller computes each result's value itself, in the source's types.
#pragma once

#include "cells.h"
#include "tile.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#ifdef __OPTIMIZE__
#define NM_TRACKING static inline __attribute__((always_inline))
#else
#define NM_TRACKING static inline
#endif

typedef double nm_samples __attribute__((vector_size(NM_TILE_SAMPLES * sizeof(double))));
typedef float nm_narrow_samples __attribute__((vector_size(NM_TILE_SAMPLES * sizeof(float))));
typedef uint32_t nm_sample_bits __attribute__((vector_size(NM_TILE_SAMPLES * sizeof(uint32_t))));
typedef int32_t nm_sample_integers __attribute__((vector_size(NM_TILE_SAMPLES * sizeof(int32_t))));

typedef struct nm_number {
  double value;
  double worst;       // no less than its error, but for the part that is in the samples
  double bias;        // a part of that error whose sign is known
  nm_samples samples; // errors that it might have from earlier statements
} nm_number;

// One thread's part in a pass.
typedef struct nm_tracker {
  bool sampled;
  bool careful; // the nest has a jump or an infinity, so it matters which values are exact
  nm_sample_bits bits;
} nm_tracker;

typedef struct nm_precision {
  double roundoff; // half a unit in the last place, relative to the value, at most
  double underflow;
} nm_precision;

#define NM_IN_FLOAT ((nm_precision){FLT_EPSILON / 2, FLT_MIN})
// Errors that were subnormal themselves would slow the analysis a hundredfold.
#define NM_IN_DOUBLE ((nm_precision){DBL_EPSILON / 2, DBL_MIN / DBL_EPSILON})
#define NM_IN_INTEGERS ((nm_precision){0, 0})

enum {
  NM_QUOTIENT_ROUNDOFFS = 2, // libraries multiply by the reciprocal
  NM_FUNCTION_ROUNDOFFS = 8, // 4 units in the last place
  NM_REACH_IN_SAMPLES = 64,  // an error passes this many times the largest of four samples once in 10^7
  NM_SHARE_OF_BIAS = 4,      // a bound is over ten samples wide, so a quarter of a known error in each covers it
};

// Random numbers

NM_TRACKING nm_tracker nm_tracker_create(bool sampled, bool careful, uint64_t key) {
  nm_sample_bits bits = {0};
  for (int s = 0; sampled && s < NM_TILE_SAMPLES; s++) {
    key = (key ^ key >> 29) * 0xBF58476D1CE4E5B9U + 0x9E3779B97F4A7C15U;
    key = (key ^ key >> 32) * 0x94D049BB133111EBU;
    bits[s] = (uint32_t)(key >> 32) | 1;
  }
  return (nm_tracker){sampled, careful, bits};
}

// Marsaglia's xorshift, with a multiplication to hide its linearity.
NM_TRACKING nm_sample_bits nm_next_bits(nm_tracker *tracker) {
  tracker->bits ^= tracker->bits << 13;
  tracker->bits ^= tracker->bits >> 17;
  tracker->bits ^= tracker->bits << 5;
  return tracker->bits * 0x915F77F5U;
}

// Add an iteration's number to it for that iteration's own tracker, and no result depends on the number of threads.
NM_TRACKING uint64_t nm_next_key(nm_tracker *tracker) {
  const nm_sample_bits bits = nm_next_bits(tracker);
  return (uint64_t)bits[0] << 32 | bits[1];
}

// Uniform between -size and size.
NM_TRACKING nm_samples nm_draw(nm_tracker *tracker, double size) {
  return __builtin_convertvector((nm_sample_integers)nm_next_bits(tracker), nm_samples) * (0x1p-31 * size);
}

// Errors

NM_TRACKING nm_number nm_exact(double value) {
  return (nm_number){value, 0, 0, {0}};
}

NM_TRACKING bool nm_is_exact(nm_number x) {
  return x.worst == 0 && x.samples[0] == 0;
}

// The compiler may not drop arithmetic on a 0 of its own accord, and most parts of most errors are 0.
#define NM_IS_PLAINLY_ZERO(part) (__builtin_constant_p(part) && (part) == 0)

// How far from this value a right variant's may lie: each of the two has an error. NaN or infinite if that is unknown.
NM_TRACKING double nm_reach(nm_number x) {
  if (NM_IS_PLAINLY_ZERO(x.samples[0]))
    return 2 * x.worst;
  double largest = fabs(x.samples[0]);
  for (int s = 1; s < NM_TILE_SAMPLES; s++)
    largest = fabs(x.samples[s]) > largest ? fabs(x.samples[s]) : largest;
  return 2 * x.worst + NM_REACH_IN_SAMPLES * largest;
}

NM_TRACKING double nm_plus_scaled(double sum, double factor, double part) {
  if (NM_IS_PLAINLY_ZERO(part))
    return sum;
  return NM_IS_PLAINLY_ZERO(sum) ? factor * part : sum + factor * part;
}

NM_TRACKING nm_number nm_with_error(nm_number z, double size) {
  z.worst = nm_plus_scaled(z.worst, 1, size);
  return z;
}

// Adds the error that an operand passes on.
NM_TRACKING nm_number nm_with_operand(nm_number z, double slope, nm_number x) {
  z.worst = nm_plus_scaled(z.worst, fabs(slope), x.worst);
  z.bias = nm_plus_scaled(z.bias, slope, x.bias);
  if (!NM_IS_PLAINLY_ZERO(x.samples[0]))
    z.samples = NM_IS_PLAINLY_ZERO(z.samples[0]) ? slope * x.samples : z.samples + slope * x.samples;
  return z;
}

NM_TRACKING double nm_rounding_of(double value, nm_precision in) {
  return in.roundoff * fabs(value) + in.underflow;
}

// How many roundings `count` of them are worth. Random ones add up as a square root.
NM_TRACKING double nm_roundings(const nm_tracker *tracker, double count) {
  return tracker->sampled ? sqrt(count) : count;
}

// Whether rounding may put x and y in the other order.
NM_TRACKING bool nm_may_cross(nm_number x, nm_number y) {
  const double reach = nm_reach(x) + nm_reach(y);
  return reach != 0 && !(fabs(x.value - y.value) > reach);
}

// Arithmetic

// `value` is x times a power of two, or its negative: nothing is rounded.
NM_TRACKING nm_number nm_scaled(double value, double factor, nm_number x) {
  return nm_with_operand(nm_exact(value), factor, x);
}

NM_TRACKING nm_number nm_narrowed(double value, nm_number x) {
  const bool exact = nm_is_exact(x) && value == x.value;
  return nm_with_error(nm_scaled(value, 1, x), exact ? 0 : nm_rounding_of(value, NM_IN_FLOAT));
}

// One addition of an expression's sum, which nm_rounded_sum ends. What it really lost (Knuth's two-sum) is a bias:
// equal or tiny terms make a long sum drift one way.
NM_TRACKING nm_number nm_sum(nm_precision in, double value, nm_number x, nm_number y) {
  nm_number z = nm_with_operand(nm_scaled(value, 1, x), 1, y);
  const double wide = x.value + y.value;
  const double of_y = wide - x.value;
  if (in.roundoff > DBL_EPSILON)
    z.bias = nm_plus_scaled(z.bias, 1, value - x.value - y.value);
  else if (in.roundoff > 0)
    z.bias = nm_plus_scaled(z.bias, 1, (wide - of_y - x.value) + (of_y - y.value));
  return z;
}

NM_TRACKING nm_number nm_difference(nm_precision in, double value, nm_number x, nm_number y) {
  return nm_sum(in, value, x, nm_scaled(-y.value, -1, y));
}

// In any order of the terms, no partial sum is larger than all those of one sign together.
NM_TRACKING nm_number nm_rounded_sum(const nm_tracker *tracker, nm_precision in, nm_number z, int terms,
                                     double magnitudes) {
  if (tracker->careful && (isinf(z.value) || (terms == 2 && nm_is_exact(z) && z.bias == 0)))
    return nm_exact(z.value);
  const double partial = terms > 2 ? nm_roundings(tracker, terms - 2) / 2 * (magnitudes + fabs(z.value)) : 0;
  return nm_with_error(z, in.roundoff * nm_plus_scaled(fabs(z.value), 1, partial));
}

// Whether a times b is c without rounding. It only sees that for factors of 24 bits, as counters and halves are.
NM_TRACKING bool nm_multiplies_exactly(double a, double b, double c) {
  return (float)a == a && (float)b == b && a * b == c;
}

NM_TRACKING nm_number nm_multiplied(const nm_tracker *tracker, nm_precision in, double value, nm_number x,
                                    nm_number y) {
  if (tracker->careful && nm_is_exact(x) && nm_is_exact(y) && nm_multiplies_exactly(x.value, y.value, value))
    return nm_exact(value);
  nm_number z = nm_with_operand(nm_scaled(value, y.value, x), x.value, y);
  // The product of the errors is all there is where both factors have cancelled.
  if (!NM_IS_PLAINLY_ZERO(x.worst))
    z.worst = nm_plus_scaled(z.worst, x.worst, y.worst);
  if (!NM_IS_PLAINLY_ZERO(x.samples[0]) && !NM_IS_PLAINLY_ZERO(y.samples[0]))
    z.samples += x.samples * y.samples;
  return nm_with_error(z, nm_rounding_of(value, in));
}

NM_TRACKING nm_number nm_quotient(const nm_tracker *tracker, nm_precision in, double value, nm_number x, nm_number y) {
  if (isinf(y.value) ||
      (tracker->careful && nm_is_exact(x) && nm_is_exact(y) && nm_multiplies_exactly(value, y.value, x.value)))
    return nm_exact(value);
  const double least = fabs(y.value) - nm_reach(y);
  const double slope = least > 0 ? copysign(1 / least, y.value) : INFINITY;
  const nm_number z = nm_with_operand(nm_scaled(value, slope, x), -value * slope, y);
  return nm_with_error(z, NM_QUOTIENT_ROUNDOFFS * nm_rounding_of(value, in));
}

// Functions

// The result of a library's function, before its arguments' errors. Its own may all lean one way.
NM_TRACKING nm_number nm_approximate(nm_precision in, double value) {
  const double size = isinf(value) ? 0 : NM_FUNCTION_ROUNDOFFS * nm_rounding_of(value, in);
  return (nm_number){value, size, copysign(size, value), {0}};
}

// How far to either side a smooth function is probed: no less than keeps its own rounding out of the slope.
NM_TRACKING double nm_probe(nm_number x) {
  const double least = 0x1p-26 * fabs(x.value);
  return nm_reach(x) < least ? least : nm_reach(x);
}

// A periodic function may have the same values far apart, and others between them.
NM_TRACKING double nm_within_period(double probe) {
  return probe < 1 ? probe : INFINITY;
}

// The larger change of a function between its argument and a probe to either side. Outside its domain there is none.
NM_TRACKING double nm_change(double probe, double below, double at, double above) {
  if (!isfinite(probe))
    return INFINITY;
  return isnan(above) || fabs(at - below) > fabs(above - at) ? at - below : above - at;
}

// Choices

// A right variant may have a result that is `gap` away.
NM_TRACKING nm_number nm_with_jump(nm_number z, double gap) {
  return nm_with_error(z, fabs(gap) / 2);
}

// For operations on integers that have no slope.
NM_TRACKING nm_number nm_exact_or_unknown(double value, nm_number x, nm_number y) {
  return nm_with_jump(nm_exact(value), nm_is_exact(x) && nm_is_exact(y) ? 0 : INFINITY);
}

NM_TRACKING nm_number nm_compared(double value, nm_number x, nm_number y) {
  return nm_with_jump(nm_exact(value), nm_may_cross(x, y));
}

// `value`, with the larger of two errors.
NM_TRACKING nm_number nm_either(double value, nm_number x, nm_number y) {
  nm_number z = isnan(nm_reach(x)) || nm_reach(x) > nm_reach(y) ? x : y;
  z.value = value;
  return z;
}

// fmin or fmax.
NM_TRACKING nm_number nm_extreme(double value, nm_number x, nm_number y) {
  if (nm_may_cross(x, y))
    return nm_either(value, x, y);
  return value == x.value ? x : y;
}

// `first ? x : y`. In doubt, both have been computed.
NM_TRACKING nm_number nm_chosen(bool first, bool in_doubt, nm_number x, nm_number y) {
  if (!in_doubt)
    return first ? x : y;
  return nm_with_jump(nm_either(first ? x.value : y.value, x, y), x.value - y.value);
}

NM_TRACKING bool nm_is_index(int64_t subscript, int64_t extent) {
  return subscript >= 0 && subscript < extent;
}

// Cells

NM_TRACKING nm_number nm_load_cell(const nm_tracker *tracker, const void *cell, bool narrow) {
  nm_number x = nm_exact(nm_cell_word(cell, narrow, 0));
  nm_narrow_samples stored;
  if (!tracker->sampled) {
    x.worst = nm_cell_error(cell, narrow, 0);
  } else if (narrow) {
    memcpy(&stored, (const float *)cell + 1, sizeof stored);
    x.samples = __builtin_convertvector(stored, nm_samples) * (1 / NM_NARROW_ERROR_SCALE);
  } else {
    memcpy(&x.samples, (const double *)cell + 1, sizeof x.samples);
  }
  return x;
}

NM_TRACKING void nm_store_cell(nm_tracker *tracker, void *cell, bool narrow, nm_number x) {
  nm_cell_set_word(cell, narrow, 0, x.value);
  if (!tracker->sampled) {
    nm_cell_set_word(cell, narrow, 1, narrow ? x.worst * NM_NARROW_ERROR_SCALE : x.worst);
    return;
  }
  if (!NM_IS_PLAINLY_ZERO(x.worst))
    x.samples += nm_draw(tracker, x.worst) + x.bias * (1.0 / NM_SHARE_OF_BIAS);
  const nm_narrow_samples narrowed = __builtin_convertvector(x.samples * NM_NARROW_ERROR_SCALE, nm_narrow_samples);
  if (narrow)
    memcpy((float *)cell + 1, &narrowed, sizeof narrowed);
  else
    memcpy((double *)cell + 1, &x.samples, sizeof x.samples);
}

// Sums that a variant may reorder. Their cells end in the number of terms so far, and the sum of their magnitudes.

NM_TRACKING void nm_end_sum(const nm_tracker *tracker, void *cell, bool narrow) {
  nm_cell_set_word(cell, narrow, NM_CELL_WORDS(tracker->sampled, false), 0);
}

// Stores z, which is the cell's value plus a term, with the error that another order of the terms could add. A partial
// sum could be as large as all terms of one sign together; and this term could come first, and be in all of them.
NM_TRACKING void nm_continue_sum(nm_tracker *tracker, nm_precision in, void *cell, bool narrow, nm_number z) {
  const int tail = NM_CELL_WORDS(tracker->sampled, false);
  const double before = nm_cell_word(cell, narrow, 0);
  const double count = nm_cell_word(cell, narrow, tail);
  const double term = fabs(z.value - before);
  const double magnitudes = (count > 0 ? nm_cell_word(cell, narrow, tail + 1) : fabs(before)) + term;
  const double cancelled = fabs(magnitudes - fabs(z.value)) / 2;
  const double excess = cancelled + nm_roundings(tracker, count) * term;
  nm_store_cell(tracker, cell, narrow, nm_with_error(z, in.roundoff * excess));
  nm_cell_set_word(cell, narrow, tail, count + 1);
  nm_cell_set_word(cell, narrow, tail + 1, magnitudes);
}

// Loops

typedef struct nm_iteration_count {
  int64_t iterations, first, step;
} nm_iteration_count;

NM_TRACKING void nm_count_iteration(nm_iteration_count *count, int64_t counter) {
  if (count->iterations == 0)
    count->first = counter;
  if (count->iterations == 1)
    count->step = counter - count->first;
  count->iterations++;
}

// Wide strips let the hardware prefetch. The width decides the random numbers, so it must not depend on the threads.
NM_TRACKING int64_t nm_strip_width(nm_iteration_count count, int most, bool is_shared) {
  enum { SHARED_STRIPS = 16 };
  return nm_max(1, nm_min(most, is_shared ? (count.iterations + SHARED_STRIPS - 1) / SHARED_STRIPS : most));
}

// Small chunks even out the rows of a triangle.
NM_TRACKING int64_t nm_strips_in_chunk(nm_iteration_count count, int64_t width, int threads) {
  enum { CHUNKS_PER_THREAD = 8 };
  return 1 + count.iterations / width / threads / CHUNKS_PER_THREAD;
}
