// One block's tile of a stencil. The block streams along Z, and each thread holds a patch of every layer in registers.
// Neighbours along X come by shuffle, and those along Y through shared memory.
#pragma once

#include "../cuda/copies.cuh"
#include "passes.cuh"

// A truth value that is a type too, so that a generic lambda is compiled once for each.
template <bool Value> struct nm_flag {
  __device__ constexpr operator bool() const {
    return Value;
  }
};

// The cells from (-Up, -Left) on.
template <typename T, int Rows, int Columns, int Up = 0, int Left = 0> struct nm_patch {
  T cell[Rows][Columns];

  __device__ T &operator()(int y, int x) {
    return cell[y + Up][x + Left];
  }

  __device__ T operator()(int y, int x) const {
    return cell[y + Up][x + Left];
  }

  template <typename Value> __device__ void set_if(bool condition, int y, int x, Value value) {
    (*this)(y, x) = condition ? (T)value : (*this)(y, x);
  }
};

// The latest layers of one version of a field, by age.
template <typename Patch, int Depth> struct nm_window {
  Patch layer[Depth] = {};

  __device__ void push(const Patch &newest) {
#pragma unroll
    for (int age = Depth - 1; age > 0; age--)
      layer[age] = layer[age - 1];
    layer[0] = newest;
  }

  __device__ const Patch &operator[](int age) const {
    return layer[age];
  }
};

// What a thread has of a region: one bit for each cell of its patch, in a range of the tile's layers.
struct nm_area {
  unsigned mask, first, layers;
  unsigned inner_mask; // a constant: all cells or none

  __device__ unsigned cells(int layer, bool inner, bool wanted = true) const {
    return inner ? inner_mask : wanted && (unsigned)layer - first < layers ? mask : 0;
  }
};

// The warps lie along Y, Abreast side by side. A thread has Rows x Columns cells, and a warp shows at most SharedRows
// of its rows to others. Layers are fetched Ahead iterations before they are used; with 0, there is only one layer.
// Periodic has a bit for each axis that wraps round: a cell beyond such an edge is an image of the point at the other
// end, and is computed as that.
//
// An iteration is inner if it runs all the pass's steps, and all that it touches is clear of every boundary. Such
// iterations have code of their own, which tests nothing.
template <int Warps, int Abreast, int Rows, int Columns, int SharedRows, int Ahead, unsigned Periodic>
struct nm_stencil_tile {
  template <typename T> using patch = nm_patch<T, Rows, Columns>;
  static constexpr int warps = Warps, rows = Rows, columns = Columns, ahead = Ahead;
  static constexpr int height = Warps / Abreast * Rows, width = Abreast * NM_WARP * Columns;
  static constexpr int ring_layers = Ahead ? Ahead : 1;
  static constexpr unsigned periodic = Periodic;

  int lane, warp, lag, iterations, turn = 0;
  int inner_begin, inner_end;
  int period[NM_AXES];
  int64_t first_step;
  int64_t z, y, x;    // of the thread's first cell in layer 0
  int64_t left;       // of its warp's
  nm_region all, own; // the block's points, and those whose results it stores

  __device__ explicit nm_stencil_tile(const nm_stencil_pass &pass)
      : lane(threadIdx.x % NM_WARP), warp(Warps > 1 ? threadIdx.x / NM_WARP : 0), lag(pass.pipeline.lag),
        first_step(pass.first_step) {
    own = pass.points_of(blockIdx.x);
#pragma unroll
    for (int axis = NM_Z; axis <= NM_X; axis++) {
      const bool has_halo = axis == NM_Z || Periodic >> axis & 1 || own.begin[axis];
      all.begin[axis] = own.begin[axis] - (has_halo ? pass.pipeline.before[axis] : 0);
      all.end[axis] = all.begin[axis] + (axis == NM_X ? width : height);
      period[axis] = (int)pass.extent[axis];
    }
    z = all.begin[NM_Z];
    y = all.begin[NM_Y] + warp / Abreast * Rows;
    left = all.begin[NM_X] + warp % Abreast * NM_WARP * Columns;
    x = left + lane * Columns;
    iterations = (int)(own.end[NM_Z] - z) + lag;
    all.end[NM_Z] = z + iterations;
    inner_begin = 0;
    inner_end = pass.is_full() ? iterations : 0;
  }

  static __device__ bool has(unsigned cells, int row, int column) {
    return cells >> (row * Columns + column) & 1;
  }

  // How far the point of which a cell is an image lies from it.
  template <int Axis> __device__ int shift(int64_t cell, bool inner) const {
    return !(Periodic >> Axis & 1) || inner ? 0
           : (int)cell < 0                  ? period[Axis]
           : (int)cell >= period[Axis]      ? -period[Axis]
                                            : 0;
  }

  __device__ int image(int layer, bool inner) const {
    return layer + shift<NM_Z>(z + layer, inner);
  }

  __device__ int64_t point_y(int row, bool inner) const {
    return y + row + shift<NM_Y>(y + row, inner);
  }

  __device__ int64_t point_x(int column, bool inner) const {
    return x + column + shift<NM_X>(x + column, inner);
  }

  // A thread computes on neighbouring cells. Memory is better read in stripes, where neighbouring lanes have those, and
  // there the Members fields that interleave in a row come together. This is the element, from the warp's first, that a
  // thread has in one of its Columns * Members slots.
  template <bool Striped, int Members> __device__ unsigned element(int slot) const {
    return Striped ? lane + slot * NM_WARP : lane * Columns * Members + slot;
  }

  template <bool Striped, int Members> __device__ int64_t cell_x(int slot) const {
    return left + element<Striped, Members>(slot) / Members;
  }

  // Has the slots of one member.
  template <bool Striped = false, int Members = 1>
  __device__ nm_area area(const nm_region &region, int member = 0, bool with_images = true) const {
    constexpr int slots = Columns * Members;
    static_assert(Rows * slots <= 32, "an area has one bit for each slot");
    unsigned row_mask = 0, mask = 0;
#pragma unroll
    for (int slot = 0; slot < slots; slot++) {
      const int64_t cell = cell_x<Striped, Members>(slot), point = cell + shift<NM_X>(cell, !with_images);
      const bool is_member = (int)(element<Striped, Members>(slot) % Members) == member;
      row_mask |= (unsigned)(is_member && point >= region.begin[NM_X] && point < region.end[NM_X]) << slot;
    }
#pragma unroll
    for (int row = 0; row < Rows; row++) {
      const int64_t point = point_y(row, !with_images);
      mask |= point >= region.begin[NM_Y] && point < region.end[NM_Y] ? row_mask << row * slots : 0;
    }
    const int first = layer_of(region.begin[NM_Z]), end = layer_of(region.end[NM_Z]);
    return {mask, (unsigned)first, (unsigned)nm_max(end - first, 0), 0};
  }

  // The tile's own points of a region, which no other tile has.
  template <bool Striped = false, int Members = 1>
  __device__ nm_area own_area(const nm_region &region, int member = 0) const {
    return area<Striped, Members>(nm_region_common(region, own), member, false);
  }

  // The area of a region that inner iterations stay within.
  template <bool Striped = false, int Members = 1> __device__ nm_area bulk(const nm_region &region, int member = 0) {
    nm_area result = area<Striped, Members>(region, member);
    const nm_region common = nm_region_common(all, region);
    const bool covered =
        common.end[NM_Y] - common.begin[NM_Y] == height && common.end[NM_X] - common.begin[NM_X] == width;
    // A tile that starts well inside the region has room for the layers before its own, on which the first iterations
    // work.
    narrow(layer_of(region.begin[NM_Z] + lag), covered ? (int)(result.first + result.layers) - Ahead : 0);
    result.inner_mask = ~0u;
    return result;
  }

  // The area of a region that they stay clear of.
  __device__ nm_area boundary(const nm_region &region) {
    const nm_area result = area(region);
    const int first = result.first, end = first + result.layers;
    if (!nm_region_is_empty(nm_region_common(all, region)))
      first < iterations - end ? narrow(end + lag, iterations) : narrow(0, first);
    return result;
  }

  // Calls iteration(number, inner) for each. Inner iterations come in groups, so that the layers of a window that is as
  // deep as the group is long rotate by name, and no register is moved.
  template <int Group, typename Iteration> __device__ void stream(Iteration iteration) const {
    nm_commit_copies();
    nm_await_copies<0>();
#pragma unroll 1
    for (int number = 0; number < iterations; number++) {
#pragma unroll 1
      while (number >= inner_begin && number + Group <= inner_end) {
#pragma unroll
        for (int i = 0; i < Group; i++)
          make_iteration(iteration, number++, nm_flag<true>());
      }
      if (number < iterations)
        make_iteration(iteration, number, nm_flag<false>());
    }
  }

  // Adds the neighbours' cells around a patch. At the edges of the tile they are nonsense.
  template <int Up, int Down, int Left, int Right, bool Corners, typename T>
  __device__ auto widen(const patch<T> &cells) {
    nm_patch<T, Up + Rows + Down, Left + Columns + Right, Up, Left> wide = {};
#pragma unroll
    for (int i = 0; i < Rows * Columns; i++)
      wide(i / Columns, i % Columns) = cells(i / Columns, i % Columns);
    if constexpr (Up + Down > 0)
      trade_rows<Up, Down, T>(wide);
#pragma unroll
    for (int row = Corners ? -Up : 0; row < Rows + (Corners ? Down : 0); row++) {
#pragma unroll
      for (int i = 1; i <= Left; i++)
        wide(row, -i) = (T)__shfl_up_sync(~0u, wide(row, Columns - 1 - (i - 1) % Columns), 1 + (i - 1) / Columns);
#pragma unroll
      for (int i = 0; i < Right; i++)
        wide(row, Columns + i) = (T)__shfl_down_sync(~0u, wide(row, i % Columns), 1 + i / Columns);
    }
    return wide;
  }

private:
  // Images may be of any layer.
  __device__ int layer_of(int64_t point) const {
    return Periodic >> NM_Z & 1 ? (int)(point - z) : (int)nm_min(nm_max(point - z, 0), iterations);
  }

  __device__ void narrow(int begin, int end) {
    inner_begin = (int)nm_max(inner_begin, begin);
    inner_end = (int)nm_min(inner_end, end);
  }

  template <typename Iteration, typename Inner>
  static __device__ void make_iteration(Iteration &iteration, int number, Inner inner) {
    nm_await_copies<ring_layers - 1>();
    iteration(number, inner);
    nm_commit_copies();
  }

  // Two boards take turns, so one barrier serves: a board is rewritten only after the barrier of the other.
  __device__ auto &next_board() {
    __shared__ double boards[2][Warps][SharedRows][Columns][NM_WARP];
    return boards[turn ^= 1];
  }

  template <int Up, int Down, typename T, typename Wide> __device__ void trade_rows(Wide &wide) {
    static_assert(Up <= Rows && Down <= Rows && Up + Down <= SharedRows, "rows come from the next warp only");
    auto &board = next_board();
#pragma unroll
    for (int i = 0; i < (Up + Down) * Columns; i++) {
      const int row = i / Columns, column = i % Columns;
      ((T *)board[warp][row][column])[lane] = wide(row < Up ? Rows - Up + row : row - Up, column);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < (Up + Down) * Columns; i++) {
      const int row = i / Columns, column = i % Columns;
      const int neighbour = (warp + (row < Up ? Warps - 1 : 1)) % Warps;
      wide(row < Up ? row - Up : Rows + row - Up, column) = ((T *)board[neighbour][row][column])[lane];
    }
  }
};
