// Makes an nm_loop for the GPU from a body: see ../parallel_for.h. Each macro defines `const nm_loop name`, for C
// to call. The body is a template argument, so that profilers show it in the kernel's name.
#pragma once

#include "loops.cuh"

#define NM_CUDA_DEFINE(name, body, Arguments, map_bytes, inputs, kernel, ...)                                          \
  extern "C" const nm_loop name = {#body,                                                                              \
                                   map_bytes,                                                                          \
                                   inputs,                                                                             \
                                   nm_cuda_loop_resolve,                                                               \
                                   nm_cuda_loop_run<Arguments>,                                                        \
                                   NULL,                                                                               \
                                   {(const void *)kernel<NM_DYNAMIC_BLOCKS, Arguments, __VA_ARGS__>,                   \
                                    (const void *)kernel<NM_GRID_STRIDE, Arguments, __VA_ARGS__>}}

#define NM_CUDA_LOOP(name, Arguments, body) NM_CUDA_DEFINE(name, body, Arguments, 0, 0, nm_index_kernel, body)

#define NM_CUDA_DETAILS_LOOP(name, Arguments, body) NM_CUDA_DEFINE(name, body, Arguments, 0, 0, nm_details_kernel, body)

#define NM_CUDA_MAP(name, Arguments, T, inputs, body)                                                                  \
  NM_CUDA_DEFINE(name, body, Arguments, sizeof(T), inputs, nm_map_kernel, T, inputs, body)

// Calls visit(index, round) for each of this thread's indices below `count`.
template <nm_loop_mode MODE, class Visit> static __device__ __forceinline__ void nm_visit(int64_t count, Visit visit) {
  if constexpr (MODE == NM_GRID_STRIDE)
    for (int64_t index = nm_thread_index(), round = 0; index < count; index += nm_thread_count(), round++)
      visit(index, round);
  else if (nm_thread_index() < count)
    visit(nm_thread_index(), 0);
}

template <nm_loop_mode MODE, class Arguments, void BODY(const Arguments *, int64_t)>
__global__ void nm_index_kernel(const Arguments arguments, const nm_loop_shape shape) {
  nm_await_previous_kernel();
  nm_visit<MODE>(shape.count, [&](int64_t index, int64_t) { BODY(&arguments, index); });
}

template <nm_loop_mode MODE, class Arguments, void BODY(const Arguments *, const nm_loop_details *)>
__global__ void nm_details_kernel(const Arguments arguments, const nm_loop_shape shape) {
  nm_await_previous_kernel();
  const int64_t rounds = MODE == NM_DYNAMIC_BLOCKS ? 1 : nm_loop_rounds(&shape);
  nm_visit<MODE>(shape.count, [&](int64_t index, int64_t round) {
    const nm_loop_details details = nm_loop_details_at(&shape, index, index - threadIdx.x, round, rounds);
    BODY(&arguments, &details);
  });
}

// A thread takes 16 bytes of each array: as one access where they are whole and aligned, or else element by element.
template <nm_loop_mode MODE, class Arguments, class T, int INPUTS, T BODY(const Arguments *, int64_t, const T *)>
__global__ void __launch_bounds__(1024) nm_map_kernel(const Arguments arguments, const nm_loop_shape shape) {
  constexpr int length = nm_pack<T>::length;
  const nm_map &map = reinterpret_cast<const nm_map &>(arguments);
  uintptr_t addresses = (uintptr_t)map.output;
  for (int k = 0; k < INPUTS; k++)
    addresses |= (uintptr_t)map.input[k];
  const int64_t whole_packs = addresses % sizeof(nm_pack<T>) ? 0 : (uint64_t)shape.count / length;

  nm_await_previous_kernel();
  nm_visit<MODE>(((uint64_t)shape.count + length - 1) / length, [&](int64_t pack, int64_t) {
    T input[INPUTS];
    if (pack >= whole_packs) {
#pragma unroll 1
      for (int64_t index = pack * length; index < nm_min(shape.count, (pack + 1) * length); index++) {
        for (int k = 0; k < INPUTS; k++)
          input[k] = ((const T *)map.input[k])[index];
        ((T *)map.output)[index] = BODY(&arguments, index, input);
      }
      return;
    }
    nm_pack<T> loaded[INPUTS], result;
    for (int k = 0; k < INPUTS; k++)
      loaded[k] = ((const nm_pack<T> *)map.input[k])[pack];
#pragma unroll
    for (int e = 0; e < length; e++) {
      for (int k = 0; k < INPUTS; k++)
        input[k] = loaded[k].element[e];
      result.element[e] = BODY(&arguments, pack * length + e, input);
    }
    ((nm_pack<T> *)map.output)[pack] = result;
  });
}
