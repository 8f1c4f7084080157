// One thread's place in the team of a row. Every thread of a block makes the same calls, also one that has no row.
// Values are combined in an order that depends on the grid alone, so a result is the same on every run.
#pragma once

#include "../cuda/combine.cuh"
#include "../cuda/copies.cuh"
#include "../cuda/operators.cuh"
#include "scan.cuh"

// The points of one line that a thread takes at once: its items.
struct nm_segment {
  int64_t line, first; // the line, and the first item's place in it
  int width;           // from one item to the next
  int from, to;        // the places that the line has, counted from the first item

  // Keeps only the places from `begin` to before `end`.
  __device__ void clip(int64_t begin, int64_t end) {
    from = (int)nm_min(nm_max(begin - first, 0), to);
    to = (int)nm_min(nm_max(end - first, 0), to);
  }

  __device__ bool holds(int item) const {
    return item * width >= from && item * width < to;
  }

  __device__ int64_t place(int item) const {
    return first + item * width;
  }
};

// A thread's own array. Its elements alternate with those of all other threads, so that a warp's accesses coalesce.
template <class T> struct nm_interleaved {
  T *first;

  __device__ T &operator[](int64_t element) const {
    return first[element * gridDim.x * blockDim.x];
  }
};

// Two boards, used in turn, spare a barrier between two exchanges.
static __device__ inline uint64_t *nm_team_board(bool turn) {
  __shared__ uint64_t boards[2][NM_ROW_THREADS];
  return boards[turn];
}

// A Width of 0 leaves it to the grid.
template <int Items, int Width, int Mode> struct nm_row_team {
  static constexpr bool resident = Mode == NM_RESIDENT;
  const nm_rows_grid &grid;
  int lane, part;
  int64_t row_block, row, row_slot;
  bool turn = false, done = false;
  unsigned arrivals = 0;

  __device__ explicit nm_row_team(const nm_rows_grid &given) : grid(given) {
    const unsigned block = !resident && grid.draws_tickets ? draw(counter(-1)) : blockIdx.x;
    const unsigned own_row =
        lane_shift() ? threadIdx.x & ((1U << grid.rows_shift) - 1) : threadIdx.x >> grid.lanes_shift;
    lane = (int)(threadIdx.x >> lane_shift()) & (lanes() - 1);
    row_block = parts() > 1 ? block / parts() : block;
    part = (int)(block - row_block * parts());
    row = row_slot = (row_block << grid.rows_shift) + own_row;
  }

  __device__ bool block_has_rows() const {
    return Mode == NM_ONE_ROUND ? !done : row_block < grid.row_blocks;
  }

  __device__ bool has_row() const {
    return row < grid.rows;
  }

  // The next row reuses the buffers.
  __device__ void next_row() {
    done = true;
    row_block += parts() > 1 ? grid.row_blocks : gridDim.x;
    row += (int64_t)gridDim.x << grid.rows_shift;
    if (block_has_rows())
      __syncthreads();
  }

  // It stores what the row has one of.
  __device__ bool leads() const {
    return lane == 0 && has_row();
  }

  // In each round of a pass, every `width` lanes take a segment.

  __device__ int64_t first_round() const {
    return resident ? 0 : part;
  }

  __device__ int64_t next_round(int64_t round) const {
    return round + (Mode == NM_STREAMED ? parts() : 1);
  }

  __device__ int64_t rounds(int64_t lines, int64_t length) const {
    const int shift = grid.lanes_shift - width_shift();
    return Mode != NM_STREAMED ? first_round() + 1 : (lines * segments_in(length) + (1 << shift) - 1) >> shift;
  }

  __device__ nm_segment segment(int64_t round, int64_t lines, int64_t length) const {
    const int64_t number = (round << (grid.lanes_shift - width_shift())) + (lane >> width_shift());
    const int64_t line = lines == 1 ? 0 : number / segments_in(length);
    const int64_t first = ((number - line * segments_in(length)) * Items << width_shift()) + (lane & (width() - 1));
    nm_segment own = {line, first, width(), 0, has_row() && line < lines ? Items * width() : 0};
    own.to = (int)nm_min(nm_max(length - first, 0), own.to);
    return own;
  }

  // A total is posted by all, then the team waits or finishes, and then the total is collected.

  template <class Op> __device__ void post(int total, typename Op::T value) {
    if (parts() == 1)
      return;
    value = combine<Op>(value);
    if (lane == 0)
      *(typename Op::T *)(posts(total) + part) = value;
  }

  template <class Op, class T = typename Op::T> __device__ T collect(int total, T value) {
    if (parts() > 1) {
      value = Op::identity();
#pragma unroll 8
      for (int other = lane; other < parts(); other += lanes())
        value = Op::combine(value, *(const T *)(posts(total) + other));
    }
    return combine<Op>(value);
  }

  // Afterwards each thread sees all that its team has written.
  __device__ void wait() {
    if (lanes() > 1 || parts() > 1)
      __syncthreads();
    if (parts() == 1)
      return;
    arrivals += parts();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(counter(row_block), 1U);
      while (*(volatile unsigned *)counter(row_block) < arrivals)
        continue;
      __threadfence();
    }
    __syncthreads();
  }

  // The same for the part that comes last. The others get false, and have no more to do.
  __device__ bool finish() {
    if (lanes() > 1 || parts() > 1)
      __syncthreads();
    return parts() == 1 || draw(counter(row_block)) == arrivals + parts() - 1;
  }

  // A part that waits for those before it has no loads in flight, so it first prefetches for a later one. The first
  // item of this segment lies at the start of the thread's share of that.
  __device__ nm_segment segment_ahead(int64_t round, int64_t lines, int64_t length) const {
    nm_segment ahead = segment(round + grid.parts_ahead, lines, length);
    ahead.first += (lane & (width() - 1)) * (Items - 1);
    ahead.to = grid.parts_ahead && ahead.to > 0 && ahead.first < length;
    return ahead;
  }

  template <class Op, int Number> __device__ nm_segment_scan<Op, Items, Number> begin_scan() const {
    return {lane & (width() - 1), width()};
  }

  // Once all its terms are put. `carry` holds the total of the earlier rounds.
  template <class Op, int Number, class T> __device__ void scan(nm_segment_scan<Op, Items, Number> &terms, T &carry) {
    T all;
    const T in_block = scan_segments<Op>(terms.total(), &all);
    if (parts() > 1 && lane == 0 && !ends_group())
      mailboxes<T>(Number)[part].post(all);
    terms.accumulate();
    if (parts() > 1)
      carry = look_back<Op>(Number, all);
    terms.before = Op::combine(carry, in_block);
    carry = Op::combine(carry, all);
  }

private:
  __device__ int parts() const {
    return resident ? 1 : Mode == NM_ONE_ROUND ? (int)nm_max(grid.parts, 2) : grid.parts;
  }

  __device__ int lanes() const {
    return 1 << grid.lanes_shift;
  }

  __device__ int width_shift() const {
    return Width == 0 ? grid.width_shift : Width == 1 ? 0 : NM_WARP_SHIFT;
  }

  __device__ int lane_shift() const {
    return Width == 1 ? grid.lane_shift : 0;
  }

  __device__ int width() const {
    return 1 << width_shift();
  }

  __device__ int64_t segments_in(int64_t length) const {
    return ((length + Items - 1) / Items + width() - 1) >> width_shift();
  }

  // One for the tickets, and one for each block of rows.
  __device__ unsigned *counter(int64_t of_rows) const {
    return (unsigned *)grid.scratch + of_rows + 1;
  }

  __device__ uint64_t *posts(int total) const {
    return (uint64_t *)(grid.scratch + grid.totals_at) + (total * grid.row_slots + row_slot) * parts();
  }

  // Counts the block, and tells all its threads how many came before it.
  __device__ unsigned draw(unsigned *count) {
    uint64_t *board = nm_team_board(turn ^= 1);
    if (threadIdx.x == 0) {
      if (count != counter(-1))
        __threadfence();
      *board = atomicAdd(count, 1U);
      if (count != counter(-1))
        __threadfence();
    }
    __syncthreads();
    return (unsigned)*board;
  }

  // A team's threads are `stride` apart, within `span` of the block's.
  __device__ int stride() const {
    return 1 << lane_shift();
  }

  __device__ int span() const {
    return lanes() << lane_shift();
  }

  // The team's warps each leave a value, by a thread that `speaks`.
  struct warp_values {
    const uint64_t *first;
    int gap, count, own;

    template <class T> __device__ T at(int warp) const {
      T value;
      memcpy(&value, first + warp * gap, sizeof value);
      return value;
    }
  };

  template <class T> __device__ warp_values exchange(T value, bool speaks) {
    uint64_t *board = nm_team_board(turn ^= 1);
    const int teams = stride() < NM_WARP ? stride() : NM_WARP, apart = stride() / teams, warps = span() / NM_WARP;
    const int warp = threadIdx.x / NM_WARP, column = threadIdx.x & (teams - 1);
    if (speaks)
      memcpy(board + warp * teams + column, &value, sizeof value);
    __syncthreads();
    const int first = (warp & -warps) + (warp & (apart - 1)), apart_shift = __ffs(apart) - 1;
    return {board + first * teams + column, stride(), warps >> apart_shift, (warp - first) >> apart_shift};
  }

  // Every lane gets the result.
  template <class Op, class T> __device__ T combine(T value) {
    value = nm_warp_combine<Op>(value, stride(), span());
    if (span() <= NM_WARP || lanes() == 1)
      return value;
    const int in_warp = (threadIdx.x % NM_WARP) >> lane_shift();
    const warp_values warps = exchange(value, in_warp == 0);
    value = Op::identity();
    for (int warp = in_warp; warp < warps.count; warp += (NM_WARP + stride() - 1) >> lane_shift())
      value = Op::combine(value, warps.template at<T>(warp));
    return nm_warp_combine<Op>(value, stride(), span());
  }

  // From each segment's total to that of the segments before it in the block, and of them all.
  template <class Op, class T> __device__ T scan_segments(T value, T *all) {
    const int step = stride() * width(), reach = span() < NM_WARP ? span() : NM_WARP;
    const int place = threadIdx.x & (reach - 1);
    T before = Op::identity();
    if (step < reach) {
      for (int gap = step; gap < reach; gap *= 2) {
        const T earlier = __shfl_up_sync(~0U, value, gap);
        value = place >= gap ? Op::combine(earlier, value) : value;
      }
      const T earlier = __shfl_up_sync(~0U, value, step);
      before = place >= step ? earlier : before;
      value = __shfl_sync(~0U, value, (threadIdx.x % NM_WARP) | (reach - step));
    }
    *all = value;
    if (span() <= NM_WARP || lanes() == 1)
      return before;
    const warp_values warps = exchange(value, (threadIdx.x % NM_WARP) >> lane_shift() == 0);
    *all = Op::identity();
    for (int warp = 0; warp < warps.count; warp++) {
      before = warp == warps.own ? Op::combine(*all, before) : before;
      *all = Op::combine(*all, warps.template at<T>(warp));
    }
    return before;
  }

  template <class T> __device__ nm_mailbox<T> *mailboxes(int scan) const {
    return (nm_mailbox<T> *)(grid.scratch + grid.scans_at + (scan * grid.row_slots + row_slot) * parts() * 16);
  }

  __device__ bool ends_group() const {
    return part % NM_ROW_THREADS == NM_ROW_THREADS - 1;
  }

  // The total of the parts before this one, which hold lower tickets and so are running or done. Each part posts its
  // own total, but the last of a group posts that of all up to itself. Unlike the look-back of Merrill and Garland
  // (2016), what is added up thus never depends on timing.
  template <class Op, class T> __device__ T look_back(int number, T own) {
    constexpr int group = NM_ROW_THREADS;
    nm_mailbox<T> *const posts = mailboxes<T>(number);
    T before = Op::identity();
    for (int other = part / group * group - 1 + lane; other < part; other += lanes()) {
      T value = Op::identity();
      while (other >= 0 && !posts[other].peek(&value))
        continue;
      before = Op::combine(before, value);
    }
    before = combine<Op>(before);
    if (lane == 0 && ends_group())
      posts[part].post(Op::combine(before, own));
    return before;
  }
};
