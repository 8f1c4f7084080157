// The loop nests of reference/polyhedral/ as calls of a BLAS. To a BLAS, each row-major matrix is its own transpose.
#include "suite/polyhedral/peers/library.h"
#include "suite/polyhedral/peers/peers.h"

#include <nestmark/descriptor.h>
#include <string.h>

// The sizes and scalars of a nest, in the order of its parameters. Its sizes are of type int, as a BLAS's are.
static int size(const nm_call *call, int number) {
  return (int)call->problem->extent[number];
}

static double scalar(const nm_call *call, int number) {
  return ((const nm_tile_descriptor *)call->benchmark->context)->scalars[number];
}

// Where A is empty, a BLAS's gemv leaves y alone, but its gemm still scales it.
static int gemv(const nm_blas *blas, const nm_call *call, bool transposed, int m, int n, double alpha, const double *a,
                const double *x, double beta, double *y) {
  return m > 0 && n > 0 ? blas->gemv(call, transposed, m, n, alpha, a, x, beta, y)
                        : blas->gemm(call, transposed ? n : m, 1, 0, alpha, a, x, beta, y);
}

// Each of these returns the status of the first routine that fails, or 0. `a` holds the nest's arrays.

static int run_gemm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { C, A, B };
  const int ni = size(call, 0), nj = size(call, 1), nk = size(call, 2);
  return blas->gemm(call, nj, ni, nk, scalar(call, 0), a[B], a[A], scalar(call, 1), a[C]);
}

static int run_2mm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { TMP, A, B, C, D };
  const int ni = size(call, 0), nj = size(call, 1), nk = size(call, 2), nl = size(call, 3);
  const int status = blas->gemm(call, nj, ni, nk, scalar(call, 0), a[B], a[A], 0, a[TMP]);
  return status ? status : blas->gemm(call, nl, ni, nj, 1, a[C], a[TMP], scalar(call, 1), a[D]);
}

static int run_3mm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { E, A, B, F, C, D, G };
  const int ni = size(call, 0), nj = size(call, 1), nk = size(call, 2), nl = size(call, 3), nm = size(call, 4);
  int status = blas->gemm(call, nj, ni, nk, 1, a[B], a[A], 0, a[E]);
  status = status ? status : blas->gemm(call, nl, nj, nm, 1, a[D], a[C], 0, a[F]);
  return status ? status : blas->gemm(call, nl, ni, nj, 1, a[F], a[E], 0, a[G]);
}

static int run_symm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { C, A, B };
  return blas->symm(call, size(call, 1), size(call, 0), scalar(call, 0), a[A], a[B], scalar(call, 1), a[C]);
}

static int run_syrk(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { C, A };
  return blas->syrk(call, size(call, 0), size(call, 1), scalar(call, 0), a[A], scalar(call, 1), a[C]);
}

static int run_syr2k(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { C, A, B };
  return blas->syr2k(call, size(call, 0), size(call, 1), scalar(call, 0), a[A], a[B], scalar(call, 1), a[C]);
}

static int run_trmm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, B };
  const nm_triangle form = {.transposed = true, .unit = true};
  return blas->trmm(call, form, size(call, 1), size(call, 0), scalar(call, 0), a[A], a[B]);
}

static int run_trsm(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { L, B };
  return blas->trsm(call, (nm_triangle){0}, size(call, 1), size(call, 0), a[L], a[B]);
}

static int run_trisolv(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { L, X, B };
  const int status = blas->copy(call, size(call, 0), a[B], a[X]);
  return status ? status : blas->trsv(call, (nm_triangle){.transposed = true}, size(call, 0), a[L], a[X]);
}

static int run_atax(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, X, Y, TMP };
  const int m = size(call, 0), n = size(call, 1);
  const int status = gemv(blas, call, true, n, m, 1, a[A], a[X], 0, a[TMP]);
  return status ? status : gemv(blas, call, false, n, m, 1, a[A], a[TMP], 0, a[Y]);
}

static int run_bicg(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, S, Q, P, R };
  const int m = size(call, 0), n = size(call, 1);
  const int status = gemv(blas, call, true, m, n, 1, a[A], a[P], 0, a[Q]);
  return status ? status : gemv(blas, call, false, m, n, 1, a[A], a[R], 0, a[S]);
}

static int run_mvt(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { X1, X2, Y1, Y2, A };
  const int n = size(call, 0);
  const int status = gemv(blas, call, true, n, n, 1, a[A], a[Y1], 1, a[X1]);
  return status ? status : gemv(blas, call, false, n, n, 1, a[A], a[Y2], 1, a[X2]);
}

static int run_gemver(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, U1, V1, U2, V2, W, X, Y, Z };
  const int n = size(call, 0);
  int status = blas->ger(call, n, a[V1], a[U1], a[A]);
  status = status ? status : blas->ger(call, n, a[V2], a[U2], a[A]);
  status = status ? status : gemv(blas, call, false, n, n, scalar(call, 1), a[A], a[Y], 1, a[X]);
  status = status ? status : blas->axpy(call, n, 1, a[Z], a[X]);
  return status ? status : gemv(blas, call, true, n, n, scalar(call, 0), a[A], a[X], 1, a[W]);
}

static int run_gesummv(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, B, TMP, X, Y };
  const int n = size(call, 0);
  int status = gemv(blas, call, true, n, n, 1, a[A], a[X], 0, a[TMP]);
  status = status ? status : gemv(blas, call, true, n, n, scalar(call, 1), a[B], a[X], 0, a[Y]);
  return status ? status : blas->axpy(call, n, scalar(call, 0), a[TMP], a[Y]);
}

// A triangular system of order 1 divides by the norm, which so need not come back from the device.
static int run_power_iteration(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, X, Y };
  const int steps = size(call, 0), n = size(call, 1);
  double *norm = nm_spare_scalar(call);
  int status = 0;
  for (int t = 0; t < steps && status == 0; t++) {
    status = gemv(blas, call, true, n, n, 1, a[A], a[X], 0, a[Y]);
    status = status ? status : blas->nrm2(call, n, a[Y], norm);
    status = status ? status : blas->copy(call, n, a[Y], a[X]);
    status = status ? status : blas->trsm(call, (nm_triangle){0}, n, 1, norm, a[X]);
  }
  return status;
}

static int run_dot(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { X, Y, RESULT };
  return blas->dot(call, size(call, 0), a[X], a[Y], a[RESULT]);
}

static int run_transpose(const nm_blas *blas, const nm_call *call, void *const *a) {
  enum { A, B };
  return blas->transpose(call, size(call, 1), size(call, 0), a[A], a[B]);
}

static const nm_blas *const libraries[NM_BACKEND_COUNT] = {
    [NM_OPENMP] = &nm_openblas, [NM_CUDA] = NM_IF_CUDA(&nm_cublas)};

typedef struct blas_nest {
  const char *benchmark;
  int (*run)(const nm_blas *blas, const nm_call *call, void *const *a);
} blas_nest;

static const blas_nest blas_nests[] = {
    {"poly.2mm", run_2mm},         {"poly.3mm", run_3mm},
    {"poly.atax", run_atax},       {"poly.bicg", run_bicg},
    {"poly.dot", run_dot},         {"poly.gemm", run_gemm},
    {"poly.gemver", run_gemver},   {"poly.gesummv", run_gesummv},
    {"poly.mvt", run_mvt},         {"poly.power-iteration", run_power_iteration},
    {"poly.symm", run_symm},       {"poly.syr2k", run_syr2k},
    {"poly.syrk", run_syrk},       {"poly.transpose", run_transpose},
    {"poly.trisolv", run_trisolv}, {"poly.trmm", run_trmm},
    {"poly.trsm", run_trsm},
};

static int run_routines(const nm_call *call, nm_error *error) {
  const blas_nest *nest = call->variant->context;
  return nm_library_verdict(call, nest->run(libraries[call->device->info.backend], call, call->array), error);
}

nm_variant nm_poly_peer(const char *benchmark, nm_backend_id backend) {
  static const struct {
    const char *benchmark;
    const nm_variant *peer[NM_BACKEND_COUNT];
  } others[] = {
      {"poly.cholesky", {&nm_openblas_cholesky, NM_IF_CUDA(&nm_cusolver_cholesky)}},
      {"poly.lu", {NULL, NM_IF_CUDA(&nm_cusolver_lu)}},
      {"poly.ludcmp", {NULL, NM_IF_CUDA(&nm_cusolver_ludcmp)}},
      {"poly.prefix-sum", {NULL, NM_IF_CUDA(&nm_cub_prefix_sum)}},
  };
  for (int n = 0; n < NM_LENGTH(others); n++)
    if (others[n].peer[backend] && strcmp(benchmark, others[n].benchmark) == 0)
      return *others[n].peer[backend];
  for (int n = 0; n < NM_LENGTH(blas_nests) && libraries[backend]; n++)
    if (strcmp(benchmark, blas_nests[n].benchmark) == 0) {
      nm_variant variant = libraries[backend]->variant;
      variant.run = run_routines;
      variant.context = &blas_nests[n];
      return variant;
    }
  return (nm_variant){0};
}
