// Default sizes for a nest that names none. Not every integer parameter should grow: one may be a lower bound, an
// offset or the width of a halo, or be subtracted from another. So each is first given a share of a common rung, by
// trying all combinations at a small one, and then the rung is raised.
#include "suite/polyhedral/adaptor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const int rungs[] = {13, 37, 67, 133, 250, 400, 640, 1000, 1600, 2500, 4000, 16000, 100000, 1000000, 8000000};

typedef enum { SMALL, HALF, WHOLE, SHARE_COUNT } share;

typedef struct choice {
  share shares[NM_MAX_EXTENTS];
  int64_t sizes[NM_MAX_EXTENTS];
  nm_tile_counts counts;
  double bytes;
} choice;

static int64_t size_at(share of, int rung) {
  return of == SMALL ? 2 : of == HALF ? rung / 2 : rung;
}

// False if the nest cannot take the sizes, or writes nothing at them.
static bool assess(const nm_tile_descriptor *nest, choice *c) {
  int64_t extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
  if (nest->shape(c->sizes, extents))
    return false;
  c->counts = nest->count(c->sizes);
  c->bytes = 0;
  for (int a = 0; a < nest->array_count; a++) {
    double own = nest->arrays[a].element_bytes;
    for (int d = 0; d < nest->arrays[a].rank; d++)
      own *= fmax(0, (double)extents[a][d]);
    c->bytes += own;
  }
  return c->counts.results > 0;
}

// The shares that give the statements most work. Of equal ones the smallest win, so an idle size stays small.
static choice choose_shares(const nm_tile_descriptor *nest, int rung) {
  choice best = {0};
  const int combinations = (int)pow(SHARE_COUNT, nest->size_count);
  for (int number = 0; number < combinations; number++) {
    choice c = {0};
    for (int e = 0, rest = number; e < nest->size_count; e++, rest /= SHARE_COUNT) {
      c.shares[e] = (share)(rest % SHARE_COUNT);
      c.sizes[e] = size_at(c.shares[e], rung);
    }
    if (assess(nest, &c) && c.counts.evenness > best.counts.evenness)
      best = c;
  }
  return best;
}

// Moves all sizes to a rung or, where an array of fixed extent holds some back, those that gain work there.
static choice move_to(const nm_tile_descriptor *nest, choice from, int rung) {
  choice all = from;
  for (int e = 0; e < nest->size_count; e++)
    all.sizes[e] = size_at(from.shares[e], rung);
  if (assess(nest, &all))
    return all;
  for (int e = 0; e < nest->size_count; e++) {
    choice one = from;
    one.sizes[e] = all.sizes[e];
    if (assess(nest, &one) && one.counts.evenness > from.counts.evenness)
      from = one;
  }
  return from;
}

static const char *format_size(const nm_tile_descriptor *nest, const int64_t *sizes, char text[NM_POLY_SIZE_TEXT]) {
  bool all_equal = true;
  *text = '\0';
  for (int e = 0; e < nest->size_count; e++) {
    const size_t used = strlen(text);
    snprintf(text + used, NM_POLY_SIZE_TEXT - used, "%s%s=%" PRId64, e ? "," : "", nest->size_names[e], sizes[e]);
    all_equal &= sizes[e] == sizes[0];
  }
  if (all_equal)
    snprintf(text, NM_POLY_SIZE_TEXT, "%" PRId64, nest->size_count ? sizes[0] : 1);
  return text;
}

const char *nm_poly_default_size(const nm_tile_descriptor *nest, double most_instances, double most_bytes,
                                 char text[NM_POLY_SIZE_TEXT]) {
  static const int lower_rungs[] = {7, 3};
  if (!nm_poly_fits(nest))
    return "1"; // describing it says what is wrong
  choice chosen = {0};
  int r = 0;
  while (r < NM_LENGTH(rungs) && chosen.counts.results == 0)
    chosen = choose_shares(nest, rungs[r++]);
  if (chosen.counts.results == 0)
    return "1";
  // A deep nest may cost too much at the first rung already.
  for (int l = 0; l < NM_LENGTH(lower_rungs); l++)
    if (chosen.counts.instances > most_instances || chosen.bytes > most_bytes)
      chosen = move_to(nest, chosen, lower_rungs[l]);
  for (; r < NM_LENGTH(rungs); r++) {
    const choice next = move_to(nest, chosen, rungs[r]);
    if (next.counts.instances > most_instances || next.bytes > most_bytes)
      break;
    chosen = next;
  }
  return format_size(nest, chosen.sizes, text);
}
