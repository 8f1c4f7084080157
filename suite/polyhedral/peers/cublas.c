// cuBLAS as a BLAS.
#include "suite/polyhedral/peers/nvidia.h"

static const char *const files[] = NM_CUDA_FILES(NM_CUBLAS_FILE);

// As in cublas_api.h.
enum { AS_IS = 0, TRANSPOSED = 1, ON_THE_RIGHT = 1, ANY_DIAGONAL = 0, UNIT_DIAGONAL = 1 };
enum { SCALARS_ON_HOST = 0, SCALARS_ON_DEVICE = 1 };

// What cuBLAS's manual recommends for Hopper, and more than for any GPU before it. Without it, a graph would allocate.
enum { CUBLAS_WORKSPACE_BYTES = 32 << 20 };

static struct {
  nm_nvidia_library common;
  int (*set_workspace)(void *handle, void *memory, size_t bytes);
  int (*gemm)(void *handle, int a_form, int b_form, int m, int n, int k, const double *alpha, const double *a, int lda,
              const double *b, int ldb, const double *beta, double *c, int ldc);
  int (*syrk)(void *handle, int triangle, int form, int n, int k, const double *alpha, const double *a, int lda,
              const double *beta, double *c, int ldc);
  int (*gemv)(void *handle, int form, int m, int n, const double *alpha, const double *a, int lda, const double *x,
              int x_step, const double *beta, double *y, int y_step);
  int (*symm)(void *handle, int side, int triangle, int m, int n, const double *alpha, const double *a, int lda,
              const double *b, int ldb, const double *beta, double *c, int ldc);
  int (*syr2k)(void *handle, int triangle, int form, int n, int k, const double *alpha, const double *a, int lda,
               const double *b, int ldb, const double *beta, double *c, int ldc);
  int (*trmm)(void *handle, int side, int triangle, int form, int diagonal, int m, int n, const double *alpha,
              const double *a, int lda, const double *b, int ldb, double *c, int ldc);
  int (*trsm)(void *handle, int side, int triangle, int form, int diagonal, int m, int n, const double *alpha,
              const double *a, int lda, double *b, int ldb);
  int (*trsv)(void *handle, int triangle, int form, int diagonal, int n, const double *a, int lda, double *x,
              int x_step);
  int (*ger)(void *handle, int m, int n, const double *alpha, const double *x, int x_step, const double *y, int y_step,
             double *a, int lda);
  int (*copy)(void *handle, int n, const double *x, int x_step, double *y, int y_step);
  int (*axpy)(void *handle, int n, const double *alpha, const double *x, int x_step, double *y, int y_step);
  int (*dot)(void *handle, int n, const double *x, int x_step, const double *y, int y_step, double *result);
  int (*nrm2)(void *handle, int n, const double *x, int x_step, double *result);
  int (*geam)(void *handle, int a_form, int b_form, int m, int n, const float *alpha, const float *a, int lda,
              const float *beta, const float *b, int ldb, float *c, int ldc);
  int (*set_pointer_mode)(void *handle, int mode);
} cublas = {.common.name = "cuBLAS"};

static const char *cublas_unavailable(const nm_device_info *device) {
  static const nm_symbol symbols[] = {{"cublasCreate_v2", &cublas.common.create},
                                      {"cublasDestroy_v2", &cublas.common.destroy},
                                      {"cublasSetStream_v2", &cublas.common.set_stream},
                                      {"cublasGetProperty", &cublas.common.get_version},
                                      {"cublasSetWorkspace_v2", &cublas.set_workspace},
                                      {"cublasDgemm_v2", &cublas.gemm},
                                      {"cublasDsyrk_v2", &cublas.syrk},
                                      {"cublasDgemv_v2", &cublas.gemv},
                                      {"cublasDsymm_v2", &cublas.symm},
                                      {"cublasDsyr2k_v2", &cublas.syr2k},
                                      {"cublasDtrmm_v2", &cublas.trmm},
                                      {"cublasDtrsm_v2", &cublas.trsm},
                                      {"cublasDtrsv_v2", &cublas.trsv},
                                      {"cublasDger_v2", &cublas.ger},
                                      {"cublasDcopy_v2", &cublas.copy},
                                      {"cublasDaxpy_v2", &cublas.axpy},
                                      {"cublasDdot_v2", &cublas.dot},
                                      {"cublasDnrm2_v2", &cublas.nrm2},
                                      {"cublasSgeam", &cublas.geam},
                                      {"cublasSetPointerMode_v2", &cublas.set_pointer_mode},
                                      {NULL, NULL}};
  static nm_error reason;
  (void)device;
  return nm_library_open(files, symbols, &reason) == 0 ? NULL : reason.text;
}

static size_t cublas_scratch_bytes(const nm_call *call) {
  (void)call;
  return CUBLAS_WORKSPACE_BYTES + sizeof(double);
}

static int cublas_prepare(nm_call *call, nm_error *error) {
  if (nm_nvidia_open(&cublas.common, call, error) != 0)
    return -1;
  const int status = cublas.set_workspace(call->state, call->scratch, CUBLAS_WORKSPACE_BYTES);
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
  return cublas.syrk(call->state, NM_NVIDIA_UPPER, TRANSPOSED, n, k, &alpha, a, nm_leading(k), &beta, c, nm_leading(n));
}

static int syr2k(const nm_call *call, int n, int k, double alpha, const double *a, const double *b, double beta,
                 double *c) {
  return cublas.syr2k(call->state, NM_NVIDIA_UPPER, TRANSPOSED, n, k, &alpha, a, nm_leading(k), b, nm_leading(k), &beta,
                      c, n);
}

static int symm(const nm_call *call, int m, int n, double alpha, const double *a, const double *b, double beta,
                double *c) {
  return cublas.symm(call->state, ON_THE_RIGHT, NM_NVIDIA_UPPER, m, n, &alpha, a, n, b, m, &beta, c, m);
}

#define ARGUMENTS_OF(form)                                                                                             \
  (form).lower ? NM_NVIDIA_LOWER : NM_NVIDIA_UPPER, (form).transposed ? TRANSPOSED : AS_IS,                            \
      (form).unit ? UNIT_DIAGONAL : ANY_DIAGONAL

// Its manual lets the result be B itself.
static int trmm(const nm_call *call, nm_triangle form, int m, int n, double alpha, const double *a, double *b) {
  return cublas.trmm(call->state, ON_THE_RIGHT, ARGUMENTS_OF(form), m, n, &alpha, a, n, b, m, b, m);
}

static int trsm(const nm_call *call, nm_triangle form, int m, int n, const double *a, double *b) {
  return cublas.trsm(call->state, ON_THE_RIGHT, ARGUMENTS_OF(form), m, n, &(double){1}, a, n, b, m);
}

static int trsv(const nm_call *call, nm_triangle form, int n, const double *a, double *x) {
  return cublas.trsv(call->state, ARGUMENTS_OF(form), n, a, n, x, 1);
}

static int gemv(const nm_call *call, bool transposed, int m, int n, double alpha, const double *a, const double *x,
                double beta, double *y) {
  return cublas.gemv(call->state, transposed ? TRANSPOSED : AS_IS, m, n, &alpha, a, m, x, 1, &beta, y, 1);
}

static int ger(const nm_call *call, int n, const double *x, const double *y, double *a) {
  return cublas.ger(call->state, n, n, &(double){1}, x, 1, y, 1, a, n);
}

static int copy(const nm_call *call, int n, const double *x, double *y) {
  return cublas.copy(call->state, n, x, 1, y, 1);
}

static int axpy(const nm_call *call, int n, double alpha, const double *x, double *y) {
  return cublas.axpy(call->state, n, &alpha, x, 1, y, 1);
}

static int dot(const nm_call *call, int n, const double *x, const double *y, double *result) {
  int status = cublas.set_pointer_mode(call->state, SCALARS_ON_DEVICE);
  status = status ? status : cublas.dot(call->state, n, x, 1, y, 1, result);
  return status ? status : cublas.set_pointer_mode(call->state, SCALARS_ON_HOST);
}

static int nrm2(const nm_call *call, int n, const double *x, double *result) {
  int status = cublas.set_pointer_mode(call->state, SCALARS_ON_DEVICE);
  status = status ? status : cublas.nrm2(call->state, n, x, 1, result);
  return status ? status : cublas.set_pointer_mode(call->state, SCALARS_ON_HOST);
}

static int transpose(const nm_call *call, int m, int n, const float *a, float *b) {
  return cublas.geam(call->state, TRANSPOSED, AS_IS, n, m, &(float){1}, a, m, &(float){0}, b, n, b, n);
}

const nm_blas nm_cublas = {
    {"cublas", NM_PEER, .unavailable = cublas_unavailable, .scratch_bytes = cublas_scratch_bytes,
     .prepare = cublas_prepare, .release = cublas_release},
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
