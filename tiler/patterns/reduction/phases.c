// Divides a row's statements into phases, and fuses the passes that can share their loops.
#include "tiler/patterns/reduction/lanes.h"

nt_loops nt_apart_in(const nt_rows *region, const nt_phase *pass, const nt_conflict *conflict) {
  const nt_variable *variable = conflict->access[0]->variable;
  if (pass && nt_variables_hold(pass->privates, variable))
    return 0;
  return nt_variables_hold(region->privates, variable) ? conflict->apart_in_one_life : conflict->apart;
}

// As many of the loops that the statements share as can run in parallel, from the outermost in.
static nt_phase widest_pass(const nt_rows *region, nt_statements statements, bool with_totals) {
  nt_phase widest = {.statements = statements};
  for (int level = 0; level < nt_least_depth(statements); level++) {
    nt_phase wider = {statements, .columns = widest.columns | 1U << level};
    if (!(region->rows >> level & 1) && nt_analyse_pass(region, &wider) && (with_totals || !wider.totals.count))
      widest = wider;
  }
  return widest;
}

nt_loops nt_parallel_levels(const nt_scop *scop, nt_statements statements) {
  return widest_pass(&(nt_rows){scop, .statements = statements}, statements, false).columns;
}

// A few iterations of short inner loops are better unrolled within a point.
static nt_phase pass_of(const nt_rows *region, nt_statements statements) {
  nt_job *job = region->scop->job;
  nt_phase pass = widest_pass(region, statements, true);
  const nt_loops long_loops = nt_long_loops(statements);
  for (long unrolled = 1; pass.columns & long_loops;) {
    const int level = nt_depth_of_loops(pass.columns) - 1;
    nt_phase narrower = {statements, .columns = pass.columns & ~(1U << level)};
    if (long_loops >> level & 1 || nt_fills_lanes(job, statements, level) ||
        (unrolled *= nt_loop_length(job, statements.at[0], level)) > NT_SHORT_LOOP ||
        !nt_analyse_pass(region, &narrower))
      break;
    pass = narrower;
  }
  return pass;
}

// Loops of different lengths would leave each other's threads idle, unless the source has them in one loop anyway.
static bool have_same_points(const nt_rows *region, const nt_phase *a, const nt_phase *b) {
  nt_job *job = region->scop->job;
  const nt_loops levels = region->rows | a->columns;
  const int innermost = nt_depth_of_loops(levels) - 1;
  return a->statements.at[0]->loop[innermost] == b->statements.at[0]->loop[innermost] ||
         isl_set_is_equal(nt_points_of(job, a->statements, levels), nt_points_of(job, b->statements, levels)) ==
             isl_bool_true;
}

static bool fuse(const nt_rows *region, nt_phase *phase, const nt_phase *other) {
  nt_phase fused = {nt_statements_of_both(region->scop, phase->statements, other->statements),
                    .columns = phase->columns};
  if (phase->columns != other->columns ||
      (fused.columns && !(have_same_points(region, phase, other) && nt_analyse_pass(region, &fused))))
    return false;
  *phase = fused;
  return true;
}

// Into the first phase that can take it, from the last one that it must not overtake.
static void place(nt_rows *region, nt_phase phase) {
  int last = region->phases.count - 1;
  while (last >= 0 && !nt_statements_conflict(region->scop, region->phases.at[last].statements, phase.statements))
    last--;
  for (int p = last < 0 ? 0 : last; p < region->phases.count; p++)
    if (fuse(region, &region->phases.at[p], &phase))
      return;
  NT_PUSH(region->scop->job, region->phases, phase);
  for (int p = region->phases.count - 1; !phase.columns && p > last + 1; p--) {
    region->phases.at[p] = region->phases.at[p - 1];
    region->phases.at[p - 1] = phase;
  }
}

const nt_phase *nt_phase_of(const nt_rows *region, const nt_statement *statement) {
  const nt_phase *phase = region->phases.at;
  while (nt_statements_find(phase->statements, statement) < 0)
    phase++;
  return phase;
}

bool nt_is_row_value(const nt_rows *region, const nt_access *access) {
  const nt_phase *phase = nt_phase_of(region, access->statement);
  const nt_total *total = nt_total_of(phase, access);
  return access->is_write && (!phase->columns || (total && !total->in_array));
}

// Even writes that never meet, as under opposite conditions on the sizes, would share the element's register.
static bool a_point_writes_a_row_value(const nt_rows *region) {
  NT_EACH (nt_statement *const, of_row, region->statements)
    NT_EACH (nt_statement *const, of_point, region->statements)
      if (nt_is_row_value(region, (*of_row)->write) && !nt_is_row_value(region, (*of_point)->write) &&
          nt_same_element_at(region->scop->job, (*of_row)->write, (*of_point)->write, region->rows))
        return true;
  return false;
}

// What is written once for a row stays in every thread's registers until the row ends, so all that touch it must name
// it in the same way, and none may change it at a point.
static bool rows_are_independent(const nt_rows *region) {
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, region->statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    if (nt_apart_in(region, nt_phase_of(region, access[0]->statement), *conflict) & region->rows)
      return false;
    for (int side = 0; side < 2; side++) {
      const nt_access *other = access[1 - side];
      const nt_total *total = nt_total_of(nt_phase_of(region, other->statement), other);
      if (nt_is_row_value(region, access[side]) &&
          (!nt_same_element_at(region->scop->job, access[side], other, region->rows) || (total && total->in_array)))
        return false;
    }
  }
  return !a_point_writes_a_row_value(region);
}

static void find_row_privates(nt_rows *region) {
  const int depth = nt_depth_of_loops(region->rows);
  NT_EACH (nt_variable *const, temporary, region->scop->temporaries)
    if (region->rows == nt_outer_loops(depth) && (*temporary)->private_depth == depth &&
        (depth || !(*temporary)->dimensions.count) && nt_statements_write(region->statements, *temporary) &&
        nt_is_local_to(region->scop, region->statements, *temporary))
      NT_PUSH(region->scop->job, region->privates, *temporary);
}

bool nt_find_phases(nt_rows *region) {
  if (nt_least_depth(region->statements) < nt_depth_of_loops(region->rows))
    return false;
  find_row_privates(region);
  const nt_components parts =
      nt_components_bound(region->scop, region->statements, region->rows,
                          nt_temporaries_deeper_than(region->scop, nt_depth_of_loops(region->rows)));
  NT_EACH (const nt_statements, part, parts) {
    const nt_phase phase = pass_of(region, *part);
    if (!phase.columns && nt_outer_loops(nt_deepest_statements(region->scop->job, *part).at[0]->depth) != region->rows)
      return false;
    place(region, phase);
  }
  return rows_are_independent(region);
}

// A scan's loops keep the source's order, since its results are those of that order.
static nt_plan *phase_order(const nt_rows *region, const nt_phase *phase) {
  nt_job *job = region->scop->job;
  nt_plan *plan = phase->lanes ? phase->lanes->plan
                               : nt_plan_within(region->scop, phase->statements, region->rows | phase->columns);
  plan = nt_plan_parallel_loops(job, phase->statements, phase->columns, plan);
  nt_plan *loop = plan;
  for (int level = 0; phase->terms.count && phase->columns >> level; level++)
    if (phase->columns >> level & 1) {
      loop->parallel = false;
      if (phase->terms.at[0]->descending >> level & 1)
        loop->value = nt_keep(job, isl_union_pw_aff_neg(isl_union_pw_aff_copy(loop->value)));
      loop = loop->children.at[0];
    }
  return plan;
}

nt_order nt_rows_order(const nt_rows *region) {
  nt_job *job = region->scop->job;
  nt_order order = {0};
  nt_plans phases = {0};
  NT_EACH (nt_variable *const, temporary, region->privates)
    NT_PUSH(job, order.copied, *temporary);
  NT_EACH (const nt_phase, phase, region->phases) {
    NT_PUSH(job, phases, phase_order(region, phase));
    NT_EACH (nt_variable *const, temporary, phase->privates)
      NT_PUSH(job, order.copied, *temporary);
    NT_EACH (const nt_total, total, phase->totals)
      if (!nt_total_scans(total))
        NT_PUSH(job, order.totals, total->accesses);
    for (int t = 0; phase->lanes && t < phase->lanes->totals.count; t++)
      NT_PUSH(job, order.totals, phase->lanes->totals.at[t].total.accesses);
  }
  order.plan = nt_plan_parallel_loops(job, region->statements, region->rows, nt_plan_sequence(job, phases));
  return order;
}
