// What the peers share: opening a library at run time, and the few routines of a BLAS that they need.
#pragma once

#include "suite/benchmark.h"

// `pointer` is the address of a pointer to a function.
typedef struct nm_symbol {
  const char *name; // NULL ends a list
  void *pointer;
} nm_symbol;

// Opens the first of `files`, a list that ends with NULL, that loads, and sets the symbols' pointers from it.
int nm_library_open(const char *const *files, const nm_symbol *symbols, nm_error *error);

// Turns the status of a library's routine into an error.
int nm_library_verdict(const nm_call *call, int status, nm_error *error);

// A BLAS refuses a leading dimension of 0, even for a matrix without rows.
static inline int nm_leading(int rows) {
  return rows > 0 ? rows : 1;
}

// Matrices are column-major and dense. Each routine returns the library's status, which is 0 for success.
typedef struct nm_blas {
  nm_variant variant; // but for `run` and `context`
  // C = alpha A B + beta C, where C is m by n
  int (*gemm)(const nm_call *call, int m, int n, int k, double alpha, const double *a, const double *b, double beta,
              double *c);
  // The upper triangle of C = alpha A' A + beta C, where A is k by n
  int (*syrk)(const nm_call *call, int n, int k, double alpha, const double *a, double beta, double *c);
  // y = A x + beta y, or the same with A', where A is m by n and not empty
  int (*gemv)(const nm_call *call, bool transposed, int m, int n, const double *a, const double *x, double beta,
              double *y);
} nm_blas;

extern const nm_blas nm_openblas, nm_cublas;

// For poly.lu.
extern const nm_variant nm_cusolver_lu;
