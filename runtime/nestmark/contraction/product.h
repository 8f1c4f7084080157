// A product of strided matrices, as the runtimes of both targets take it.
#pragma once

#include "../tile.h"

typedef enum {
  NM_WHOLE,
  NM_LOWER, // column - row <= diagonal
  NM_UPPER, // column - row >= diagonal
} nm_part;

// Of a result, only the part is touched. Of an operand, the rest holds zeros, and may be skipped.
typedef struct nm_matrix {
  void *at;
  int64_t row_stride, column_stride, batch_stride; // in elements
  nm_part part;
  int64_t diagonal;
} nm_matrix;

// c = alpha a b + beta c, in each batch. No element of c is one of a or b, or lies in two batches. The column stride of
// c is 1, and so is one of the two strides of each operand.
typedef struct nm_product {
  int64_t rows, columns, depth, batches; // a negative one counts as 0
  nm_matrix a, b, c;
  double alpha, beta;
  bool overwrites;    // c = alpha a b. A beta of 0 is not the same: it keeps a NaN
  int alpha_exponent; // alpha counts 2^this times; 0 unless the whole is beyond a double's range
  // Set by nm_product_settle: see range.h.
  bool checks_sums;
  double least_sum;
} nm_product;

NM_INLINE nm_matrix nm_matrix_at(const void *at, int64_t row_stride, int64_t column_stride) {
  const nm_matrix matrix = {(void *)at, row_stride, column_stride, 0, NM_WHOLE, 0};
  return matrix;
}

// c += a b, still without its matrices.
NM_INLINE nm_product nm_product_sized(int64_t rows, int64_t columns, int64_t depth, int64_t batches) {
  const nm_matrix none = nm_matrix_at(NULL, 0, 0);
  const nm_product product = {rows, columns, depth, batches, none, none, none, 1, 1, false, 0, false, 0};
  return product;
}

NM_INLINE nm_product nm_product_of(int64_t rows, int64_t columns, int64_t depth, nm_matrix a, nm_matrix b,
                                   nm_matrix c) {
  nm_product product = nm_product_sized(rows, columns, depth, 1);
  product.a = a;
  product.b = b;
  product.c = c;
  return product;
}

NM_INLINE nm_matrix nm_transposed(nm_matrix m) {
  const nm_part part = m.part == NM_WHOLE ? NM_WHOLE : m.part == NM_LOWER ? NM_UPPER : NM_LOWER;
  const nm_matrix transposed = {m.at, m.column_stride, m.row_stride, m.batch_stride, part, -m.diagonal};
  return transposed;
}

NM_INLINE int64_t nm_offset(nm_matrix m, int64_t batch, int64_t row, int64_t column) {
  return batch * m.batch_stride + row * m.row_stride + column * m.column_stride;
}

// Those of the columns in which some of the rows meet the matrix's part.
NM_INLINE nm_span nm_columns_in_part(nm_matrix m, nm_span rows, nm_span columns) {
  if (m.part == NM_LOWER)
    columns.end = nm_min(columns.end, rows.end + m.diagonal);
  if (m.part == NM_UPPER)
    columns.begin = nm_max(columns.begin, rows.begin + m.diagonal);
  return columns;
}

NM_INLINE bool nm_part_holds(nm_matrix m, nm_span rows, nm_span columns) {
  return m.part == NM_LOWER   ? columns.end - 1 - rows.begin <= m.diagonal
         : m.part == NM_UPPER ? columns.begin - (rows.end - 1) >= m.diagonal
                              : true;
}

// The part of `depth` that can add anything to a tile of the result.
NM_INLINE nm_span nm_depth_of_tile(const nm_product *p, nm_span rows, nm_span columns, nm_span depth) {
  return nm_columns_in_part(nm_transposed(p->b), columns, nm_columns_in_part(p->a, rows, depth));
}
