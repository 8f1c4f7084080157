// Opening a vendor's library at run time, so that the programs start where it is absent.
#pragma once

#include "backends/error.h"

#ifdef __cplusplus
extern "C" {
#endif

// `pointer` is the address of a pointer to a function.
typedef struct nm_symbol {
  const char *name; // NULL ends a list
  void *pointer;
} nm_symbol;

// Opens the first of `files`, a list that ends with NULL, that loads, and sets the symbols' pointers from it.
int nm_library_open(const char *const *files, const nm_symbol *symbols, nm_error *error);

// Such a list for one of NVIDIA's: where the loader looks, or else in the toolkit that built the program.
#define NM_CUDA_FILES(name)                                                                                            \
  { name, NM_CUDA_LIBRARIES "/" name, NULL }

#ifdef __cplusplus
}
#endif
