// Spans of indices, as generated code writes them for either target.
#pragma once

#include "../indices.h"

NM_INLINE nm_span nm_span_between(int64_t begin, int64_t end) {
  const nm_span span = {begin, end};
  return span;
}

NM_INLINE nm_span nm_span_if(bool exists, int64_t begin, int64_t end) {
  return nm_span_between(begin, exists ? end : begin);
}

NM_INLINE nm_span nm_span_within(nm_span span, nm_span limits) {
  return nm_span_between(nm_max(span.begin, limits.begin), nm_min(span.end, limits.end));
}

NM_INLINE bool nm_span_has(nm_span span, int64_t index) {
  return index >= span.begin && index < span.end;
}

// Hides a loop's counter from the compiler, which would vectorise a loop of a few iterations, or merge the iterations
// of one whose body should keep its values in registers.
#define NM_SCALAR_LOOP(counter) __asm__("" : "+r"(counter))
