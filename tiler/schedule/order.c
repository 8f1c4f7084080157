#include "tiler/schedule/order.h"

#include "tiler/analysis/reductions.h"

nt_plan *nt_plan_parallel_loops(nt_job *job, nt_statements statements, nt_loops levels, nt_plan *body) {
  for (int level = NT_MAX_DEPTH - 1; level >= 0; level--)
    if (levels >> level & 1)
      body = nt_plan_wrap(job,
                          (nt_plan){.kind = NT_PLAN_LOOP,
                                    .value = nt_loop_counter(job, statements, level),
                                    .name = nt_counter_name(statements.at[0], level),
                                    .parallel = true},
                          body);
  return body;
}

// The statements have `level` loops around them already.
static nt_plan *source_from(nt_job *job, nt_statements statements, nt_loops fixed, int level) {
  nt_plans parts = {0};
  for (int begin = 0, end = 1; begin < statements.count; begin = end++) {
    nt_statement *first = statements.at[begin];
    while (first->depth > level && end < statements.count && statements.at[end]->loop[level] == first->loop[level])
      end++;
    const nt_statements own = {statements.at + begin, end - begin};
    nt_plan *part = first->depth == level ? NT_NEW(job, nt_plan, .kind = NT_PLAN_STATEMENT, .statement = first)
                                          : source_from(job, own, fixed, level + 1);
    if (first->depth > level && !(fixed >> level & 1))
      part = nt_plan_wrap(job,
                          (nt_plan){.kind = NT_PLAN_LOOP,
                                    .value = nt_loop_time(job, own, level),
                                    .name = nt_counter_name(first, level)},
                          part);
    NT_PUSH(job, parts, part);
  }
  return nt_plan_sequence(job, parts);
}

nt_plan *nt_plan_within(const nt_scop *scop, nt_statements statements, nt_loops levels) {
  return source_from(scop->job, statements, levels, 0);
}

nt_order nt_order_in_parallel(const nt_scop *scop, nt_components components) {
  nt_job *job = scop->job;
  nt_order order = {0};
  nt_plans parts = {0};
  NT_EACH (const nt_statements, component, components) {
    const nt_loops shared = nt_outer_loops(nt_least_depth(*component));
    NT_PUSH(job, parts, nt_plan_parallel_loops(job, *component, shared, nt_plan_within(scop, *component, shared)));
    nt_accesses totals = {0};
    NT_EACH (nt_statement *const, statement, *component) {
      const nt_update update = nt_update_of(job, *statement, (*statement)->write);
      NT_EACH (nt_access *const, running, update.running)
        NT_PUSH(job, totals, *running);
      if (update.op)
        NT_PUSH(job, totals, (*statement)->write);
    }
    NT_PUSH(job, order.totals, totals);
    NT_EACH (nt_variable *const, temporary, scop->temporaries)
      if ((*temporary)->private_depth >= nt_least_depth(*component) && nt_is_local_to(scop, *component, *temporary))
        NT_PUSH(job, order.copied, *temporary);
  }
  order.plan = nt_plan_sequence(job, parts);
  return order;
}
