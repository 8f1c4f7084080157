// A region is one pass.
#include "tiler/patterns/matvec/schedule.h"

#include "tiler/patterns/matvec/matvec.h"
#include "tiler/schedule/schedules.h"

static bool only_sums_rows(const nt_pass *pass) {
  NT_EACH (const nt_step, step, pass->steps)
    if (step->stage > NT_ROW_END || nt_step_target(step)->kind == NT_PER_COLUMN)
      return false;
  return true;
}

static const char *match_pass(nt_offer offer, nt_region *region) {
  nt_pass *pass = NT_NEW(offer.scop->job, nt_pass, 0);
  const char *objection = nt_matvec_match(offer.scop, offer.components, pass);
  if (objection)
    return objection;
  if (offer.options->target == NT_CUDA && only_sums_rows(pass)) // the reduction pattern streams them faster
    return "";
  const nt_components taken = {offer.components.at, pass->component_count};
  *region =
      (nt_region){"reduction", nt_statements_in(offer.scop, taken), nt_order_in_parallel(offer.scop, taken), pass};
  return NULL;
}

// With an empty matrix the source touches fewer elements of the vectors than a pass would.
static void write_pass(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_pass *pass = region->match;
  const char *guard = nt_text_of_condition(job, pass->guard, NULL);
  nt_code *code = nt_matvec_write(program, pass);
  nt_statements vectors = {0};
  NT_EACH (nt_statement *const, statement, region->statements)
    if ((*statement)->depth < 2)
      NT_PUSH(job, vectors, *statement);
  nt_code_add(
      job, program->body,
      nt_code_if(job, guard, code, guard && vectors.count ? nt_classic_code(program, vectors, NT_PLAIN) : NULL));
}

const nt_pattern nt_matvec_pattern = {"matrix-vector product", match_pass, write_pass};
