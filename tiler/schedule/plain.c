#include "tiler/schedule/plain.h"

#include "tiler/schedule/locality.h"
#include "tiler/targets/openmp/machine.h"

// Enough independent chains to hide the latency of a multiply-add, and few enough for the ways of a cache.
enum { INTERLEAVED_CHAINS = 8 };

static nt_level level_of(nt_level level, const nt_plan *plan) {
  return nt_level_only(level, nt_plan_statements(level.job, plan));
}

static nt_plan *loop_around(nt_job *job, const nt_plan *loop, nt_plan *body) {
  return nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_LOOP, .value = loop->value, .name = loop->name}, body);
}

// Swaps a sequential loop with the first one perfectly nested in it that no dependence crosses; NULL if there is none.
static nt_plan *hoist(nt_level level, const nt_plan *plan) {
  nt_plan *inner = plan->children.at[0];
  if (inner->kind != NT_PLAN_LOOP)
    return NULL;
  const nt_plan *outermost = nt_level_carries(level, inner->value) ? hoist(level, inner) : inner;
  return outermost ? loop_around(level.job, outermost, loop_around(level.job, plan, outermost->children.at[0])) : NULL;
}

// Splits a sequential loop between its components, if that gives one of them a parallel outer loop. NULL if not.
static nt_plan *parallelise(nt_level level, nt_plan *plan) {
  nt_job *job = level.job;
  const nt_components components = nt_find_components(job, nt_plan_statements(job, plan), level.open);
  nt_plans parts = {0};
  bool gains = false;
  NT_EACH (const nt_statements, component, components) {
    const nt_level own = nt_level_only(level, *component);
    nt_plan *part = nt_plan_restrict(job, plan, *component, NULL);
    nt_plan *parallel = nt_level_carries(own, part->value) ? hoist(own, part) : part;
    gains |= parallel && nt_plan_has_loop(parallel->children.at[0]);
    NT_PUSH(job, parts, parallel ? parallel : part);
  }
  return gains ? nt_plan_sequence(job, parts) : NULL;
}

static bool has_parallel_loop(nt_level level, const nt_plan *plan) {
  level = level_of(level, plan);
  if (plan->kind == NT_PLAN_LOOP && !nt_level_carries(level, plan->value))
    return true;
  if (plan->kind == NT_PLAN_LOOP)
    level = nt_level_inside(level, plan->value);
  NT_EACH (nt_plan *const, child, plan->children)
    if (has_parallel_loop(level, *child))
      return true;
  return false;
}

// Puts the loop around each run of statements. That is legal for a loop which no dependence crosses.
static nt_plan *sink(nt_job *job, const nt_plan *loop, nt_plan *plan) {
  if (!nt_plan_has_loop(plan))
    return loop_around(job, loop, plan);
  if (plan->kind == NT_PLAN_LOOP)
    return loop_around(job, plan, sink(job, loop, plan->children.at[0]));
  nt_plans children = {0};
  NT_EACH (nt_plan *const, child, plan->children)
    NT_PUSH(job, children, sink(job, loop, *child));
  return nt_plan_sequence(job, children);
}

nt_plan *nt_plan_sink_strips(nt_job *job, const nt_plan *loop, int size) {
  nt_plan *strips = nt_loop_over_tiles(job, loop, size);
  nt_plan strip = {.kind = NT_PLAN_TILE};
  NT_PUSH(job, strip.axes, (nt_axis){.value = loop->value, .tiles = strips});
  nt_plan *body = nt_plan_wrap(job, strip, sink(job, loop, loop->children.at[0]));
  return nt_loops_close(job, (nt_plans){&strips, 1}, body);
}

// Of a parallel loop around sequential ones, a strip goes innermost, for the vectors: a long one where it runs along
// rows, and otherwise a few iterations.
static nt_plan *interleave(nt_level level, nt_plan *plan) {
  return nt_plan_sink_strips(level.job, plan,
                             nt_strided_by(level, plan).count ? INTERLEAVED_CHAINS : NT_CPU_PREFETCHED_ROW);
}

// Whether a parallel loop serves the vectors better than any loop inside it.
static bool belongs_innermost(nt_level level, nt_plan *loop) {
  return !has_parallel_loop(nt_level_inside(level, loop->value), loop->children.at[0]) ||
         (!nt_strided_by(level, loop).count && !nt_plan_runs_along_memory(level, loop));
}

static bool has_long_loop(nt_level level, const nt_plan *plan) {
  const nt_statement *deepest = nt_deepest_statements(level.job, nt_plan_statements(level.job, plan)).at[0];
  return deepest->long_loops >> (level.outer.count + 1) != 0;
}

// isl puts a statement that follows a loop into that loop's last trip, under a test. This takes it out again.
static nt_plan *separate_shallow(nt_level level, nt_plan *plan) {
  nt_job *job = level.job;
  level = level_of(level, plan);
  if (plan->kind == NT_PLAN_LOOP && !nt_plan_has_loop(plan->children.at[0])) {
    const nt_statements statements = nt_plan_statements(job, plan);
    if (nt_deepest_statements(job, statements).count == statements.count)
      return plan;
    const nt_components components = nt_find_components(job, statements, level.open);
    nt_plans parts = {0};
    NT_EACH (const nt_statements, component, components)
      NT_PUSH(job, parts, nt_plan_restrict(job, plan, *component, &level));
    return nt_plan_sequence(job, parts);
  }
  if (plan->kind == NT_PLAN_LOOP)
    level = nt_level_inside(level, plan->value);
  NT_EACH (nt_plan *, child, plan->children)
    *child = separate_shallow(level, *child);
  plan->permutable = plan->permutable && plan->children.at[0]->kind == NT_PLAN_LOOP;
  return plan;
}

static nt_plan *arrange(nt_level level, nt_plan *plan, bool in_parallel) {
  level = level_of(level, plan);
  if (plan->kind == NT_PLAN_LOOP) {
    const bool is_parallel = !nt_level_carries(level, plan->value);
    nt_plan *better = is_parallel || in_parallel ? NULL : parallelise(level, plan);
    if (better)
      return arrange(level, better, false);
    const nt_level inside = nt_level_inside(level, plan->value);
    nt_plan *body = plan->children.at[0];
    if (is_parallel && nt_plan_has_loop(body) && has_long_loop(level, plan) && belongs_innermost(level, plan))
      return interleave(level, plan);
    level = inside;
    in_parallel |= is_parallel;
    plan->permutable = false;
  }
  NT_EACH (nt_plan *, child, plan->children)
    *child = arrange(level, *child, in_parallel);
  return plan;
}

nt_plan *nt_plain_arrange(nt_level level, nt_plan *plan) {
  return arrange(level, separate_shallow(level, plan), false);
}

static nt_values add_point_loops(nt_job *job, nt_values values, const nt_plan *plan, const nt_statement *statement) {
  if (plan->kind == NT_PLAN_LOOP && !plan->tile && !plan->is_split)
    values = nt_values_with(job, values, plan->value);
  NT_EACH (nt_plan *const, child, plan->children)
    if (nt_statements_find(nt_plan_statements(job, *child), statement) >= 0)
      return add_point_loops(job, values, *child, statement);
  return values;
}

nt_values nt_point_loops(nt_job *job, const nt_plan *plan, const nt_statement *statement) {
  return add_point_loops(job, (nt_values){0}, plan, statement);
}

// Whether every iteration of the loop has the same points inside it, once the loops around it are fixed.
static bool is_even(nt_level level, const nt_plan *plan, nt_statement *statement) {
  nt_job *job = level.job;
  isl_union_pw_aff *own = plan->tile ? plan->children.at[0]->axes.at[0].value : plan->value;
  const nt_values inner = nt_point_loops(job, plan, statement);
  nt_values values = nt_values_with(job, level.outer, own);
  NT_EACH (isl_union_pw_aff *const, value, inner)
    if (*value != own)
      values = nt_values_with(job, values, *value);
  isl_union_map *places = nt_values_map(job, values, nt_domain_of(job, (nt_statements){&statement, 1}));
  isl_union_set *range = nt_keep(job, isl_union_map_range(isl_union_map_copy(places)));
  isl_set *points = isl_union_set_extract_set(range, isl_space_set_alloc(job->isl, 0, values.count));
  points = nt_keep(job, isl_set_remove_divs(points));
  const int position = level.outer.count;
  isl_set *iterations = isl_set_eliminate(isl_set_copy(points), isl_dim_set, position + 1, values.count - position - 1);
  isl_set *product = isl_set_intersect(iterations, isl_set_eliminate(isl_set_copy(points), isl_dim_set, position, 1));
  return isl_set_is_subset(nt_keep(job, product), points) == isl_bool_true;
}

static bool is_short(nt_job *job, const nt_plan *loop) {
  const nt_statements statements = nt_plan_statements(job, loop);
  NT_EACH (nt_statement *const, statement, statements)
    if (nt_loops_in(job, loop->value, *statement) & (*statement)->long_loops)
      return false;
  return true;
}

// Lanes would gather and scatter the sums at every term.
static bool updates_across_rows(nt_level level, nt_plan *loop) {
  const nt_accesses strided = nt_strided_by(level, loop);
  NT_EACH (nt_access *const, write, strided)
    NT_EACH (nt_access *const, read, strided)
      if ((*write)->is_write && !(*read)->is_write &&
          isl_map_is_equal((*write)->relation, (*read)->relation) == isl_bool_true)
        return true;
  return false;
}

void nt_plain_share_out(nt_level level, nt_plan *plan) {
  if (plan->parallel) {
    const nt_statements deepest = nt_deepest_statements(level.job, nt_plan_statements(level.job, plan));
    bool even = true;
    for (int s = 0; s < deepest.count && plan->uneven && even; s++)
      even = is_even(level, plan, deepest.at[s]);
    plan->uneven &= !even;
    plan->serial_if_small = true;
  } else if (plan->vector && (is_short(level.job, plan) || updates_across_rows(level, plan))) {
    plan->vector = false;
  }
  if (plan->kind == NT_PLAN_LOOP)
    level.outer = nt_values_with(level.job, level.outer, plan->value);
  NT_EACH (nt_plan *const, child, plan->children)
    nt_plain_share_out(level, *child);
}
