// Plans for the CPU, after Pluto (Bondhugula et al., 2008): tile every band, run waves of tiles where no tile loop is
// parallel, and order each tile so that its innermost loop can use vectors.
#include "tiler/schedule/classic.h"
#include "tiler/schedule/locality.h"
#include "tiler/schedule/locals.h"
#include "tiler/schedule/plain.h"
#include "tiler/targets/openmp/machine.h"

enum { TILE = NT_CPU_CACHED_SIDE, DEEP_TILE = TILE / 2, GATHERED_TILE = TILE / 4, MAX_WAVE_LOOPS = 3 };

// Whether loop `index`, if it were innermost, would carry no dependence of a deepest statement on itself.
static bool is_free_innermost(nt_level level, nt_band band, int index) {
  const nt_statements deepest = nt_deepest_statements(level.job, nt_plan_statements(level.job, band.body));
  for (int s = 0; s < deepest.count; s++) {
    nt_level inside = nt_level_only(level, (nt_statements){deepest.at + s, 1});
    for (int i = 0; i < band.loops.count; i++)
      if (i != index)
        inside = nt_level_inside(inside, band.loops.at[i]->value);
    if (nt_level_carries(inside, band.loops.at[index]->value))
      return false;
  }
  return true;
}

// The loop with the best locality, among all or among those that are free as innermost; -1 if there is none.
static int best_loop(nt_level level, nt_band band, bool must_be_free) {
  int best = -1, best_score = 0;
  for (int i = 0; i < band.loops.count; i++) {
    const int score = nt_locality_of(level, band, i).score;
    if ((best < 0 || score >= best_score) && (!must_be_free || is_free_innermost(level, band, i))) {
      best = i;
      best_score = score;
    }
  }
  return best;
}

static nt_plans order_points(nt_level level, nt_band band) {
  nt_job *job = level.job;
  const int count = band.loops.count;
  if (nt_plan_has_loop(band.body))
    return band.loops;
  const int innermost = best_loop(level, band, true);
  if (innermost >= 0) {
    nt_plans order = nt_plans_without(job, band.loops, innermost);
    NT_PUSH(job, order, band.loops.at[innermost]);
    return order;
  }
  // Every loop is a chain of dependences, but the points of a diagonal are independent.
  nt_plans order = nt_plans_without(job, band.loops, count - 1);
  order.at[count - 2] = nt_loop_over_waves(job, (nt_plans){band.loops.at + count - 2, 2}, 2);
  NT_PUSH(job, order, band.loops.at[count - 2]);
  return order;
}

// Gives statements loops of their own as early as the dependences allow, so that inner loops hold no branches.
static nt_plan *distribute(nt_level level, nt_plans loops, nt_plan *body, bool ordered) {
  nt_job *job = level.job;
  if (!loops.count)
    return body;
  const nt_components parts = nt_find_components(job, nt_plan_statements(job, body), level.open);
  nt_plans nests = {0};
  for (int i = 0; i < parts.count; i++) {
    const nt_level own = nt_level_only(level, parts.at[i]);
    nt_plan *part = nt_plan_restrict(job, body, parts.at[i], NULL);
    const nt_plans order = ordered ? loops : order_points(own, (nt_band){loops, part});
    nt_plan *inner = distribute(nt_level_inside(own, order.at[0]->value), nt_plans_without(job, order, 0), part, true);
    NT_PUSH(job, nests, nt_band_build(job, (nt_plans){order.at, 1}, inner));
  }
  return nt_plan_sequence(job, nests);
}

static nt_plans tile_loops(nt_level level, nt_band band, const nt_options *options) {
  const int row = best_loop(level, band, false), innermost = best_loop(level, band, true);
  nt_plans tiles = {0};
  for (int i = 0; i < band.loops.count; i++) {
    int size = i == row ? NT_CPU_PREFETCHED_ROW : band.loops.count > 3 ? DEEP_TILE : TILE;
    if (i == innermost && nt_locality_of(level, band, i).strided.count)
      size = band.loops.count == 2 ? GATHERED_TILE : TILE;
    NT_PUSH(level.job, tiles, nt_loop_over_tiles(level.job, band.loops.at[i], nt_extent_or(&options->tile, i, size)));
  }
  return tiles;
}

static nt_plan *tile_band(nt_level level, nt_band band, const nt_options *options, bool in_parallel) {
  nt_job *job = level.job;
  const nt_plans tiles = tile_loops(level, band, options);
  const nt_indices parallel = nt_parallel_loops(level, band);
  nt_plans order = {0};
  if (!parallel.count && !in_parallel)
    NT_PUSH(job, order, nt_loop_over_waves(job, tiles, tiles.count < MAX_WAVE_LOOPS ? tiles.count : MAX_WAVE_LOOPS));
  // In a wave the second loop goes first: the first is often time, which may have a single tile.
  const int first = parallel.count ? parallel.at[0] : order.count;
  NT_PUSH(job, order, tiles.at[first]);
  nt_plan tile = {.kind = NT_PLAN_TILE};
  nt_level in_tile = level;
  for (int i = 0; i < tiles.count; i++) {
    if (i != first)
      NT_PUSH(job, order, tiles.at[i]);
    NT_PUSH(job, tile.axes, (nt_axis){.value = band.loops.at[i]->value, .tiles = tiles.at[i]});
    in_tile = nt_level_inside(in_tile, tiles.at[i]->value);
  }
  in_tile.outer = level.outer; // locality is judged away from the tile's edges
  nt_plan *points = distribute(in_tile, band.loops, band.body, false);
  return nt_loops_close(job, order, nt_plan_wrap(job, tile, points));
}

static nt_plan *tile_bands(nt_level level, nt_plan *plan, const nt_options *options, bool in_parallel) {
  nt_job *job = level.job;
  level = nt_level_only(level, nt_plan_statements(job, plan));
  const nt_band band = nt_band_at(job, plan);
  if (band.loops.count > 1)
    return tile_band(level, band, options, in_parallel);
  if (plan->kind == NT_PLAN_LOOP) {
    in_parallel |= !nt_level_carries(level, plan->value);
    level = nt_level_inside(level, plan->value);
  }
  for (int i = 0; i < plan->children.count; i++)
    plan->children.at[i] = tile_bands(level, plan->children.at[i], options, in_parallel);
  return plan;
}

static bool is_rectangular(nt_job *job, const nt_plan *plan) {
  const nt_statements statements = nt_plan_statements(job, plan);
  bool rectangular = true;
  for (int s = 0; s < statements.count; s++)
    rectangular &= isl_set_is_box(statements.at[s]->domain) == isl_bool_true;
  return rectangular;
}

// Threads take the outermost parallel loop of each nest, and vectors the innermost.
static void assign_loops(nt_level level, nt_plan *plan, bool in_parallel, bool in_wave) {
  level = nt_level_only(level, nt_plan_statements(level.job, plan));
  if (plan->kind == NT_PLAN_LOOP) {
    const bool innermost = !nt_plan_has_loop(plan->children.at[0]);
    const bool independent = (innermost || !in_parallel) && !nt_level_carries(level, plan->value);
    plan->parallel = independent && !in_parallel;
    plan->vector = independent && innermost;
    plan->uneven = plan->parallel && !innermost && (in_wave ? plan->tile > 0 : !is_rectangular(level.job, plan));
    nt_plan *inner = plan->children.at[0];
    level = nt_level_inside(level, plan->value);
    if (plan->parallel && inner->tile)
      inner->collapsible = !nt_level_carries(level, inner->value);
  }
  for (int i = 0; i < plan->children.count; i++)
    assign_loops(level, plan->children.at[i], in_parallel || plan->parallel, in_wave || plan->wavefront);
}

static bool deepest_are_parallel(nt_level level, nt_plan *plan, bool waves) {
  if (plan->kind != NT_PLAN_SEQUENCE)
    return nt_plan_has_parallelism(level, plan, waves);
  const nt_plans deepest = nt_deepest_children(level.job, plan);
  bool parallel = true;
  NT_EACH (nt_plan *const, child, deepest)
    parallel &= nt_plan_has_parallelism(level, *child, waves);
  return parallel;
}

// For these, such as a 3-D stencil in place, isl mixes all the counters, and the tiles' bounds take seconds to write.
static bool is_deep_wavefront(nt_level level, nt_plan *plan, nt_statements statements) {
  const nt_band band = nt_band_at(level.job, plan);
  return statements.count == 1 && band.loops.count > MAX_WAVE_LOOPS &&
         !nt_parallel_loops(nt_level_only(level, statements), band).count;
}

static nt_plan *tiled_plan(nt_level top, nt_statements statements, const nt_options *options) {
  nt_plan *plan = nt_plan_compute(top, statements, false);
  if (is_deep_wavefront(top, plan, statements)) {
    nt_plan *simpler = nt_plan_skewed(top, statements);
    plan = simpler ? simpler : plan;
  }
  if (!deepest_are_parallel(top, plan, true)) {
    nt_plan *other = nt_plan_compute(top, statements, true);
    plan = deepest_are_parallel(top, other, true) ? other : plan;
  }
  plan = tile_bands(top, plan, options, false);
  assign_loops(top, plan, false, false);
  return plan;
}

static bool is_parallel_along_memory(nt_level top, nt_plan *plan) {
  return deepest_are_parallel(top, plan, false) && nt_plan_runs_along_memory(top, plan);
}

// Tries each loop of isl's outer band as the outermost. So a factorisation by rows becomes one by columns.
static nt_plan *with_another_outer_loop(nt_level top, nt_statements statements) {
  const nt_band band = nt_band_at(top.job, nt_plan_compute(top, statements, false));
  for (int i = 0; band.loops.count > 2 && i < band.loops.count; i++) {
    nt_plan *inner = nt_plan_compute(nt_level_inside(top, band.loops.at[i]->value), statements, true);
    nt_plan *plan = nt_band_build(top.job, (nt_plans){band.loops.at + i, 1}, inner);
    if (is_parallel_along_memory(top, plan))
      return plan;
  }
  return NULL;
}

// For a source with no parallel loop. NULL where threads would gain less than the walk across memory costs.
static nt_plan *reordered_for_threads(nt_level top, nt_statements statements) {
  nt_job *job = top.job;
  nt_plan *split = nt_plan_split_at_pivots(top, nt_plan_source(job, top.scop, statements));
  if (is_parallel_along_memory(top, split))
    return split;
  nt_plan *plan = nt_plan_compute(top, statements, true);
  if (!is_parallel_along_memory(top, plan)) {
    nt_plan *other = with_another_outer_loop(top, statements);
    const bool has_outer_parallel_loop =
        __builtin_popcount(nt_deepest_statements(job, statements).at[0]->long_loops) > 2;
    if (!other && !(has_outer_parallel_loop && deepest_are_parallel(top, plan, false)))
      return NULL;
    plan = other ? other : plan;
  }
  return nt_plain_arrange(top, plan);
}

static nt_plan *plain_plan(nt_level top, nt_statements statements) {
  nt_plan *plan = nt_plain_arrange(top, nt_plan_source(top.job, top.scop, statements));
  nt_plan *other = deepest_are_parallel(top, plan, false) ? NULL : reordered_for_threads(top, statements);
  plan = other ? other : plan;
  assign_loops(top, plan, false, false);
  return plan;
}

// Whether the statement runs on threads, and on vectors that lie along memory.
static bool runs_on_vectors(nt_level level, nt_plan *plan, nt_statement *statement, bool on_threads) {
  nt_job *job = level.job;
  on_threads |= plan->parallel;
  if (plan->vector) {
    nt_plan *own = nt_plan_restrict(job, plan->children.at[0], (nt_statements){&statement, 1}, NULL);
    return on_threads && !nt_locality_of(level, (nt_band){{&plan, 1}, own}, 0).strided.count;
  }
  if (plan->kind == NT_PLAN_LOOP && !plan->tile)
    level.outer = nt_values_with(job, level.outer, plan->value);
  NT_EACH (nt_plan *const, child, plan->children)
    if (nt_statements_find(nt_plan_statements(job, *child), statement) >= 0)
      return runs_on_vectors(level, *child, statement, on_threads);
  return false;
}

static bool deepest_run_on_vectors(nt_level top, nt_plan *plan, nt_statements statements) {
  const nt_statements deepest = nt_deepest_statements(top.job, statements);
  NT_EACH (nt_statement *const, statement, deepest)
    if (!runs_on_vectors(top, plan, *statement, false))
      return false;
  return true;
}

// Vectors gain more than tiles, so `tuned` takes the plain plan if only that one has them.
nt_plan *nt_plan_for_openmp(const nt_scop *scop, nt_statements statements, const nt_options *options) {
  const nt_level top = nt_level_top(scop);
  nt_plan *plan = options->schedule == NT_PLAIN ? NULL : tiled_plan(top, statements, options);
  if (!plan ||
      (options->schedule == NT_TUNED && !nt_job_failed(scop->job) && !deepest_run_on_vectors(top, plan, statements))) {
    nt_plan *plain = plain_plan(top, statements);
    if (!plan || deepest_run_on_vectors(top, plain, statements)) {
      nt_plain_share_out(top, plain);
      plan = plain;
    }
  }
  nt_plan_find_locals(top, plan);
  return plan;
}
