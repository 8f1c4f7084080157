#include "tiler/patterns/recurrence/wavefront.h"

void nt_program_add_unless_empty(nt_program *program, isl_set *work, nt_code *code) {
  nt_job *job = program->job;
  const char *condition = nt_text_of_condition(job, nt_keep(job, isl_set_params(isl_set_copy(work))), NULL);
  nt_code_add(job, program->body, nt_code_if(job, condition, code, NULL));
}

isl_pw_aff *nt_subscript(nt_job *job, const nt_access *access, int dimension) {
  return nt_keep(job, isl_pw_multi_aff_get_pw_aff(access->index, dimension));
}
