// Triangular systems, on either target. Views have the coordinates (row, pivot, system).
#pragma once

#include "../contraction/product.h"
#include "flags.h"
#include "view.h"

// What the tiler knows of the views: any of these, joined by |.
enum {
  NM_PRODUCTS = 1,        // all systems share their weights, the terms are products, and each view has a stride of 1
  NM_SUMS_ALONG_ROWS = 2, // and not along systems
  NM_SOLVED_ALONG_PIVOTS = 4, // likewise
  NM_WEIGHTS_ALONG_ROWS = 8,  // and not along pivots
  NM_KEEPS_SOLVED = 16,       // the source has the solved values only in a scalar, so the runtime stores them
};

// Up to this many systems, each reads the weights for itself.
enum { NM_FEW_SYSTEMS = 4 };

typedef struct nm_substitution {
  nm_span rows, systems;
  double sign; // of the products
  bool falls;  // rows and pivots run backwards through memory
  nm_view weights, sums, solved;
} nm_substitution;

NM_INLINE nm_substitution nm_substitution_of(nm_span rows, nm_span systems, int sign, bool falls) {
  const nm_view none = nm_view_of(NULL, 0, 0, 0, 0);
  const nm_substitution shape = {rows, systems, (double)sign, falls, none, none, none};
  return shape;
}

NM_INLINE int64_t nm_unknowns(nm_span rows, nm_span systems) {
  return nm_times(nm_span_length(rows), nm_span_length(systems));
}

NM_INLINE nm_view nm_view_of_copy(void *copy, nm_span rows, nm_span systems) {
  const int64_t pitch = nm_span_length(systems);
  return nm_view_of(copy, -rows.begin * pitch - systems.begin, 0, pitch, 1);
}

NM_INLINE bool nm_takes_products(int form, nm_span systems) {
  return form & NM_PRODUCTS && nm_span_length(systems) > NM_FEW_SYSTEMS;
}

// Rows are halved at a multiple of `leaf`, until they fit one.
NM_INLINE int64_t nm_middle_row(nm_span rows, int64_t leaf) {
  return rows.begin + nm_ceil_div(nm_span_length(rows), 2 * leaf) * leaf;
}

// The product by which some pivots, which are solved, act on later rows.
static inline nm_product nm_substitution_product(const nm_substitution *s, int form, int64_t element_bytes,
                                                 nm_span rows, nm_span pivots, nm_span systems) {
  const int64_t row = s->falls ? rows.end - 1 : rows.begin, pivot = s->falls ? pivots.end - 1 : pivots.begin;
  const int64_t sense = s->falls ? -1 : 1;
  const nm_view *const views[] = {&s->weights, &s->solved, &s->sums};
  const char *at[3];
  for (int v = 0; v < 3; v++)
    at[v] = (const char *)views[v]->array + nm_view_offset(views[v], row, pivot, systems.begin) * element_bytes;
  const nm_matrix a = nm_matrix_at(at[0], sense * s->weights.stride[0], sense * s->weights.stride[1]);
  const nm_matrix b = nm_matrix_at(at[1], sense * s->solved.stride[1], s->solved.stride[2]);
  const nm_matrix c = nm_matrix_at(at[2], sense * s->sums.stride[0], s->sums.stride[2]);
  const int64_t height = nm_span_length(rows), width = nm_span_length(systems), depth = nm_span_length(pivots);
  nm_product product = form & NM_SUMS_ALONG_ROWS
                           ? nm_product_of(width, height, depth, nm_transposed(b), nm_transposed(a), nm_transposed(c))
                           : nm_product_of(height, width, depth, a, b, c);
  product.alpha = s->sign;
  return product;
}
