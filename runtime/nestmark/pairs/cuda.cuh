// General contractions on the GPU. A thread keeps a tile of points in registers, and its block stages slices of the
// operands' depth in shared memory, one ahead of the slice that it computes on.
#pragma once

#include "../cuda.cuh"
#include "../cuda/copies.cuh"
#include "shape.h"

// A thread reads its operands in groups of this many lines.
enum { NM_LINE_GROUP = 4 };

// The block's threads stand in `Down` rows of `Across`. Each has every `Down`th row and every `Across`th column, so
// that neighbours store neighbouring results.
template <int Down, int Across, int LaneRows, int LaneColumns, int SliceDepth, int Resident> struct nm_pairs_tiling {
  static constexpr int down = Down, across = Across, threads = Down * Across, resident = Resident;
  static constexpr int lane_rows = LaneRows, lane_columns = LaneColumns, slice_depth = SliceDepth;
  static constexpr int rows = Down * LaneRows, columns = Across * LaneColumns;

  // Of four neighbours two share their rows and two their columns, so that shared memory serves them at once.
  static __device__ unsigned thread_row() {
    return threadIdx.x / (2 * Across) % (Down / 2) * 2 + threadIdx.x / 2 % 2;
  }

  static __device__ unsigned thread_column() {
    return threadIdx.x / 4 % (Across / 2) * 2 + threadIdx.x % 2;
  }

  static int64_t tiles(nm_pairs_shape shape) {
    return nm_times(shape.batches, nm_times(nm_ceil_div(shape.rows, rows), nm_ceil_div(shape.columns, columns)));
  }

  // The instructions of one step on the busiest multiprocessor. Its four schedulers each need a few warps.
  static double cost(const nm_tile_env *env, nm_pairs_shape shape) {
    const double warps = (double)nm_ceil_div(tiles(shape), nm_max(env->units, 1)) * threads / NM_WARP;
    const double staging = 4.0 * (rows + columns) / threads;
    return fmax(warps, 8) * (LaneRows * LaneColumns + LaneRows + LaneColumns + staging);
  }
};

template <class Tiling> struct nm_pairs_tile {
  nm_pairs_shape shape;
  int64_t batch, top, left;

  __device__ explicit nm_pairs_tile(nm_pairs_shape given) : shape(given) {
    const unsigned across = (unsigned)nm_ceil_div(shape.columns, Tiling::columns);
    const unsigned down = (unsigned)nm_ceil_div(shape.rows, Tiling::rows);
    batch = blockIdx.x / across / down;
    top = (int64_t)(blockIdx.x / across % down) * Tiling::rows;
    left = (int64_t)(blockIdx.x % across) * Tiling::columns;
  }

  __device__ int64_t row(int r) const {
    return top + Tiling::thread_row() + r * Tiling::down;
  }

  __device__ int64_t column(int c) const {
    return left + Tiling::thread_column() + c * Tiling::across;
  }

  __device__ bool holds(int r, int c) const {
    return row(r) < shape.rows && column(c) < shape.columns;
  }

  __device__ int64_t slices() const {
    return (shape.depth + Tiling::slice_depth - 1) / Tiling::slice_depth;
  }

  // The slice before the first has none: it only fetches.
  __device__ int steps_in(int64_t slice) const {
    return slice < 0 ? 0 : (int)nm_min(shape.depth - slice * Tiling::slice_depth, Tiling::slice_depth);
  }
};

// Keeps the compiler from taking the address apart, so that adding an offset to it is one instruction.
template <class T> static __device__ inline const T *nm_opaque(const T *address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
  return address;
}

typedef enum { NM_OF_ROWS, NM_OF_COLUMNS } nm_operand_side;

// One operand. An element lies at the offset of its line plus that of its step, whatever loops those stand for.
// `Number` tells a kernel's operands apart.
template <class Tiling, class T, nm_operand_side Side, bool AlongDepth, int Number> struct nm_staged {
  static constexpr int lanes = Side == NM_OF_ROWS ? Tiling::down : Tiling::across;
  static constexpr int own_lines = Side == NM_OF_ROWS ? Tiling::lane_rows : Tiling::lane_columns;
  static constexpr int lines = lanes * own_lines, depth = Tiling::slice_depth;
  static constexpr int together = Tiling::threads / depth, copies = (lines + together - 1) / together; // of one step
  T value[own_lines];

  template <class Offset> __device__ void locate(const nm_pairs_tile<Tiling> &tile, Offset offset_of) const {
    if (threadIdx.x < lines)
      shared().offsets[threadIdx.x % together].of_copy[threadIdx.x / together] =
          (uint32_t)offset_of(number_of(tile, threadIdx.x));
  }

  template <class Offset>
  __device__ void fetch(const nm_pairs_tile<Tiling> &tile, int64_t slice, const T *array, Offset offset_of) const {
    if (!has_copies(tile, slice))
      return;
    const T *step = nm_opaque(array + offset_of((uint32_t)slice * depth + own_step()));
    const line_offsets offsets = shared().offsets[first_line()];
#pragma unroll
    for (unsigned c = 0; c < copies; c++) {
      if constexpr (sizeof(T) >= 4)
        nm_copy_async<sizeof(T)>(&copy_at(slice, c), step + offsets.of_copy[c]);
      else
        copy_at(slice, c) = step[offsets.of_copy[c]];
    }
  }

  // In place of both, for an operand that is no plain load.
  template <class Value>
  __device__ void compute(const nm_pairs_tile<Tiling> &tile, int64_t slice, Value value_of) const {
    if (!has_copies(tile, slice))
      return;
    T values[copies];
#pragma unroll
    for (unsigned c = 0; c < copies; c++)
      values[c] = (T)value_of(number_of(tile, first_line() + c * together), (uint32_t)slice * depth + own_step());
#pragma unroll
    for (unsigned c = 0; c < copies; c++)
      copy_at(slice, c) = values[c];
  }

  __device__ void read(int64_t slice, int k) {
    const unsigned lane = Side == NM_OF_ROWS ? Tiling::thread_row() : Tiling::thread_column();
#pragma unroll
    for (int g = 0; g < own_lines / NM_LINE_GROUP; g++) {
      const group values = shared().groups[slice & 1][k][g * lanes + lane];
#pragma unroll
      for (int e = 0; e < NM_LINE_GROUP; e++)
        value[g * NM_LINE_GROUP + e] = values.at[e];
    }
  }

  __device__ T operator[](int line) const {
    return value[line];
  }

private:
  struct alignas(sizeof(T) < 4 ? NM_LINE_GROUP * sizeof(T) : size_t{NM_WIDEST_ACCESS}) group {
    T at[NM_LINE_GROUP];
  };

  struct alignas(NM_WIDEST_ACCESS) line_offsets {
    uint32_t of_copy[copies];
  };

  struct storage {
    group groups[2][depth][lines / NM_LINE_GROUP + 1]; // padded against bank conflicts
    line_offsets offsets[together];
  };

  // Lines beyond the edge repeat the last one.
  static __device__ int64_t number_of(const nm_pairs_tile<Tiling> &tile, unsigned line) {
    return Side == NM_OF_ROWS ? nm_min(tile.top + line, tile.shape.rows - 1)
                              : nm_min(tile.left + line, tile.shape.columns - 1);
  }

  // Each thread copies some lines of one step. Neighbours copy neighbours in memory.
  static __device__ unsigned own_step() {
    return AlongDepth ? threadIdx.x % depth : threadIdx.x / together;
  }

  static __device__ unsigned first_line() {
    return (AlongDepth ? threadIdx.x / depth : threadIdx.x) % together;
  }

  static __device__ bool has_copies(const nm_pairs_tile<Tiling> &tile, int64_t slice) {
    return slice * depth + own_step() < tile.shape.depth && first_line() < lines;
  }

  static __device__ T &copy_at(int64_t slice, unsigned copy) {
    const unsigned line = first_line() + copy * together, own = line / lanes;
    return shared().groups[slice & 1][own_step()][own / NM_LINE_GROUP * lanes + line % lanes].at[own % NM_LINE_GROUP];
  }

  static __device__ storage &shared() {
    __shared__ storage of_block;
    return of_block;
  }
};

static __device__ inline bool nm_any_in_block(bool own) {
  __shared__ unsigned count;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  if (own)
    atomicAdd(&count, 1U);
  __syncthreads();
  return count > 0;
}

// Otherwise a thread for each point is faster, or the offsets would not fit.
static inline bool nm_pairs_repay(const nm_tile_env *env, nm_pairs_shape shape) {
  return nm_min(shape.rows, shape.columns) >= 6 && shape.depth >= 4 &&
         nm_max(shape.depth, shape.longest) <= UINT32_MAX && nm_pairs_points(shape) >= 256 * (int64_t)env->units;
}

// Takes the cheapest of four tilings. `kernel_for(tiling)` gives the kernel for one.
template <int HeldBytes, int SliceDepth, class Choice, class... Arguments>
static inline const char *nm_launch_pairs(const nm_tile_env *env, nm_pairs_shape shape, Choice kernel_for,
                                          Arguments... arguments) {
  constexpr int share = HeldBytes <= 16 ? 2 : 1; // of the registers, in halves of what a thread may have
  using large = nm_pairs_tiling<16, 16, HeldBytes <= 8 ? 8 : 4, HeldBytes <= 4 ? 8 : 4, SliceDepth, share>;
  using small = nm_pairs_tiling<8, 16, 4, 4, SliceDepth, 2 * share>;
  using flat = nm_pairs_tiling<4, 32, 4, 4, SliceDepth, 2 * share>;
  using tall = nm_pairs_tiling<32, 4, 4, 4, SliceDepth, 2 * share>;
  const auto launch = [&](auto tiling) {
    return nm_launch(env, kernel_for(tiling), nm_dim(tiling.tiles(shape)), nm_dim(tiling.threads), shape, arguments...);
  };
  const double least = fmin(fmin(large::cost(env, shape), small::cost(env, shape)),
                            fmin(flat::cost(env, shape), tall::cost(env, shape)));
  return least == large::cost(env, shape)   ? launch(large())
         : least == small::cost(env, shape) ? launch(small())
         : least == flat::cost(env, shape)  ? launch(flat())
                                            : launch(tall());
}
