// cuSOLVER's factorisations, each of a column-major copy of the nest's first array.
#include "suite/polyhedral/peers/nvidia.h"

#include <nestmark/tile.h>
#include <stdlib.h>

static const char *const files[] = NM_CUDA_FILES(NM_CUSOLVER_FILE);

static struct {
  nm_nvidia_library common;
  int (*getrf_length)(void *handle, int m, int n, double *a, int lda, int *length);
  int (*getrf)(void *handle, int m, int n, double *a, int lda, double *workspace, int *pivots, int *info);
  int (*potrf_length)(void *handle, int triangle, int n, double *a, int lda, int *length);
  int (*potrf)(void *handle, int triangle, int n, double *a, int lda, double *workspace, int length, int *info);
} cusolver = {.common.name = "cuSOLVER"};

static const char *unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"cusolverDnCreate", &cusolver.common.create},
                                      {"cusolverDnDestroy", &cusolver.common.destroy},
                                      {"cusolverDnSetStream", &cusolver.common.set_stream},
                                      {"cusolverGetProperty", &cusolver.common.get_version},
                                      {"cusolverDnDgetrf_bufferSize", &cusolver.getrf_length},
                                      {"cusolverDnDgetrf", &cusolver.getrf},
                                      {"cusolverDnDpotrf_bufferSize", &cusolver.potrf_length},
                                      {"cusolverDnDpotrf", &cusolver.potrf},
                                      {NULL, NULL}};
  static nm_error reason;
  (void)device;
  return nm_library_open(files, symbols, &reason) == 0 ? NULL : reason.text;
}

static int order_of(const nm_call *call) {
  return (int)call->problem->extent[0];
}

// The workspace, and then the routine's verdict. 0 if cuSOLVER does not say, which `prepare` reports.
static size_t workspace_bytes(int n, bool symmetric) {
  void *handle = NULL;
  int length = 0;
  if (cusolver.common.create(&handle) != 0)
    return 0;
  const int status = symmetric ? cusolver.potrf_length(handle, NM_NVIDIA_LOWER, n, NULL, n, &length)
                               : cusolver.getrf_length(handle, n, n, NULL, n, &length);
  cusolver.common.destroy(handle);
  return status || length < 0 ? 0 : sizeof(double) * ((size_t)length + 1);
}

static int prepare(nm_call *call, nm_error *error) {
  if (nm_nvidia_open(&cusolver.common, call, error) != 0)
    return -1;
  return call->scratch_bytes ? 0 : nm_fail(error, "%s gives no workspace size for this matrix", call->library.name);
}

static void release(nm_call *call) {
  cusolver.common.destroy(call->state);
}

static size_t cholesky_bytes(const nm_call *call) {
  return workspace_bytes(order_of(call), true);
}

static int cholesky(const nm_call *call, nm_error *error) {
  const int n = order_of(call), length = (int)(call->scratch_bytes / sizeof(double)) - 1;
  return nm_library_verdict(call,
                            cusolver.potrf(call->state, NM_NVIDIA_LOWER, n, call->array[0], n, call->scratch, length,
                                           (int *)nm_spare_scalar(call)),
                            error);
}

const nm_variant nm_cusolver_cholesky = {"cusolver",
                                         NM_PEER,
                                         cholesky,
                                         .column_major = true,
                                         .unavailable = unavailable,
                                         .scratch_bytes = cholesky_bytes,
                                         .prepare = prepare,
                                         .release = release};

static size_t lu_bytes(const nm_call *call) {
  return workspace_bytes(order_of(call), false);
}

// Without an array for the pivots, getrf does not pivot.
static int lu(const nm_call *call, nm_error *error) {
  const int n = order_of(call);
  return nm_library_verdict(
      call, cusolver.getrf(call->state, n, n, call->array[0], n, call->scratch, NULL, (int *)nm_spare_scalar(call)),
      error);
}

const nm_variant nm_cusolver_lu = {"cusolver",
                                   NM_PEER,
                                   lu,
                                   .column_major = true,
                                   .unavailable = unavailable,
                                   .scratch_bytes = lu_bytes,
                                   .prepare = prepare,
                                   .release = release};

// ludcmp also returns the vector between its two substitutions, which getrs would not. So cuBLAS does those.
typedef struct ludcmp_calls {
  nm_call factorise, substitute;
} ludcmp_calls;

static const char *ludcmp_unavailable(const nm_device_info *device) {
  const char *absent = unavailable(device);
  return absent ? absent : nm_cublas.variant.unavailable(device);
}

static size_t cublas_bytes(const nm_call *call) {
  return nm_scratch_piece((int64_t)nm_cublas.variant.scratch_bytes(call), 1);
}

static size_t ludcmp_bytes(const nm_call *call) {
  return cublas_bytes(call) + lu_bytes(call);
}

static int ludcmp_prepare(nm_call *call, nm_error *error) {
  ludcmp_calls *calls = malloc(sizeof *calls);
  if (!calls)
    return nm_fail(error, "out of memory");
  *calls = (ludcmp_calls){*call, *call};
  call->state = calls;
  calls->substitute.scratch_bytes = cublas_bytes(call);
  calls->factorise.scratch = (char *)call->scratch + cublas_bytes(call);
  calls->factorise.scratch_bytes -= cublas_bytes(call);
  if (prepare(&calls->factorise, error) != 0)
    return -1;
  call->library = calls->factorise.library;
  return nm_cublas.variant.prepare(&calls->substitute, error);
}

static int ludcmp(const nm_call *call, nm_error *error) {
  enum { A, B, X, Y };
  const ludcmp_calls *calls = call->state;
  const nm_call *blas = &calls->substitute;
  void *const *a = call->array;
  const int n = order_of(call);
  if (lu(&calls->factorise, error) != 0)
    return -1;
  int status = nm_cublas.copy(blas, n, a[B], a[Y]);
  status = status ? status : nm_cublas.trsv(blas, (nm_triangle){.lower = true, .unit = true}, n, a[A], a[Y]);
  status = status ? status : nm_cublas.copy(blas, n, a[Y], a[X]);
  status = status ? status : nm_cublas.trsv(blas, (nm_triangle){0}, n, a[A], a[X]);
  return nm_library_verdict(blas, status, error);
}

static void ludcmp_release(nm_call *call) {
  ludcmp_calls *calls = call->state;
  if (calls->factorise.state)
    release(&calls->factorise);
  if (calls->substitute.state)
    nm_cublas.variant.release(&calls->substitute);
  free(calls);
}

const nm_variant nm_cusolver_ludcmp = {"cusolver",
                                       NM_PEER,
                                       ludcmp,
                                       .column_major = true,
                                       .unavailable = ludcmp_unavailable,
                                       .scratch_bytes = ludcmp_bytes,
                                       .prepare = ludcmp_prepare,
                                       .release = ludcmp_release};
