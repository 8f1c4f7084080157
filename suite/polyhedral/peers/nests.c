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

static int run_gemm(const nm_call *call, nm_error *error) {
  const nm_blas *blas = call->variant->context;
  const int ni = size(call, 0), nj = size(call, 1), nk = size(call, 2);
  double *c = call->array[0], *a = call->array[1], *b = call->array[2];
  return nm_library_verdict(call, blas->gemm(call, nj, ni, nk, scalar(call, 0), b, a, scalar(call, 1), c), error);
}

static int run_syrk(const nm_call *call, nm_error *error) {
  const nm_blas *blas = call->variant->context;
  const int n = size(call, 0), m = size(call, 1);
  double *c = call->array[0], *a = call->array[1];
  return nm_library_verdict(call, blas->syrk(call, n, m, scalar(call, 0), a, scalar(call, 1), c), error);
}

static int run_2mm(const nm_call *call, nm_error *error) {
  const nm_blas *blas = call->variant->context;
  const int ni = size(call, 0), nj = size(call, 1), nk = size(call, 2), nl = size(call, 3);
  double *tmp = call->array[0], *a = call->array[1], *b = call->array[2], *c = call->array[3], *d = call->array[4];
  const int status = blas->gemm(call, nj, ni, nk, scalar(call, 0), b, a, 0, tmp);
  return nm_library_verdict(call, status ? status : blas->gemm(call, nl, ni, nj, 1, c, tmp, scalar(call, 1), d), error);
}

// Where A is empty, a BLAS's gemv leaves y alone, but its gemm still scales it.
static int gemv(const nm_call *call, bool transposed, int m, int n, const double *a, const double *x, double beta,
                double *y) {
  const nm_blas *blas = call->variant->context;
  return m > 0 && n > 0 ? blas->gemv(call, transposed, m, n, a, x, beta, y)
                        : blas->gemm(call, transposed ? n : m, 1, 0, 1, a, x, beta, y);
}

static int run_atax(const nm_call *call, nm_error *error) {
  const int m = size(call, 0), n = size(call, 1);
  double *a = call->array[0], *x = call->array[1], *y = call->array[2], *tmp = call->array[3];
  const int status = gemv(call, true, n, m, a, x, 0, tmp);
  return nm_library_verdict(call, status ? status : gemv(call, false, n, m, a, tmp, 0, y), error);
}

static int run_mvt(const nm_call *call, nm_error *error) {
  const int n = size(call, 0);
  double *x1 = call->array[0], *x2 = call->array[1], *y1 = call->array[2], *y2 = call->array[3], *a = call->array[4];
  const int status = gemv(call, true, n, n, a, y1, 1, x1);
  return nm_library_verdict(call, status ? status : gemv(call, false, n, n, a, y2, 1, x2), error);
}

nm_variant nm_poly_peer(const char *benchmark, nm_backend_id backend) {
  static const struct {
    const char *benchmark;
    int (*run)(const nm_call *call, nm_error *error);
  } nests[] = {{"poly.gemm", run_gemm},
               {"poly.syrk", run_syrk},
               {"poly.2mm", run_2mm},
               {"poly.atax", run_atax},
               {"poly.mvt", run_mvt}};
  static const nm_blas *const libraries[NM_BACKEND_COUNT] = {
      [NM_OPENMP] = &nm_openblas, [NM_CUDA] = NM_IF_CUDA(&nm_cublas)};
  static const nm_variant *const factorisers[NM_BACKEND_COUNT] = {[NM_CUDA] = NM_IF_CUDA(&nm_cusolver_lu)};
  if (factorisers[backend] && strcmp(benchmark, "poly.lu") == 0)
    return *factorisers[backend];
  for (int n = 0; n < NM_LENGTH(nests) && libraries[backend]; n++)
    if (strcmp(benchmark, nests[n].benchmark) == 0) {
      nm_variant variant = libraries[backend]->variant;
      variant.run = nests[n].run, variant.context = libraries[backend];
      return variant;
    }
  return (nm_variant){0};
}
