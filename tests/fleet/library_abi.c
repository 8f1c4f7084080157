// Our declarations of cuBLASLt and NCCL against NVIDIA's own headers, where the toolkit has them.
#include "tests/testing.h"

#include "backends/cuda/cublaslt.h"
#include "backends/cuda/nccl.h"

static void cublaslt_agrees(void **state);
static void nccl_agrees(void **state);

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>

static void cublaslt_agrees(void **state) {
  (void)state;
  assert_int_equal(NM_CUDA_F32, CUDA_R_32F);
  assert_int_equal(NM_CUDA_F16, CUDA_R_16F);
  assert_int_equal(NM_CUDA_BF16, CUDA_R_16BF);
  assert_int_equal(NM_CUDA_E4M3, CUDA_R_8F_E4M3);
  assert_int_equal(NM_CUBLAS_COMPUTE_F32, CUBLAS_COMPUTE_32F);
  assert_int_equal(NM_CUBLAS_COMPUTE_TF32, CUBLAS_COMPUTE_32F_FAST_TF32);
  assert_int_equal(NM_CUBLASLT_TRANSPOSE_A, CUBLASLT_MATMUL_DESC_TRANSA);
  assert_int_equal(NM_CUBLAS_TRANSPOSED, CUBLAS_OP_T);
  assert_int_equal(NM_CUBLASLT_MAX_WORKSPACE, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  assert_int_equal(sizeof(nm_cublaslt_choice), sizeof(cublasLtMatmulHeuristicResult_t));
  assert_int_equal(offsetof(nm_cublaslt_choice, workspace_bytes), sizeof(cublasLtMatmulAlgo_t));
}
#else
static void cublaslt_agrees(void **state) {
  (void)state;
  skip();
}
#endif

#if __has_include(<nccl.h>)
#include <nccl.h>

static void nccl_agrees(void **state) {
  (void)state;
  assert_int_equal(NM_NCCL_UINT32, ncclUint32);
  assert_int_equal(NM_NCCL_FLOAT32, ncclFloat32);
  assert_int_equal(NM_NCCL_SUM, ncclSum);
  assert_int_equal(sizeof(nm_nccl_id), sizeof(ncclUniqueId));
}
#else
static void nccl_agrees(void **state) {
  (void)state;
  skip();
}
#endif

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(cublaslt_agrees), cmocka_unit_test(nccl_agrees)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
