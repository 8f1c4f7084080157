#include "driver/validating/compare.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <nestmark/indices.h>
#include <stdio.h>
#include <string.h>

// Short enough that a transposed piece stays in the cache while its columns are walked.
enum { PIECE = 1024, PARALLEL_PIECES = 32 };

NM_INLINE double bound_at(const nm_array *array, int64_t index, double expected) {
  return array->bounds ? array->bounds[index] : array->absolute + array->relative * fabs(expected);
}

// Written so that a NaN on either side fails.
NM_INLINE bool agrees(const nm_array *array, nm_type type, const void *got, int64_t stored, const void *expected,
                      int64_t index) {
  if (type == NM_I64 && !(array->bounds && array->bounds[index] > 0))
    return ((const int64_t *)got)[stored] == ((const int64_t *)expected)[index];
  const double value = nm_element_get(type, got, stored), truth = nm_element_get(type, expected, index);
  if (!nm_type_is_floating(type) && !array->bounds)
    return value == truth;
  if (fabs(truth) <= DBL_MAX)
    return fabs(value) <= DBL_MAX && fabs(value - truth) <= bound_at(array, index, truth);
  return array->may_be_infinite && value == truth;
}

// Counts the disagreements in rows [begin, end) of `columns` columns, and lowers *first to the least of their indices.
NM_INLINE int64_t count_wrong(const nm_array *array, nm_type type, const void *got, const void *expected, int64_t rows,
                              int64_t columns, int64_t begin, int64_t end, int64_t *first) {
  int64_t wrong = 0;
  for (int64_t column = 0; column < columns; column++)
    for (int64_t row = begin; row < end; row++)
      if (!agrees(array, type, got, column * rows + row, expected, row * columns + column)) {
        wrong++;
        *first = nm_min(*first, row * columns + column);
      }
  return wrong;
}

static void format_element(const nm_array *array, const void *data, int64_t index, char *text, size_t size) {
  if (array->type == NM_I64)
    snprintf(text, size, "%" PRId64, ((const int64_t *)data)[index]);
  else
    snprintf(text, size, "%.*g", array->type == NM_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG,
             nm_element_get(array->type, data, index));
}

static uint64_t bits_at(const nm_array *array, const void *data, int64_t index) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)data + index * nm_type_bytes(array->type), nm_type_bytes(array->type));
  return bits;
}

static void explain(const nm_array *array, const void *got, bool column_major, const void *expected, int64_t index,
                    int64_t wrong, nm_error *mismatch) {
  char value[32], truth[32];
  format_element(array, got, nm_stored_index(array, column_major, index), value, sizeof value);
  format_element(array, expected, index, truth, sizeof truth);
  const double reference = nm_element_get(array->type, expected, index);
  nm_fail(mismatch, " is %s, expected %s within %.3g; %" PRId64 " of %" PRId64 " elements are wrong", value, truth,
          isfinite(reference) ? bound_at(array, index, reference) : 0, wrong, nm_array_length(array));
  nm_fail(mismatch, "%s; bits 0x%" PRIx64 " of this one differ", mismatch->text,
          bits_at(array, got, nm_stored_index(array, column_major, index)) ^ bits_at(array, expected, index));
  for (int d = array->rank - 1; d >= 0; index /= array->dimension[d--])
    nm_fail(mismatch, "[%" PRId64 "]%s", index % array->dimension[d], mismatch->text);
  nm_fail(mismatch, "%s%s", array->name, mismatch->text);
}

int nm_compare(const nm_array *array, const void *got, bool column_major, const void *expected, nm_error *mismatch) {
  const bool transposed = column_major && array->rank == 2;
  const int64_t rows = transposed ? array->dimension[0] : nm_array_length(array);
  const int64_t columns = transposed ? array->dimension[1] : 1;
  int64_t wrong = 0, first = INT64_MAX;
#pragma omp parallel for reduction(+ : wrong) reduction(min : first) if (rows * columns > (int64_t)PIECE * PARALLEL_PIECES)
  for (int64_t begin = 0; begin < rows; begin += PIECE) {
    const nm_array local = *array;
    const int64_t end = nm_min(rows, begin + PIECE);
    // The commonest types get loops of their own.
    wrong += local.type == NM_F32   ? count_wrong(&local, NM_F32, got, expected, rows, columns, begin, end, &first)
             : local.type == NM_F64 ? count_wrong(&local, NM_F64, got, expected, rows, columns, begin, end, &first)
                                    : count_wrong(&local, local.type, got, expected, rows, columns, begin, end, &first);
  }
  if (wrong)
    explain(array, got, column_major, expected, first, wrong, mismatch);
  return wrong > 0;
}
