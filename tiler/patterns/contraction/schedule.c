// A statement that is a component by itself, and a contraction, becomes a call of the runtime.
#include "tiler/patterns/contraction/schedule.h"

#include "tiler/analysis/reductions.h"
#include "tiler/patterns/contraction/contraction.h"

// A statement that touches only the result's array may be put off past any that do not touch it.
static nt_statements absorb_start(nt_offer offer, nt_contraction *c) {
  for (int e = offer.earlier.count - 1; e >= 0; e--) {
    const nt_statements before = offer.earlier.at[e];
    if (nt_statements_using(c->job, before, c->statement->write->variable).count)
      return !offer.taken[e] && before.count == 1 && nt_contraction_absorb(c, before.at[0]) ? before
                                                                                            : (nt_statements){0};
  }
  return (nt_statements){0};
}

// Tiles would be nearly empty. As a map, each point has its sum unrolled.
static bool is_small(const nt_contraction *c) {
  const nt_loops long_loops = c->statement->long_loops;
  return c->levels[NT_DEPTH].count == 1 && !(long_loops & nt_loops_of_levels(c->levels[NT_DEPTH])) &&
         !(long_loops & nt_loops_of_levels(c->levels[NT_ROW]) && long_loops & nt_loops_of_levels(c->levels[NT_COLUMN]));
}

static const char *match_contraction(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements own = offer.components.at[0];
  nt_statement *statement = nt_deepest_statements(job, own).at[0];
  if (statement->depth < 3)
    return "";
  nt_contraction *c = NT_NEW(job, nt_contraction, 0);
  const nt_update sum = nt_update_of(job, statement, statement->write);
  const char *objection = own.count > 1      ? "is in a cycle of dependences with another"
                          : sum.op != NT_SUM ? "does not add to its own result"
                                             : nt_contraction_match(offer.scop, statement, c);
  if (objection)
    return nt_format(job, "%s %s", statement->name, objection);
  if (is_small(c))
    return "";
  nt_components components = {0};
  const nt_statements start = absorb_start(offer, c);
  if (start.count)
    NT_PUSH(job, components, start);
  NT_PUSH(job, components, own);
  *region = (nt_region){"contraction", nt_statements_in(offer.scop, components),
                        nt_order_in_parallel(offer.scop, components), c};
  NT_EACH (nt_access *const, access, statement->accesses)
    if (!(*access)->is_write && (*access)->variable == statement->write->variable &&
        !nt_accesses_hold(sum.running, *access))
      NT_PUSH(job, region->order.inputs, *access);
  return NULL;
}

static void write_contraction(nt_program *program, const nt_region *region) {
  const char *work_bytes = nt_contraction_write(program, region->match);
  nt_program_include(program, program->options.target == NT_CUDA ? "contraction/cuda.cuh" : "contraction/openmp.h");
  NT_PUSH(program->job, program->scratch, (nt_scratch){"nm_work", "char", work_bytes});
}

const nt_pattern nt_contraction_pattern = {"contraction", match_contraction, write_contraction};
