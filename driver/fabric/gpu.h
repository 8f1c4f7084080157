// The transport of GPU memory.
#pragma once

#include "driver/fabric/transport.h"

// gpu_memory.cu: for the current GPU.
NM_EXTERN const nm_memory_functions nm_gpu_memory;

// nccl.c: opens this rank's GPU and the library. Fails where there is none of either.
NM_EXTERN int nm_nccl_prepare(nm_device *gpu, nm_error *error);

// All ranks call it. Gives the transport its name, device, memory functions and calls.
NM_EXTERN void nm_nccl_join(const nm_device *gpu, int rank, int ranks, nm_transport *transport);
NM_EXTERN void nm_nccl_leave(void);
