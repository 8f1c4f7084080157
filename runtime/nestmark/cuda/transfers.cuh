// Moves a call's arrays and results between the host and the device.
#pragma once

#include "../arrays.h"
#include "../tile.h"
#include "launch.cuh"

// Element 0 of an array's copy on the device is aligned, however many elements come before it.
static inline size_t nm_transfer_bytes(const nm_array_use *array) {
  return nm_scratch_piece(-array->elements.begin, array->element_bytes) +
         nm_scratch_piece(array->elements.end, array->element_bytes);
}

static inline size_t nm_all_transfer_bytes(const nm_array_use *arrays, int count) {
  size_t bytes = 0;
  for (int a = 0; a < count; a++)
    bytes += nm_transfer_bytes(&arrays[a]);
  return bytes;
}

// Returns element 0 of the copy.
static inline void *nm_take_device_array(char **cursor, const nm_array_use *array) {
  nm_scratch_take(cursor, -array->elements.begin, array->element_bytes);
  return nm_scratch_take(cursor, array->elements.end, array->element_bytes);
}

template <typename T>
static inline const char *nm_transfer(const nm_tile_env *env, T *to, const T *from, nm_span span, cudaMemcpyKind kind) {
  if (!nm_span_length(span))
    return NULL;
  const size_t bytes = nm_span_length(span) * sizeof(T);
  return nm_status(cudaMemcpyAsync(to + span.begin, from + span.begin, bytes, kind, (cudaStream_t)env->stream));
}

template <typename T> static inline const char *nm_upload(const nm_tile_env *env, T *to, const T *from, nm_span span) {
  return nm_transfer(env, to, from, span, cudaMemcpyHostToDevice);
}

// The elements are there once the stream has been waited for.
template <typename T>
static inline const char *nm_download(const nm_tile_env *env, T *to, const T *from, nm_span span) {
  return nm_transfer(env, to, from, span, cudaMemcpyDeviceToHost);
}

// Widens a span in device memory, which other threads widen too.
static __device__ inline void nm_widen(nm_span *span, int64_t begin, int64_t end) {
  if (begin < span->begin)
    atomicMin((long long *)&span->begin, (long long)begin);
  if (end > span->end)
    atomicMax((long long *)&span->end, (long long)end);
}

// Runs a kernel that finds the elements that a call gathers, and waits for it. `on_device` has room for the spans.
template <int Count, typename Kernel, typename... Arguments>
static inline const char *nm_inspect(const nm_tile_env *env, nm_span (&spans)[Count], void *on_device, Kernel kernel,
                                     Arguments... arguments) {
  enum { BLOCKS_PER_UNIT = 4, THREADS = 256 };
  for (nm_span &span : spans)
    span = nm_elements(NM_NO_INDEX, -NM_NO_INDEX);
  NM_TRY(nm_upload(env, (nm_span *)on_device, spans, nm_elements(0, Count)));
  NM_TRY(nm_launch(env, kernel, nm_dim(BLOCKS_PER_UNIT * env->units), nm_dim(THREADS), (nm_span *)on_device,
                   arguments...));
  NM_TRY(nm_download(env, spans, (nm_span *)on_device, nm_elements(0, Count)));
  return nm_status(cudaStreamSynchronize((cudaStream_t)env->stream));
}
