// Triangular systems on the GPU. A warp solves a block of rows on the diagonal, with its sums in registers and a
// shuffle for each row. With few systems, one launch does the rest too: a block takes the values of earlier rows as
// they are posted. With many, the rest is matrix products.
#pragma once

#include "../contraction/cuda.cuh"
#include "../cuda/mailbox.cuh"
#include "divisor.cuh"
#include "substitution.h"

enum {
  NM_SOLVE_PARTS = 4, // of a block, each with a row for every lane
  NM_SOLVE_ROWS = NM_SOLVE_PARTS * NM_WARP,
  NM_CHAIN_THREADS = 512,
  NM_CHAIN_PIVOTS = 64, // that a block takes at once
  NM_CHAIN_SHARES = 8,  // threads that share a row's sum
  NM_PANEL_THREADS = 256,
  NM_PANEL_SYSTEMS = 4, // of a warp
};

// The triangle is packed by rows. Its rows start in different banks, so neither axis has conflicts.
NM_INLINE int nm_packed_row(int row) {
  return row * (row + 1) / 2;
}

template <int Form, int Threads, typename T>
static __device__ inline void nm_fetch_triangle(const nm_substitution &s, nm_span rows, int64_t system, T *triangle) {
  const int count = (int)nm_span_length(rows), inner = threadIdx.x % NM_SOLVE_ROWS;
#pragma unroll 4
  for (int outer = threadIdx.x / NM_SOLVE_ROWS; outer < count; outer += Threads / NM_SOLVE_ROWS) {
    const int row = Form & NM_WEIGHTS_ALONG_ROWS ? inner : outer, pivot = Form & NM_WEIGHTS_ALONG_ROWS ? outer : inner;
    if (pivot < row && row < count)
      nm_copy_async<sizeof(T)>(triangle + nm_packed_row(row) + pivot,
                               &NM_VIEW_AT(T, s.weights, rows.begin + row, rows.begin + pivot, system));
  }
  nm_commit_copies();
}

// A warp's rows of some systems. Lanes and systems past the end repeat the last one, and store nothing.
template <int Form, int Systems, typename Solver> struct nm_diagonal {
  using T = typename Solver::nm_element;

  const Solver &solver;
  const nm_substitution &s;
  nm_span rows;
  int64_t first_system;
  T sum[NM_SOLVE_PARTS][Systems];
  typename Solver::nm_operands ready[NM_SOLVE_PARTS][Systems];

  __device__ int place(int part) const {
    return (int)nm_min(part * NM_WARP + threadIdx.x % NM_WARP, rows.end - rows.begin - 1);
  }

  __device__ int64_t system(int number) const {
    return nm_min(first_system + number, s.systems.end - 1);
  }

  __device__ __forceinline__ void prepare() {
#pragma unroll
    for (int part = 0; part < NM_SOLVE_PARTS; part++)
#pragma unroll
      for (int n = 0; n < Systems; n++) {
        sum[part][n] = NM_VIEW_AT(T, s.sums, rows.begin + place(part), 0, system(n));
        solver.nm_prepare(rows.begin + place(part), system(n), ready[part][n]);
      }
  }

  __device__ __forceinline__ T finish(int part, int n, bool is_exact, bool stores) const {
    return solver.nm_finish(sum[part][n], rows.begin + place(part), system(n), ready[part][n], is_exact, stores);
  }

  // Every lane finishes its row as it stands, and the pivot's lane, whose sum is complete, is listened to.
  template <int Part, bool Exact> __device__ __forceinline__ void take_pivot(const T *triangle, int pivot) {
    T solved[Systems];
#pragma unroll
    for (int n = 0; n < Systems; n++)
      solved[n] = __shfl_sync(~0U, finish(Part, n, Exact, false), pivot);
#pragma unroll
    for (int part = Part; part < NM_SOLVE_PARTS; part++) {
      const T weight = triangle[nm_packed_row(place(part)) + Part * NM_WARP + pivot];
#pragma unroll
      for (int n = 0; n < Systems; n++)
        if (part > Part || (int)(threadIdx.x % NM_WARP) > pivot)
          sum[part][n] = solver.nm_update(sum[part][n], weight, solved[n]);
    }
  }

  // The chain divides by way of reciprocals. If one quotient then differs from the true one, the part is done again.
  template <int Part = 0, typename Post> __device__ __forceinline__ void solve(const T *triangle, Post post) {
    const int pivots = (int)nm_min(rows.end - rows.begin - Part * NM_WARP, NM_WARP);
    const bool exists = (int)(threadIdx.x % NM_WARP) < pivots;
    T before[NM_SOLVE_PARTS][Systems];
    memcpy(before, sum, sizeof sum);
    bool differs = pivots < NM_WARP;
    if (!differs) {
#pragma unroll 8
      for (int pivot = 0; pivot < NM_WARP; pivot++)
        take_pivot<Part, false>(triangle, pivot);
#pragma unroll
      for (int n = 0; n < Systems; n++)
        differs |= finish(Part, n, false, false) != finish(Part, n, true, false);
    }
    if (__any_sync(~0U, differs)) {
      memcpy(sum, before, sizeof sum);
#pragma unroll 1
      for (int pivot = 0; pivot < pivots; pivot++)
        take_pivot<Part, true>(triangle, pivot);
    }
#pragma unroll
    for (int n = 0; n < Systems; n++)
      if (exists && first_system + n < s.systems.end) {
        const T solved = finish(Part, n, true, true);
        post(rows.begin + place(Part), solved);
        if (Form & NM_KEEPS_SOLVED)
          NM_VIEW_AT(T, s.solved, 0, rows.begin + place(Part), system(n)) = solved;
      }
    if constexpr (Part + 1 < NM_SOLVE_PARTS)
      if (rows.end - rows.begin > (Part + 1) * NM_WARP)
        solve<Part + 1>(triangle, post);
  }
};

template <int Form, typename Solver>
static __global__ void __launch_bounds__(NM_PANEL_THREADS)
    nm_panel_kernel(Solver solver, nm_substitution s, nm_span rows) {
  using T = typename Solver::nm_element;
  T *triangle = reinterpret_cast<T *>(nm_shared_memory);
  nm_fetch_triangle<Form, NM_PANEL_THREADS>(s, rows, 0, triangle);
  const int64_t first = s.systems.begin + nm_thread_index() / NM_WARP * NM_PANEL_SYSTEMS;
  nm_diagonal<Form, NM_PANEL_SYSTEMS, Solver> diagonal = {solver, s, rows, first, {}, {}};
  if (first < s.systems.end)
    diagonal.prepare();
  nm_await_copies<0>();
  __syncthreads();
  if (first < s.systems.end)
    diagonal.solve(triangle, [](int64_t, T) {});
}

// A block loads the weights of the next pivots before it waits for their values.
template <int Form, typename Solver, typename T = typename Solver::nm_element>
static __global__ void __launch_bounds__(NM_CHAIN_THREADS)
    nm_chain_kernel(Solver solver, nm_substitution s, int height, nm_counter *relay, nm_mailbox<T> *mail) {
  constexpr int across = NM_CHAIN_THREADS / NM_CHAIN_SHARES, own_rows = NM_SOLVE_ROWS / across;
  constexpr int own_pivots = NM_CHAIN_PIVOTS / NM_CHAIN_SHARES;
  __shared__ T posted[2][NM_CHAIN_PIVOTS], shares[NM_CHAIN_SHARES][NM_SOLVE_ROWS + 2];
  T *triangle = reinterpret_cast<T *>(nm_shared_memory);
  const int64_t systems = nm_span_length(s.systems), ticket = relay ? nm_relay_draw(relay) : blockIdx.x;
  const int64_t system = s.systems.begin + ticket % systems, before = ticket / systems * height;
  const nm_span rows = nm_span_from(s.rows.begin + before, height, s.rows.end);
  const int row = Form & NM_WEIGHTS_ALONG_ROWS ? threadIdx.x % across : threadIdx.x / NM_CHAIN_SHARES;
  const int share = Form & NM_WEIGHTS_ALONG_ROWS ? threadIdx.x / across : threadIdx.x % NM_CHAIN_SHARES;
  const int64_t box = ticket % systems * nm_span_length(s.rows);
  nm_fetch_triangle<Form, NM_CHAIN_THREADS>(s, rows, system, triangle);
  nm_diagonal<Form, 1, Solver> diagonal = {solver, s, rows, system, {}, {}};
  if (threadIdx.x < NM_WARP)
    diagonal.prepare();
  T part[own_rows];
#pragma unroll
  for (int r = 0; r < own_rows; r++)
    part[r] = -T();
  for (int64_t done = 0; done < before; done += NM_CHAIN_PIVOTS) {
    T weight[own_rows][own_pivots], *solved = posted[done / NM_CHAIN_PIVOTS % 2];
#pragma unroll
    for (int r = 0; r < own_rows; r++)
#pragma unroll
      for (int p = 0; p < own_pivots; p++)
        weight[r][p] = NM_VIEW_AT(T, s.weights, nm_min(rows.begin + row + r * across, rows.end - 1),
                                  s.rows.begin + done + share + p * NM_CHAIN_SHARES, system);
    if (threadIdx.x < NM_CHAIN_PIVOTS) {
      T value;
      while (!mail[box + done + threadIdx.x].peek(&value)) {
      }
      solved[threadIdx.x] = value;
    }
    __syncthreads();
#pragma unroll
    for (int p = 0; p < own_pivots; p++)
#pragma unroll
      for (int r = 0; r < own_rows; r++)
        part[r] = solver.nm_update(part[r], weight[r][p], solved[share + p * NM_CHAIN_SHARES]);
  }
#pragma unroll
  for (int r = 0; r < own_rows; r++)
    shares[share][row + r * across] = part[r];
  nm_await_copies<0>();
  __syncthreads();
  if (threadIdx.x >= NM_WARP)
    return;
#pragma unroll
  for (int n = 0; n < NM_CHAIN_SHARES; n++)
#pragma unroll
    for (int p = 0; p < NM_SOLVE_PARTS; p++)
      diagonal.sum[p][0] += shares[n][p * NM_WARP + threadIdx.x];
  diagonal.solve(triangle, [&](int64_t solved_row, T value) {
    if (relay)
      mail[box + solved_row - s.rows.begin].post(value);
  });
}

// The rows of a block on the diagonal.
static inline int nm_solve_height(const nm_tile_env *env) {
  return env->capability >= 80 ? NM_SOLVE_ROWS : NM_SOLVE_ROWS / 2;
}

static inline int64_t nm_substitution_bytes(const nm_tile_env *env, int form, nm_span rows, nm_span systems,
                                            int64_t element_bytes) {
  if (nm_takes_products(form, systems) || nm_span_length(rows) <= nm_solve_height(env))
    return 0;
  return (int64_t)sizeof(nm_counter) + nm_times(nm_unknowns(rows, systems), 2 * element_bytes);
}

// Very many small systems are faster with a thread for each.
static inline bool nm_blocks_repay(const nm_tile_env *env, int form, nm_span rows, nm_span systems) {
  const int64_t order = nm_span_length(rows);
  return nm_span_length(systems) <= order * order * env->units / (form & NM_PRODUCTS ? 2 : 16);
}

template <int Form, typename Solver>
static inline const char *nm_substitute_by_halves(const nm_tile_env *env, const Solver &solver,
                                                  const nm_substitution &s, nm_span rows) {
  using T = typename Solver::nm_element;
  constexpr bool transposed = Form & NM_SUMS_ALONG_ROWS;
  constexpr nm_layout weights = !(Form & NM_WEIGHTS_ALONG_ROWS) != transposed ? NM_ROW_MAJOR : NM_COLUMN_MAJOR;
  constexpr nm_layout solved = !(Form & NM_SOLVED_ALONG_PIVOTS) != transposed ? NM_ROW_MAJOR : NM_COLUMN_MAJOR;
  const int height = nm_solve_height(env);
  if (nm_span_length(rows) <= height) {
    const int64_t blocks = nm_ceil_div(nm_span_length(s.systems), NM_PANEL_THREADS / NM_WARP * NM_PANEL_SYSTEMS);
    return nm_launch_shared(env, nm_panel_kernel<Form, Solver>, nm_dim(blocks), nm_dim(NM_PANEL_THREADS),
                            nm_packed_row(height) * sizeof(T), solver, s, rows);
  }
  const nm_span first = {rows.begin, nm_middle_row(rows, height)}, second = {first.end, rows.end};
  NM_TRY(nm_substitute_by_halves<Form>(env, solver, s, first));
  NM_TRY(
      (nm_multiply < T, transposed ? solved : weights,
       transposed ? weights : solved > (env, nm_substitution_product(&s, Form, sizeof(T), second, first, s.systems))));
  return nm_substitute_by_halves<Form>(env, solver, s, second);
}

// `work` has nm_substitution_bytes.
template <int Form, typename Solver>
static inline const char *nm_substitute(const nm_tile_env *env, Solver solver, const nm_substitution &s, char *work) {
  using T = typename Solver::nm_element;
  if constexpr (Form & NM_PRODUCTS)
    if (nm_takes_products(Form, s.systems))
      return nm_substitute_by_halves<Form>(env, solver, s, s.rows);
  const int height = nm_solve_height(env);
  const int64_t bytes = nm_substitution_bytes(env, Form, s.rows, s.systems, sizeof(T));
  nm_counter *relay = bytes ? (nm_counter *)work : NULL;
  if (relay)
    NM_TRY(nm_relay_reset(env, relay, bytes / (int64_t)sizeof *relay));
  const int64_t blocks = nm_times(nm_ceil_div(nm_span_length(s.rows), height), nm_span_length(s.systems));
  return nm_launch_shared(env, nm_chain_kernel<Form, Solver>, nm_dim(blocks), nm_dim(NM_CHAIN_THREADS),
                          nm_packed_row(height) * sizeof(T), solver, s, height, relay,
                          (nm_mailbox<T> *)(relay ? relay + 1 : NULL));
}
