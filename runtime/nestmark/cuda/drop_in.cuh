// What the drop-in wrapper does before and after its entry point, on the current device's default stream.
#pragma once

#include "../drop_in.h"
#include "buffers.cuh"
#include "env.cuh"
#include "transfers.cuh"

struct nm_drop_in {
  nm_tile_env env;
  nm_kept_buffer *buffer;
};

static inline const char *nm_drop_in_open(nm_drop_in *call) {
  call->buffer = NULL;
  return nm_cuda_env_open(&call->env);
}

static inline const char *nm_drop_in_reserve(nm_drop_in *call, size_t bytes) {
  if (!bytes)
    return NULL;
  NM_TRY(nm_borrow_buffer(bytes, &call->buffer));
  call->env.scratch = call->buffer->data;
  call->env.scratch_bytes = bytes;
  return NULL;
}

static inline const char *nm_drop_in_close(nm_drop_in *call) {
  NM_TRY(nm_status(cudaStreamSynchronize((cudaStream_t)call->env.stream)));
  if (call->buffer)
    nm_return_buffer(call->buffer);
  return NULL;
}
