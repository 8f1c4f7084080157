#include "tiler/patterns/recurrence/wavefront.h"

#include "tiler/analysis/dependences.h"

static int depth_of(nt_job *job, nt_statements statements) {
  return nt_deepest_statements(job, statements).at[0]->depth;
}

static void write_rest(nt_program *program, nt_statements *rest) {
  nt_statements ordered = {0};
  for (int s = 0; s < program->scop->statements.count; s++)
    if (nt_statements_find(*rest, program->scop->statements.at[s]) >= 0)
      NT_PUSH(program->job, ordered, program->scop->statements.at[s]);
  if (ordered.count)
    nt_write_classic(program, ordered);
  *rest = (nt_statements){0};
}

const char *nt_write_cycles(nt_program *program, nt_cycle_structure structure) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const nt_components cycles = nt_find_components(job, scop->statements, scop->dependences);
  const void **matches = nt_allocate(job, cycles.count * sizeof *matches);
  const char *objection = NULL;
  bool served = false;
  for (int c = 0; c < cycles.count; c++) {
    const char *reason = structure.match(scop, cycles.at[c], &matches[c]);
    if (depth_of(job, cycles.at[c]) == depth_of(job, scop->statements))
      served |= !reason, objection = reason;
  }
  if (!served)
    return objection;
  nt_statements rest = {0};
  for (int c = 0; c < cycles.count; c++) {
    if (matches[c]) {
      write_rest(program, &rest);
      structure.write(program, matches[c]);
    }
    for (int s = 0; s < cycles.at[c].count && !matches[c]; s++)
      NT_PUSH(job, rest, cycles.at[c].at[s]);
  }
  write_rest(program, &rest);
  return NULL;
}

void nt_program_add_unless_empty(nt_program *program, isl_set *work, nt_code *code) {
  nt_job *job = program->job;
  const char *condition = nt_text_of_condition(job, nt_keep(job, isl_set_params(isl_set_copy(work))), NULL);
  nt_code_add(job, program->body, nt_code_if(job, condition, code, NULL));
}

bool nt_is_used_outside(const nt_scop *scop, nt_statements group, const nt_variable *variable) {
  const nt_statements users = nt_statements_using(scop->job, scop->statements, variable);
  NT_EACH (nt_statement *const, user, users)
    if (nt_statements_find(group, *user) < 0)
      return true;
  return false;
}

isl_pw_aff *nt_subscript(nt_job *job, const nt_access *access, int dimension) {
  return nt_keep(job, isl_pw_multi_aff_get_pw_aff(access->index, dimension));
}
