// An array as a blocked recurrence sees it: by coordinates that rise as the recurrence runs, with strides of any sign.
#pragma once

#include "../tile.h"
#include "spans.h"

typedef struct nm_view {
  void *array;
  int64_t origin, stride[3]; // in elements
} nm_view;

NM_INLINE nm_view nm_view_of(const void *array, int64_t origin, int64_t first, int64_t second, int64_t third) {
  const nm_view view = {(void *)array, origin, {first, second, third}};
  return view;
}

NM_INLINE int64_t nm_view_offset(const nm_view *view, int64_t first, int64_t second, int64_t third) {
  return view->origin + first * view->stride[0] + second * view->stride[1] + third * view->stride[2];
}

#define NM_VIEW_AT(type, view, ...) ((type *)(view).array)[nm_view_offset(&(view), __VA_ARGS__)]
