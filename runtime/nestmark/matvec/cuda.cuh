// A pass over a matrix on the GPU. The tiler writes the `Pass`; openmp.h lists its members.
#pragma once

#include "thread.cuh"

// Batches that a revisit trails its visit by. Under load a sum takes microseconds to reach another block.
enum { NM_SWEEP_LAG = 2 };

// The batches between their visit and their revisit, in shared memory. Each thread has its own slots.
template <typename Pass> struct nm_sweep_queue {
  static constexpr int rows = (2 * nm_sweep_shape<Pass>::rows + 1) / 3;
  typename Pass::element at[NM_SWEEP_LAG][rows][nm_sweep_shape<Pass>::columns][NM_SWEEP_THREADS];
};

// For a pass in which no block needs another's sums.
template <typename Pass>
static __global__ void __launch_bounds__(NM_SWEEP_THREADS, NM_SWEEP_BLOCKS)
    nm_sweep_kernel(const typename Pass::arguments arguments, const nm_sweep_grid<typename Pass::real> grid) {
  constexpr int rows = nm_sweep_shape<Pass>::rows;
  nm_sweep_thread<Pass, rows> thread(&arguments, grid, grid.lanes);
  const int64_t height = thread.teams * rows;
  int turn = 0;
  for (int64_t first = thread.group * height; first < grid.rows; first += grid.groups * height) {
    auto batch = thread.load(first + thread.team);
    typename Pass::real sums[thread.sums_per_batch] = {};
    // No lane stores a row that another has yet to load. With the test below, this also keeps the compiler from
    // putting each load off until it is needed, which would leave few in flight.
    __syncthreads();
    if (grid.visits) {
      thread.template visit<false>(batch, sums);
      if (Pass::row_sums)
        nm_sweep_total(sums, thread.lanes, &turn);
      if (Pass::row_sums && grid.strips > 1)
        thread.send(batch, sums);
      else
        thread.end_rows(batch, sums);
    }
    if (Pass::revisits && grid.revisits)
      thread.template visit<true>(batch, sums);
  }
  if (Pass::ends_columns)
    thread.end_columns();
}

// For a revisit that needs the sums of several strips. It trails the visit, so that they have arrived.
template <typename Pass>
static __global__ void __launch_bounds__(NM_SWEEP_THREADS, NM_SWEEP_BLOCKS)
    nm_sweep_trailing_kernel(const typename Pass::arguments arguments, const nm_sweep_grid<typename Pass::real> grid) {
  constexpr int rows = nm_sweep_queue<Pass>::rows;
  auto *queue = reinterpret_cast<nm_sweep_queue<Pass> *>(nm_shared_memory);
  nm_sweep_thread<Pass, rows> thread(&arguments, grid, NM_SWEEP_THREADS);
  const int64_t step = (int64_t)grid.groups * rows, lag = NM_SWEEP_LAG * step;
  int turn = 0, slot = 0;
  for (int64_t first = (int64_t)thread.group * rows; first < grid.rows + lag; first += step) {
    auto ahead = thread.load(first), behind = thread.load_rows(first < lag ? grid.rows : first - lag);
    typename Pass::real sums[2 * thread.sums_per_batch] = {}, *const received = sums + thread.sums_per_batch;
    thread.poll(behind, received);
    __syncthreads();
    if (grid.visits)
      thread.template visit<false>(ahead, sums);
    while (thread.lacks_any(received))
      thread.poll(behind, received);
#pragma unroll
    for (int r = 0; r < rows; r++)
#pragma unroll
      for (int c = 0; c < nm_sweep_shape<Pass>::columns; c++) {
        behind.element[r][c] = queue->at[slot][r][c][threadIdx.x];
        queue->at[slot][r][c][threadIdx.x] = ahead.element[r][c];
      }
    slot = (slot + 1) % NM_SWEEP_LAG;
    nm_sweep_total(sums, NM_SWEEP_THREADS, &turn);
    thread.send(ahead, sums);
    thread.end_rows(behind, received);
    thread.template visit<true>(behind, received);
  }
  if (Pass::ends_columns)
    thread.end_columns();
}

// Adds up parts[sum][part][index], a warp taking every eighth part. The totals are the first warp's.
template <typename Real, int Sums>
NM_SWEEP_STEP void nm_sweep_add_parts(Real (&sums)[Sums], const Real *parts, int part_count, int64_t index,
                                      int64_t length) {
  __shared__ Real handed[Sums][NM_SWEEP_THREADS];
#pragma unroll
  for (int s = 0; s < Sums; s++) {
    Real sum = 0;
#pragma unroll 8
    for (int part = (int)threadIdx.x / NM_WARP; part < part_count; part += NM_SWEEP_WARPS)
      sum += parts[((int64_t)s * part_count + part) * length + nm_min(index, length - 1)];
    handed[s][threadIdx.x] = sum;
  }
  __syncthreads();
  for (int warp = 0; warp < NM_SWEEP_WARPS; warp++)
#pragma unroll
    for (int s = 0; s < Sums; s++)
      sums[s] += handed[s][warp * NM_WARP + threadIdx.x % NM_WARP];
}

// The first `row_blocks` blocks end a warp's worth of rows each, and the others as many columns.
template <typename Pass>
static __global__ void nm_sweep_end_kernel(const typename Pass::arguments arguments,
                                           const nm_sweep_grid<typename Pass::real> grid, int64_t row_blocks) {
  const bool ends_rows = blockIdx.x < row_blocks;
  const int64_t index = (blockIdx.x - (ends_rows ? 0 : row_blocks)) * NM_WARP + threadIdx.x;
  const int64_t summed = index - threadIdx.x / NM_WARP * NM_WARP;
  if (ends_rows) {
    typename Pass::real sums[nm_sweep_shape<Pass>::row_sums] = {};
    if (Pass::row_sums)
      nm_sweep_add_parts(sums, grid.row_parts, grid.strips, summed, grid.rows);
    if (threadIdx.x < NM_WARP && index < grid.rows) {
      typename Pass::row row;
      Pass::load_row(&arguments, index, &row);
      Pass::end_row(&arguments, index, &row, sums);
      Pass::store_row(&arguments, index, &row);
    }
  } else {
    typename Pass::real sums[nm_sweep_shape<Pass>::column_sums] = {};
    if (Pass::column_sums)
      nm_sweep_add_parts(sums, grid.column_parts, grid.groups, summed, grid.columns);
    if (threadIdx.x < NM_WARP && index < grid.columns)
      Pass::end_column(&arguments, index, sums);
  }
}

// The host's side.
template <typename Pass> struct nm_sweep {
  typedef nm_sweep_shape<Pass> shape;
  typedef typename Pass::real real;
  typedef typename Pass::arguments arguments;

  static nm_sweep_grid<real> plan(const nm_tile_env *env, int64_t rows, int64_t columns) {
    nm_sweep_grid<real> grid = {nm_times(rows, 1), nm_max(nm_times(columns, 1), 1)};
    grid.strips = (int)nm_min(nm_ceil_div(grid.columns, NM_SWEEP_THREADS * shape::columns), INT_MAX);
    grid.width = (int)nm_min(nm_ceil_div(nm_ceil_div(grid.columns, grid.strips), NM_WARP) * NM_WARP, grid.columns);
    for (grid.lanes = shape::line; grid.lanes < NM_SWEEP_THREADS && grid.lanes * shape::columns < grid.width;)
      grid.lanes *= 2;
    const int64_t batches = nm_ceil_div(grid.rows, NM_SWEEP_THREADS / grid.lanes * shape::rows);
    grid.groups = (int)nm_max(1, nm_min(NM_SWEEP_BLOCKS * env->units / grid.strips, batches));
    grid.visits = grid.revisits = true;
    return grid;
  }

  static int64_t row_parts_length(const nm_sweep_grid<real> &grid) {
    return grid.strips == 1 ? 0 : nm_times((int64_t)Pass::row_sums * grid.strips, grid.rows);
  }

  static int64_t scratch_length(const nm_tile_env *env, int64_t rows, int64_t columns) {
    const nm_sweep_grid<real> grid = plan(env, rows, columns);
    return row_parts_length(grid) + nm_times((int64_t)Pass::column_sums * grid.groups, grid.columns);
  }

  static const char *end(const nm_tile_env *env, const arguments &given, const nm_sweep_grid<real> &grid, bool rows,
                         bool columns) {
    const int64_t row_blocks = rows && Pass::ends_rows && grid.strips > 1 ? nm_ceil_div(grid.rows, NM_WARP) : 0;
    const bool columns_wait = columns && Pass::ends_columns && (grid.strips > 1 || grid.groups > 1);
    const int64_t blocks = row_blocks + (columns_wait ? nm_ceil_div(grid.columns, NM_WARP) : 0);
    return blocks ? nm_launch(env, nm_sweep_end_kernel<Pass>, nm_dim(blocks), nm_dim(NM_SWEEP_THREADS), given, grid,
                              row_blocks)
                  : NULL;
  }

  static const char *sweep(const nm_tile_env *env, const arguments &given, const nm_sweep_grid<real> &grid) {
    return nm_launch(env, nm_sweep_kernel<Pass>, nm_dim((int64_t)grid.strips * grid.groups), nm_dim(NM_SWEEP_THREADS),
                     given, grid);
  }

  // How many blocks of the trailing kernel the device holds at once.
  static const char *count_trailing_blocks(const nm_tile_env *env, int64_t *blocks) {
    constexpr int bytes = sizeof(nm_sweep_queue<Pass>);
    int each = 0;
    if (env->capability >= 80 && bytes <= 88 << 10) { // with its static memory, within the 99 KiB of sm_86
      NM_TRY(nm_status(
          cudaFuncSetAttribute(nm_sweep_trailing_kernel<Pass>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)));
      NM_TRY(nm_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, nm_sweep_trailing_kernel<Pass>,
                                                                     NM_SWEEP_THREADS, bytes)));
    }
    *blocks = (int64_t)each * env->units;
    return NULL;
  }

  // Blocks that wait for each other need a cooperative launch, which runs all of them at once or fails.
  static const char *sweep_trailing(const nm_tile_env *env, const arguments &given, const nm_sweep_grid<real> &grid) {
    const cudaStream_t stream = (cudaStream_t)env->stream;
    NM_TRY(nm_status(cudaMemsetAsync(grid.row_parts, 0xFF, row_parts_length(grid) * sizeof(real), stream)));
    return nm_launch_as(env, NM_COOPERATIVE, nm_sweep_trailing_kernel<Pass>, nm_dim((int64_t)grid.strips * grid.groups),
                        nm_dim(NM_SWEEP_THREADS), sizeof(nm_sweep_queue<Pass>), given, grid);
  }

  static const char *sweep_twice(const nm_tile_env *env, const arguments &given, nm_sweep_grid<real> grid) {
    grid.revisits = false;
    NM_TRY(sweep(env, given, grid));
    NM_TRY(end(env, given, grid, true, false));
    grid.visits = false, grid.revisits = true;
    NM_TRY(sweep(env, given, grid));
    return end(env, given, grid, false, true);
  }

  static const char *sweep_with_trade(const nm_tile_env *env, const arguments &given, nm_sweep_grid<real> grid) {
    int64_t blocks;
    NM_TRY(count_trailing_blocks(env, &blocks));
    if (grid.strips > nm_min(blocks, NM_SWEEP_THREADS)) // the device cannot hold a row
      return sweep_twice(env, given, grid);
    grid.groups = (int)nm_min(grid.groups, blocks / grid.strips);
    NM_TRY(sweep_trailing(env, given, grid));
    return end(env, given, grid, true, true);
  }

  static const char *run(const nm_tile_env *env, int64_t rows, int64_t columns, real *scratch, const arguments &given) {
    nm_sweep_grid<real> grid = plan(env, rows, columns);
    grid.row_parts = scratch, grid.column_parts = scratch + row_parts_length(grid);
    if constexpr (Pass::revisits && Pass::row_sums > 0)
      if (grid.strips > 1)
        return sweep_with_trade(env, given, grid);
    NM_TRY(sweep(env, given, grid));
    return end(env, given, grid, true, true);
  }
};
