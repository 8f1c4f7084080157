// Makes an nm_loop for the CPU from a body: see ../parallel_for.h. Each macro defines `static const nm_loop
// name`. The arguments are copied to the stack, where the compiler can see that the body's stores leave them alone.
#pragma once

#include "loops.h"
#include "vector.h"

#define NM_OPENMP_DEFINE(name, body, map_bytes, inputs)                                                                \
  static const nm_loop name = {#body,        map_bytes,   inputs, nm_openmp_loop_resolve, nm_openmp_loop_run,          \
                               name##_block, {NULL, NULL}}

#define NM_OPENMP_LOOP(name, Arguments, body)                                                                          \
  static void name##_block(const void *given, const nm_loop_block *block) {                                            \
    const Arguments arguments = *(const Arguments *)given;                                                             \
    const int64_t end = block->end;                                                                                    \
    NM_INDEPENDENT for (int64_t index = block->begin; index < end; index++) body(&arguments, index);                   \
  }                                                                                                                    \
  NM_OPENMP_DEFINE(name, body, 0, 0)

#define NM_OPENMP_DETAILS_LOOP(name, Arguments, body)                                                                  \
  static void name##_block(const void *given, const nm_loop_block *block) {                                            \
    const Arguments arguments = *(const Arguments *)given;                                                             \
    nm_loop_details nm_at =                                                                                            \
        nm_loop_details_at(block->shape, block->begin, block->begin, block->round, nm_loop_rounds(block->shape));      \
    for (const int64_t end = block->end; nm_at.index < end; nm_at.index++)                                             \
      body(&arguments, &nm_at);                                                                                        \
  }                                                                                                                    \
  NM_OPENMP_DEFINE(name, body, 0, 0)

#define NM_OPENMP_MAP(name, Arguments, T, inputs, body)                                                                \
  NM_INLINE void name##_value(const nm_map *map, int64_t index, void *to, int64_t at) {                                \
    T input[inputs];                                                                                                   \
    NM_UNROLL for (int k = 0; k < (inputs); k++) input[k] = ((const T *)map->input[k])[index];                         \
    ((T *)to)[at] = body((const Arguments *)map, index, input);                                                        \
  }                                                                                                                    \
  static void name##_block(const void *given, const nm_loop_block *block) {                                            \
    const Arguments arguments = *(const Arguments *)given;                                                             \
    T line[NM_LINE_BYTES / sizeof(T)];                                                                                 \
    nm_map_block((const nm_map *)&arguments, name##_value, sizeof(T), inputs, line, block);                            \
  }                                                                                                                    \
  NM_OPENMP_DEFINE(name, body, sizeof(T), inputs)

// Computes element `index` of a map into to[at].
typedef void nm_map_value(const nm_map *map, int64_t index, void *to, int64_t at);

NM_INLINE void nm_map_directly(const nm_map *map, nm_map_value *value, int64_t begin, int64_t end) {
  NM_INDEPENDENT
  for (int64_t index = begin; index < end; index++)
    value(map, index, map->output, index);
}

// Beyond the caches, whole lines are written with streaming stores, which spares reading them first.
NM_INLINE void nm_map_block(const nm_map *map, nm_map_value *value, int bytes, int inputs, void *line,
                            const nm_loop_block *block) {
  int64_t begin = block->begin;
  if (block->streaming) {
    const int per_line = NM_LINE_BYTES / bytes;
    const int64_t to_boundary = (int64_t)(-((uintptr_t)map->output + begin * bytes) % NM_LINE_BYTES) / bytes;
    const int64_t first = nm_min(block->end, begin + to_boundary);
    const int64_t part = (block->end - first) / per_line / NM_STREAMS * per_line;
    nm_map_directly(map, value, begin, first);
    for (int64_t step = first; step < first + part; step += per_line)
      for (int64_t index = step; index < step + NM_STREAMS * part; index += part) {
        for (int k = 0; k < inputs; k++)
          nm_prefetch((const char *)map->input[k] + index * bytes, NM_LINE_BYTES, NM_PREFETCH_BYTES);
#pragma GCC unroll 1
        for (int at = 0; at < per_line; at++)
          value(map, index + at, line, at);
        nm_store_lines((char *)map->output + index * bytes, line, NM_LINE_BYTES, true);
      }
    nm_stream_fence();
    begin = first + NM_STREAMS * part;
  }
  nm_map_directly(map, value, begin, block->end);
}
