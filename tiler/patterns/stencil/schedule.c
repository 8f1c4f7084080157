// A region is a time loop, or as much of one as the other statements in it allow.
#include "tiler/patterns/stencil/schedule.h"

#include "tiler/patterns/stencil/stencil.h"

static bool is_inside(nt_statements statements, const nt_syntax *loop) {
  NT_EACH (nt_statement *const, statement, statements)
    if (!(*statement)->depth || (*statement)->loop[0] != loop)
      return false;
  return true;
}

static nt_order sweep_by_sweep(const nt_scop *scop, nt_statements statements) {
  nt_job *job = scop->job;
  nt_plans sweeps = {0};
  NT_EACH (nt_statement *, statement, statements) {
    nt_plan *point = NT_NEW(job, nt_plan, .kind = NT_PLAN_STATEMENT, .statement = *statement);
    NT_PUSH(
        job, sweeps,
        nt_plan_parallel_loops(job, (nt_statements){statement, 1}, nt_outer_loops((*statement)->depth) & ~1U, point));
  }
  const nt_plan time = {.kind = NT_PLAN_LOOP, .value = nt_loop_counter(job, statements, 0)};
  return (nt_order){.plan = nt_plan_wrap(job, time, nt_plan_sequence(job, sweeps))};
}

static const char *match_stencil(nt_offer offer, nt_region *region) {
  const nt_scop *scop = offer.scop;
  nt_components in_loop = {offer.components.at, 0};
  while (in_loop.count < offer.components.count &&
         is_inside(offer.components.at[in_loop.count], offer.components.at[0].at[0]->loop[0]))
    in_loop.count++;
  const char *objection = "";
  for (; in_loop.count; in_loop.count = in_loop.count > 1) {
    const nt_statements statements = nt_statements_in(scop, in_loop);
    nt_stencil *stencil = NT_NEW(scop->job, nt_stencil, 0);
    if (nt_deepest_statements(scop->job, statements).at[0]->depth > 1 &&
        !(objection = nt_stencil_match(scop, statements, stencil))) {
      *region = (nt_region){"stencil", statements, sweep_by_sweep(scop, statements), stencil};
      break;
    }
  }
  return objection;
}

static void write_stencil(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_stencil *stencil = region->match;
  nt_program_note(program, "each step of %s is %d sweep%s over %d dimension%s", stencil->time, stencil->sweeps.count,
                  stencil->sweeps.count == 1 ? "" : "s", stencil->rank, stencil->rank == 1 ? "" : "s");
  nt_code *loop = nt_code_block(job, true);
  nt_code_add(job, loop,
              (program->options.target == NT_CUDA ? nt_stencil_for_cuda : nt_stencil_for_openmp)(program, stencil));
  nt_code_add(job, program->body, nt_code_if(job, stencil->runs, loop, NULL));
}

const nt_pattern nt_stencil_pattern = {"stencil", match_stencil, write_stencil};
