// How an operand travels: in slices of its depth, copied asynchronously into stages of shared memory.
#pragma once

#include "../cuda.cuh"
#include "../cuda/copies.cuh"
#include "product.h"

enum { NM_SLICE_DEPTH = 16 };

// A slice holds `Lines` rows of a, or columns of b, and keeps the layout that they have in global memory. With four
// elements of padding, no read of a warp has a bank conflict.
template <typename T, int Lines, bool AlongDepth> struct nm_slice {
  static constexpr bool along_depth = AlongDepth;
  static constexpr int outer = AlongDepth ? Lines : NM_SLICE_DEPTH, inner = AlongDepth ? NM_SLICE_DEPTH : Lines;
  alignas(NM_WIDEST_ACCESS) T element[outer][inner + 4];

  __device__ const T &at(int line, int k) const {
    return AlongDepth ? element[line][k] : element[k][line];
  }
};

// One thread's share in copying an operand's slices, one after another, `Width` elements at a time.
template <typename T, typename Slice, int Threads, int Width> struct nm_feed {
  static constexpr int across = Slice::inner / Width, down = Threads / across, copies = Slice::outer / down;
  static_assert(Threads % across == 0 && Slice::outer % down == 0, "the threads cover a slice evenly");

  const T *next;
  int64_t stride;
  int outer, inner; // of its first copy
  int lines;        // that exist, from its first on

  // `m` has a row for each line, and a column for each step of the depth.
  __device__ nm_feed(nm_matrix m, int64_t batch, nm_span span, int64_t depth)
      : stride(Slice::along_depth ? m.row_stride : m.column_stride), outer(threadIdx.x / across),
        inner(threadIdx.x % across * Width),
        lines((int)(span.end - span.begin) - (Slice::along_depth ? outer : inner)) {
    next = (const T *)m.at + nm_offset(m, batch, span.begin, depth) + outer * stride + inner;
  }

  // Starts one of `Parts` parts of the next slice, of which `depth` steps exist. After the last part it moves on.
  template <int Parts> __device__ void copy(Slice &to, int part, int depth) {
    const int outers = Slice::along_depth ? lines : depth - outer, inners = Slice::along_depth ? depth - inner : lines;
    const int bytes = (inners < 0 ? 0 : inners < Width ? inners : Width) * (int)sizeof(T);
#pragma unroll
    for (int c = 0; c < copies; c++)
      if (c * Parts / copies == part)
        nm_copy_async<Width * sizeof(T)>(&to.element[outer + c * down][inner], next + c * down * stride,
                                         c * down < outers ? bytes : 0);
    if (part == Parts - 1)
      next += Slice::along_depth ? NM_SLICE_DEPTH : NM_SLICE_DEPTH * stride;
  }
};
