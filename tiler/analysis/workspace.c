// An array parameter may be no more than work space, which each trip of a loop fills anew. It can then be a temporary,
// if what the last trip leaves in it is copied back.
#include "tiler/analysis/workspace.h"

#include "tiler/read/affine.h"

bool nt_is_workspace(const nt_scop *scop, const nt_variable *array, isl_union_map **flow) {
  if (!nt_statements_write(scop->statements, array) || 2 * scop->statements.count > NT_MAX_STATEMENTS)
    return false;
  isl_union_map *unwritten;
  *flow = nt_flow_between(scop, nt_scop_accesses(scop, array, true), nt_scop_accesses(scop, array, false), &unwritten);
  return isl_union_map_is_empty(unwritten) == isl_bool_true && isl_union_map_is_empty(*flow) == isl_bool_false;
}

// The instances whose element a later one writes again.
static isl_union_set *overwritten(const nt_scop *scop, const nt_variable *array) {
  isl_union_map *writes = nt_scop_accesses(scop, array, true);
  isl_union_map *same =
      isl_union_map_apply_range(isl_union_map_copy(writes), isl_union_map_reverse(isl_union_map_copy(writes)));
  isl_union_map *earlier =
      isl_union_map_lex_lt_union_map(isl_schedule_get_map(scop->order), isl_schedule_get_map(scop->order));
  return nt_keep(scop->job, isl_union_map_domain(isl_union_map_intersect(same, earlier)));
}

static nt_access *access_like(nt_job *job, const nt_access *write, nt_statement *statement, bool is_write) {
  isl_pw_multi_aff *index = isl_pw_multi_aff_set_tuple_id(isl_pw_multi_aff_copy(write->index), isl_dim_in,
                                                          isl_set_get_tuple_id(statement->domain));
  nt_access *access = nt_duplicate(job, write, sizeof *write);
  access->statement = statement, access->is_write = is_write,
  access->index = nt_keep(job, isl_pw_multi_aff_copy(index));
  access->relation =
      nt_keep(job, isl_map_intersect_domain(isl_map_from_pw_multi_aff(index), isl_set_copy(statement->domain)));
  NT_PUSH(job, statement->accesses, access);
  return access;
}

// `x = x` for what these instances of `writer` write, after all other statements.
static nt_statement *add_copy(nt_scop *scop, const nt_statement *writer, isl_set *instances) {
  nt_job *job = scop->job;
  nt_statement *copy = NT_NEW(job, nt_statement, .name = nt_format(job, "S%d", scop->statements.count),
                              .number = scop->statements.count, .position = writer->position, .depth = writer->depth);
  copy->domain = nt_keep(job, isl_set_set_tuple_id(isl_set_copy(instances), isl_id_alloc(job->isl, copy->name, copy)));
  nt_access *read = access_like(job, writer->write, copy, false);
  copy->write = access_like(job, writer->write, copy, true);
  copy->value = nt_expr_create(job, (nt_expr){.kind = NT_ACCESS,
                                              .type = read->variable->type,
                                              .position = copy->position,
                                              .variable = read->variable,
                                              .access = read});

  isl_schedule *order = isl_schedule_from_domain(isl_union_set_from_set(isl_set_copy(copy->domain)));
  for (int level = copy->depth - 1; level >= 0; level--) {
    copy->loop[level] = nt_duplicate(job, writer->loop[level], sizeof(nt_syntax));
    isl_union_pw_aff *time = isl_union_pw_aff_from_pw_aff(nt_dimension_of(copy->domain, level));
    order = isl_schedule_insert_partial_schedule(order, isl_multi_union_pw_aff_from_union_pw_aff(time));
  }
  scop->order = nt_keep(job, isl_schedule_sequence(isl_schedule_copy(scop->order), order));
  scop->domain = nt_keep(job, isl_schedule_get_domain(scop->order));
  NT_PUSH(job, scop->statements, copy);
  return copy;
}

nt_statements nt_add_final_copies(nt_scop *scop, const nt_variable *array) {
  nt_job *job = scop->job;
  isl_union_set *dead = overwritten(scop, array);
  const nt_statements sources = scop->statements;
  nt_statements copies = {0};
  for (int s = 0; s < sources.count; s++) {
    const nt_statement *writer = sources.at[s];
    if (writer->write->variable != array)
      continue;
    isl_set *last = isl_set_subtract(isl_set_copy(writer->domain),
                                     isl_union_set_extract_set(dead, isl_set_get_space(writer->domain)));
    last = nt_keep(job, isl_set_coalesce(last));
    if (isl_set_is_empty(last) == isl_bool_false)
      NT_PUSH(job, copies, add_copy(scop, writer, last));
  }
  return copies;
}
