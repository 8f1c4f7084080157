#include "backends/cuda/cublaslt.h"

#include "backends/library.h"

nm_cublaslt_functions nm_cublaslt;

const char *nm_cublaslt_open(void) {
  static const char *const files[] = NM_CUDA_FILES("libcublasLt.so." NM_CUDA_RELEASE);
  static const nm_symbol symbols[] = {{"cublasLtGetVersion", &nm_cublaslt.version},
                                      {"cublasLtGetStatusString", &nm_cublaslt.status_text},
                                      {"cublasLtCreate", &nm_cublaslt.create},
                                      {"cublasLtDestroy", &nm_cublaslt.destroy},
                                      {"cublasLtMatmulDescCreate", &nm_cublaslt.create_product},
                                      {"cublasLtMatmulDescSetAttribute", &nm_cublaslt.set_product},
                                      {"cublasLtMatmulDescDestroy", &nm_cublaslt.destroy_product},
                                      {"cublasLtMatrixLayoutCreate", &nm_cublaslt.create_layout},
                                      {"cublasLtMatrixLayoutDestroy", &nm_cublaslt.destroy_layout},
                                      {"cublasLtMatmulPreferenceCreate", &nm_cublaslt.create_preference},
                                      {"cublasLtMatmulPreferenceSetAttribute", &nm_cublaslt.set_preference},
                                      {"cublasLtMatmulPreferenceDestroy", &nm_cublaslt.destroy_preference},
                                      {"cublasLtMatmulAlgoGetHeuristic", &nm_cublaslt.choose},
                                      {"cublasLtMatmul", &nm_cublaslt.multiply},
                                      {NULL, NULL}};
  static nm_error reason;
  return nm_library_open(files, symbols, &reason) == 0 ? NULL : reason.text;
}
