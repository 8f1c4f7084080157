#include "tiler/schedule/schedules.h"

#include "tiler/emit/explain.h"
#include "tiler/patterns/contraction/schedule.h"
#include "tiler/patterns/matvec/schedule.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/patterns/stencil/schedule.h"
#include "tiler/schedule/classic.h"
#include "tiler/targets/walk.h"

const nt_tuned_schedule *const nt_tuned_schedules[] = {
    &nt_relaxation_schedule, &nt_lu_schedule, &nt_contraction_schedule, &nt_stencil_schedule, &nt_matvec_schedule, NULL,
};

void nt_write_classic(nt_program *program, nt_statements statements) {
  const nt_scop *scop = program->scop;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_plan *plan = (on_gpu ? nt_plan_for_cuda : nt_plan_for_openmp)(scop, statements, &program->options);
  nt_plan_check(scop, statements, plan);
  if (nt_job_failed(program->job))
    return;
  nt_plan_settle_names(scop, plan);
  nt_explain_plan(program, plan);
  nt_map_plan(program, plan);
}

nt_code *nt_classic_code(nt_program *program, nt_statements statements, nt_schedule_choice schedule) {
  nt_program apart = *program;
  apart.options.schedule = schedule, apart.body = nt_code_block(program->job, false), apart.notes = (nt_texts){0};
  nt_write_classic(&apart, statements);
  program->definitions = apart.definitions, program->scratch = apart.scratch;
  return apart.body;
}

bool nt_write_tuned(nt_program *program, const nt_tuned_schedule *const *candidates) {
  nt_job *job = program->job;
  for (; *candidates; candidates++) {
    nt_program *attempt = nt_program_create(program->scop, program->options, program->prefix, program->previous);
    const char *objection = (*candidates)->write(attempt);
    if (!objection) {
      attempt->schedule = nt_format(job, "tuned (%s)", (*candidates)->name);
      attempt->tuned = true, attempt->objections = program->objections;
      *program = *attempt;
      return true;
    }
    NT_PUSH(job, program->objections, nt_format(job, "not %s: %s", (*candidates)->name, objection));
  }
  return false;
}

void nt_write_program(nt_program *program, const nt_tuned_schedule *const *candidates) {
  static const char *const names[] = {
      [NT_TUNED] = "tiled, since no tuned schedule matches", [NT_TILED] = "tiled", [NT_PLAIN] = "plain"};
  if (program->options.schedule == NT_TUNED && nt_write_tuned(program, candidates))
    return;
  program->schedule = names[program->options.schedule];
  nt_write_classic(program, program->scop->statements);
}
