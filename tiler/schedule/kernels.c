// Shapes one band into a kernel: its tiles go to blocks and the points of a tile to threads. Every loop inside a tile
// is run by the whole block in step, so a barrier may stand between any two of its statements.
#include "tiler/schedule/classic.h"
#include "tiler/schedule/locality.h"
#include "tiler/targets/cuda/machine.h"

enum { MAX_AXES = 3, WARP = NT_GPU_WARP, BLOCK = 8 * WARP, SKEWED_TILE = WARP / 2, WAVE_TILE = WARP };

// For kernels of one, two and three axes, outermost first.
typedef struct shape {
  int tile[MAX_AXES], threads[MAX_AXES];
  int stage, helpers;
} shape;

// A point per thread.
static const shape plain_shapes[] = {
    {{BLOCK}, {BLOCK}, 0, 0}, {{8, WARP}, {8, WARP}, 0, 0}, {{2, 4, WARP}, {2, 4, WARP}, 0, 0}};
// No loop inside: long rows for the memory, and four rows a thread, which share their loads.
static const shape map_shapes[] = {
    {{BLOCK}, {BLOCK}, 0, 0}, {{16, 2 * WARP}, {4, 2 * WARP}, 0, 0}, {{4, 4, 2 * WARP}, {1, 4, 2 * WARP}, 0, 0}};
// Loops inside: 4 x 4 results in registers. With a single axis there are too few threads to keep the memory busy, so
// blocks are narrow and further warps fetch for them.
static const shape looping_shapes[] = {
    {{WARP}, {WARP}, 2 * WARP, 3}, {{64, 64}, {16, 16}, 16, 0}, {{1, 64, 64}, {1, 16, 16}, 16, 0}};

static const int default_grids[][MAX_AXES] = {{32768}, {256, 256}, {128, 128, 16}};

static void request_blocks(nt_plans loops, const nt_options *options) {
  for (int i = 0; i < loops.count && loops.count <= MAX_AXES; i++) {
    const int request = nt_extent_or(&options->grid, i, default_grids[loops.count - 1][i]);
    loops.at[i]->parallel = true;
    loops.at[i]->grid = i + 1 < loops.count && request > NT_GPU_GRID_YZ ? NT_GPU_GRID_YZ : request;
  }
}

static nt_axis axis_of(const nt_plan *loop, const nt_plan *tiles, int threads) {
  return (nt_axis){loop->value, loop->name, tiles, threads < tiles->tile ? threads : tiles->tile};
}

// Moves the loop with the best locality to the end, where it becomes threadIdx.x, and gives its strided accesses.
static nt_accesses put_coalesced_last(nt_level level, nt_band band, nt_indices loops) {
  nt_locality best = {0};
  int position = 0;
  for (int i = 0; i < loops.count; i++) {
    const nt_locality locality = nt_locality_of(level, band, loops.at[i]);
    if (i == 0 || locality.score >= best.score) {
      best = locality;
      position = i;
    }
  }
  for (; position + 1 < loops.count; position++) {
    const int moved = loops.at[position];
    loops.at[position] = loops.at[position + 1];
    loops.at[position + 1] = moved;
  }
  return best.strided;
}

typedef struct staging {
  const nt_options *options;
  int first_dimension; // in --tile
  int size;            // 0: no tiles
} staging;

// The sequential work of one thread. Statements that need not share a loop get their own, so that one that only sets
// up or finishes a sum leaves the sum's loop.
static nt_plan *stage_loops(nt_level level, nt_plan *plan, staging how) {
  nt_job *job = level.job;
  if (!nt_plan_has_loop(plan))
    return plan;
  const nt_components parts = nt_find_components(job, nt_plan_statements(job, plan), level.open);
  nt_plans phases = {0};
  for (int i = 0; i < parts.count; i++) {
    nt_plan *phase = nt_plan_restrict(job, plan, parts.at[i], &level);
    const nt_band band = nt_band_at(job, phase);
    nt_plan stage = {.kind = NT_PLAN_STAGE};
    nt_plans tiles = {0};
    for (int k = 0; how.size && k < band.loops.count; k++) {
      const int size = nt_extent_or(&how.options->tile, how.first_dimension + k, how.size);
      NT_PUSH(job, tiles, nt_loop_over_tiles(job, band.loops.at[k], size));
      NT_PUSH(job, stage.axes, axis_of(band.loops.at[k], tiles.at[k], 1));
    }
    NT_PUSH(job, phases, tiles.count ? nt_loops_close(job, tiles, nt_plan_wrap(job, stage, phase)) : phase);
  }
  return nt_plan_sequence(job, phases);
}

nt_plan *nt_plan_parallel_kernel(nt_level level, nt_band band, const nt_options *options) {
  nt_job *job = level.job;
  const bool plain = options->schedule == NT_PLAIN;
  nt_indices parallel = nt_parallel_loops(level, band);
  nt_plan kernel = {.kind = NT_PLAN_KERNEL, .promotes = !plain, .strided = put_coalesced_last(level, band, parallel)};
  if (parallel.count > MAX_AXES)
    parallel = (nt_indices){parallel.at + parallel.count - MAX_AXES, MAX_AXES};
  nt_plans inner = {0};
  for (int i = 0; i < band.loops.count; i++) {
    bool mapped = false;
    for (int k = 0; k < parallel.count; k++)
      mapped |= parallel.at[k] == i;
    if (!mapped)
      NT_PUSH(job, inner, band.loops.at[i]);
  }
  nt_plan *body = nt_band_build(job, inner, band.body);
  const shape *shapes = plain ? plain_shapes : nt_plan_has_loop(body) ? looping_shapes : map_shapes;
  const shape *chosen = &shapes[parallel.count - 1];
  kernel.helpers = chosen->helpers;

  nt_plans tiles = {0};
  for (int i = 0; i < parallel.count; i++) {
    const nt_plan *loop = band.loops.at[parallel.at[i]];
    NT_PUSH(job, tiles, nt_loop_over_tiles(job, loop, nt_extent_or(&options->tile, i, chosen->tile[i])));
    NT_PUSH(job, kernel.axes, axis_of(loop, tiles.at[i], chosen->threads[i]));
    level = nt_level_inside(level, loop->value);
  }
  request_blocks(tiles, options);
  body = stage_loops(level, body, (staging){options, parallel.count, chosen->stage});
  nt_plan *tile = nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_TILE, .axes = kernel.axes}, body);
  return nt_plan_wrap(job, kernel, nt_loops_close(job, tiles, tile));
}

// The statements in an order that leaves all the band's loops parallel once `step` is fixed, or NULL.
static nt_plan *order_step(nt_level in_tile, nt_band band, const nt_plan *step) {
  nt_job *job = in_tile.job;
  const nt_level in_step = nt_level_inside(in_tile, step->value);
  const nt_components parts = nt_find_components(job, nt_plan_statements(job, band.body), in_step.open);
  nt_plans order = {0};
  for (int i = 0; i < parts.count; i++) {
    const nt_band part = {band.loops, nt_plan_restrict(job, band.body, parts.at[i], NULL)};
    if (nt_parallel_loops(in_step, part).count < band.loops.count)
      return NULL;
    NT_PUSH(job, order, part.body);
  }
  return nt_plan_wrap(
      job, (nt_plan){.kind = NT_PLAN_LOOP, .value = step->value, .name = step->name, .wavefront = step->wavefront},
      nt_plan_sequence(job, order));
}

nt_plan *nt_plan_wavefront_kernel(nt_level level, nt_band band, const nt_options *options) {
  nt_job *job = level.job;
  const int count = band.loops.count;
  const bool narrow = count == MAX_AXES && nt_plan_is_skewed(job, band.loops.at[0]); // its box must fit shared memory
  nt_plan kernel = {.kind = NT_PLAN_KERNEL, .promotes = true, .threads_exchange = true}, tile = {.kind = NT_PLAN_TILE};
  nt_plans tiles = {0};
  nt_level in_tile = level;
  for (int i = 0; i < count; i++) {
    const int size = nt_extent_or(&options->tile, i, narrow ? SKEWED_TILE : WAVE_TILE);
    NT_PUSH(job, tiles, nt_loop_over_tiles(job, band.loops.at[i], size));
    NT_PUSH(job, tile.axes, axis_of(band.loops.at[i], tiles.at[i], 1));
    in_tile = nt_level_inside(in_tile, tiles.at[i]->value);
  }
  request_blocks((nt_plans){tiles.at, count - 1}, options); // the wave then settles the last one

  // A tile steps along one of its own loops if that frees the others, and else along their sum, which always does.
  int stepped = 0;
  nt_plan *steps = NULL;
  while (stepped < count && !(steps = order_step(in_tile, band, band.loops.at[stepped])))
    stepped++;
  nt_indices spread = {0};
  for (int i = 0; i < count; i++)
    if (i != (steps ? stepped : 0))
      NT_PUSH(job, spread, i);
  if (steps)
    put_coalesced_last(level, band, spread);
  else
    steps = order_step(in_tile, band, nt_loop_over_waves(job, band.loops, count));
  for (int i = 0; i < spread.count; i++) {
    const int threads = narrow ? SKEWED_TILE : i + 1 < spread.count ? BLOCK / WAVE_TILE : WAVE_TILE;
    NT_PUSH(job, kernel.axes, axis_of(band.loops.at[spread.at[i]], tiles.at[spread.at[i]], threads));
  }
  nt_plan *waves = nt_loop_over_waves(job, tiles, count);
  nt_plan *body = nt_loops_close(job, tiles, nt_plan_wrap(job, tile, steps ? steps : band.body));
  return nt_plan_wrap(job, *waves, nt_plan_wrap(job, kernel, body));
}
