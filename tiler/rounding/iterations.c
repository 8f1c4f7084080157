// Finds the loops of the source that the analysis can share among threads, as they stand.
#include "tiler/rounding/rounding.h"

typedef struct loop_iterations {
  const nt_scop *scop;
  int level;
  nt_statements statements; // those in the loop
  isl_union_map *iteration; // from their instances to the counters of this loop and of those around it
} loop_iterations;

static isl_union_map *in_iterations(const loop_iterations *loop, isl_union_map *from_instances) {
  isl_union_map *mapped =
      isl_union_map_apply_domain(isl_union_map_copy(from_instances), isl_union_map_copy(loop->iteration));
  return nt_keep(loop->scop->job, isl_union_map_coalesce(mapped));
}

static bool is_identity(nt_job *job, __isl_take isl_union_map *pairs) {
  return isl_union_map_is_identity(nt_keep(job, pairs)) == isl_bool_true;
}

// Whether, in one run of the loop, no iteration touches an element that another writes.
static bool iterations_keep_apart(const loop_iterations *loop, const nt_variable *variable) {
  nt_job *job = loop->scop->job;
  isl_union_map *writes = in_iterations(loop, nt_scop_accesses(loop->scop, variable, true));
  isl_union_map *reads = in_iterations(loop, nt_scop_accesses(loop->scop, variable, false));
  isl_union_map *touches = isl_union_map_union(isl_union_map_copy(writes), isl_union_map_copy(reads));
  isl_map *same_run = isl_map_universe(isl_space_alloc(job->isl, 0, loop->level + 1, loop->level + 1));
  for (int outer = 0; outer < loop->level; outer++)
    same_run = isl_map_equate(same_run, isl_dim_in, outer, isl_dim_out, outer);
  isl_union_map *conflicts = isl_union_map_apply_range(isl_union_map_copy(writes), isl_union_map_reverse(touches));
  return is_identity(job, isl_union_map_intersect(conflicts, isl_union_map_from_map(same_run)));
}

// Whether no value of a temporary enters or leaves an iteration.
static bool lives_within_iterations(const loop_iterations *loop, const nt_variable *variable) {
  const nt_scop *scop = loop->scop;
  nt_job *job = scop->job;
  isl_union_map *flow =
      nt_flow_between(scop, nt_scop_accesses(scop, variable, true), nt_scop_accesses(scop, variable, false), NULL);
  isl_union_map *leaving = nt_dependences_between(job, flow, loop->statements, scop->statements);
  isl_union_map *entering = nt_dependences_between(job, flow, scop->statements, loop->statements);
  isl_union_map *from_iterations = isl_union_map_copy(in_iterations(loop, leaving));
  return is_identity(job, isl_union_map_apply_range(from_iterations, isl_union_map_copy(loop->iteration))) &&
         isl_union_map_is_equal(leaving, entering) == isl_bool_true;
}

static void find_assigned(nt_job *job, const nt_syntax *syntax, nt_variables *found) {
  NT_EACH (nt_syntax *const, child, syntax->children)
    find_assigned(job, *child, found);
  if (syntax->kind == NT_ASSIGNMENT && !nt_variables_hold(*found, syntax->target->variable))
    NT_PUSH(job, *found, syntax->target->variable);
}

bool nt_iterations_are_independent(const nt_scop *written, const nt_syntax *loop, int level, nt_variables *privates) {
  nt_job *job = written->job;
  loop_iterations iterations = {.scop = written, .level = level, .iteration = isl_union_map_empty_ctx(job->isl)};
  NT_EACH (nt_statement *const, statement, written->statements) {
    if ((*statement)->depth <= level || (*statement)->loop[level] != loop)
      continue;
    NT_PUSH(job, iterations.statements, *statement);
    isl_map *iteration = isl_map_identity(isl_space_map_from_set(isl_set_get_space((*statement)->domain)));
    iteration = isl_map_project_out(iteration, isl_dim_out, level + 1, (*statement)->depth - level - 1);
    iterations.iteration = isl_union_map_add_map(iterations.iteration, isl_map_reset_tuple_id(iteration, isl_dim_out));
  }
  nt_keep(job, iterations.iteration);
  if (!iterations.statements.count) // it may be within an irregular one
    return false;

  nt_variables assigned = {0};
  find_assigned(job, loop, &assigned);
  NT_EACH (nt_variable *const, variable, assigned) {
    const bool is_local = (*variable)->role != NT_ARRAY;
    const bool only_names_a_value = is_local && !nt_statements_using(job, iterations.statements, *variable).count;
    if (!only_names_a_value && iterations_keep_apart(&iterations, *variable))
      continue;
    if (!only_names_a_value && !(is_local && lives_within_iterations(&iterations, *variable)))
      return false;
    NT_PUSH(job, *privates, *variable);
  }
  return true;
}
