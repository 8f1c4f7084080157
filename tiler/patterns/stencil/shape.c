// Chooses how many steps a GPU's tile carries, and its shape. More steps save passes over memory; they also widen the
// overlap, and leave registers only for a smaller tile.
#include "tiler/patterns/stencil/pipeline.h"

#include <math.h>
#include <stdlib.h>

enum {
  MAX_KEPT_WORDS = NT_GPU_THREAD_REGISTERS / 2, // past this the rest spills
  MAX_DIRECT_BYTES = 24,                        // as in nm_writer
  MAX_SLOTS = 32,                               // as in nm_area
  MAX_STAGES = 40,                              // these two bound the size of the code
  MAX_UNROLLED_WORK = 1000,
};

static int bytes_of(const nt_stencil *stencil, int field) {
  return stencil->fields.at[field].array->type->bytes;
}

static int words_of(const nt_stencil *stencil, int field) {
  return (bytes_of(stencil, field) + NT_GPU_WORD_BYTES - 1) / NT_GPU_WORD_BYTES;
}

static double arithmetic_of(const nt_expr *expr) {
  if (expr->kind == NT_ACCESS)
    return 0;
  const bool slow = expr->kind == NT_CALL || (expr->kind == NT_BINARY && nt_is_one_of(expr->text, "/ %"));
  double cost = slow ? NT_GPU_SLOW_OPERATION_COST : expr->operands.count > 1;
  if (expr->type->bytes <= NT_GPU_WORD_BYTES)
    cost /= NT_GPU_FLOAT_SPEED;
  for (int i = 0; i < expr->operands.count; i++)
    cost += arithmetic_of(expr->operands.at[i]);
  return cost;
}

// Of one step, for one thread. Each word that it trades with a neighbour counts as an operation.
static double work_of(const nt_stencil *stencil, const nt_tile_shape *shape) {
  const int rows = shape->cells[NT_Y], columns = shape->cells[NT_X];
  double work = 0;
  NT_EACH (const nt_sweep, sweep, stencil->sweeps) {
    work += arithmetic_of(sweep->value) * rows * columns;
    NT_EACH (const nt_name, name, sweep->names)
      work += arithmetic_of(name->value) * rows * columns;
    const nt_slices slices = nt_slices_of(stencil->job, sweep);
    NT_EACH (const nt_slice, s, slices) {
      const int more_rows = s->before[NT_Y] + s->after[NT_Y], more_columns = s->before[NT_X] + s->after[NT_X];
      work += words_of(stencil, s->field) * (more_rows * columns + more_columns * (rows + s->corners * more_rows));
    }
  }
  return work;
}

// The share of a tile that is not overlap.
static double yield_of(const nt_tile_shape *shape) {
  const nt_pipeline *p = &shape->pipeline;
  const double height = nt_tile_height(shape), width = nt_tile_width(shape);
  if (shape->planes)
    return 1;
  return fmax(0, 1 - (p->before[NT_Y] + p->after[NT_Y]) / height) *
         fmax(0, 1 - (p->before[NT_X] + p->after[NT_X]) / width);
}

bool nt_tile_shares_planes(const nt_tile_shape *shape, int field) {
  return shape->planes && shape->pipeline.versions.at[field].wide_depth;
}

// The bytes of a field's ring of planes.
static int ring_bytes(const nt_stencil *stencil, const nt_tile_shape *shape, int field) {
  const nt_version *loaded = &shape->pipeline.versions.at[field];
  return (loaded->before[NT_Y] + nt_tile_height(shape) + loaded->after[NT_Y]) *
         (loaded->before[NT_X] + nt_tile_width(shape) + loaded->after[NT_X]) * (loaded->wide_depth + shape->ahead) *
         bytes_of(stencil, field);
}

static bool fits(const nt_stencil *stencil, const nt_tile_shape *shape) {
  const nt_pipeline *p = &shape->pipeline;
  const int cells = shape->cells[NT_Y] * shape->cells[NT_X], threads = NT_GPU_WARP * shape->warps;
  int kept = 0, passing = 0, planes = 0,
      shared = 2 * !shape->planes * p->shared_rows * shape->cells[NT_X] * (int)sizeof(double);
  NT_EACH (const nt_version, version, p->versions)
    kept += version->field < 0 ? 2 : (version->depth - 1) * words_of(stencil, version->field) * cells;
  // Each input has a ring to be read through. An output with long runs may have a table to be written through.
  for (int i = 0; i < p->inputs.count + p->outputs.count; i++) {
    const bool reads = i < p->inputs.count;
    const nt_members members = reads ? p->inputs.at[i] : p->outputs.at[i - p->inputs.count];
    const int bytes = bytes_of(stencil, members.at[0]) * members.count;
    const int tables = reads ? (shape->ahead ? shape->ahead : 1) : shape->cells[NT_X] * bytes > MAX_DIRECT_BYTES;
    if (cells * members.count > MAX_SLOTS)
      return false;
    passing += words_of(stencil, members.at[0]) * members.count * cells;
    if (reads && nt_tile_shares_planes(shape, members.at[0]))
      planes += ring_bytes(stencil, shape, members.at[0]);
    else
      shared += tables * bytes * cells;
  }
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    for (int i = 0; i < sweep->taps.count && !shape->planes; i++)
      if (abs(sweep->taps.at[i].offset[NT_Y]) > shape->cells[NT_Y])
        return false;
  return kept <= MAX_KEPT_WORDS && passing <= MAX_KEPT_WORDS && planes + shared * threads <= NT_GPU_SHARED_BYTES;
}

// Of a field that is not carried, a pass reads only the boundary, and only the last pass writes it.
static int bytes_read(const nt_stencil *stencil, int f) {
  const nt_field *field = &stencil->fields.at[f];
  return field->carried || (field->loaded && !field->written) ? bytes_of(stencil, f) : 0;
}

static int bytes_written(const nt_stencil *stencil, int f) {
  const nt_field *field = &stencil->fields.at[f];
  return field->carried || (field->written && !field->local && !stencil->iterated) ? bytes_of(stencil, f) : 0;
}

// Memory and arithmetic overlap, but not fully.
static void set_costs(const nt_stencil *stencil, nt_tile_shape *shape) {
  const nt_pipeline *p = &shape->pipeline;
  int bytes = 0, depth = 1, uniform_guards = 0, guards = p->steps * stencil->sweeps.count;
  for (int f = 0; f < stencil->fields.count; f++)
    bytes += bytes_read(stencil, f) + bytes_written(stencil, f);
  for (int v = 0; v < p->versions.count; v++) {
    const nt_version *version = &p->versions.at[v];
    guards += version->sweep < 0 && stencil->fields.at[v].loaded;
    if (version->sweep >= 0 || !stencil->iterated)
      nt_raise(&depth, version->depth);
  }
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps)
      *(tap->uniform ? &uniform_guards : &guards) += tap->field < 0 ? p->steps : 0;
  const double work = p->steps * work_of(stencil, shape);
  shape->iteration_cost =
      hypot(work, NT_GPU_BYTE_COST * bytes * shape->cells[NT_Y] * shape->cells[NT_X] * yield_of(shape));
  shape->edge_iteration_cost =
      shape->iteration_cost + uniform_guards + NT_GPU_GUARD_COST * guards * shape->cells[NT_Y] * shape->cells[NT_X];
  shape->group = work * depth <= MAX_UNROLLED_WORK && !shape->planes ? depth : 1;
}

static int plain_bytes_of(const nt_stencil *stencil, const nt_sweep *sweep) {
  const int element = nt_sweep_type(stencil, sweep)->bytes;
  int bytes = sweep->field < 0 ? 0 : element;
  for (int f = 0; f < stencil->fields.count; f++) {
    bool read = false;
    for (int i = 0; i < sweep->taps.count; i++)
      read |= sweep->taps.at[i].field == f;
    bytes += read * bytes_of(stencil, f);
  }
  if (sweep->taps.count > NT_GPU_HIDDEN_LOADS)
    bytes += (sweep->taps.count - NT_GPU_HIDDEN_LOADS) * element / NT_GPU_CACHE_SPEED;
  bytes += sweep->names.count * element; // `plain` may keep such scalars in memory
  nt_raise(&bytes, NT_GPU_THREAD_BYTES);
  return stencil->rank == NT_AXES ? bytes * 3 / 2 : bytes; // the caches catch fewer of the neighbours
}

nt_plain_cost nt_stencil_plain_cost(const nt_stencil *stencil) {
  nt_plain_cost cost = {0};
  const nt_sweep *previous = NULL;
  NT_EACH (const nt_sweep, sweep, stencil->sweeps) {
    const int level = stencil->time_level + 1;
    cost.launches += !previous || sweep->phase != previous->phase ||
                     sweep->statement->loop[level] != previous->statement->loop[level];
    cost.point_bytes += sweep->place->thin ? 0 : plain_bytes_of(stencil, sweep);
    previous = sweep;
  }
  return cost;
}

// Long runs of cells are odd, which avoids bank conflicts.
static const struct form {
  int rank, rows, columns;
} forms[] = {{1, 1, 31}, {1, 1, 15}, {1, 1, 7}, {1, 1, 3}, {2, 1, 7}, {2, 1, 5}, {2, 1, 4}, {2, 1, 3}, {2, 1, 2},
             {2, 1, 1},  {3, 4, 4},  {3, 6, 2}, {3, 4, 2}, {3, 3, 2}, {3, 2, 2}, {3, 4, 1}, {3, 3, 1}, {3, 2, 1}};

// A fetch is under way for one iteration less than it is ahead. Narrow rows need more of them in flight to keep memory
// busy.
static int iterations_ahead(const nt_stencil *stencil, const struct form *form) {
  int bytes = 0;
  for (int f = 0; f < stencil->fields.count; f++)
    bytes += bytes_read(stencil, f) * form->columns;
  return form->rank == 2 ? (bytes <= NT_GPU_BYTES_AHEAD ? 4 : 2) : form->rank == 3;
}

// Whether all neighbours within a layer are read from arrays that do not change in the pass, and not interleaved.
static bool is_one_stage(const nt_stencil *stencil, const nt_pipeline *p) {
  NT_EACH (const nt_version, version, p->versions) {
    if (!version->wide_depth)
      continue;
    const nt_field *field = &stencil->fields.at[version->field];
    if (version->sweep >= 0 || (field->written && !field->carried) || nt_field_stride(field) > 1)
      return false;
  }
  return true;
}

// The widest that fits; its pipeline has no steps if there is none. Many small blocks hide the latency best, so it
// leaves each thread few registers.
static nt_tile_shape shape_with_planes(const nt_stencil *stencil) {
  enum { WARPS_ALONG_Y = 4, ROWS = 2, OTHER_WORDS = 40, MOST_WARPS = 32 };
  nt_tile_shape shape = {{.steps = 1}, .cells = {1, ROWS, 1}, .ahead = 2, .planes = true, .yield = 1};
  nt_pipeline_build(stencil, &shape.pipeline);
  if (stencil->iterated || !shape.pipeline.shared_rows || !is_one_stage(stencil, &shape.pipeline))
    return (nt_tile_shape){0};
  int words = OTHER_WORDS;
  NT_EACH (const nt_version, version, shape.pipeline.versions)
    words += version->field < 0 ? 2 : version->depth * words_of(stencil, version->field) * ROWS;
  const int warps = NT_GPU_REGISTERS / NT_GPU_WARP / words;
  for (shape.abreast = 2; shape.abreast; shape.abreast--) {
    shape.warps = WARPS_ALONG_Y * shape.abreast;
    shape.resident = ((warps < MOST_WARPS ? warps : MOST_WARPS) + shape.warps / 2) / shape.warps;
    if (shape.resident && fits(stencil, &shape)) {
      set_costs(stencil, &shape);
      return shape;
    }
  }
  return (nt_tile_shape){0};
}

nt_tile_shape nt_choose_tile_shape(const nt_stencil *stencil) {
  static const int warps[] = {[1] = 1, [2] = 1, [3] = NT_RESIDENT_WARPS};
  const double least_yield = 0.4;
  const double least_gain = 1.03; // of a further step, which makes for more code and a longer last pass
  nt_tile_shape best = shape_with_planes(stencil);
  if (best.planes)
    return best;
  double best_speed = 0;
  for (int steps = 1; steps == 1 || (stencil->iterated && steps * stencil->sweeps.count <= MAX_STAGES); steps++) {
    nt_pipeline pipeline = {.steps = steps};
    nt_pipeline_build(stencil, &pipeline);
    // Layers that do not depend on each other along Y are so many grids of two dimensions.
    const int rank = stencil->rank == NT_AXES && !pipeline.shared_rows ? 2 : stencil->rank;
    for (const struct form *form = forms; form < forms + sizeof forms / sizeof *forms; form++) {
      nt_tile_shape shape = {pipeline,
                             warps[form->rank],
                             {1, form->rows, form->columns},
                             .ahead = iterations_ahead(stencil, form),
                             .abreast = 1,
                             .resident = NT_RESIDENT_WARPS / warps[form->rank]};
      if (form->rank != rank || !fits(stencil, &shape) || yield_of(&shape) < least_yield)
        continue;
      shape.yield = yield_of(&shape);
      set_costs(stencil, &shape);
      const double speed = steps * form->rows * form->columns * yield_of(&shape) / shape.iteration_cost;
      if (speed > best_speed * (steps > best.pipeline.steps ? least_gain : 1)) {
        best = shape;
        best_speed = speed;
      }
    }
  }
  return best;
}
