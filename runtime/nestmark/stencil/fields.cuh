// How a stencil's tile reads and writes its fields. Memory is accessed in stripes, an element for each lane, so that
// any alignment serves; shared memory deals those into the threads' patches.
//
// A field's points are Stride elements apart along X. Where the elements between them are fields too, as the colours of
// a pixel are, all are Members of one reader or writer. Otherwise a field is the only member.
#pragma once

#include "tile.cuh"

// A thread's elements of one layer, row by row.
template <typename Tile, typename T, int Members> using nm_slots = nm_patch<T, Tile::rows, Tile::columns * Members>;

template <typename Tile, typename T, int Members> struct nm_patches {
  typename Tile::template patch<T> of_member[Members];
};

// A warp's rows of one layer.
template <typename Tile, typename T, int Members> union nm_warp_rows {
  static constexpr int slots = Tile::columns * Members;
  T element[Tile::rows][NM_WARP * slots];
  // Aligned as far as its size allows, for the widest accesses.
  struct alignas((slots & -slots) * sizeof(T)) run {
    T element[slots];
  } runs[Tile::rows][NM_WARP];
};

// Where a field lies in memory: the element of its point 0, and the elements from a point to the next along Z and Y.
template <typename T> struct nm_field_layout {
  T *start;
  int64_t layer_pitch, row_pitch;
  T *end; // of an array whose last row may be short; otherwise null

  __device__ bool holds(const T *element) const {
    return !end || element < end;
  }
};

// A thread's elements in memory.
template <typename Tile, typename T, int Stride, int Members, bool Striped> struct nm_cursor {
  static constexpr int slots = Tile::columns * Members, spacing = Stride / Members;
  const Tile &tile;
  nm_field_layout<T> layout;
  T *first;
  int layer_bytes, row_bytes; // narrow, so that one instruction multiplies and adds them
  nm_area areas[Members];

  __device__ nm_cursor(const Tile &tile_, const nm_field_layout<T> &layout_)
      : tile(tile_), layout(layout_),
        first(layout.start + (tile.z * layout.layer_pitch + tile.y * layout.row_pitch + tile.left * Stride +
                              tile.template element<Striped, Members>(0) * spacing)),
        layer_bytes((int)(layout.layer_pitch * sizeof(T))), row_bytes((int)(layout.row_pitch * sizeof(T))) {}

  __device__ unsigned cells(int layer, bool inner, bool wanted = true) const {
    unsigned any = 0;
#pragma unroll
    for (int member = 0; member < Members; member++)
      any |= areas[member].cells(layer, inner, wanted);
    return any;
  }

  // Calls visit(row, slot, element) for the given slots of a layer. If they are `inner`, none is an image.
  template <typename Visit> __device__ void each(int layer, unsigned chosen, bool inner, Visit visit) const {
    char *const start = (char *)first + (int64_t)layer * layer_bytes;
#pragma unroll
    for (int i = 0; i < Tile::rows * slots; i++) {
      const int row = i / slots, slot = i % slots, y = row + tile.template shift<NM_Y>(tile.y + row, inner);
      const int64_t shift = tile.template shift<NM_X>(tile.template cell_x<Striped, Members>(slot), inner);
      T *const element =
          (T *)(start + (int64_t)y * row_bytes) + slot * (Striped ? NM_WARP : 1) * spacing + shift * Stride;
      if (chosen >> i & 1 && layout.holds(element))
        visit(row, slot, element);
    }
  }
};

// Copies layers into a ring in shared memory, without waiting for them. Each Field has a ring of its own. Elements that
// are too narrow for such copies wait in registers instead. Without a Halo it reads only the tile's own points, so the
// field may be updated in place.
template <int Field, typename Tile, typename T, int Stride, int Members, bool Halo> struct nm_reader {
  static constexpr bool narrow = sizeof(T) < 4;
  static constexpr int slots = Tile::columns * Members, ring_layers = narrow ? 1 : Tile::ring_layers;
  const Tile &tile;
  nm_cursor<Tile, const T, Stride, Members, true> cursor;
  nm_area skipped;
  int lag;
  nm_slots<Tile, int, Members> waiting = {};

  // `whole` gives each member's extents, and `lag` is how many iterations late its layers are wanted. Cells in the
  // `skipped` area come out as nonsense.
  __device__ nm_reader(Tile &tile_, const nm_field_layout<const T> &layout, const nm_region (&whole)[Members], int lag_,
                       nm_area skipped_ = {})
      : tile(tile_), cursor(tile_, layout), skipped(skipped_), lag(lag_) {
#pragma unroll
    for (int m = 0; m < Members; m++)
      cursor.areas[m] =
          Halo ? tile_.template bulk<true, Members>(whole[m], m) : tile_.template own_area<true, Members>(whole[m], m);
#pragma unroll 1
    for (int iteration = 0; iteration < ring_layers; iteration++)
      fetch(iteration, false);
  }

  __device__ auto next(int iteration, bool inner) {
    nm_patches<Tile, T, Members> patches = {};
    if (inner && skipped.inner_mask)
      return patches;
#pragma unroll
    for (int i = 0; i < (narrow ? Tile::rows * slots : 0); i++)
      table(iteration).element[i / slots][i % slots * NM_WARP + tile.lane] = (T)waiting(i / slots, i % slots);
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Tile::rows; row++) {
      const auto run = table(iteration).runs[row][tile.lane];
#pragma unroll
      for (int slot = 0; slot < slots; slot++)
        patches.of_member[slot % Members](row, slot / Members) = run.element[slot];
    }
    __syncwarp();
    if (Tile::ahead)
      fetch(iteration + ring_layers, inner);
    return patches;
  }

private:
  __device__ nm_warp_rows<Tile, T, Members> &table(unsigned iteration) const {
    __shared__ nm_warp_rows<Tile, T, Members> ring[ring_layers][Tile::warps];
    return ring[iteration % ring_layers][tile.warp];
  }

  __device__ void fetch(int iteration, bool inner) {
    const int layer = tile.image(iteration - lag, inner || !Halo);
    const unsigned chosen = cursor.cells(layer, inner && Halo) & ~skipped.cells(layer, inner);
    cursor.each(layer, chosen, inner || !Halo, [&](int row, int slot, const T *element) {
      if constexpr (narrow)
        waiting(row, slot) = *element;
      else
        nm_copy_async<sizeof(T)>(&table(iteration).element[row][slot * NM_WARP + tile.lane], element);
    });
  }
};

// Stores the tile's own points. Short runs fill the sectors of memory well enough as they are.
template <typename Tile, typename T, int Stride, int Members> struct nm_writer {
  static constexpr int slots = Tile::columns * Members;
  static constexpr bool striped = slots * sizeof(T) > 24;
  const Tile &tile;
  nm_cursor<Tile, T, Stride, Members, striped> cursor;

  __device__ nm_writer(const Tile &tile_, const nm_field_layout<T> &layout, const nm_region (&regions)[Members])
      : tile(tile_), cursor(tile_, layout) {
#pragma unroll
    for (int m = 0; m < Members; m++)
      cursor.areas[m] = tile.template own_area<striped, Members>(regions[m], m);
  }

  __device__ void put(int layer, const nm_patches<Tile, T, Members> &patches, bool wanted = true) const {
    nm_slots<Tile, T, Members> values;
#pragma unroll
    for (int i = 0; i < Tile::rows * slots; i++)
      values(i / slots, i % slots) = patches.of_member[i % Members](i / slots, i % slots / Members);
    // A branch would keep the compiler from interleaving iterations, so it skips only the dealing.
    if constexpr (striped)
      if (wanted)
        deal(values);
    cursor.each(layer, cursor.cells(layer, false, wanted), true,
                [&](int row, int slot, T *element) { *element = values(row, slot); });
  }

private:
  __device__ void deal(nm_slots<Tile, T, Members> &values) const {
    __shared__ nm_warp_rows<Tile, T, Members> tables[Tile::warps];
    nm_warp_rows<Tile, T, Members> &table = tables[tile.warp];
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Tile::rows; row++) {
      typename nm_warp_rows<Tile, T, Members>::run run;
#pragma unroll
      for (int slot = 0; slot < slots; slot++)
        run.element[slot] = values(row, slot);
      table.runs[row][tile.lane] = run;
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Tile::rows * slots; i++)
      values(i / slots, i % slots) = table.element[i / slots][i % slots * NM_WARP + tile.lane];
  }
};
