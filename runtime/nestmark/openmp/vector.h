// The widest vector of the instruction set being compiled for, and the stores that bypass the caches.
#pragma once

#include "../indices.h"
#include "machine.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float nm_floats __attribute__((vector_size(NM_VECTOR_BYTES)));
typedef double nm_doubles __attribute__((vector_size(NM_VECTOR_BYTES)));
typedef int32_t nm_integers __attribute__((vector_size(NM_VECTOR_BYTES)));

// x * factor + term with one rounding, however the build is optimised: contraction is only a permission.
NM_INLINE nm_floats nm_fma_floats(nm_floats x, float factor, float term) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(x, _mm512_set1_ps(factor), _mm512_set1_ps(term));
#elif defined(__FMA__)
  return _mm256_fmadd_ps(x, _mm256_set1_ps(factor), _mm256_set1_ps(term));
#elif defined(__aarch64__)
  return vfmaq_n_f32(vdupq_n_f32(term), x, factor);
#else
  for (size_t lane = 0; lane < sizeof x / sizeof term; lane++)
    x[lane] = __builtin_fmaf(x[lane], factor, term);
  return x;
#endif
}

NM_INLINE nm_doubles nm_fma_doubles(nm_doubles x, double factor, double term) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(x, _mm512_set1_pd(factor), _mm512_set1_pd(term));
#elif defined(__FMA__)
  return _mm256_fmadd_pd(x, _mm256_set1_pd(factor), _mm256_set1_pd(term));
#elif defined(__aarch64__)
  return vfmaq_n_f64(vdupq_n_f64(term), x, factor);
#else
  for (size_t lane = 0; lane < sizeof x / sizeof term; lane++)
    x[lane] = __builtin_fma(x[lane], factor, term);
  return x;
#endif
}

NM_INLINE nm_floats nm_load(const void *from) {
  nm_floats vector;
  memcpy(&vector, from, sizeof vector);
  return vector;
}

// Moves the lanes up by a constant number of bytes, a multiple of 4. The lowest lanes of `filling` take their places.
NM_INLINE nm_floats nm_shifted(nm_floats vector, size_t bytes, nm_floats filling) {
  const int gap = (int)(bytes / sizeof(float));
#if defined(__clang__)
  NM_UNROLL
  for (int lane = gap; lane < NM_VECTOR_FLOATS; lane++)
    filling[lane] = vector[lane - gap];
  return filling;
#else
  nm_integers sources = {0};
  NM_UNROLL
  for (int lane = 0; lane < NM_VECTOR_FLOATS; lane++)
    sources[lane] = lane < gap ? NM_VECTOR_FLOATS + lane : lane - gap;
  return __builtin_shuffle(vector, filling, sources);
#endif
}

// A streaming store needs an address aligned to the vector, and nm_stream_fence before another thread reads it.
NM_INLINE void nm_store(void *to, nm_floats vector, bool streaming) {
  if (!streaming) {
    memcpy(to, &vector, sizeof vector);
    return;
  }
#if defined(__AVX512F__)
  _mm512_stream_ps((float *)to, vector);
#elif defined(__AVX__)
  _mm256_stream_ps((float *)to, vector);
#elif defined(__x86_64__)
  _mm_stream_ps((float *)to, vector);
#else
  memcpy(to, &vector, sizeof vector);
#endif
}

NM_INLINE void nm_stream_fence(void) {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

// Copies whole cache lines to an address aligned to one.
NM_INLINE void nm_store_lines(void *to, const void *from, int bytes, bool streaming) {
  NM_UNROLL
  for (int at = 0; at < bytes; at += NM_VECTOR_BYTES)
    nm_store((char *)to + at, nm_load((const char *)from + at), streaming);
}

// Asks for the lines `ahead` bytes on. A prefetch beyond an array is harmless.
NM_INLINE void nm_prefetch(const void *from, int bytes, int ahead) {
  NM_UNROLL
  for (int at = 0; at < bytes; at += NM_LINE_BYTES)
    __builtin_prefetch((const char *)from + ahead + at, 0, 2);
}

// For a loop that goes through memory in order, and calls this for each NM_STREAMS lines. It asks for the next
// NM_STREAMS pages side by side, a line of each at a time: a Xeon reads faster from several pages at once, while a Zen
// 5 slows down if the loop itself takes several parts in turn.
NM_INLINE void nm_prefetch_next_pages(const void *from) {
  enum { BLOCK_BYTES = NM_STREAMS * NM_PAGE_BYTES };
  const int64_t done = (int64_t)((uintptr_t)from % BLOCK_BYTES);
  const char *const next = (const char *)from + (BLOCK_BYTES - done + done / NM_STREAMS);
  NM_UNROLL
  for (int page = 0; page < NM_STREAMS; page++)
    nm_prefetch(next, NM_LINE_BYTES, page * NM_PAGE_BYTES);
}
