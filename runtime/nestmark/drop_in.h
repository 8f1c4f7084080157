// The source's function has no way to fail, so the wrapper that stands in for it can only report one this way.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void nm_abort_on(const char *function, const char *failure) {
  if (failure) {
    fprintf(stderr, "%s: %s\n", function, failure);
    abort();
  }
}
