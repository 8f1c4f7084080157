#include "tiler/normalise/peel.h"

#include "tiler/analysis/footprint.h"
#include "tiler/normalise/body.h"

nt_peeled_loop nt_peel_loop_at(const nt_scop *scop, nt_statements statements, int level) {
  nt_job *job = scop->job;
  isl_set *values = nt_keep(job, isl_set_coalesce(isl_set_copy(nt_loop_values(job, statements, level))));
  const nt_variable *counter = statements.at[0]->loop[level]->target->variable;
  nt_body body = nt_body_begin(scop, level);
  nt_body_add_size(&body, counter->source_name, counter->name, counter->type);
  isl_multi_id *name = isl_multi_id_from_id_list(isl_set_get_space(values),
                                                 isl_id_list_from_id(isl_id_alloc(job->isl, counter->name, NULL)));
  body.iterations = nt_keep(job, isl_set_bind(isl_set_copy(values), name));
  nt_body_add_variables(&body, statements);
  NT_EACH (nt_statement *const, statement, statements)
    nt_body_add_statement(&body, *statement, (*statement)->domain);
  nt_body_end(&body);
  return (nt_peeled_loop){body.scop, counter->name, values, .descends = statements.at[0]->descending >> level & 1,
                          .level = level};
}
