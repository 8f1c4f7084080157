// How a stencil's tile reads and writes its fields. Memory is accessed in stripes, a cell for each lane, so that any
// alignment serves; shared memory deals those into the threads' patches.
#pragma once

#include "tile.cuh"

// A warp's rows of one layer.
template <typename Tile, typename T> union nm_table {
  T cell[Tile::rows][Tile::width];
  // Aligned as far as its size allows, for the widest accesses.
  struct alignas((Tile::columns & -Tile::columns) * sizeof(T)) run {
    T cell[Tile::columns];
  } runs[Tile::rows][NM_WARP];
};

// A thread's cells of an array in memory.
template <typename Tile, typename T, bool Striped> struct nm_cursor {
  T *first;
  int layer_bytes, row_bytes; // narrow, so that one instruction multiplies and adds them

  __device__ nm_cursor(const Tile &tile, T *array, const nm_region &whole)
      : first(array + ((tile.z * whole.end[NM_Y] + tile.y) * whole.end[NM_X] + tile.template first_x<Striped>())),
        layer_bytes((int)(whole.end[NM_Y] * whole.end[NM_X] * sizeof(T))),
        row_bytes((int)(whole.end[NM_X] * sizeof(T))) {}

  // Calls visit(row, column, element) for the given cells of a layer.
  template <typename Visit> __device__ void each(int layer, unsigned cells, Visit visit) const {
    char *const start = (char *)first + (int64_t)layer * layer_bytes;
#pragma unroll
    for (int i = 0; i < Tile::rows * Tile::columns; i++) {
      const int row = i / Tile::columns, column = i % Tile::columns;
      if (Tile::has(cells, row, column))
        visit(row, column, (T *)(start + (int64_t)row * row_bytes) + column * (Striped ? NM_WARP : 1));
    }
  }
};

// Copies layers into a ring in shared memory, without waiting for them. Each Field has a ring of its own.
template <int Field, typename Tile, typename T> struct nm_reader {
  const Tile &tile;
  nm_cursor<Tile, const T, true> cursor;
  nm_area area, skipped;
  int lag;

  // `whole` gives the array's extents, and `lag` is how many trips late its layers are wanted. Cells in the `skipped`
  // area come out as nonsense.
  __device__ nm_reader(Tile &tile_, const T *array, const nm_region &whole, int lag_, nm_area skipped_ = {})
      : tile(tile_), cursor(tile_, array, whole), area(tile_.template bulk<true>(whole)), skipped(skipped_), lag(lag_) {
#pragma unroll 1
    for (int trip = 0; trip < Tile::ring_layers; trip++)
      fetch(trip, false);
  }

  __device__ auto next(int trip, bool inner) const {
    typename Tile::template patch<T> cells = {};
    if (inner && skipped.inner_mask)
      return cells;
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Tile::rows; row++) {
      const auto run = slot(trip).runs[row][tile.lane];
#pragma unroll
      for (int column = 0; column < Tile::columns; column++)
        cells(row, column) = run.cell[column];
    }
    __syncwarp();
    if (Tile::ahead)
      fetch(trip + Tile::ahead, inner);
    return cells;
  }

private:
  __device__ nm_table<Tile, T> &slot(unsigned trip) const {
    __shared__ nm_table<Tile, T> ring[Tile::ring_layers][Tile::warps];
    return ring[trip % Tile::ring_layers][tile.warp];
  }

  __device__ void fetch(int trip, bool inner) const {
    const int layer = trip - lag;
    const unsigned cells = area.cells(layer, inner) & ~skipped.cells(layer, inner);
    cursor.each(layer, cells, [&](int row, int column, const T *element) {
      T *const copy = &slot(trip).cell[row][column * NM_WARP + tile.lane];
      if constexpr (sizeof(T) >= 4)
        nm_copy_async<sizeof(T)>(copy, element);
      else
        *copy = *element;
    });
  }
};

// Stores the tile's own places. Short runs fill the sectors of memory well enough as they are.
template <typename Tile, typename T> struct nm_writer {
  static constexpr bool striped = Tile::columns * sizeof(T) > 24;
  const Tile &tile;
  nm_cursor<Tile, T, striped> cursor;
  nm_area area;

  __device__ nm_writer(const Tile &tile_, T *array, const nm_region &whole)
      : tile(tile_), cursor(tile_, array, whole), area(tile.template area<striped>(nm_region_common(whole, tile.own))) {
  }

  __device__ void put(int layer, typename Tile::template patch<T> cells, bool wanted = true) const {
    // A branch would keep the compiler from interleaving trips, so it skips only the dealing.
    if constexpr (striped)
      if (wanted)
        deal(cells);
    cursor.each(layer, area.cells(layer, false, wanted),
                [&](int row, int column, T *element) { *element = cells(row, column); });
  }

private:
  __device__ void deal(typename Tile::template patch<T> &cells) const {
    __shared__ nm_table<Tile, T> tables[Tile::warps];
    nm_table<Tile, T> &table = tables[tile.warp];
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Tile::rows; row++) {
      typename nm_table<Tile, T>::run run;
#pragma unroll
      for (int column = 0; column < Tile::columns; column++)
        run.cell[column] = cells(row, column);
      table.runs[row][tile.lane] = run;
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Tile::rows * Tile::columns; i++)
      cells(i / Tile::columns, i % Tile::columns) =
          table.cell[i / Tile::columns][i % Tile::columns * NM_WARP + tile.lane];
  }
};
