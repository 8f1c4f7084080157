#include "tiler/patterns/stencil/schedule.h"

#include "tiler/patterns/stencil/stencil.h"

// A scalar that the sweeps have absorbed would otherwise get scratch memory for each place.
static void drop_scalars(nt_program *program, const nt_stencil *stencil) {
  int kept = 0;
  for (int i = 0; i < program->scratch.count; i++) {
    const char *name = program->scratch.at[i].name;
    bool absorbed = false;
    for (int s = 0; s < stencil->statements.count; s++) {
      const nt_statement *statement = stencil->statements.at[s];
      absorbed |= nt_stencil_sets_scalar(statement) && statement->write->variable->name == name;
    }
    if (!absorbed || nt_code_mentions(program->body, name))
      program->scratch.at[kept++] = program->scratch.at[i];
  }
  program->scratch.count = kept;
}

static const char *write_stencil(nt_program *program) {
  nt_job *job = program->job;
  nt_stencil stencil;
  const char *objection = nt_stencil_match(program->scop, &stencil);
  if (objection)
    return objection;
  if (stencil.before.count)
    nt_write_classic(program, stencil.before);
  nt_program_note(program, "each step of %s is %d sweep%s over %d dimension%s", stencil.time, stencil.sweeps.count,
                  stencil.sweeps.count == 1 ? "" : "s", stencil.rank, stencil.rank == 1 ? "" : "s");
  nt_code *loop = nt_code_block(job, true);
  nt_code_add(job, loop,
              (program->options.target == NT_CUDA ? nt_stencil_for_cuda : nt_stencil_for_openmp)(program, &stencil));
  nt_code_add(job, program->body, nt_code_if(job, stencil.runs, loop, NULL));
  drop_scalars(program, &stencil);
  if (stencil.after.count)
    nt_write_classic(program, stencil.after);
  return NULL;
}

const nt_tuned_schedule nt_stencil_schedule = {"stencil", write_stencil};
