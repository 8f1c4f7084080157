// Runs the passes in order, and the statements between them as `tiled` does.
#include "tiler/patterns/matvec/schedule.h"

#include "tiler/patterns/matvec/matvec.h"

static nt_code *classic_block(nt_program *program, nt_statements statements, nt_schedule_choice schedule) {
  nt_code *code = nt_classic_code(program, statements, schedule);
  code->scoped = true;
  return code;
}

// Whether the component may be left to `tiled`, between passes.
static bool is_minor(nt_statements component) {
  NT_EACH (nt_statement *const, statement, component)
    if ((*statement)->depth > 2 || nt_matvec_total(*statement))
      return false;
  return true;
}

static const char *write_passes(nt_program *program) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const nt_components all = nt_find_components(job, scop->statements, scop->dependences);
  nt_pass *passes = nt_allocate(job, all.count * sizeof *passes); // by first component
  const char *objection = NULL;
  bool served = false;
  for (int c = 0; c < all.count; c += objection ? 1 : passes[c].component_count) {
    objection = nt_matvec_match(scop, (nt_components){all.at + c, all.count - c}, &passes[c]);
    if (objection && !is_minor(all.at[c]))
      return objection;
    served |= !objection;
  }
  if (!served)
    return objection;
  for (int c = 0; c < all.count; c += passes[c].guard ? passes[c].component_count : 1) {
    const nt_pass *pass = &passes[c];
    const char *guard = pass->guard ? nt_text_of_condition(job, pass->guard, NULL) : NULL;
    nt_code *code = pass->guard ? nt_matvec_write(program, pass) : classic_block(program, all.at[c], NT_TILED);
    if (guard)
      code = nt_code_if(job, guard, code, classic_block(program, pass->statements, NT_PLAIN));
    nt_code_add(job, program->body, code);
  }
  return NULL;
}

const nt_tuned_schedule nt_matvec_schedule = {"matvec", write_passes};
