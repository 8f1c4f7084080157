// From the subscripts in the source to the accesses' maps.
#include "tiler/analysis/box.h"
#include "tiler/read/site.h"

void nt_find_extents(nt_scop *scop, nt_variable *variable) {
  nt_job *job = scop->job;
  const nt_source_site outside = {.scop = scop,
                                  .domain = nt_keep(job, isl_set_universe(isl_space_set_alloc(job->isl, 0, 0)))};
  for (int d = variable->extents.count; d < variable->dimensions.count; d++) {
    const nt_expr *dimension = variable->dimensions.at[d];
    nt_affine affine = {.job = job, .scop = scop, .where = outside.domain, .derives_sizes = true};
    isl_pw_aff *extent = dimension ? nt_affine_value(&affine, nt_resolve(&outside, dimension)) : NULL;
    nt_affine_report(&affine, "this dimension");
    NT_PUSH(job, variable->extents,
            extent ? nt_keep(job, isl_pw_aff_project_domain_on_params(isl_pw_aff_coalesce(extent))) : NULL);
  }
}

void nt_add_access(nt_evaluation evaluation, const nt_expr *expr, nt_access *access) {
  nt_job *job = evaluation.at->scop->job;
  nt_find_extents(evaluation.at->scop, access->variable);
  access->statement = evaluation.statement;
  access->is_certain = evaluation.is_certain;
  NT_PUSH(job, evaluation.statement->accesses, access);
  NT_PUSH(job, *evaluation.at->references,
          NT_NEW(job, nt_reference, expr, access, evaluation.domain, .where = evaluation.where));
}

static isl_set *where_it_holds(nt_scop *scop, isl_set *where, const nt_expr *condition) {
  nt_affine affine = {.job = scop->job, .scop = scop, .where = where, .known_sizes = true};
  return nt_keep(scop->job, nt_affine_condition(&affine, condition));
}

isl_set *nt_where_possible(nt_scop *scop, isl_set *where, const nt_expr *condition, bool truth) {
  nt_job *job = scop->job;
  isl_set *holds = where_it_holds(scop, where, condition);
  if (holds)
    return nt_keep(job, (truth ? isl_set_intersect : isl_set_subtract)(isl_set_copy(where), isl_set_copy(holds)));
  if (condition->kind == NT_UNARY && condition->text[0] == '!')
    return nt_where_possible(scop, where, condition->operands.at[0], !truth);
  // Both parts of a true && are true, and both of a false || are false.
  for (int i = 0; i < 2 && condition->kind == NT_BINARY && strcmp(condition->text, truth ? "&&" : "||") == 0; i++)
    where = nt_where_possible(scop, where, condition->operands.at[i], truth);
  return where;
}

// In `i > 0 ? A[i - 1] : 0` nothing reads A[-1].
void nt_add_reads(nt_evaluation evaluation, const nt_expr *expr) {
  nt_scop *scop = evaluation.at->scop;
  const bool lazy = nt_expr_is_lazy(expr);
  const bool is_decided = lazy && where_it_holds(scop, evaluation.where, expr->operands.at[0]);
  for (int i = 0; i < expr->operands.count; i++) {
    nt_evaluation part = evaluation;
    if (lazy && i > 0) {
      const bool if_true = expr->kind == NT_CHOICE ? i == 1 : expr->text[0] == '&';
      part.where = nt_where_possible(scop, evaluation.where, expr->operands.at[0], if_true);
      part.is_certain &= is_decided;
    }
    nt_add_reads(part, expr->operands.at[i]);
  }
  if (expr->kind == NT_ACCESS)
    nt_add_access(evaluation, expr, expr->access);
}

static void refuse_write(const nt_affine *affine, const nt_variable *array, const char *rows) {
  const nt_expr *culprit = affine->culprit;
  const bool scatters = culprit->kind == NT_ACCESS || (culprit->variable && culprit->variable->is_inner);
  if (rows && !scatters)
    nt_fail(affine->job, culprit->position, "%s", rows);
  if (scatters)
    nt_fail(
        affine->job, culprit->position,
        "this subscript is not affine: %s. A scatter is not supported: write %s[i], and read through the index instead",
        affine->reason, array->source_name);
  nt_affine_report(affine, "this subscript");
}

static void find_subscripts(nt_scop *scop, nt_reference *reference, const char *rows) {
  const nt_variable *array = reference->access->variable;
  for (int d = 0; d < array->extents.count; d++) {
    nt_affine affine = {.job = scop->job, .scop = scop, .where = reference->where, .derives_sizes = true};
    isl_pw_aff *subscript = nt_affine_value(&affine, reference->expr->operands.at[array->is_flat ? 0 : d]);
    if (affine.culprit && reference->access->is_write)
      refuse_write(&affine, array, rows);
    NT_PUSH(scop->job, reference->subscripts, nt_keep(scop->job, subscript));
  }
}

// A subscript that only the run knows. It is equal to no other, and it is printed as 0.
static isl_pw_aff *unknown_on(isl_set *instances) {
  return isl_pw_aff_param_on_domain_id(isl_set_universe(isl_set_get_space(instances)),
                                       isl_id_alloc(isl_set_get_ctx(instances), "0", NULL));
}

static void set_maps(nt_job *job, const nt_reference *reference) {
  nt_access *access = reference->access;
  isl_set *instances = access->statement->domain;
  const int depth = access->statement->depth, inner = isl_set_dim(reference->domain, isl_dim_set) - depth;
  isl_pw_multi_aff *index = isl_pw_multi_aff_zero(isl_space_from_domain(isl_set_get_space(instances)));
  isl_map *relation = isl_map_from_domain(isl_set_copy(reference->where));
  for (int d = 0; d < reference->subscripts.count; d++) {
    isl_pw_aff *subscript = isl_pw_aff_copy(reference->subscripts.at[d]);
    const bool is_affine = subscript;
    if (is_affine) {
      subscript = isl_pw_aff_coalesce(isl_pw_aff_gist(subscript, isl_set_copy(reference->domain)));
      relation = isl_map_flat_range_product(relation, isl_map_from_pw_aff(isl_pw_aff_copy(subscript)));
    } else {
      relation = isl_map_add_dims(relation, isl_dim_out, 1);
      access->variable->is_gathered |= d == 0;
      access->is_gather |= d == 0;
    }
    const bool is_known = is_affine && isl_pw_aff_involves_dims(subscript, isl_dim_in, depth, inner) == isl_bool_false;
    if (is_known && inner)
      subscript = isl_pw_aff_drop_dims(subscript, isl_dim_in, depth, inner);
    if (!is_known)
      isl_pw_aff_free(subscript);
    subscript = is_known ? isl_pw_aff_set_tuple_id(subscript, isl_dim_in, isl_set_get_tuple_id(instances))
                         : unknown_on(instances);
    index = isl_pw_multi_aff_flat_range_product(index, isl_pw_multi_aff_from_pw_aff(subscript));
    access->is_irregular |= !is_known;
    access->is_certain &= is_affine;
  }
  // Where one subscript is unknown, the source's own are printed, so none may count twice.
  for (int d = 0; access->is_irregular && d < reference->subscripts.count; d++)
    index = isl_pw_multi_aff_set_pw_aff(index, d, unknown_on(instances));
  isl_id *array = isl_id_alloc(job->isl, access->variable->name, NULL);
  relation = inner ? isl_map_project_out(relation, isl_dim_in, depth, inner) : relation;
  relation = isl_map_set_tuple_id(relation, isl_dim_in, isl_set_get_tuple_id(instances));
  access->relation = nt_keep(job, isl_map_set_tuple_id(relation, isl_dim_out, isl_id_copy(array)));
  access->index = nt_keep(job, isl_pw_multi_aff_set_tuple_id(index, isl_dim_out, array));
}

static void find_outer_extent(const nt_scop *scop, nt_variable *pointer, nt_references references) {
  nt_job *job = scop->job;
  isl_set *rows = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  NT_EACH (nt_reference *const, reference, references)
    if (!(*reference)->access->is_gather) {
      isl_set *elements = isl_map_range(isl_map_copy((*reference)->access->relation));
      elements = isl_set_project_out(elements, isl_dim_set, 1, pointer->extents.count - 1);
      rows = isl_set_coalesce(isl_set_union(rows, isl_set_reset_tuple_id(elements)));
    }
  isl_pw_aff *last = isl_set_dim_max(isl_set_intersect_params(rows, isl_set_copy(scop->valid_sizes)), 0);
  isl_pw_aff *extent = isl_pw_aff_copy(nt_made_total(job, isl_pw_aff_add_constant_val(last, isl_val_one(job->isl))));
  pointer->extents.at[0] = nt_keep(job, isl_pw_aff_coalesce(isl_pw_aff_gist(extent, isl_set_copy(scop->valid_sizes))));
}

void nt_settle_references(nt_scop *scop, nt_references references) {
  nt_job *job = scop->job;
  NT_EACH (nt_variable *const, variable, scop->function.variables) {
    nt_references own = {0};
    NT_EACH (nt_reference *const, reference, references)
      if ((*reference)->access->variable == *variable)
        NT_PUSH(job, own, *reference);
    if (nt_job_failed(job))
      return;
    const char *rows = (*variable)->extents.count == 1 ? nt_delinearise(scop, *variable, own) : NULL;
    NT_EACH (nt_reference *const, reference, own) {
      if (!(*reference)->subscripts.count)
        find_subscripts(scop, *reference, rows);
      if (!nt_job_failed(job))
        set_maps(job, *reference);
    }
    if ((*variable)->is_pointer && !nt_job_failed(job))
      find_outer_extent(scop, *variable, own);
  }
}
