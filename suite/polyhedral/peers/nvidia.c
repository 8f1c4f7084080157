// cuBLAS and cuSOLVER, of the CUDA release that the program was built with.
#include "suite/polyhedral/peers/library.h"

#include <stdio.h>

// Where the loader looks, or else in the toolkit that built the program.
#define FILES(name)                                                                                                    \
  { name, NM_CUDA_LIBRARIES "/" name, NULL }
#if NM_CUDA_MAJOR == 12
static const char *const cublas_files[] = FILES("libcublas.so.12"), *const cusolver_files[] =
                                                                        FILES("libcusolver.so.11");
#else
static const char *const cublas_files[] = FILES("libcublas.so.13"), *const cusolver_files[] =
                                                                        FILES("libcusolver.so.12");
#endif

// As in cublas_api.h and library_types.h.
enum { AS_IS = 0, TRANSPOSED = 1, UPPER = 1, MAJOR = 0, MINOR = 1, PATCH = 2 };

// What cuBLAS's manual recommends for Hopper, and more than for any GPU before it. Without it, a graph would allocate.
enum { CUBLAS_WORKSPACE_BYTES = 32 << 20 };

// Both libraries have these.
typedef struct handles {
  const char *name;
  int (*create)(void **handle), (*destroy)(void *handle);
  int (*set_stream)(void *handle, void *stream);
  int (*get_version)(int part, int *value);
} handles;

static struct {
  handles common;
  int (*set_workspace)(void *handle, void *memory, size_t bytes);
  int (*gemm)(void *handle, int a_form, int b_form, int m, int n, int k, const double *alpha, const double *a, int lda,
              const double *b, int ldb, const double *beta, double *c, int ldc);
  int (*syrk)(void *handle, int triangle, int form, int n, int k, const double *alpha, const double *a, int lda,
              const double *beta, double *c, int ldc);
  int (*gemv)(void *handle, int form, int m, int n, const double *alpha, const double *a, int lda, const double *x,
              int x_step, const double *beta, double *y, int y_step);
} cublas = {.common.name = "cuBLAS"};

static struct {
  handles common;
  int (*getrf_length)(void *handle, int m, int n, double *a, int lda, int *length);
  int (*getrf)(void *handle, int m, int n, double *a, int lda, double *workspace, int *pivots, int *info);
} cusolver = {.common.name = "cuSOLVER"};

static int open_handle(const handles *library, nm_call *call, nm_error *error) {
  int major = 0, minor = 0, patch = 0;
  library->get_version(MAJOR, &major), library->get_version(MINOR, &minor), library->get_version(PATCH, &patch);
  snprintf(call->library.name, sizeof call->library.name, "%s %d.%d.%d", library->name, major, minor, patch);
  int status = library->create(&call->state);
  status = status ? status : library->set_stream(call->state, call->device->stream);
  return status ? nm_fail(error, "%s cannot start: status %d", call->library.name, status) : 0;
}

static const char *cublas_unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"cublasCreate_v2", &cublas.common.create},
                                      {"cublasDestroy_v2", &cublas.common.destroy},
                                      {"cublasSetStream_v2", &cublas.common.set_stream},
                                      {"cublasGetProperty", &cublas.common.get_version},
                                      {"cublasSetWorkspace_v2", &cublas.set_workspace},
                                      {"cublasDgemm_v2", &cublas.gemm},
                                      {"cublasDsyrk_v2", &cublas.syrk},
                                      {"cublasDgemv_v2", &cublas.gemv},
                                      {NULL, NULL}};
  static nm_error reason;
  (void)device;
  return nm_library_open(cublas_files, symbols, &reason) == 0 ? NULL : reason.text;
}

static size_t cublas_scratch_bytes(const nm_call *call) {
  (void)call;
  return CUBLAS_WORKSPACE_BYTES;
}

static int cublas_prepare(nm_call *call, nm_error *error) {
  if (open_handle(&cublas.common, call, error) != 0)
    return -1;
  const int status = cublas.set_workspace(call->state, call->scratch, call->scratch_bytes);
  return status ? nm_fail(error, "%s refuses its workspace: status %d", call->library.name, status) : 0;
}

static void cublas_release(nm_call *call) {
  cublas.common.destroy(call->state);
}

static int gemm(const nm_call *call, int m, int n, int k, double alpha, const double *a, const double *b, double beta,
                double *c) {
  return cublas.gemm(call->state, AS_IS, AS_IS, m, n, k, &alpha, a, nm_leading(m), b, nm_leading(k), &beta, c,
                     nm_leading(m));
}

static int syrk(const nm_call *call, int n, int k, double alpha, const double *a, double beta, double *c) {
  return cublas.syrk(call->state, UPPER, TRANSPOSED, n, k, &alpha, a, nm_leading(k), &beta, c, nm_leading(n));
}

static int gemv(const nm_call *call, bool transposed, int m, int n, const double *a, const double *x, double beta,
                double *y) {
  return cublas.gemv(call->state, transposed ? TRANSPOSED : AS_IS, m, n, &(double){1}, a, m, x, 1, &beta, y, 1);
}

const nm_blas nm_cublas = {
    {"cublas", NM_PEER, .unavailable = cublas_unavailable, .scratch_bytes = cublas_scratch_bytes,
     .prepare = cublas_prepare, .release = cublas_release},
    gemm,
    syrk,
    gemv,
};

static const char *cusolver_unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"cusolverDnCreate", &cusolver.common.create},
                                      {"cusolverDnDestroy", &cusolver.common.destroy},
                                      {"cusolverDnSetStream", &cusolver.common.set_stream},
                                      {"cusolverGetProperty", &cusolver.common.get_version},
                                      {"cusolverDnDgetrf_bufferSize", &cusolver.getrf_length},
                                      {"cusolverDnDgetrf", &cusolver.getrf},
                                      {NULL, NULL}};
  static nm_error reason;
  (void)device;
  return nm_library_open(cusolver_files, symbols, &reason) == 0 ? NULL : reason.text;
}

// The workspace, and then getrf's verdict. 0 if cuSOLVER does not say, which `prepare` reports.
static size_t lu_scratch_bytes(const nm_call *call) {
  const int n = (int)call->problem->extent[0];
  void *handle = NULL;
  int length = 0;
  if (cusolver.common.create(&handle) != 0)
    return 0;
  const int status = cusolver.getrf_length(handle, n, n, NULL, n, &length);
  cusolver.common.destroy(handle);
  return status || length < 0 ? 0 : sizeof(double) * ((size_t)length + 1);
}

static int lu_prepare(nm_call *call, nm_error *error) {
  if (open_handle(&cusolver.common, call, error) != 0)
    return -1;
  return call->scratch_bytes ? 0 : nm_fail(error, "%s gives no workspace size for this matrix", call->library.name);
}

// Without an array for the pivots, getrf does not pivot.
static int lu_run(const nm_call *call, nm_error *error) {
  const int n = (int)call->problem->extent[0];
  int *info = (int *)((char *)call->scratch + call->scratch_bytes - sizeof(double));
  return nm_library_verdict(call, cusolver.getrf(call->state, n, n, call->array[0], n, call->scratch, NULL, info),
                            error);
}

static void lu_release(nm_call *call) {
  cusolver.common.destroy(call->state);
}

const nm_variant nm_cusolver_lu = {"cusolver",
                                   NM_PEER,
                                   lu_run,
                                   .column_major = true,
                                   .unavailable = cusolver_unavailable,
                                   .scratch_bytes = lu_scratch_bytes,
                                   .prepare = lu_prepare,
                                   .release = lu_release};
