// The CPU's product for elements of type NM_ELEMENT, under names made by NM_TYPED. It is included once for each type.

typedef NM_ELEMENT NM_TYPED(nm_lanes)
    __attribute__((vector_size(NM_VECTOR_BYTES), aligned(sizeof(NM_ELEMENT)), may_alias));
#define NM_LANES NM_TYPED(nm_lanes)
#define NM_REAL_BYTES ((NM_ELEMENT)0.5 != 0 ? (int)sizeof(NM_ELEMENT) : 0)
#define NM_KERNEL_COLUMNS (NM_KERNEL_ROW_BYTES / (int)sizeof(NM_ELEMENT))

// Packs a member's share of `lines` × `depth` of `m` into panels of `width` lines, the last filled up with zeros. A
// panel holds its lines side by side, step after step.
static inline __attribute__((always_inline)) void NM_TYPED(nm_pack)(nm_team team, nm_matrix m, int64_t batch,
                                                                    nm_span lines, nm_span depth, int width,
                                                                    NM_ELEMENT *restrict packed) {
  const NM_ELEMENT *restrict corner = (const NM_ELEMENT *)m.at + nm_offset(m, batch, lines.begin, depth.begin);
  const int64_t count = nm_span_length(lines), steps = nm_span_length(depth), whole = count / width;
  const nm_span own_steps = nm_team_share(team, steps), own_panels = nm_team_share(team, whole);
  if (m.row_stride == 1) // a few steps at a time, so that memory is read along its rows
    for (int64_t first = own_steps.begin; first < own_steps.end; first += 8)
      for (int64_t panel = 0; panel < whole; panel++)
        for (int64_t k = first; k < nm_min(first + 8, own_steps.end); k++)
          memcpy(packed + (panel * steps + k) * width, corner + panel * width + k * m.column_stride,
                 width * sizeof *packed);
  else
    for (int64_t panel = own_panels.begin; panel < own_panels.end; panel++)
      for (int64_t k = 0; k < steps; k++)
#pragma GCC unroll 64
        for (int line = 0; line < width; line++)
          packed[(panel * steps + k) * width + line] = corner[(panel * width + line) * m.row_stride + k];
  for (int64_t k = own_steps.begin; k < own_steps.end && whole * width < count; k++) {
    NM_ELEMENT *step = memset(packed + (whole * steps + k) * width, 0, width * sizeof *packed);
    for (int64_t line = whole * width; line < count; line++)
      *step++ = corner[line * m.row_stride + k * m.column_stride];
  }
}

// Sums that are all finite can only have a total that is not if they are huge, and it does no harm to doubt those.
NM_INLINE bool NM_TYPED(nm_total_is_finite)(NM_LANES sum[NM_KERNEL_ROWS][NM_KERNEL_VECTORS]) {
  NM_LANES totals = {0};
  NM_UNROLL
  for (int r = 0; r < NM_KERNEL_ROWS; r++) {
    NM_LANES row = sum[r][0];
    NM_UNROLL
    for (int v = 1; v < NM_KERNEL_VECTORS; v++)
      row += sum[r][v];
    totals += row;
  }
  NM_ELEMENT total = totals[0];
  NM_UNROLL
  for (int lane = 1; lane < NM_KERNEL_COLUMNS / NM_KERNEL_VECTORS; lane++)
    total += totals[lane];
  return isfinite((double)total);
}

// The micro-kernel: c = alpha a b + beta c for one panel of each operand. If it `checks` and finds a sum that is not
// finite, it leaves c alone and returns false.
static __attribute__((noinline, unused)) bool NM_TYPED(nm_kernel)(int64_t steps, const NM_ELEMENT *a, const NM_LANES *b,
                                                                  NM_ELEMENT alpha, NM_ELEMENT beta, bool overwrites,
                                                                  bool checks, NM_ELEMENT *c, int64_t stride) {
  NM_LANES sum[NM_KERNEL_ROWS][NM_KERNEL_VECTORS];
#pragma GCC unroll 64
  for (int r = 0; r < NM_KERNEL_ROWS; r++) {
#pragma GCC unroll 64
    for (int v = 0; v < NM_KERNEL_VECTORS; v++)
      sum[r][v] = (NM_LANES){0};
#pragma GCC unroll 64
    for (int at = 0; at < NM_KERNEL_ROW_BYTES + NM_LINE_BYTES - 1; at += NM_LINE_BYTES)
      __builtin_prefetch((char *)(c + r * stride) + nm_min(at, NM_KERNEL_ROW_BYTES - 1), 1);
  }
  for (int64_t k = 0; k < steps; k++, a += NM_KERNEL_ROWS, b += NM_KERNEL_VECTORS) {
#pragma GCC unroll 64
    for (int at = 0; at < NM_KERNEL_ROW_BYTES; at += NM_LINE_BYTES)
      __builtin_prefetch((const char *)b + NM_PREFETCH_AHEAD + at);
#pragma GCC unroll 64
    for (int r = 0; r < NM_KERNEL_ROWS; r++)
#pragma GCC unroll 64
      for (int v = 0; v < NM_KERNEL_VECTORS; v++)
        sum[r][v] += a[r] * b[v];
  }
  if (NM_REAL_BYTES && checks && !NM_TYPED(nm_total_is_finite)(sum))
    return false;
#pragma GCC unroll 64
  for (int r = 0; r < NM_KERNEL_ROWS; r++) {
    NM_LANES *row = (NM_LANES *)(c + r * stride);
#pragma GCC unroll 64
    for (int v = 0; v < NM_KERNEL_VECTORS; v++)
      row[v] = overwrites ? alpha * sum[r][v] : alpha * sum[r][v] + beta * row[v];
  }
  return true;
}

// alpha times an element's sum over a part of the depth.
NM_INLINE NM_ELEMENT NM_TYPED(nm_scaled_sum)(const nm_product *p, int64_t batch, int64_t row, int64_t column,
                                             nm_span depth, NM_ELEMENT sum) {
  if (NM_REAL_BYTES && p->checks_sums && __builtin_expect(nm_sum_is_doubtful(p, sum), 0))
    return (NM_ELEMENT)nm_sum_term_by_term(p, NM_REAL_BYTES, batch, row, column, depth);
  return (NM_ELEMENT)p->alpha * sum;
}

// One tile of the result. At its edge or that of its part, and where sums are in doubt, the kernel writes to a buffer.
static inline void NM_TYPED(nm_multiply_tile)(const nm_product *p, const nm_slab *slab, nm_span rows, nm_span columns) {
  const bool first = slab->depth.begin == 0, overwrites = first && p->overwrites;
  const NM_ELEMENT alpha = (NM_ELEMENT)p->alpha, beta = first ? (NM_ELEMENT)p->beta : 1;
  const nm_span depth = nm_depth_of_tile(p, rows, columns, slab->depth);
  const int64_t steps = nm_span_length(depth), packed_steps = nm_span_length(slab->depth);
  const int64_t skipped = steps ? depth.begin - slab->depth.begin : 0;
  if (!steps && !first)
    return;
  const NM_ELEMENT *a = slab->a, *b = slab->b;
  a += (rows.begin - slab->rows.begin) * packed_steps + skipped * NM_KERNEL_ROWS;
  b += (columns.begin - slab->columns.begin) * packed_steps + skipped * NM_KERNEL_COLUMNS;
  NM_ELEMENT *c = (NM_ELEMENT *)p->c.at + nm_offset(p->c, slab->batch, rows.begin, columns.begin);
  const bool whole = nm_span_length(rows) == NM_KERNEL_ROWS && nm_span_length(columns) == NM_KERNEL_COLUMNS &&
                     nm_part_holds(p->c, rows, columns);
  NM_ELEMENT buffer[NM_KERNEL_ROWS][NM_KERNEL_COLUMNS];
  const bool trusted =
      p->least_sum == 0 &&
      NM_TYPED(nm_kernel)(steps, a, (const NM_LANES *)b, alpha, beta, overwrites || !whole, p->checks_sums,
                          whole ? c : buffer[0], whole ? p->c.row_stride : NM_KERNEL_COLUMNS);
  if (trusted && whole)
    return;
  if (!trusted)
    NM_TYPED(nm_kernel)(steps, a, (const NM_LANES *)b, 1, 0, true, false, buffer[0], NM_KERNEL_COLUMNS);
  for (int64_t r = 0; r < nm_span_length(rows); r++, c += p->c.row_stride) {
    const nm_span own = nm_columns_in_part(p->c, (nm_span){rows.begin + r, rows.begin + r + 1}, columns);
    for (int64_t j = own.begin; j < own.end && !trusted; j++) {
      NM_ELEMENT *sum = &buffer[r][j - columns.begin];
      *sum = NM_TYPED(nm_scaled_sum)(p, slab->batch, rows.begin + r, j, slab->depth, *sum);
    }
    for (int64_t j = own.begin - columns.begin; j < own.end - columns.begin; j++)
      c[j] = overwrites ? buffer[r][j] : buffer[r][j] + beta * c[j];
  }
}

// Members start in different blocks of b, take a's panels one at a time, and go on to help in the next block.
static inline void NM_TYPED(nm_multiply_slab)(const nm_tile_env *env, nm_team team, const nm_product *p,
                                              const nm_slab *slab, nm_claims claims) {
  const int64_t row_panels = nm_ceil_div(nm_span_length(slab->rows), NM_KERNEL_ROWS),
                column_panels = nm_ceil_div(nm_span_length(slab->columns), NM_KERNEL_COLUMNS),
                blocks = nm_block_count(env, team, row_panels, column_panels, nm_span_length(slab->depth));
  for (int64_t block = 0; block < blocks && team.member == 0; block++)
    claims[block].taken = 0;
  NM_TYPED(nm_pack)(team, p->a, slab->batch, slab->rows, slab->depth, NM_KERNEL_ROWS, slab->a);
  NM_TYPED(nm_pack)(team, nm_transposed(p->b), slab->batch, slab->columns, slab->depth, NM_KERNEL_COLUMNS, slab->b);
  nm_team_wait(team);
  for (int64_t turn = 0; turn < blocks; turn++) {
    const int64_t block = (nm_team_share(team, blocks).begin + turn) % blocks;
    const nm_span panels = nm_team_share((nm_team){(int)block, (int)blocks}, column_panels);
    for (int64_t taken; (taken = nm_team_claim(team, &claims[block].taken)) < row_panels;) {
      const nm_span rows = nm_span_from(slab->rows.begin + taken * NM_KERNEL_ROWS, NM_KERNEL_ROWS, slab->rows.end);
      for (int64_t panel = panels.begin; panel < panels.end; panel++) {
        const nm_span columns =
            nm_span_from(slab->columns.begin + panel * NM_KERNEL_COLUMNS, NM_KERNEL_COLUMNS, slab->columns.end);
        if (nm_span_length(nm_columns_in_part(p->c, rows, columns)))
          NM_TYPED(nm_multiply_tile)(p, slab, rows, columns);
      }
    }
  }
}

static inline void NM_TYPED(nm_multiply_batches)(const nm_tile_env *env, nm_team team, const nm_product *p,
                                                 nm_span batches, char *work) {
  const int64_t rows = nm_even_piece(p->rows, NM_SLAB_LINES, NM_KERNEL_ROWS),
                columns = nm_even_piece(p->columns, NM_SLAB_LINES, NM_KERNEL_COLUMNS),
                depth = nm_even_piece(p->depth, nm_line_bytes(env) / (int64_t)sizeof(NM_ELEMENT), 1);
  nm_slab slab = {.a = work + sizeof(nm_claims),
                  .b = work + sizeof(nm_claims) + nm_packed_bytes(env, p->rows, p->depth)};
  bool in_use = false;
  for (slab.batch = batches.begin; slab.batch < batches.end; slab.batch++)
    for (int64_t i = 0; i < p->rows; i += rows)
      for (int64_t j = 0; j < p->columns; j += columns)
        for (int64_t k = 0; k < nm_max(p->depth, 1); k += depth) { // with no depth, beta still applies
          slab.rows = nm_span_from(i, rows, p->rows), slab.columns = nm_span_from(j, columns, p->columns);
          slab.depth = nm_span_from(k, depth, p->depth);
          if (!nm_span_length(nm_columns_in_part(p->c, slab.rows, slab.columns)))
            break;
          if (in_use)
            nm_team_wait(team);
          NM_TYPED(nm_multiply_slab)(env, team, p, &slab, (void *)work);
          in_use = true;
        }
}

// Several partial sums keep the additions from waiting for each other.
static inline NM_ELEMENT NM_TYPED(nm_dot)(const NM_ELEMENT *a, int64_t a_step, const NM_ELEMENT *b, int64_t b_step,
                                          int64_t length) {
  enum { SUMS = 4 };
  NM_ELEMENT sums[SUMS] = {0};
  int64_t k = 0;
  for (; k + SUMS <= length; k += SUMS)
    for (int s = 0; s < SUMS; s++)
      sums[s] += a[(k + s) * a_step] * b[(k + s) * b_step];
  NM_ELEMENT sum = k ? (sums[0] + sums[1]) + (sums[2] + sums[3]) : 0;
  for (; k < length; k++)
    sum += a[k * a_step] * b[k * b_step];
  return sum;
}

enum { NM_TYPED(NM_THIN_COLUMNS) = 8192 / sizeof(NM_ELEMENT) }; // whose sums stay in the level 1 cache

// Some columns of one row of a thin product, along the rows of b. If a sum is in doubt it leaves c alone and returns
// false.
static inline bool NM_TYPED(nm_add_rows)(const nm_product *p, const NM_ELEMENT *restrict a,
                                         const NM_ELEMENT *restrict b, NM_ELEMENT *restrict c, int64_t count) {
  const NM_ELEMENT alpha = (NM_ELEMENT)p->alpha, beta = (NM_ELEMENT)p->beta;
  const int64_t a_step = p->a.column_stride, b_step = p->b.row_stride;
  NM_ELEMENT sums[NM_TYPED(NM_THIN_COLUMNS)];
  for (int64_t j = 0; j < count; j++)
    sums[j] = a[0] * b[j];
  for (int64_t k = 1; k < p->depth; k++)
    for (int64_t j = 0; j < count; j++)
      sums[j] += a[k * a_step] * b[k * b_step + j];
  int64_t not_finite = 0;
  for (int64_t j = 0; j < count && p->checks_sums; j++)
    not_finite += sums[j] * 0 != 0;
  if (not_finite)
    return false;
  for (int64_t j = 0; j < count; j++)
    c[j] = p->overwrites ? alpha * sums[j] : alpha * sums[j] + beta * c[j];
  return true;
}

// One row of a thin product, straight from the operands, in the order in which b lies in memory.
static inline void NM_TYPED(nm_multiply_row)(const nm_product *p, int64_t batch, int64_t row) {
  const NM_ELEMENT beta = (NM_ELEMENT)p->beta;
  const NM_ELEMENT *restrict a = (const NM_ELEMENT *)p->a.at + nm_offset(p->a, batch, row, 0);
  const NM_ELEMENT *restrict b = (const NM_ELEMENT *)p->b.at + nm_offset(p->b, batch, 0, 0);
  NM_ELEMENT *restrict c = (NM_ELEMENT *)p->c.at + nm_offset(p->c, batch, row, 0);
  nm_span columns = nm_columns_in_part(p->c, (nm_span){row, row + 1}, (nm_span){0, p->columns});
  if (p->b.column_stride == 1 && p->columns >= 4 && p->depth && p->least_sum == 0)
    while (columns.begin < columns.end) {
      const int64_t count = nm_min(NM_TYPED(NM_THIN_COLUMNS), columns.end - columns.begin);
      if (!NM_TYPED(nm_add_rows)(p, a, b + columns.begin, c + columns.begin, count))
        break;
      columns.begin += count;
    }
  for (int64_t j = columns.begin; j < columns.end; j++) {
    const NM_ELEMENT sum =
        NM_TYPED(nm_dot)(a, p->a.column_stride, b + j * p->b.column_stride, p->b.row_stride, p->depth);
    const NM_ELEMENT scaled = NM_TYPED(nm_scaled_sum)(p, batch, row, j, (nm_span){0, p->depth}, sum);
    c[j] = p->overwrites ? scaled : scaled + beta * c[j];
  }
}

static inline void NM_TYPED(nm_multiply_rows)(nm_team team, const nm_product *p) {
  const nm_span own = nm_team_share(team, p->batches * p->rows);
  for (int64_t batch = own.begin / p->rows, first = batch * p->rows; first < own.end; batch++, first += p->rows)
    for (int64_t row = nm_max(own.begin - first, 0); row < nm_min(own.end - first, p->rows); row++)
      NM_TYPED(nm_multiply_row)(p, batch, row);
}

static inline void NM_TYPED(nm_multiply_share)(const nm_tile_env *env, nm_team team, nm_product p, char *work) {
  if (nm_product_is_thin(&p)) {
    NM_TYPED(nm_multiply_rows)(team, &p);
    return;
  }
  const nm_patches patches = nm_patches_for(&p, team.size, NM_KERNEL_COLUMNS);
  nm_team sharers = nm_team_of_one();
  nm_span batches = {0, p.batches};
  if (nm_threads_take_batches(env, p.rows, p.columns, p.batches)) {
    work += team.member * nm_team_bytes(env, p.rows, p.columns, p.depth);
    batches = nm_team_share(team, p.batches);
  } else if (nm_patches_serve(env, &p, patches)) {
    work += team.member * nm_team_bytes(env, patches.rows, patches.columns, p.depth);
    p = nm_patch_of(p, patches, team.member, sizeof(NM_ELEMENT));
  } else {
    sharers = team;
  }
  NM_TYPED(nm_multiply_batches)(env, sharers, &p, batches, work);
}

// The threads' results are added in their order, so a team of one size gives the same bits on every run.
static inline void NM_TYPED(nm_multiply_by_depth)(const nm_tile_env *env, nm_team team, const nm_product *p,
                                                  char *work) {
  const int64_t share_bytes = nm_depth_share_bytes(env, p->depth), bytes = sizeof(NM_ELEMENT);
  const nm_span depth = nm_team_share(team, p->depth), rows = nm_team_share(team, p->rows);
  char *const own_work = work + team.member * share_bytes;
  nm_product own = *p;
  own.a = nm_matrix_from(p->a, 0, depth.begin, bytes), own.b = nm_matrix_from(p->b, depth.begin, 0, bytes);
  own.depth = nm_span_length(depth), own.c.at = own_work, own.c.row_stride = p->columns, own.overwrites = true;
  NM_TYPED(nm_multiply_share)(env, nm_team_of_one(), own, own_work + NM_SMALL_RESULT_BYTES);
  nm_team_wait(team);
  for (int64_t row = rows.begin; row < rows.end; row++) {
    const nm_span columns = nm_columns_in_part(p->c, (nm_span){row, row + 1}, (nm_span){0, p->columns});
    NM_ELEMENT *c = (NM_ELEMENT *)p->c.at + nm_offset(p->c, 0, row, 0);
    for (int64_t j = columns.begin; j < columns.end; j++)
      c[j] = p->overwrites ? 0 : (NM_ELEMENT)p->beta * c[j];
    for (int member = 0; member < team.size; member++)
      for (int64_t j = columns.begin; j < columns.end; j++)
        c[j] += ((const NM_ELEMENT *)(work + member * share_bytes))[row * p->columns + j];
  }
}

// `work` has nm_product_work_bytes. With one unit in `env` no parallel region is opened.
static inline void NM_TYPED(nm_multiply)(const nm_tile_env *env, nm_product p, void *work) {
  if (!nm_product_settle(&p, NM_REAL_BYTES))
    return;
  if (nm_threads_for(env, nm_times(nm_times(p.rows, p.columns), nm_times(p.depth + NM_ELEMENT_POINTS, p.batches))) ==
      1) {
    NM_TYPED(nm_multiply_share)(env, nm_team_of_one(), p, work);
    return;
  }
#pragma omp parallel num_threads(env->units)
  {
    const nm_team team = nm_team_of_region();
    if (nm_threads_take_depth(&p, team.size))
      NM_TYPED(nm_multiply_by_depth)(env, team, &p, work);
    else
      NM_TYPED(nm_multiply_share)(env, team, p, work);
  }
}

#undef NM_LANES
#undef NM_REAL_BYTES
#undef NM_KERNEL_COLUMNS
#undef NM_ELEMENT
#undef NM_TYPED
