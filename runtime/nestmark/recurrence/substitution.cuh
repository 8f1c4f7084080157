// Triangular systems on the GPU. Many systems are halved into panels and matrix products. A few take one launch: a
// block owns some rows, takes the values of earlier ones as they are posted, and leaves its diagonal to one warp.
#pragma once

#include "../contraction/cuda.cuh"
#include "../cuda/mailbox.cuh"
#include "divisor.cuh"
#include "substitution_panel.cuh"

enum {
  NM_SOLVE_PARTS = 4, // of a block, each with a row for every lane
  NM_SOLVE_ROWS = NM_SOLVE_PARTS * NM_WARP,
  NM_CHAIN_THREADS = 512,
  NM_CHAIN_PIVOTS = 64, // that a block takes at once
  NM_CHAIN_SHARES = 8,  // threads that share a row's sum
};

// The triangle is packed by rows. Its rows start in different banks, so neither axis has conflicts.
NM_INLINE int nm_packed_row(int row) {
  return row * (row + 1) / 2;
}

template <int Form, typename T>
static __device__ inline void nm_fetch_triangle(const nm_substitution &s, nm_span rows, int64_t system, T *triangle) {
  const int count = (int)nm_span_length(rows), inner = threadIdx.x % NM_SOLVE_ROWS;
#pragma unroll 4
  for (int outer = threadIdx.x / NM_SOLVE_ROWS; outer < count; outer += NM_CHAIN_THREADS / NM_SOLVE_ROWS) {
    const int row = Form & NM_WEIGHTS_ALONG_ROWS ? inner : outer, pivot = Form & NM_WEIGHTS_ALONG_ROWS ? outer : inner;
    if (pivot < row && row < count)
      nm_copy_async<sizeof(T)>(triangle + nm_packed_row(row) + pivot,
                               &NM_VIEW_AT(T, s.weights, rows.begin + row, rows.begin + pivot, system));
  }
  nm_commit_copies();
}

// A warp's rows of one system, with their sums in registers. Lanes past the end repeat the last row, and store nothing.
template <int Form, typename Solver> struct nm_diagonal {
  using T = typename Solver::nm_element;

  const Solver &solver;
  const nm_substitution &s;
  nm_span rows;
  int64_t system;
  T sum[NM_SOLVE_PARTS];
  typename Solver::nm_operands ready[NM_SOLVE_PARTS];

  __device__ int place(int part) const {
    return (int)nm_min(part * NM_WARP + threadIdx.x % NM_WARP, rows.end - rows.begin - 1);
  }

  __device__ __forceinline__ void prepare() {
#pragma unroll
    for (int part = 0; part < NM_SOLVE_PARTS; part++) {
      sum[part] = NM_VIEW_AT(T, s.sums, rows.begin + place(part), 0, system);
      solver.nm_prepare(rows.begin + place(part), system, ready[part]);
    }
  }

  __device__ __forceinline__ T finish(int part, bool speculates, bool stores) const {
    return solver.nm_finish(sum[part], rows.begin + place(part), system, ready[part], speculates, stores);
  }

  // Every lane finishes its row as it stands, and all take the value of the pivot's lane, whose sum is complete.
  template <int Part, bool Speculates> __device__ __forceinline__ void take_pivot(const T *triangle, int pivot) {
    const T solved = __shfl_sync(~0U, finish(Part, Speculates, false), pivot);
#pragma unroll
    for (int part = Part; part < NM_SOLVE_PARTS; part++) {
      const T weight = triangle[nm_packed_row(place(part)) + Part * NM_WARP + pivot];
      if (part > Part || (int)(threadIdx.x % NM_WARP) > pivot)
        sum[part] = solver.nm_update(sum[part], weight, solved);
    }
  }

  // The chain speculates that its divisions are ordinary. If one was not, the part is done again.
  template <int Part = 0, typename Post> __device__ __forceinline__ void solve(const T *triangle, Post post) {
    const int pivots = (int)nm_min(rows.end - rows.begin - Part * NM_WARP, NM_WARP);
    T before[NM_SOLVE_PARTS];
    memcpy(before, sum, sizeof sum);
    bool differs = pivots < NM_WARP;
    if (!differs) {
#pragma unroll 8
      for (int pivot = 0; pivot < NM_WARP; pivot++)
        take_pivot<Part, true>(triangle, pivot);
      differs = finish(Part, true, false) != finish(Part, false, false);
    }
    if (__any_sync(~0U, differs)) {
      memcpy(sum, before, sizeof sum);
#pragma unroll 1
      for (int pivot = 0; pivot < pivots; pivot++)
        take_pivot<Part, false>(triangle, pivot);
    }
    if ((int)(threadIdx.x % NM_WARP) < pivots) {
      const T solved = finish(Part, false, true);
      post(rows.begin + place(Part), solved);
      if (Form & NM_KEEPS_SOLVED)
        NM_VIEW_AT(T, s.solved, 0, rows.begin + place(Part), system) = solved;
    }
    if constexpr (Part + 1 < NM_SOLVE_PARTS)
      if (rows.end - rows.begin > (Part + 1) * NM_WARP)
        solve<Part + 1>(triangle, post);
  }
};

// A block loads the weights of the next pivots before it waits for their values.
template <int Form, typename Solver, typename T = typename Solver::nm_element>
static __global__ void __launch_bounds__(NM_CHAIN_THREADS)
    nm_chain_kernel(Solver solver, nm_substitution s, int height, nm_counter *flags, nm_mailbox<T> *mail) {
  constexpr int across = NM_CHAIN_THREADS / NM_CHAIN_SHARES, own_rows = NM_SOLVE_ROWS / across;
  constexpr int own_pivots = NM_CHAIN_PIVOTS / NM_CHAIN_SHARES;
  __shared__ T posted[2][NM_CHAIN_PIVOTS], shares[NM_CHAIN_SHARES][NM_SOLVE_ROWS + 2];
  T *triangle = reinterpret_cast<T *>(nm_shared_memory);
  const int64_t systems = nm_span_length(s.systems), ticket = flags ? nm_flags_draw(flags) : blockIdx.x;
  const int64_t system = s.systems.begin + ticket % systems, before = ticket / systems * height;
  const nm_span rows = nm_span_from(s.rows.begin + before, height, s.rows.end);
  const int row = Form & NM_WEIGHTS_ALONG_ROWS ? threadIdx.x % across : threadIdx.x / NM_CHAIN_SHARES;
  const int share = Form & NM_WEIGHTS_ALONG_ROWS ? threadIdx.x / across : threadIdx.x % NM_CHAIN_SHARES;
  const int64_t box = ticket % systems * nm_span_length(s.rows);
  nm_fetch_triangle<Form>(s, rows, system, triangle);
  nm_diagonal<Form, Solver> diagonal = {solver, s, rows, system, {}, {}};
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
      diagonal.sum[p] += shares[n][p * NM_WARP + threadIdx.x];
  diagonal.solve(triangle, [&](int64_t solved_row, T value) {
    if (flags)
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
  if (nm_span_length(rows) <= NM_PANEL_ROWS)
    return nm_solve_panel<Form>(env, solver, s, rows);
  const nm_span first = {rows.begin, nm_middle_row(rows, NM_PANEL_ROWS)}, second = {first.end, rows.end};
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
  nm_counter *flags = bytes ? (nm_counter *)work : NULL;
  if (flags)
    NM_TRY(nm_flags_reset(env, flags, bytes / (int64_t)sizeof *flags));
  const int64_t blocks = nm_times(nm_ceil_div(nm_span_length(s.rows), height), nm_span_length(s.systems));
  return nm_launch_shared(env, nm_chain_kernel<Form, Solver>, nm_dim(blocks), nm_dim(NM_CHAIN_THREADS),
                          nm_packed_row(height) * sizeof(T), solver, s, height, flags,
                          (nm_mailbox<T> *)(flags ? flags + 1 : NULL));
}
