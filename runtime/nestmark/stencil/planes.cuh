// For a single stage in three dimensions, where a wide halo would take up most of a tile's registers. The threads then
// have no halo: the block keeps the latest planes of a field in shared memory, with a halo around them.
#pragma once

#include "fields.cuh"

// A thread's cells of a plane, and their neighbours. It has one column.
template <typename Tile, typename T, int Pitch> struct nm_plane_view {
  typename Tile::template patch<T> own;
  const T *first;

  __device__ T operator()(int y, int x) const {
    return x == 0 && y >= 0 && y < Tile::rows ? own(y, 0) : first[y * Pitch + x];
  }
};

// Keeps Depth planes for use, besides those that are under way. The block meets at a barrier in each iteration, before
// it asks for the next.
template <int Field, typename Tile, typename T, int Up, int Down, int Left, int Right, int Depth>
struct nm_plane_reader {
  static constexpr int pitch = Left + Tile::width + Right, length = (Up + Tile::height + Down) * pitch;
  static constexpr int threads = Tile::warps * NM_WARP, share = (length + threads - 1) / threads;
  static_assert(Tile::columns == 1, "a view tells a neighbour from a cell by its column");
  const Tile &tile;
  nm_field_layout<const T> layout;
  const T *start; // of layer 0
  int layer_bytes, lag;
  int offsets[share]; // of the elements that this thread copies, in bytes; negative for none
  nm_area layers;

  __device__ nm_plane_reader(Tile &tile_, const nm_field_layout<const T> &layout_, const nm_region &whole, int lag_)
      : tile(tile_), layout(layout_), start(layout.start + tile_.z * layout.layer_pitch),
        layer_bytes((int)(layout.layer_pitch * sizeof(T))), lag(lag_), layers(tile_.bulk(whole)) {
    layers.mask = ~0u;
#pragma unroll
    for (int i = 0; i < share; i++) {
      const int number = (int)threadIdx.x + i * threads;
      const int y = point<NM_Y>(number / pitch - Up), x = point<NM_X>(number % pitch - Left);
      const bool exists = number < length && y >= 0 && y < whole.end[NM_Y] && x >= 0 && x < whole.end[NM_X];
      offsets[i] = exists ? (int)((y * layout.row_pitch + x) * sizeof(T)) : -1;
    }
#pragma unroll 1
    for (int iteration = 0; iteration < Tile::ahead; iteration++)
      fetch(iteration, false);
  }

  __device__ auto next(int iteration, bool inner) const {
    nm_patches<Tile, T, 1> patches;
    fetch(iteration + Tile::ahead, inner);
#pragma unroll
    for (int row = 0; row < Tile::rows; row++)
      patches.of_member[0](row, 0) = first_cell(iteration)[row * pitch];
    return patches;
  }

  // Of the plane that came so many iterations ago.
  __device__ nm_plane_view<Tile, T, pitch> view(int iteration, int age,
                                                const typename Tile::template patch<T> &own) const {
    return {own, first_cell(iteration + Depth + Tile::ahead - age)};
  }

private:
  template <int Axis> __device__ int point(int cell) const {
    const int unwrapped = (int)tile.all.begin[Axis] + cell, period = tile.period[Axis];
    return Tile::periodic >> Axis & 1 ? (unwrapped % period + period) % period : unwrapped;
  }

  __device__ T *plane(unsigned iteration) const {
    __shared__ T ring[Depth + Tile::ahead][length];
    return ring[iteration % (Depth + Tile::ahead)];
  }

  __device__ const T *first_cell(int iteration) const {
    return plane(iteration) + (Up + (int)(tile.y - tile.all.begin[NM_Y])) * pitch + Left +
           (int)(tile.x - tile.all.begin[NM_X]);
  }

  __device__ void fetch(int iteration, bool inner) const {
    const int layer = tile.image(iteration - lag, inner);
    const char *const from = (const char *)start + (int64_t)layer * layer_bytes;
    T *const to = plane(iteration) + threadIdx.x;
    const bool exists = layers.cells(layer, inner);
#pragma unroll
    for (int i = 0; i < share; i++) {
      if (!exists || offsets[i] < 0 || !layout.holds((const T *)(from + offsets[i])))
        continue;
      if constexpr (sizeof(T) >= 4)
        nm_copy_async<sizeof(T)>(to + i * threads, (const T *)(from + offsets[i]));
      else
        to[i * threads] = *(const T *)(from + offsets[i]);
    }
  }
};
