// Divides a step into phases, and finds a chain: a sequential loop around one step.
#include "tiler/patterns/recurrence/steps.h"

enum { MOST_STATEMENTS = 48 };

static const nt_total *total_of(const nt_step_phase *pass, const nt_access *access) {
  NT_EACH (const nt_total, total, pass->totals)
    if (nt_accesses_hold(total->accesses, access))
      return total;
  return NULL;
}

// Points may meet only in the accesses of one update.
static bool analyse_pass(nt_steps *region, const nt_step *step, nt_step_phase *pass) {
  nt_job *job = region->scop->job;
  const nt_statements statements = nt_placed_statements(job, pass->statements);
  NT_EACH (const nt_placed, placed, pass->statements) {
    nt_access *write = placed->statement->write;
    nt_variable *written = write->variable;
    isl_multi_aff *subscripts = nt_placed_subscripts(job, placed, write);
    if (!written->dimensions.count && written->private_depth == placed->statement->depth &&
        nt_is_local_to(region->scop, statements, written)) {
      if (!nt_variables_hold(region->locals, written))
        NT_PUSH(job, region->locals, written);
    } else if (subscripts && !nt_moves_with(subscripts, step->rank)) {
      const nt_update update = nt_update_of(job, placed->statement, write);
      nt_total total = {write, update.op, update.replaces_nan, .accesses = update.running};
      NT_PUSH(job, total.accesses, write);
      if (update.op && written->type->bytes >= 4)
        NT_PUSH(job, pass->totals, total);
    }
  }
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    const nt_total *total = total_of(pass, access[0]);
    isl_map *pairs = nt_keep(job, nt_pairs_within(isl_map_copy((*conflict)->pairs), nt_outer_loops(step->rank)));
    if (nt_variables_hold(region->locals, access[0]->variable) || (total && total == total_of(pass, access[1])) ||
        isl_map_is_empty(pairs) == isl_bool_true)
      continue;
    if (total || total_of(pass, access[1]) ||
        isl_map_is_subset(pairs, nt_keep(job, nt_pairs_within(isl_map_copy(pairs), 1U << step->rank))) != isl_bool_true)
      return false;
  }
  return true;
}

bool nt_find_step_phases(nt_steps *region, nt_step *step) {
  nt_job *job = region->scop->job;
  const nt_syntax *before = NULL;
  NT_EACH (const nt_placed, placed, step->statements) {
    const nt_syntax *loop = placed->statement->depth > step->rank ? placed->statement->loop[step->rank] : NULL;
    if (!step->phases.count || loop != before)
      NT_PUSH(job, step->phases, (nt_step_phase){.is_pass = loop});
    NT_PUSH(job, step->phases.at[step->phases.count - 1].statements, *placed);
    before = loop;
  }
  NT_EACH (nt_step_phase, phase, step->phases)
    if (phase->is_pass && !analyse_pass(region, step, phase))
      return false;
  return true;
}

nt_plan *nt_step_plan(const nt_steps *region, const nt_step *step, nt_order *order) {
  nt_job *job = region->scop->job;
  nt_plans phases = {0};
  NT_EACH (const nt_step_phase, phase, step->phases) {
    nt_plan *point = nt_plan_in_turn(job, phase->statements);
    NT_PUSH(job, phases, phase->is_pass ? nt_plan_along(job, phase->statements, step->rank, true, point) : point);
    NT_EACH (const nt_total, total, phase->totals)
      NT_PUSH(job, order->totals, total->accesses);
  }
  return nt_plan_sequence(job, phases);
}

// Whether the inner loops cannot simply become the outer ones, and the outer is no reduction or scan.
static bool is_chain(const nt_scop *scop, nt_statements statements) {
  const nt_conflicts conflicts = nt_conflicts_among(scop, statements);
  nt_loops carrying = nt_least_depth(statements) == 1 ? 2 : 0;
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    carrying |= (*conflict)->apart_in_one_life;
  nt_phase whole = {statements, .columns = 1};
  return carrying == 3 && !nt_analyse_pass(&(nt_rows){scop, .statements = statements}, &whole);
}

const char *nt_match_chain(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0];
  bool fits = offer.options->target == NT_CUDA && !offer.options->launches_each_step &&
              statements.count <= MOST_STATEMENTS && nt_long_loops(statements) == 3;
  NT_EACH (nt_statement *const, statement, statements)
    fits &= (*statement)->depth >= 1 && (*statement)->depth <= 2 &&
            (*statement)->loop[0] == statements.at[0]->loop[0] && !(*statement)->write->variable->oversized;
  if (!fits || !is_chain(offer.scop, statements))
    return "";
  nt_steps *chain = NT_NEW(job, nt_steps, .scop = offer.scop,
                           .columns = nt_keep(job, isl_set_empty(isl_space_set_alloc(job->isl, 0, 1))));
  nt_step *step = &chain->steps[NT_FINISH];
  step->rank = 1;
  NT_EACH (nt_statement *const, statement, statements) {
    const int depth = (*statement)->depth;
    isl_aff *counter = nt_counter_of(*statement, 0);
    isl_aff *coordinates[] = {(*statement)->descending & 1 ? isl_aff_neg(counter) : counter,
                              depth > 1 ? nt_counter_of(*statement, 1) : NULL};
    nt_placed placed;
    nt_place(job, *statement, coordinates, depth, &placed);
    NT_PUSH(job, step->statements, placed);
    chain->columns = nt_united(job, chain->columns, nt_leading(job, placed.points, 1));
  }
  if (!nt_find_step_phases(chain, step))
    return "a loop within a step is neither parallel nor a reduction";
  nt_order order = {.copied = chain->locals};
  order.plan = nt_plan_along(job, step->statements, 0, false, nt_step_plan(chain, step, &order));
  *region = (nt_region){order.totals.count ? "reduction" : "recurrence", statements, order, chain};
  return NULL;
}
