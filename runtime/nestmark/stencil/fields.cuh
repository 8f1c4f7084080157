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

// Where a field lies in memory: the element of its point 0, and the elements from a point to the next along Z and Y.
template <typename T> struct nm_field_layout {
  T *start;
  int64_t layer_pitch, row_pitch;
};

// A thread's cells of a field, whose points are Stride elements apart along X.
template <typename Tile, typename T, int Stride, bool Striped> struct nm_cursor {
  const Tile &tile;
  T *first;
  int layer_bytes, row_bytes; // narrow, so that one instruction multiplies and adds them

  __device__ nm_cursor(const Tile &tile_, const nm_field_layout<T> &layout)
      : tile(tile_), first(layout.start + (tile.z * layout.layer_pitch + tile.y * layout.row_pitch +
                                           tile.template cell_x<Striped>(0) * Stride)),
        layer_bytes((int)(layout.layer_pitch * sizeof(T))), row_bytes((int)(layout.row_pitch * sizeof(T))) {}

  // Calls visit(row, column, element) for the given cells of a layer. If they are `inner`, none is an image.
  template <typename Visit> __device__ void each(int layer, unsigned cells, bool inner, Visit visit) const {
    char *const start = (char *)first + (int64_t)layer * layer_bytes;
#pragma unroll
    for (int i = 0; i < Tile::rows * Tile::columns; i++) {
      const int row = i / Tile::columns, column = i % Tile::columns;
      const int y = row + tile.template shift<NM_Y>(tile.y + row, inner);
      const int x =
          column * (Striped ? NM_WARP : 1) + tile.template shift<NM_X>(tile.template cell_x<Striped>(column), inner);
      if (Tile::has(cells, row, column))
        visit(row, column, (T *)(start + (int64_t)y * row_bytes) + (int64_t)x * Stride);
    }
  }
};

// Copies layers into a ring in shared memory, without waiting for them. Each Field has a ring of its own. Without a
// Halo it reads only the tile's own points, so the field may be updated in place.
template <int Field, typename Tile, typename T, int Stride, bool Halo> struct nm_reader {
  const Tile &tile;
  nm_cursor<Tile, const T, Stride, true> cursor;
  nm_area area, skipped;
  int lag;

  // `whole` gives the field's extents, and `lag` is how many iterations late its layers are wanted. Cells in the
  // `skipped` area come out as nonsense.
  __device__ nm_reader(Tile &tile_, const nm_field_layout<const T> &layout, const nm_region &whole, int lag_,
                       nm_area skipped_ = {})
      : tile(tile_), cursor(tile_, layout),
        area(Halo ? tile_.template bulk<true>(whole) : tile_.template own_area<true>(whole)), skipped(skipped_),
        lag(lag_) {
#pragma unroll 1
    for (int iteration = 0; iteration < Tile::ring_layers; iteration++)
      fetch(iteration, false);
  }

  __device__ auto next(int iteration, bool inner) const {
    typename Tile::template patch<T> cells = {};
    if (inner && skipped.inner_mask)
      return cells;
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Tile::rows; row++) {
      const auto run = slot(iteration).runs[row][tile.lane];
#pragma unroll
      for (int column = 0; column < Tile::columns; column++)
        cells(row, column) = run.cell[column];
    }
    __syncwarp();
    if (Tile::ahead)
      fetch(iteration + Tile::ahead, inner);
    return cells;
  }

private:
  __device__ nm_table<Tile, T> &slot(unsigned iteration) const {
    __shared__ nm_table<Tile, T> ring[Tile::ring_layers][Tile::warps];
    return ring[iteration % Tile::ring_layers][tile.warp];
  }

  __device__ void fetch(int iteration, bool inner) const {
    const int layer = tile.image(iteration - lag, inner || !Halo);
    const unsigned cells = area.cells(layer, inner && Halo) & ~skipped.cells(layer, inner);
    cursor.each(layer, cells, inner || !Halo, [&](int row, int column, const T *element) {
      T *const copy = &slot(iteration).cell[row][column * NM_WARP + tile.lane];
      if constexpr (sizeof(T) >= 4)
        nm_copy_async<sizeof(T)>(copy, element);
      else
        *copy = *element;
    });
  }
};

// Stores the tile's own points. Short runs fill the sectors of memory well enough as they are.
template <typename Tile, typename T, int Stride> struct nm_writer {
  static constexpr bool striped = Tile::columns * sizeof(T) > 24;
  const Tile &tile;
  nm_cursor<Tile, T, Stride, striped> cursor;
  nm_area area;

  __device__ nm_writer(const Tile &tile_, const nm_field_layout<T> &layout, const nm_region &region)
      : tile(tile_), cursor(tile_, layout), area(tile.template own_area<striped>(region)) {}

  __device__ void put(int layer, typename Tile::template patch<T> cells, bool wanted = true) const {
    // A branch would keep the compiler from interleaving iterations, so it skips only the dealing.
    if constexpr (striped)
      if (wanted)
        deal(cells);
    cursor.each(layer, area.cells(layer, false, wanted), true,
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
