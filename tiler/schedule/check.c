// What a plan may do, from the dependences alone: nothing here trusts the scheduler or a transformation.
#include "tiler/schedule/check.h"

#include "tiler/analysis/reductions.h"

static void require_none(nt_job *job, isl_union_map *broken, const char *how) {
  const nt_maps maps = nt_maps_of(job, broken);
  if (!maps.count || nt_job_failed(job))
    return;
  const nt_statement *from = nt_statement_of(maps.at[0], isl_dim_in), *to = nt_statement_of(maps.at[0], isl_dim_out);
  if (from && to)
    nt_fail(job, to->position, "the schedule would break this statement's dependence on line %d (%s); please report it",
            from->position.line, how);
}

// The open dependences that join two values.
static isl_union_map *carried(nt_level level, isl_union_pw_aff *value) {
  isl_union_map *inside = isl_union_map_copy(nt_level_inside(level, value).open);
  return nt_keep(level.job, isl_union_map_subtract(isl_union_map_copy(level.open), inside));
}

static void check_node(nt_level level, const nt_plan *plan, const nt_plan *kernel) {
  nt_job *job = level.job;
  level = nt_level_only(level, nt_plan_statements(job, plan));
  if (plan->kind == NT_PLAN_STATEMENT)
    require_none(job, level.open, "no loop orders the two");
  if (plan->kind == NT_PLAN_KERNEL)
    kernel = plan;
  if (plan->kind == NT_PLAN_TILE && kernel && !kernel->threads_exchange)
    for (int i = 0; i < kernel->axes.count; i++)
      if (nt_level_carries(level, kernel->axes.at[i].value))
        require_none(job, carried(level, kernel->axes.at[i].value), "it joins two threads");
  if (plan->kind == NT_PLAN_LOOP) {
    isl_multi_union_pw_aff *value = isl_multi_union_pw_aff_from_union_pw_aff(isl_union_pw_aff_copy(plan->value));
    require_none(job, nt_keep(job, isl_union_map_lex_gt_at_multi_union_pw_aff(isl_union_map_copy(level.open), value)),
                 "a loop runs them backwards");
    if ((plan->parallel || plan->vector) && nt_level_carries(level, plan->value))
      require_none(job, carried(level, plan->value), "a parallel loop carries it");
    level = nt_level_inside(level, plan->value);
  }
  nt_statements earlier = {0};
  for (int i = 0; i < plan->children.count; i++) {
    const nt_statements own = nt_plan_statements(job, plan->children.at[i]);
    require_none(job, nt_dependences_between(job, level.open, own, earlier), "a sequence runs them backwards");
    check_node(level, plan->children.at[i], kernel);
    for (int s = 0; s < own.count; s++)
      NT_PUSH(job, earlier, own.at[s]);
  }
}

static void check_plan(nt_level top, nt_statements statements, const nt_plan *plan) {
  const nt_scop *scop = top.scop;
  const nt_statements planned = nt_plan_statements(scop->job, plan);
  bool complete = planned.count == statements.count;
  for (int s = 0; s < statements.count; s++)
    complete &= nt_statements_find(planned, statements.at[s]) >= 0;
  if (!complete)
    nt_fail(scop->job, scop->job->subject, "the schedule would not run each statement once; please report it");
  check_node(top, plan, NULL);
}

void nt_plan_check(const nt_scop *scop, nt_statements statements, const nt_plan *plan) {
  check_plan(nt_level_top(scop), statements, plan);
}

// The operator with which the access combines terms into its element, if it does nothing else.
static nt_operator operator_of(nt_job *job, const nt_access *access) {
  const nt_update update = nt_update_of(job, access->statement, access->statement->write);
  return access->is_write || nt_accesses_hold(update.running, access) ? update.op : NT_NO_OPERATOR;
}

static bool commute(nt_job *job, const nt_order *order, const nt_conflict *conflict) {
  const nt_access *const *access = conflict->access;
  NT_EACH (const nt_accesses, totals, order->totals)
    if (nt_accesses_hold(*totals, access[0]) && nt_accesses_hold(*totals, access[1]))
      return operator_of(job, access[0]) != NT_NO_OPERATOR &&
             operator_of(job, access[0]) == operator_of(job, access[1]);
  return false;
}

// Of the pairs, in either direction, those whose first instance the source runs first.
static isl_union_map *in_source_order(const nt_scop *scop, __isl_take isl_union_map *pairs) {
  isl_multi_union_pw_aff *time = isl_multi_union_pw_aff_from_union_map(isl_schedule_get_map(scop->order));
  pairs = isl_union_map_union(isl_union_map_reverse(isl_union_map_copy(pairs)), pairs);
  return isl_union_map_lex_lt_at_multi_union_pw_aff(pairs, time);
}

// The scop's dependences would not do: they leave out pairs with a write between them, and that write may have moved.
static isl_union_map *order_to_keep(const nt_scop *scop, nt_statements statements, const nt_order *order) {
  nt_job *job = scop->job;
  isl_union_map *pairs = isl_union_map_empty_ctx(job->isl);
  const nt_conflicts conflicts = nt_conflicts_among(scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    const nt_variable *variable = access[0]->variable;
    const nt_loops life = nt_variables_hold(order->copied, variable) ? nt_outer_loops(variable->private_depth) : 0;
    if (!commute(job, order, *conflict) && !nt_accesses_hold(order->inputs, access[0]) &&
        !nt_accesses_hold(order->inputs, access[1]))
      pairs = isl_union_map_add_map(pairs, nt_pairs_within(isl_map_copy((*conflict)->pairs), life));
  }
  return nt_keep(job, in_source_order(scop, pairs));
}

static void check_claims(const nt_scop *scop, nt_statements statements, const nt_order *order) {
  nt_job *job = scop->job;
  NT_EACH (nt_access *const, input, order->inputs) {
    isl_union_map *read = nt_keep(job, isl_union_map_from_map(isl_map_copy((*input)->relation)));
    isl_union_map *flow = nt_flow_between(scop, nt_scop_accesses(scop, (*input)->variable, true), read, NULL);
    require_none(job, nt_dependences_between(job, flow, statements, statements), "it reads a value too early");
  }
  NT_EACH (nt_variable *const, variable, order->copied) {
    isl_union_map *flow =
        nt_flow_between(scop, nt_scop_accesses(scop, *variable, true), nt_scop_accesses(scop, *variable, false), NULL);
    const nt_maps values = nt_maps_of(job, flow);
    NT_EACH (isl_map *const, value, values) {
      const bool inside = nt_statements_find(statements, nt_statement_of(*value, isl_dim_in)) >= 0 &&
                          nt_statements_find(statements, nt_statement_of(*value, isl_dim_out)) >= 0;
      isl_map *lost = isl_map_copy(*value);
      if (inside && (*variable)->private_depth >= 0)
        lost =
            isl_map_subtract(lost, nt_pairs_within(isl_map_copy(*value), nt_outer_loops((*variable)->private_depth)));
      require_none(job, nt_keep(job, isl_union_map_from_map(lost)), "a private copy would lose the value");
    }
  }
}

void nt_order_check(const nt_scop *scop, nt_statements statements, const nt_order *order) {
  nt_level top = nt_level_top(scop);
  check_claims(scop, statements, order);
  if (order->totals.count || order->inputs.count || order->copied.count)
    top.open = order_to_keep(scop, statements, order);
  check_plan(top, statements, order->plan);
}
