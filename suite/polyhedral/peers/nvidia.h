// What cuBLAS and cuSOLVER share. Both are of the CUDA release that the program was built with.
#pragma once

#include "suite/polyhedral/peers/library.h"

// As in cublas_api.h.
enum { NM_NVIDIA_LOWER = 0, NM_NVIDIA_UPPER = 1 };

typedef struct nm_nvidia_library {
  const char *name;
  int (*create)(void **handle), (*destroy)(void *handle);
  int (*set_stream)(void *handle, void *stream);
  int (*get_version)(int part, int *value);
} nm_nvidia_library;

// Makes call->state a handle on the device's stream, and names the library.
int nm_nvidia_open(const nm_nvidia_library *library, nm_call *call, nm_error *error);
