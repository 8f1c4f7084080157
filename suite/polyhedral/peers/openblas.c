// OpenBLAS through its CBLAS interface, with one thread on each core of the OpenMP team.
#include "suite/polyhedral/peers/library.h"

#include "backends/openmp/isa.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// As in cblas.h.
enum { COLUMN_MAJOR = 102, AS_IS = 111, TRANSPOSED = 112, UPPER = 121, LOWER = 122 };
enum { ANY_DIAGONAL = 131, UNIT_DIAGONAL = 132, ON_THE_RIGHT = 142, BUILT_WITH_PTHREADS = 1 };

// OpenBLAS shares an axpy among all its threads from 10,001 elements on.
enum { WAKING_LENGTH = 10240, MOST_CPUS = 8192 };

// A build for 64-bit integers may have the usual file name and symbols. The usual build reads the low half of each.
typedef int64_t blas_int;

typedef void triangular_routine(int order, int side, int triangle, int form, int diagonal, blas_int m, blas_int n,
                                double alpha, const double *a, blas_int lda, double *b, blas_int ldb);

static struct {
  void (*gemm)(int order, int a_form, int b_form, blas_int m, blas_int n, blas_int k, double alpha, const double *a,
               blas_int lda, const double *b, blas_int ldb, double beta, double *c, blas_int ldc);
  void (*syrk)(int order, int triangle, int form, blas_int n, blas_int k, double alpha, const double *a, blas_int lda,
               double beta, double *c, blas_int ldc);
  void (*gemv)(int order, int form, blas_int m, blas_int n, double alpha, const double *a, blas_int lda,
               const double *x, blas_int x_step, double beta, double *y, blas_int y_step);
  void (*symm)(int order, int side, int triangle, blas_int m, blas_int n, double alpha, const double *a, blas_int lda,
               const double *b, blas_int ldb, double beta, double *c, blas_int ldc);
  void (*syr2k)(int order, int triangle, int form, blas_int n, blas_int k, double alpha, const double *a, blas_int lda,
                const double *b, blas_int ldb, double beta, double *c, blas_int ldc);
  triangular_routine *trmm, *trsm;
  void (*trsv)(int order, int triangle, int form, int diagonal, blas_int n, const double *a, blas_int lda, double *x,
               blas_int x_step);
  void (*ger)(int order, blas_int m, blas_int n, double alpha, const double *x, blas_int x_step, const double *y,
              blas_int y_step, double *a, blas_int lda);
  void (*copy)(blas_int n, const double *x, blas_int x_step, double *y, blas_int y_step);
  void (*axpy)(blas_int n, double alpha, const double *x, blas_int x_step, double *y, blas_int y_step);
  double (*dot)(blas_int n, const double *x, blas_int x_step, const double *y, blas_int y_step);
  double (*nrm2)(blas_int n, const double *x, blas_int x_step);
  void (*omatcopy)(int order, int form, blas_int m, blas_int n, float alpha, const float *a, blas_int lda, float *b,
                   blas_int ldb);
  int (*potrf)(const char *triangle, const blas_int *n, double *a, const blas_int *lda, blas_int *info, size_t letters);
  void (*saxpy)(blas_int n, float alpha, const float *x, blas_int x_step, float *y, blas_int y_step);
  const char *(*config)(void), *(*kernel)(void);
  int (*threading)(void), (*get_threads)(void);
  void (*set_threads)(int threads);
  int (*bind)(int thread, size_t bytes, cpu_set_t *cpus);
} openblas;

// Red Hat's build with POSIX threads has a name of its own.
static const char *const files[] = {"libopenblasp.so.0", "libopenblas.so.0", NULL};

static const char *unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"cblas_dgemm", &openblas.gemm},
                                      {"cblas_dsyrk", &openblas.syrk},
                                      {"cblas_dgemv", &openblas.gemv},
                                      {"cblas_dsymm", &openblas.symm},
                                      {"cblas_dsyr2k", &openblas.syr2k},
                                      {"cblas_dtrmm", &openblas.trmm},
                                      {"cblas_dtrsm", &openblas.trsm},
                                      {"cblas_dtrsv", &openblas.trsv},
                                      {"cblas_dger", &openblas.ger},
                                      {"cblas_dcopy", &openblas.copy},
                                      {"cblas_daxpy", &openblas.axpy},
                                      {"cblas_ddot", &openblas.dot},
                                      {"cblas_dnrm2", &openblas.nrm2},
                                      {"cblas_somatcopy", &openblas.omatcopy},
                                      {"cblas_saxpy", &openblas.saxpy},
                                      {"openblas_get_config", &openblas.config},
                                      {"openblas_get_corename", &openblas.kernel},
                                      {"openblas_get_parallel", &openblas.threading},
                                      {"openblas_get_num_threads", &openblas.get_threads},
                                      {"openblas_set_num_threads", &openblas.set_threads},
                                      {NULL, NULL}};
  // Only a build with POSIX threads has this one.
  static const nm_symbol binding[] = {{"openblas_setaffinity", &openblas.bind}, {NULL, NULL}};
  static nm_error reason;
  (void)device;
  // Read when the library loads: idle threads spin for 2^22 cycles, which is within NM_SECONDS_TO_SETTLE.
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", true);
  // On a processor newer than itself OpenBLAS falls back to narrower vectors. The user's own choice stands.
  if (strcmp(nm_isa_names[nm_isa_supported() - 1], "avx512") == 0)
    setenv("OPENBLAS_CORETYPE", "SkylakeX", false);
  if (nm_library_open(files, symbols, &reason) != 0)
    return reason.text;
  if (openblas.threading() != BUILT_WITH_PTHREADS)
    return "this OpenBLAS is not built with POSIX threads, so it cannot be given one on each core";
  return nm_library_open(files, binding, &reason) == 0 ? NULL : reason.text;
}

// Its threads inherit the caller's single core. The caller counts as its last thread, and as the team's first.
static int bind_threads(int threads) {
  int failures = 0;
#pragma omp parallel reduction(+ : failures)
  {
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    const int own = omp_get_thread_num();
    if (own > 0 && own < threads)
      failures += sched_getaffinity(0, sizeof cpus, cpus) != 0 || openblas.bind(own - 1, sizeof cpus, cpus) != 0;
  }
  return failures;
}

static int prepare(nm_call *call, nm_error *error) {
  nm_library_info *library = &call->library;
  openblas.set_threads(call->device->info.units);
  library->threads = openblas.get_threads(); // a build has a limit
  snprintf(library->name, sizeof library->name, "%s", openblas.config());
  snprintf(library->kernel, sizeof library->kernel, "%s", openblas.kernel());
  return bind_threads(library->threads) ? nm_fail(error, "cannot bind OpenBLAS's threads to their cores") : 0;
}

static size_t scratch_bytes(const nm_call *call) {
  (void)call;
  return sizeof(float[WAKING_LENGTH]) + sizeof(double);
}

// With as little data as will do, so that the caches stay as the other variants find them.
static void wake(const nm_call *call) {
  float *zeros = call->scratch;
  openblas.saxpy(WAKING_LENGTH, 1, zeros, 1, zeros, 1);
}

static int gemm(const nm_call *call, int m, int n, int k, double alpha, const double *a, const double *b, double beta,
                double *c) {
  (void)call;
  openblas.gemm(COLUMN_MAJOR, AS_IS, AS_IS, m, n, k, alpha, a, nm_leading(m), b, nm_leading(k), beta, c, nm_leading(m));
  return 0;
}

static int syrk(const nm_call *call, int n, int k, double alpha, const double *a, double beta, double *c) {
  (void)call;
  openblas.syrk(COLUMN_MAJOR, UPPER, TRANSPOSED, n, k, alpha, a, nm_leading(k), beta, c, nm_leading(n));
  return 0;
}

static int syr2k(const nm_call *call, int n, int k, double alpha, const double *a, const double *b, double beta,
                 double *c) {
  (void)call;
  openblas.syr2k(COLUMN_MAJOR, UPPER, TRANSPOSED, n, k, alpha, a, nm_leading(k), b, nm_leading(k), beta, c, n);
  return 0;
}

static int symm(const nm_call *call, int m, int n, double alpha, const double *a, const double *b, double beta,
                double *c) {
  (void)call;
  openblas.symm(COLUMN_MAJOR, ON_THE_RIGHT, UPPER, m, n, alpha, a, n, b, m, beta, c, m);
  return 0;
}

#define ARGUMENTS_OF(form)                                                                                             \
  (form).lower ? LOWER : UPPER, (form).transposed ? TRANSPOSED : AS_IS, (form).unit ? UNIT_DIAGONAL : ANY_DIAGONAL

static int trmm(const nm_call *call, nm_triangle form, int m, int n, double alpha, const double *a, double *b) {
  (void)call;
  openblas.trmm(COLUMN_MAJOR, ON_THE_RIGHT, ARGUMENTS_OF(form), m, n, alpha, a, n, b, m);
  return 0;
}

static int trsm(const nm_call *call, nm_triangle form, int m, int n, const double *a, double *b) {
  (void)call;
  openblas.trsm(COLUMN_MAJOR, ON_THE_RIGHT, ARGUMENTS_OF(form), m, n, 1, a, n, b, m);
  return 0;
}

static int trsv(const nm_call *call, nm_triangle form, int n, const double *a, double *x) {
  (void)call;
  openblas.trsv(COLUMN_MAJOR, ARGUMENTS_OF(form), n, a, n, x, 1);
  return 0;
}

static int gemv(const nm_call *call, bool transposed, int m, int n, double alpha, const double *a, const double *x,
                double beta, double *y) {
  (void)call;
  openblas.gemv(COLUMN_MAJOR, transposed ? TRANSPOSED : AS_IS, m, n, alpha, a, m, x, 1, beta, y, 1);
  return 0;
}

static int ger(const nm_call *call, int n, const double *x, const double *y, double *a) {
  (void)call;
  openblas.ger(COLUMN_MAJOR, n, n, 1, x, 1, y, 1, a, n);
  return 0;
}

static int copy(const nm_call *call, int n, const double *x, double *y) {
  (void)call;
  openblas.copy(n, x, 1, y, 1);
  return 0;
}

static int axpy(const nm_call *call, int n, double alpha, const double *x, double *y) {
  (void)call;
  openblas.axpy(n, alpha, x, 1, y, 1);
  return 0;
}

static int dot(const nm_call *call, int n, const double *x, const double *y, double *result) {
  (void)call;
  *result = openblas.dot(n, x, 1, y, 1);
  return 0;
}

static int nrm2(const nm_call *call, int n, const double *x, double *result) {
  (void)call;
  *result = openblas.nrm2(n, x, 1);
  return 0;
}

static int transpose(const nm_call *call, int m, int n, const float *a, float *b) {
  (void)call;
  openblas.omatcopy(COLUMN_MAJOR, TRANSPOSED, m, n, 1, a, m, b, n);
  return 0;
}

const nm_blas nm_openblas = {
    {"openblas", NM_PEER, .unavailable = unavailable, .scratch_bytes = scratch_bytes, .prepare = prepare, .wake = wake},
    copy,
    axpy,
    dot,
    nrm2,
    gemv,
    ger,
    trsv,
    gemm,
    symm,
    syrk,
    syr2k,
    trmm,
    trsm,
    transpose,
};

// A build may leave LAPACK out.
static const char *lapack_unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"dpotrf_", &openblas.potrf}, {NULL, NULL}};
  static nm_error reason;
  const char *absent = unavailable(device);
  return absent || nm_library_open(files, symbols, &reason) == 0 ? absent : reason.text;
}

static int cholesky(const nm_call *call, nm_error *error) {
  const blas_int n = call->problem->extent[0];
  blas_int info = 0;
  openblas.potrf("L", &n, call->array[0], &n, &info, 1);
  return nm_library_verdict(call, (int)info, error);
}

const nm_variant nm_openblas_cholesky = {"openblas",
                                         NM_PEER,
                                         cholesky,
                                         .column_major = true,
                                         .unavailable = lapack_unavailable,
                                         .scratch_bytes = scratch_bytes,
                                         .prepare = prepare,
                                         .wake = wake};
