// What the peers share: the few routines of a BLAS that they need.
#pragma once

#include "backends/library.h"
#include "suite/benchmark.h"

// Turns the status of a library's routine into an error.
int nm_library_verdict(const nm_call *call, int status, nm_error *error);

// A BLAS refuses a leading dimension of 0, even for a matrix without rows.
static inline int nm_leading(int rows) {
  return rows > 0 ? rows : 1;
}

// Room for a scalar on the device, behind what the library itself uses of a peer's scratch memory.
static inline double *nm_spare_scalar(const nm_call *call) {
  return (double *)((char *)call->scratch + call->scratch_bytes) - 1;
}

// How a routine reads a triangular matrix.
typedef struct nm_triangle {
  bool lower, transposed;
  bool unit; // its diagonal is taken for ones
} nm_triangle;

// Matrices are column-major and dense. Each routine returns the library's status, which is 0 for success.
typedef struct nm_blas {
  nm_variant variant; // but for `run` and `context`

  int (*copy)(const nm_call *call, int n, const double *x, double *y);
  // y += alpha x
  int (*axpy)(const nm_call *call, int n, double alpha, const double *x, double *y);
  // These two leave their result on the device.
  int (*dot)(const nm_call *call, int n, const double *x, const double *y, double *result);
  int (*nrm2)(const nm_call *call, int n, const double *x, double *result);

  // y = alpha A x + beta y, or the same with A', where A is m by n and not empty
  int (*gemv)(const nm_call *call, bool transposed, int m, int n, double alpha, const double *a, const double *x,
              double beta, double *y);
  // A += x y', where A is n by n
  int (*ger)(const nm_call *call, int n, const double *x, const double *y, double *a);
  // x = inverse(A) x
  int (*trsv)(const nm_call *call, nm_triangle form, int n, const double *a, double *x);

  // C = alpha A B + beta C, where C is m by n
  int (*gemm)(const nm_call *call, int m, int n, int k, double alpha, const double *a, const double *b, double beta,
              double *c);
  // C = alpha B A + beta C, where C is m by n, and A is symmetric and given by its upper triangle
  int (*symm)(const nm_call *call, int m, int n, double alpha, const double *a, const double *b, double beta,
              double *c);
  // The upper triangle of C = alpha A' A + beta C, where A is k by n
  int (*syrk)(const nm_call *call, int n, int k, double alpha, const double *a, double beta, double *c);
  // The same of C = alpha (A' B + B' A) + beta C
  int (*syr2k)(const nm_call *call, int n, int k, double alpha, const double *a, const double *b, double beta,
               double *c);
  // B = alpha B A, and B = B inverse(A), where B is m by n
  int (*trmm)(const nm_call *call, nm_triangle form, int m, int n, double alpha, const double *a, double *b);
  int (*trsm)(const nm_call *call, nm_triangle form, int m, int n, const double *a, double *b);
  // B = A', where A is m by n
  int (*transpose)(const nm_call *call, int m, int n, const float *a, float *b);
} nm_blas;

extern const nm_blas nm_openblas, nm_cublas;

// Each is the whole peer of one benchmark.
extern const nm_variant nm_openblas_cholesky, nm_cusolver_cholesky, nm_cusolver_lu, nm_cusolver_ludcmp,
    nm_cub_prefix_sum;
