// Runs the passes in order, and the statements between them as `tiled` does.
#include "tiler/patterns/matvec/schedule.h"

#include "tiler/patterns/matvec/sweeps.h"

#include <string.h>

static nt_code *classic_block(nt_program *program, nt_statements statements, nt_schedule_choice schedule) {
  nt_code *code = nt_classic_code(program, statements, schedule);
  code->scoped = true;
  return code;
}

static void explain(nt_program *program, const nt_pass *pass) {
  static const char *const stages[] = {[NT_FIRST_VISIT] = "at each element",
                                       [NT_ROW_END] = "as each row ends",
                                       [NT_SECOND_VISIT] = "at each element, after its row ends",
                                       [NT_COLUMN_END] = "as each column ends"};
  if (!pass->steps.count) {
    nt_program_note(program, "%s is tiled on its own", pass->statements.at[0]->name);
    return;
  }
  nt_program_note(program, "one pass over %s rows of %s columns", pass->rows.count, pass->columns.count);
  NT_EACH (const nt_step, step, pass->steps) {
    const nt_operand *target = nt_step_target(step);
    const char *sum = target->kind == NT_PER_ROW ? ": a sum along the row" : ": a sum down the column";
    nt_program_note(program, "  %s %s%s", step->statement->name, stages[step->stage], target->adds ? sum : "");
  }
}

static void add_once(nt_job *job, nt_texts *texts, const char *text) {
  for (int i = 0; i < texts->count; i++)
    if (strcmp(texts->at[i], text) == 0)
      return;
  NT_PUSH(job, *texts, text);
}

static const char *write_sweeps(nt_program *program) {
  nt_job *job = program->job;
  nt_passes passes = {0};
  const char *objection = nt_sweeps_plan(program, &passes);
  if (objection)
    return objection;
  NT_PUSH(job, program->headers, program->options.target == NT_CUDA ? "matvec/cuda.cuh" : "matvec/openmp.h");
  nt_code *fused = nt_code_block(job, false);
  nt_texts sizable = {0};
  for (int p = 0; p < passes.count; p++) {
    const nt_pass *pass = &passes.at[p];
    explain(program, pass);
    nt_code_add(job, fused,
                pass->steps.count ? nt_sweeps_write_pass(program, pass, p)
                                  : classic_block(program, pass->statements, NT_TILED));
    if (pass->steps.count) {
      add_once(job, &sizable, nt_format(job, "%s > 0", pass->rows.count));
      add_once(job, &sizable, nt_format(job, "%s > 0", pass->columns.count));
    }
  }
  // With an empty matrix the source touches fewer elements of the vectors than a pass would.
  nt_code *plain = classic_block(program, program->scop->statements, NT_PLAIN);
  nt_code_add(job, program->body, nt_code_if(job, nt_join(job, sizable, " && "), fused, plain));
  return NULL;
}

const nt_tuned_schedule nt_sweeps_schedule = {"sweeps", write_sweeps};
