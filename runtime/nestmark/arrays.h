// The memory that a call's arrays take, so that it can tell whether they overlap.
#pragma once

#include "indices.h"

// Beyond any element, and yet safe to subtract.
#define NM_NO_INDEX (INT64_MAX / 4)

typedef struct nm_array_use {
  const void *first; // element 0
  int64_t element_bytes;
  nm_span elements; // that the tiled loops may touch
  bool is_written;
} nm_array_use;

// The least span that holds both; an empty one counts for nothing.
NM_INLINE nm_span nm_elements_of_both(nm_span a, nm_span b) {
  const nm_span both = {nm_min(a.begin, b.begin), nm_max(a.end, b.end)};
  return a.begin >= a.end ? b : b.begin >= b.end ? a : both;
}

NM_INLINE nm_span nm_elements(int64_t begin, int64_t end) {
  const nm_span span = {begin, end};
  return span;
}

// Addresses are compared as integers, since C orders only those within one array.
static inline uintptr_t nm_address_in(const nm_array_use *array, int64_t element) {
  return (uintptr_t)array->first + (uintptr_t)element * (uintptr_t)array->element_bytes;
}

// Whether one that is written shares a byte with another.
static inline bool nm_arrays_overlap(const nm_array_use *arrays, int count) {
  for (const nm_array_use *a = arrays; a < arrays + count; a++)
    for (const nm_array_use *b = arrays; b < a; b++)
      if ((a->is_written || b->is_written) && nm_span_length(a->elements) && nm_span_length(b->elements) &&
          nm_address_in(a, a->elements.begin) < nm_address_in(b, b->elements.end) &&
          nm_address_in(b, b->elements.begin) < nm_address_in(a, a->elements.end))
        return true;
  return false;
}
