// LU factorisation without pivoting on the GPU. A block holds its tile in registers from first to last. Factors pass
// between blocks in slices of a few pivots, so a tile starts on the slices of its neighbour while that is still busy.
#pragma once

#include "../contraction/cuda.cuh"
#include "lu.h"

enum {
  NM_LU_SLICE = 16,
  NM_LU_TILE = 64,
  NM_LU_THREADS = NM_LU_SLICE * NM_LU_SLICE,
  // Up to this order the chain of pivots sets the time, and one launch does everything. Beyond it arithmetic does, so
  // a launch factors one panel, and a product brings the rest up to date.
  NM_LU_ONE_LAUNCH = 2560,
  NM_LU_PANEL = 512,
  // A neighbour on its multiprocessor slows the block that holds the pivots. Where there is little other arithmetic, a
  // block therefore asks for over half of an H100's shared memory, and runs alone.
  NM_LU_ALONE_ORDER = 2048,
  NM_LU_ALONE_BYTES = 120000,
};

// One factor of a slice: for each pivot, its column of L in the tile's rows, or its row of U in the tile's columns.
template <typename T> using nm_lu_slice = T[NM_LU_SLICE][NM_LU_TILE + 1];

template <nm_lu_form Form, typename T> struct nm_lu_block {
  static constexpr int slice = NM_LU_SLICE, tile = NM_LU_TILE, each = tile / slice;
  static constexpr bool symmetric = Form == NM_SYMMETRIC;

  T *matrix;
  int64_t order, pitch, top, left;
  nm_lu_slice<T> &lower, &upper;
  int y, x;
  T held[each][each]; // the elements (y + a * slice, x + b * slice)

  // Ones stand in past the edge: they never reach a real element, and dividing a zero is slow.
  __device__ T element(int64_t row, int64_t column) const {
    return row < order && column < order ? matrix[row * pitch + column] : T(1);
  }

  __device__ void put(int64_t row, int64_t column, T value) const {
    if (row < order && column < order)
      matrix[row * pitch + column] = value;
  }

  // Reads the slice of L, of U or of both that other tiles have made.
  template <bool Lower, bool Upper> __device__ void fetch(int64_t first_pivot) {
    T down[each], across[each];
#pragma unroll
    for (int a = 0; a < each; a++) {
      if (Lower)
        down[a] = element(top + y + a * slice, first_pivot + x);
      if (Upper)
        across[a] =
            symmetric ? element(left + y + a * slice, first_pivot + x) : element(first_pivot + y, left + x + a * slice);
    }
#pragma unroll
    for (int a = 0; a < each; a++) {
      if (Lower)
        lower[x][y + a * slice] = down[a];
      if (Upper)
        (symmetric ? upper[x][y + a * slice] : upper[y][x + a * slice]) = across[a];
    }
    __syncthreads();
  }

  __device__ void eliminate(int pivot, int first_a, int first_b) {
#pragma unroll
    for (int a = 0; a < each; a++)
#pragma unroll
      for (int b = 0; b < each; b++)
        if (a >= first_a && b >= first_b)
          held[a][b] -= lower[pivot][y + a * slice] * upper[pivot][x + b * slice];
  }

  // A thread for each element of the pivot's column or row. The pivot is at `diagonal` in the other factor.
  template <bool OnDiagonal> __device__ void divide(int pivot, int diagonal) {
    T *divided = (Form == NM_UNIT_UPPER ? upper : lower)[pivot],
      *other = (Form == NM_UNIT_UPPER ? lower : upper)[pivot];
    const int place = threadIdx.x;
    if (symmetric && OnDiagonal) {
      if (place < tile && place >= diagonal) {
        const T root = sqrt(divided[diagonal]);
        other[place] = place > diagonal ? divided[place] /= root : root;
      }
    } else if (place < tile && (!OnDiagonal || place > diagonal)) {
      divided[place] /= other[diagonal];
    }
    __syncthreads();
  }

  // Slice `part` of the tile's own columns, if Lower, and of its rows, if Upper, becomes factors. Held elements that
  // have become factors are left to spoil.
  template <bool Lower, bool Upper> __device__ void factor(int part, int pivots) {
#pragma unroll 1
    for (int pivot = 0; pivot < pivots; pivot++) {
#pragma unroll
      for (int a = 0; a < each; a++) {
        if (Lower && x == pivot)
          lower[pivot][y + a * slice] = held[a][part];
        if (Upper && !symmetric && y == pivot)
          upper[pivot][x + a * slice] = held[part][a];
      }
      __syncthreads();
      if ((Lower && Upper) || nm_lu_divides(Form, Lower))
        divide<Lower && Upper>(pivot, part * slice + pivot);
      eliminate(pivot, Upper ? part : 0, Lower ? part : 0);
    }
  }

  template <bool Lower, bool Upper> __device__ void publish(int64_t first_pivot) const {
#pragma unroll
    for (int a = 0; a < each; a++) {
      const int64_t row = top + y + a * slice, column = left + x + a * slice;
      if (Lower && row > first_pivot + x)
        put(row, first_pivot + x, lower[x][y + a * slice]);
      if (Upper && (symmetric ? column == first_pivot + y : column >= first_pivot + y))
        put(first_pivot + y, column, upper[y][x + a * slice]);
    }
    __syncthreads();
  }

  template <bool Lower, bool Upper> __device__ void finish(const nm_lu_task &task) {
#pragma unroll
    for (int part = 0; part < each; part++) {
      const int64_t first_pivot = nm_min(top, left) + part * slice;
      if (first_pivot >= order)
        return;
      if (!(Lower && Upper)) {
        if (threadIdx.x == 0)
          nm_flags_await(Lower ? task.upper : task.lower, first_pivot + slice);
        __syncthreads();
        fetch<!Lower, !Upper>(first_pivot);
      }
      factor<Lower, Upper>(part, (int)nm_min(order - first_pivot, slice));
      publish<Lower, Upper>(first_pivot);
      if ((Lower && threadIdx.x == NM_LU_THREADS - 1) || (Upper && threadIdx.x == NM_LU_THREADS - 2))
        nm_flags_announce(threadIdx.x % 2 ? task.lower : task.upper, first_pivot + slice);
    }
  }

  __device__ void run(const nm_lu_task &task) {
#pragma unroll
    for (int a = 0; a < each; a++)
#pragma unroll
      for (int b = 0; b < each; b++)
        held[a][b] = element(top + y + a * slice, left + x + b * slice);
    int64_t known = 0;
    for (int64_t first_pivot = 0; first_pivot < nm_min(top, left); first_pivot += slice) {
      if (threadIdx.x < 2 && known <= first_pivot)
        known = nm_flags_await(threadIdx.x ? task.upper : task.lower, first_pivot + slice);
      __syncthreads();
      fetch<true, true>(first_pivot);
#pragma unroll
      for (int pivot = 0; pivot < slice; pivot++)
        eliminate(pivot, 0, 0);
    }
    __syncthreads();
    if (top == left)
      finish<true, true>(task);
    else if (top > left)
      finish<true, false>(task);
    else if (!symmetric)
      finish<false, true>(task);
  }
};

template <nm_lu_form Form, typename T, int Resident>
static __global__ void __launch_bounds__(NM_LU_THREADS, Resident)
    nm_lu_kernel(T *matrix, int64_t order, int64_t pitch, nm_counter *flags) {
  __shared__ nm_lu_slice<T> lower, upper;
  const int64_t tiles = nm_ceil_div(order, NM_LU_TILE);
  const nm_lu_task task = nm_lu_task_of_ticket(Form, flags, tiles, tiles > 1 ? nm_flags_draw(flags) : 0);
  const int y = threadIdx.x / NM_LU_SLICE, x = threadIdx.x % NM_LU_SLICE;
  if (!task.idle)
    nm_lu_block<Form, T>{matrix, order, pitch, task.row * NM_LU_TILE, task.column * NM_LU_TILE, lower, upper, y, x, {}}
        .run(task);
}

// A block swaps one small square below the diagonal with its mirror image.
template <typename T> static __global__ void nm_lu_transpose_kernel(T *matrix, int64_t order, int64_t pitch) {
  const int64_t row = blockIdx.y * (int64_t)NM_LU_SLICE + threadIdx.y,
                column = blockIdx.x * (int64_t)NM_LU_SLICE + threadIdx.x;
  if (column < row && row < order) {
    const T below = matrix[row * pitch + column];
    matrix[row * pitch + column] = matrix[column * pitch + row];
    matrix[column * pitch + row] = below;
  }
}

// An upper triangle is factored as the lower one of the transposed square.
template <typename T>
static const char *nm_lu_transpose(const nm_tile_env *env, T *matrix, int64_t order, int64_t pitch) {
  const int64_t squares = nm_ceil_div(order, NM_LU_SLICE);
  return nm_launch(env, nm_lu_transpose_kernel<T>, nm_dim(squares, squares), nm_dim(NM_LU_SLICE, NM_LU_SLICE), matrix,
                   order, pitch);
}

static inline int64_t nm_lu_flags_length(const nm_tile_env *, int64_t order) {
  return nm_lu_flags_for(nm_ceil_div(order, NM_LU_TILE));
}

template <nm_lu_form Form, typename T>
static const char *nm_lu_factor(const nm_tile_env *env, T *matrix, int64_t order, int64_t pitch, nm_counter *flags) {
  constexpr nm_layout layout = Form == NM_SYMMETRIC ? NM_COLUMN_MAJOR : NM_ROW_MAJOR;
  for (;; order -= NM_LU_PANEL, matrix += NM_LU_PANEL * (pitch + 1)) {
    const int64_t rest = order > NM_LU_ONE_LAUNCH ? order - NM_LU_PANEL : 0;
    const int64_t tiles = nm_ceil_div(order, NM_LU_TILE), left_out = nm_ceil_div(rest, NM_LU_TILE);
    if (tiles > 1) // a lone tile reads no counter
      NM_TRY(nm_flags_reset(env, flags, nm_lu_flags_length(env, order)));
    const bool alone = env->capability == 90 && (Form == NM_SYMMETRIC || order <= NM_LU_ALONE_ORDER);
    NM_TRY(nm_launch_shared(env, (alone ? nm_lu_kernel<Form, T, 1> : nm_lu_kernel<Form, T, 2>),
                            nm_dim(tiles * tiles - left_out * left_out), nm_dim(NM_LU_THREADS),
                            alone ? NM_LU_ALONE_BYTES : 0, matrix, order, pitch, flags));
    if (!rest)
      return NULL;
    const nm_span beyond = {NM_LU_PANEL, order}, panel = {0, NM_LU_PANEL};
    NM_TRY((nm_multiply<T, NM_ROW_MAJOR, layout>(env,
                                                 nm_lu_update(Form, matrix, sizeof(T), pitch, beyond, beyond, panel))));
  }
}
