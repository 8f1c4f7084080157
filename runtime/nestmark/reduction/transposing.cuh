// Maps in which some arrays lie along one loop and some along another. A block takes a tile of the two loops. Its
// threads load and store each array along memory, and exchange the items of the second kind through shared memory.
#pragma once

#include "../cuda.cuh"

enum { NM_TRANSPOSING_THREADS = 256, NM_LONGEST_SIDE = 64 };

static __device__ inline void *nm_transposing_buffer() {
  __shared__ uint64_t buffer[NM_LONGEST_SIDE][NM_LONGEST_SIDE + 1];
  return buffer;
}

// Of a thread's item: its place along the line, and across the lines.
struct nm_tile_place {
  int along, across;
};

// `Items` is 4, 8 or 16.
template <int Items> struct nm_transposing_tile {
  static constexpr int length = Items < 8 ? NM_LONGEST_SIDE / 2 : NM_LONGEST_SIDE,
                       lines = Items * NM_TRANSPOSING_THREADS / length;
  int64_t plane, first_line, first; // a plane is an iteration of the other loops

  static int64_t blocks(int64_t planes, int64_t all_lines, int64_t whole_length) {
    return nm_times(planes, nm_times(nm_ceil_div(all_lines, lines), nm_ceil_div(whole_length, length)));
  }

  __device__ nm_transposing_tile(int64_t all_lines, int64_t whole_length) {
    const unsigned across = (unsigned)((whole_length + length - 1) / length),
                   down = (unsigned)((all_lines + lines - 1) / lines);
    plane = blockIdx.x / across / down;
    first_line = (int64_t)(blockIdx.x / across % down) * lines;
    first = (int64_t)(blockIdx.x % across) * length;
  }

  // Neighbouring threads have neighbours along the line; or, if it is `turned`, across the lines.
  static __device__ nm_tile_place place(int item, bool turned) {
    const int side = turned ? lines : length;
    const int near = threadIdx.x % side, far = threadIdx.x / side + item * (NM_TRANSPOSING_THREADS / side);
    return turned ? nm_tile_place{far, near} : nm_tile_place{near, far};
  }

  // From the one order to the other.
  template <class T> static __device__ void exchange(T (&items)[Items], bool from_turned) {
    T(*const buffer)[length + 1] = (T(*)[length + 1]) nm_transposing_buffer();
    __syncthreads();
#pragma unroll
    for (int item = 0; item < Items; item++)
      buffer[place(item, from_turned).across][place(item, from_turned).along] = items[item];
    __syncthreads();
#pragma unroll
    for (int item = 0; item < Items; item++)
      items[item] = buffer[place(item, !from_turned).across][place(item, !from_turned).along];
  }
};

// Otherwise most of a tile would be empty, and the few lines are near each other in memory anyway.
static inline bool nm_transposing_repays(int64_t lines, int64_t length) {
  return nm_min(lines, length) >= NM_WARP / 2;
}
