// A point keeps the source's order, with two exceptions. An innermost loop may reorder its totals. And a parallel loop
// that runs along memory goes innermost, a strip at a time, if the loops inside it do not.
#include "tiler/patterns/reduction/lanes.h"

#include "tiler/patterns/contraction/contraction.h"
#include "tiler/schedule/plain.h"

#include <stdlib.h>

enum { STRIP = 128, MOST_UNROLLED_STATEMENTS = 640 }; // more take the compiler many seconds

static long stride_of(const nt_access *access, int level) {
  const nt_variable *array = access->variable;
  const nt_motion motion = array->dimensions.count ? nt_motion_of(access, level) : NT_STAYS;
  if (motion == NT_STAYS)
    return 0;
  const int last = array->extents.count - 1;
  if (!nt_access_is_linear(access)) { // a quotient or a clamp takes turns between a few runs
    isl_pw_aff *subscript = isl_pw_multi_aff_get_pw_aff(access->index, last);
    const bool runs = isl_pw_aff_involves_dims(subscript, isl_dim_in, level, 1) == isl_bool_true;
    isl_pw_aff_free(subscript);
    return runs || motion == NT_ALONG_MEMORY ? NT_MOST_INTERLEAVED : NT_FAR;
  }
  long stride = 0, pitch = 1;
  for (int d = last; d > last - array->dimensions.count && d >= 0; d--) {
    const long step = labs(nt_subscript_step(access, d, level));
    stride += (step < NT_FAR ? step : NT_FAR) * pitch;
    pitch *= nt_largest_value(array->extents.at[d], NT_FAR);
    pitch = pitch < NT_FAR ? pitch : NT_FAR;
  }
  return stride < NT_FAR ? stride : NT_FAR;
}

long nt_widest_stride(nt_job *job, nt_statements statements, int level) {
  const nt_statements deepest = nt_deepest_statements(job, statements);
  long widest = 0;
  NT_EACH (nt_statement *const, statement, deepest)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const long stride = stride_of(*access, level);
      widest = stride > widest ? stride : widest;
    }
  return widest;
}

bool nt_suits_lanes(nt_job *job, nt_statements statements, int level) {
  const long stride = nt_widest_stride(job, statements, level);
  if (!stride || stride > NT_MOST_INTERLEAVED)
    return false;
  const nt_statement *deepest = nt_deepest_statements(job, statements).at[0];
  const long length = nt_loop_length(job, deepest, level);
  return length >= NT_FEWEST_LANES && nt_length_if_innermost(job, deepest, level) >= length;
}

// Adding up the lanes of a short floating-point sum costs more than its terms. Narrow integers have instructions for
// it. A window that slides by one element needs no such step if the lanes take its results.
bool nt_has_lanes_inside(nt_job *job, nt_statements statements, int level) {
  const nt_statement *deepest = nt_deepest_statements(job, statements).at[0];
  const int innermost = deepest->depth - 1;
  if (innermost <= level || !nt_suits_lanes(job, statements, innermost))
    return false;
  const bool sums = nt_motion_of(deepest->write, innermost) == NT_STAYS;
  const long length = nt_loop_length(job, deepest, innermost);
  if (!sums || !deepest->write->variable->type->floating)
    return !sums || length >= NT_SHORT_LOOP;
  const bool slides = nt_long_loops(statements) >> level & 1 && nt_widest_stride(job, statements, level) == 1;
  return length > NT_SHORT_LOOP && !slides;
}

typedef struct chooser {
  const nt_scop *scop;
  const nt_phase *pass;
  nt_lanes *lanes;
} chooser;

// Whether each iteration of the loop has a value of its own.
static bool is_of_a_lane(const chooser *c, const nt_variable *variable, int level) {
  return nt_variables_hold(c->pass->privates, variable) && variable->private_depth > level;
}

// The variables through which one iteration of the loop depends on another.
static nt_variables carried_by(const chooser *c, nt_statements statements, int level) {
  nt_job *job = c->scop->job;
  const nt_loops around = nt_outer_loops(level);
  const nt_conflicts conflicts = nt_conflicts_among(c->scop, statements);
  nt_variables carried = {0};
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    nt_variable *variable = (*conflict)->access[0]->variable;
    if (nt_variables_hold(carried, variable) || (is_of_a_lane(c, variable, level) && !variable->dimensions.count))
      continue;
    isl_map *pairs = nt_keep(job, nt_pairs_within(isl_map_copy((*conflict)->pairs), around));
    isl_map *together = nt_keep(job, nt_pairs_within(isl_map_copy(pairs), 1U << level));
    if (is_of_a_lane(c, variable, level) || isl_map_is_subset(pairs, together) != isl_bool_true)
      NT_PUSH(job, carried, variable);
  }
  return carried;
}

static nt_variables lane_scalars(const chooser *c, nt_statements statements, int level) {
  nt_variables scalars = {0};
  NT_EACH (nt_variable *const, temporary, c->pass->privates)
    if (is_of_a_lane(c, *temporary, level) && nt_statements_write(statements, *temporary))
      NT_PUSH(c->scop->job, scalars, *temporary);
  return scalars;
}

// Its operator is NT_NO_OPERATOR unless the statements do nothing with the variable but combine terms into it.
static nt_total total_in(const chooser *c, nt_statements statements, const nt_variable *variable) {
  nt_job *job = c->scop->job;
  nt_total total = {0};
  if (variable->dimensions.count || !nt_variables_hold(c->pass->privates, variable))
    return total;
  const nt_statements users = nt_statements_using(job, statements, variable);
  NT_EACH (nt_statement *const, user, users) {
    nt_access *write = (*user)->write;
    const nt_update update = nt_update_of(job, *user, write);
    if (write->variable != variable || !update.op || (total.op && update.op != total.op))
      return (nt_total){0};
    total.element = write;
    total.op = update.op;
    total.replaces_nan |= update.replaces_nan;
    NT_PUSH(job, total.accesses, write);
    NT_EACH (nt_access *const, running, update.running)
      NT_PUSH(job, total.accesses, *running);
  }
  return total;
}

static void mark_vector(const chooser *c, nt_plan *loop, nt_statements statements, int level) {
  loop->vector = true;
  loop->clauses = "";
  const nt_variables scalars = lane_scalars(c, statements, level);
  NT_EACH (nt_variable *const, scalar, scalars)
    loop->clauses = nt_format(c->scop->job, "%s private(%s)", loop->clauses, (*scalar)->name);
}

// A chain of integers is left to the compiler, which may reorder it without being told.
static void mark_innermost(const chooser *c, nt_plan *loop, nt_statements statements, int level) {
  nt_job *job = c->scop->job;
  const bool is_long = nt_long_loops(statements) >> level & 1;
  c->lanes->stalls |= is_long && nt_widest_stride(job, statements, level) == NT_FAR;
  loop->unrolled = !is_long && !nt_suits_lanes(job, statements, level);
  if (loop->unrolled)
    return;
  const nt_variables carried = carried_by(c, statements, level);
  NT_LIST(nt_total) totals = {0};
  bool floating = false;
  NT_EACH (nt_variable *const, variable, carried) {
    const nt_total total = total_in(c, statements, *variable);
    floating |= (*variable)->type->floating;
    if (total.op && (*variable)->type->floating)
      NT_PUSH(job, totals, total);
  }
  if (totals.count < carried.count) {
    c->lanes->stalls |= is_long && floating;
    return;
  }
  mark_vector(c, loop, statements, level);
  NT_EACH (const nt_total, total, totals) {
    const char *part = nt_free_name(c->scop, nt_format(job, "%s_part", total->element->variable->name));
    loop->clauses = nt_format(job, "%s%s", loop->clauses, nt_reduction_clause(job, total, part));
    NT_PUSH(job, c->lanes->totals, (nt_lane_total){loop, *total, part});
  }
}

static void mark_sunk(nt_plan *plan, const nt_plan *loop) {
  plan->vector = plan->kind == NT_PLAN_LOOP && plan->value == loop->value;
  NT_EACH (nt_plan *const, child, plan->children)
    mark_sunk(*child, loop);
}

static nt_plan *sunk_in_strips(const chooser *c, const nt_plan *loop, nt_statements statements, int level) {
  nt_job *job = c->scop->job;
  nt_plan *strips = nt_plan_sink_strips(job, loop, STRIP);
  mark_sunk(strips, loop);
  const nt_variables scalars = lane_scalars(c, statements, level);
  NT_EACH (nt_variable *const, scalar, scalars) {
    const char *name = nt_free_name(c->scop, nt_format(job, "%s_lanes", (*scalar)->name));
    NT_PUSH(job, c->lanes->arrays, (nt_lane_array){*scalar, strips, level, name});
  }
  return strips;
}

static bool is_unrolled(const nt_plan *plan) {
  bool unrolled = plan->kind != NT_PLAN_LOOP || plan->unrolled;
  NT_EACH (nt_plan *const, child, plan->children)
    unrolled &= is_unrolled(*child);
  return unrolled;
}

// Whether the statements are few enough once all their loops from `level` on are unrolled.
static bool are_few_unrolled(nt_job *job, nt_statements statements, int level) {
  long all = 0;
  NT_EACH (nt_statement *const, statement, statements) {
    long copies = 1;
    for (int inner = level; inner < (*statement)->depth && copies <= MOST_UNROLLED_STATEMENTS; inner++)
      copies *= nt_loop_length(job, *statement, inner);
    all += copies;
  }
  return all <= MOST_UNROLLED_STATEMENTS;
}

static void unroll_all(nt_plan *plan) {
  plan->unrolled = plan->kind == NT_PLAN_LOOP;
  NT_EACH (nt_plan *const, child, plan->children)
    unroll_all(*child);
}

// Whether the lanes should take a short loop that has loops inside it, with those unrolled.
static bool takes_lanes_around(const chooser *c, nt_statements statements, int level) {
  nt_job *job = c->scop->job;
  bool writes_run = false;
  NT_EACH (nt_statement *const, statement, statements)
    writes_run |= stride_of((*statement)->write, level) == 1;
  return writes_run && !(nt_long_loops(statements) >> level) && nt_fills_lanes(job, statements, level) &&
         !nt_has_lanes_inside(job, statements, level) && are_few_unrolled(job, statements, level + 1) &&
         !carried_by(c, statements, level).count;
}

// The next loop of `plan` is at `level`.
static nt_plan *choose(const chooser *c, nt_plan *plan, int level) {
  nt_job *job = c->scop->job;
  if (plan->kind != NT_PLAN_LOOP) {
    NT_EACH (nt_plan *, child, plan->children)
      *child = choose(c, *child, level);
    return plan;
  }
  const nt_statements statements = nt_plan_statements(job, plan);
  if (!nt_plan_has_loop(plan->children.at[0])) {
    mark_innermost(c, plan, statements, level);
    return plan;
  }
  const bool is_long = nt_long_loops(statements) >> level & 1;
  if (is_long && !(statements.at[0]->descending >> level & 1) && nt_suits_lanes(job, statements, level) &&
      !nt_has_lanes_inside(job, statements, level) && !carried_by(c, statements, level).count)
    return sunk_in_strips(c, plan, statements, level);
  if (takes_lanes_around(c, statements, level)) {
    mark_vector(c, plan, statements, level);
    unroll_all(plan->children.at[0]);
    return plan;
  }
  plan->children.at[0] = choose(c, plan->children.at[0], level + 1);
  plan->unrolled = !is_long && is_unrolled(plan->children.at[0]) && are_few_unrolled(job, statements, level);
  c->lanes->stalls |=
      is_long && !(nt_long_loops(statements) >> (level + 1)) && nt_widest_stride(job, statements, level) == NT_FAR;
  return plan;
}

nt_lanes nt_choose_lanes(const nt_scop *scop, const nt_phase *pass) {
  nt_lanes lanes = {0};
  const chooser c = {scop, pass, &lanes};
  lanes.plan = choose(&c, nt_plan_within(scop, pass->statements, pass->columns), nt_depth_of_loops(pass->columns));
  return lanes;
}
