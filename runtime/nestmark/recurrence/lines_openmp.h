// Independent lines on the CPU. Vectors run across a group's lines. A stream in which they do not lie side by side
// passes through a tile, tile[step][lane], and is transposed in registers on the way.
#pragma once

#include "../openmp.h"
#include "../openmp/vector.h"
#include "lines.h"

// The elements of one half of `a` and of `b`, in turns. An element is `size` words.
NM_INLINE nm_integers nm_interleave(nm_integers a, nm_integers b, int half, int size) {
  nm_integers from;
  NM_UNROLL
  for (int w = 0; w < NM_VECTOR_FLOATS; w++)
    from[w] = w / size % 2 * NM_VECTOR_FLOATS + half * NM_VECTOR_FLOATS / 2 + w / size / 2 * size + w % size;
#if defined(__clang__)
  NM_UNROLL
  for (int w = 0; w < NM_VECTOR_FLOATS; w++)
    from[w] = (from[w] < NM_VECTOR_FLOATS ? a : b)[from[w] % NM_VECTOR_FLOATS];
  return from;
#else
  return __builtin_shuffle(a, b, from);
#endif
}

// A square of one vector's side, whose rows are so many bytes apart.
NM_INLINE void nm_transpose_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch, int bytes) {
  const int side = NM_VECTOR_BYTES / bytes;
  nm_integers rows[2][NM_VECTOR_FLOATS];
  int turn = 0;
  NM_UNROLL
  for (int r = 0; r < side; r++)
    memcpy(&rows[0][r], from + r * from_pitch, NM_VECTOR_BYTES);
  NM_UNROLL
  for (int done = 1; done < side; done *= 2, turn = !turn) {
    NM_UNROLL
    for (int r = 0; r < side; r++)
      rows[!turn][r] = nm_interleave(rows[turn][r / 2], rows[turn][r / 2 + side / 2], r % 2, bytes / 4);
  }
  NM_UNROLL
  for (int r = 0; r < side; r++)
    memcpy(to + r * to_pitch, &rows[turn][r], NM_VECTOR_BYTES);
}

typedef struct nm_line_tile {
  void *at;
  int element_bytes, lanes, steps;
  int64_t first, width; // its first step, and the lanes that exist
} nm_line_tile;

NM_INLINE void nm_copy_line_elements(nm_line_tile tile, nm_stream stream, nm_span lanes, nm_span steps, bool stores) {
  const int64_t bytes = tile.element_bytes;
  for (int64_t lane = lanes.begin; lane < lanes.end; lane++)
    for (int64_t step = steps.begin; step < steps.end; step++) {
      char *near = (char *)tile.at + ((step - tile.first) * tile.lanes + lane) * bytes;
      char *far =
          (char *)stream.array + (stream.origin + lane * stream.lane_stride + step * stream.step_stride) * bytes;
      memcpy(stores ? far : near, stores ? near : far, (size_t)bytes);
    }
}

// A group reads more rows at once than the processor's prefetcher follows, so each square asks for its next tile's.
NM_INLINE void nm_copy_line_square(nm_line_tile tile, nm_stream stream, int64_t lane, int64_t step, bool stores) {
  const int64_t bytes = tile.element_bytes, side = NM_VECTOR_BYTES / bytes;
  const int64_t lowest = stream.step_stride > 0 ? step : step + side - 1;
  const int64_t near_pitch = stream.step_stride * tile.lanes * bytes, far_pitch = stream.lane_stride * bytes;
  char *near = (char *)tile.at + ((lowest - tile.first) * tile.lanes + lane) * bytes;
  char *far = (char *)stream.array + (stream.origin + lane * stream.lane_stride + lowest * stream.step_stride) * bytes;
  NM_UNROLL
  for (int r = 0; r < side; r++)
    __builtin_prefetch(far + r * far_pitch + stream.step_stride * tile.steps * bytes, 0, 2);
  if (stores)
    nm_transpose_square(far, far_pitch, near, near_pitch, tile.element_bytes);
  else
    nm_transpose_square(near, near_pitch, far, far_pitch, tile.element_bytes);
}

// The last square of a row overlaps the one before it.
NM_INLINE void nm_copy_line_tile_of(nm_line_tile tile, int bytes, nm_stream stream, bool stores) {
  const nm_span steps = nm_span_within(nm_span_between(tile.first, tile.first + tile.steps), stream.steps);
  const int64_t side = NM_VECTOR_BYTES / bytes;
  tile.element_bytes = bytes;
  if (bytes < 4 || llabs(stream.step_stride) != 1 || nm_span_length(steps) < side || tile.width < side) {
    nm_copy_line_elements(tile, stream, nm_span_between(0, tile.width), steps, stores);
    return;
  }
  for (int64_t lane = 0; lane < tile.width; lane += side)
    for (int64_t step = steps.begin; step < steps.end; step += side)
      nm_copy_line_square(tile, stream, nm_min(lane, tile.width - side), nm_min(step, steps.end - side), stores);
}

NM_INLINE void nm_copy_line_tile(nm_line_tile tile, const nm_stream *stream, bool stores) {
  if (tile.element_bytes == 8)
    nm_copy_line_tile_of(tile, 8, *stream, stores);
  else if (tile.element_bytes == 4)
    nm_copy_line_tile_of(tile, 4, *stream, stores);
  else if (tile.element_bytes == 2)
    nm_copy_line_tile_of(tile, 2, *stream, stores);
  else
    nm_copy_line_tile_of(tile, 1, *stream, stores);
}

static __attribute__((noinline, unused)) void nm_load_line_tile(nm_line_tile tile, const nm_stream *stream) {
  nm_copy_line_tile(tile, stream, false);
}

static __attribute__((noinline, unused)) void nm_store_line_tile(nm_line_tile tile, const nm_stream *stream) {
  nm_copy_line_tile(tile, stream, true);
}

// The lanes of a group: at most `most`, and fewer if that gives all threads the same number of groups.
static inline int64_t nm_group_width(const nm_tile_env *env, int64_t lanes, int64_t others, int64_t most) {
  const int64_t sharing = nm_ceil_div(nm_threads(env), nm_max(others, 1));
  const int64_t groups = nm_max(nm_ceil_div(lanes, most * sharing), 1) * sharing;
  return nm_min(nm_max(nm_ceil_div(lanes, groups * NM_LINE_FLOATS), 1) * NM_LINE_FLOATS, most);
}

// The threads that share the groups, each of so many points.
static inline int nm_line_slots(const nm_tile_env *env, int64_t groups, int64_t points) {
  const int64_t point_bytes = 32; // a point takes about as long as moving these
  return nm_worth_a_team(env, nm_times(nm_times(groups, points), point_bytes)) ? (int)nm_min(env->units, groups) : 1;
}
