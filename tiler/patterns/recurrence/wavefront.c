#include "tiler/patterns/recurrence/wavefront.h"

#include "tiler/analysis/box.h"

void nt_program_add_unless_empty(nt_program *program, isl_set *work, nt_code *code) {
  nt_job *job = program->job;
  const char *condition = nt_text_of_condition(job, nt_sizes_with_points(job, work), NULL);
  nt_code_add(job, program->body, nt_code_if(job, condition, code, NULL));
}
