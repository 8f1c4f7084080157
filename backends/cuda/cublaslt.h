// The part of cuBLASLt that nestmark calls. The build needs no header of it: tests/fleet/library_abi.c holds these
// declarations against cublasLt.h. Each function returns 0 for success.
#pragma once

#include <nestmark/portable.h>

enum { NM_CUDA_F32 = 0, NM_CUDA_F16 = 2, NM_CUDA_BF16 = 14, NM_CUDA_E4M3 = 28 };
enum { NM_CUBLAS_COMPUTE_F32 = 68, NM_CUBLAS_COMPUTE_TF32 = 77 };
enum { NM_CUBLASLT_TRANSPOSE_A = 3, NM_CUBLAS_TRANSPOSED = 1, NM_CUBLASLT_MAX_WORKSPACE = 1 };

typedef struct nm_cublaslt_choice {
  uint64_t algorithm[8];
  size_t workspace_bytes;
  int status;
  float waves;
  int reserved[4];
} nm_cublaslt_choice;

typedef struct nm_cublaslt_functions {
  size_t (*version)(void);
  const char *(*status_text)(int status);
  int (*create)(void **handle);
  int (*destroy)(void *handle);
  int (*create_product)(void **product, int compute_type, int scale_type);
  int (*set_product)(void *product, int attribute, const void *value, size_t bytes);
  int (*destroy_product)(void *product);
  int (*create_layout)(void **layout, int type, uint64_t rows, uint64_t columns, int64_t leading);
  int (*destroy_layout)(void *layout);
  int (*create_preference)(void **preference);
  int (*set_preference)(void *preference, int attribute, const void *value, size_t bytes);
  int (*destroy_preference)(void *preference);
  int (*choose)(void *handle, void *product, void *a_layout, void *b_layout, void *c_layout, void *d_layout,
                void *preference, int wanted, nm_cublaslt_choice *choices, int *found);
  int (*multiply)(void *handle, void *product, const void *alpha, const void *a, void *a_layout, const void *b,
                  void *b_layout, const void *beta, const void *c, void *c_layout, void *d, void *d_layout,
                  const void *algorithm, void *workspace, size_t workspace_bytes, void *stream);
} nm_cublaslt_functions;

NM_EXTERN nm_cublaslt_functions nm_cublaslt;

// Fills them in. Returns NULL, or why it could not.
NM_EXTERN const char *nm_cublaslt_open(void);
