// The tasks of an LU factorisation, for both targets. A task owns one square tile. It subtracts the products of the
// factors to its left and above it as they are announced, and then turns the tile into factors itself.
#pragma once

#include "../contraction/product.h"
#include "flags.h"

typedef enum {
  NM_UNIT_LOWER, // Doolittle's: the pivots divide L, whose diagonal of ones is not stored
  NM_UNIT_UPPER, // Crout's: they divide U
  NM_SYMMETRIC,  // Cholesky's: U is L transposed, and nothing above the diagonal is written or has any effect
} nm_lu_form;

NM_INLINE bool nm_lu_divides(nm_lu_form form, bool lower) {
  return form != (lower ? NM_UNIT_UPPER : NM_UNIT_LOWER);
}

typedef struct nm_lu_task {
  int64_t row, column; // in tiles
  bool idle;
  // How many pivots' factors are finished in its rows, and in its columns.
  nm_counter *lower, *upper;
} nm_lu_task;

NM_INLINE int64_t nm_lu_flags_for(int64_t tiles) {
  return nm_flags_length(2 * tiles);
}

// Tickets go down the diagonal: a tile of it, then those below it and to its right, nearest first.
NM_INLINE nm_lu_task nm_lu_task_of_ticket(nm_lu_form form, nm_counter *flags, int64_t tiles, int64_t ticket) {
  int64_t corner = 0;
  for (; ticket >= 2 * (tiles - corner) - 1; corner++)
    ticket -= 2 * (tiles - corner) - 1;
  const int64_t far = corner + (ticket + 1) / 2, row = ticket % 2 ? far : corner, column = ticket % 2 ? corner : far;
  const bool symmetric = form == NM_SYMMETRIC;
  const nm_lu_task task = {row, column, symmetric && row < column, nm_flags_counter(flags, row),
                           nm_flags_counter(flags, symmetric ? column : tiles + column)};
  return task;
}

// The product by which some pivots, whose factors are finished, act on a block.
NM_INLINE nm_product nm_lu_update(nm_lu_form form, void *matrix, int64_t element_bytes, int64_t pitch, nm_span rows,
                                  nm_span columns, nm_span pivots) {
  char *in_rows = (char *)matrix + rows.begin * pitch * element_bytes,
       *in_columns = (char *)matrix + columns.begin * element_bytes;
  nm_product product = nm_product_of(nm_span_length(rows), nm_span_length(columns), nm_span_length(pivots),
                                     nm_matrix_at(in_rows + pivots.begin * element_bytes, pitch, 1),
                                     nm_matrix_at(in_columns + pivots.begin * pitch * element_bytes, pitch, 1),
                                     nm_matrix_at(in_rows + columns.begin * element_bytes, pitch, 1));
  product.alpha = -1;
  if (form == NM_SYMMETRIC) {
    product.b = nm_matrix_at((char *)matrix + (columns.begin * pitch + pivots.begin) * element_bytes, 1, pitch);
    product.c.part = NM_LOWER, product.c.diagonal = rows.begin - columns.begin;
  }
  return product;
}
