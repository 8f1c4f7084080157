// Finds the sums whose terms a variant could take in another order: runs of `x += term` that nothing reads on the way.
// In `v[i] += f(u); u[i] += v[i]` every partial sum is read, so the order is fixed.
#include "tiler/rounding/rounding.h"
#include "tiler/targets/walk.h"

// Collects the reads of the written element that reach the statement's value unscaled.
static void find_accumulators(const nt_statement *statement, const nt_expr *expr, nt_job *job, nt_accesses *found) {
  if (expr->kind == NT_ACCESS) {
    if (expr->access->variable == statement->write->variable &&
        isl_map_is_subset(expr->access->relation, statement->write->relation) == isl_bool_true)
      NT_PUSH(job, *found, expr->access);
    return;
  }
  for (int i = 0; i < expr->operands.count; i++) {
    const bool adds =
        expr->kind == NT_BINARY && (strcmp(expr->text, "+") == 0 || (strcmp(expr->text, "-") == 0 && i == 0));
    const bool fuses = expr->kind == NT_CALL && nt_kind_of_function(expr) == NT_FUSED && i == 2;
    if (adds || fuses || expr->kind == NT_CAST || (expr->kind == NT_CHOICE && i > 0))
      find_accumulators(statement, expr->operands.at[i], job, found);
  }
}

static bool is_added(const nt_expr *expr) {
  bool added = expr->kind == NT_BINARY || (expr->kind == NT_CALL && nt_kind_of_function(expr) == NT_FUSED);
  for (int i = expr->kind == NT_CHOICE; (expr->kind == NT_CHOICE || expr->kind == NT_CAST) && i < expr->operands.count;
       i++)
    added |= is_added(expr->operands.at[i]);
  return added;
}

static nt_accesses accumulators_of(nt_job *job, const nt_statement *statement) {
  nt_accesses found = {0};
  if (statement->write->variable->type->floating && is_added(statement->value))
    find_accumulators(statement, statement->value, job, &found);
  return found;
}

static bool has_access(nt_accesses accesses, const nt_access *access) {
  NT_EACH (nt_access *const, held, accesses)
    if (*held == access)
      return true;
  return false;
}

// The instances of the statement whose results go, by some read that does (or does not) accumulate, to a later one.
static isl_set *read_instances(const nt_scop *scop, const nt_statement *statement, bool accumulating) {
  nt_job *job = scop->job;
  const nt_variable *variable = statement->write->variable;
  isl_union_map *reads = isl_union_map_empty_ctx(job->isl);
  NT_EACH (nt_statement *const, reader, scop->statements) {
    const nt_accesses accumulators = accumulators_of(job, *reader);
    NT_EACH (nt_access *const, access, (*reader)->accesses)
      if ((*access)->variable == variable && !(*access)->is_write && has_access(accumulators, *access) == accumulating)
        reads = isl_union_map_add_map(reads, isl_map_copy((*access)->relation));
  }
  reads = nt_keep(job, isl_union_map_coalesce(reads));
  isl_union_map *flow = nt_flow_between(scop, nt_scop_accesses(scop, variable, true), reads, NULL);
  isl_union_set *sources = nt_keep(job, isl_union_map_domain(isl_union_map_copy(flow)));
  return nt_keep(job, isl_set_coalesce(isl_union_set_extract_set(sources, isl_set_get_space(statement->domain))));
}

// A set of a statement's instances, as a condition on the sizes and on the source's counters.
static isl_set *in_counters(nt_job *job, const nt_statement *statement, isl_set *instances) {
  isl_set *named = isl_set_copy(instances);
  for (int level = 0; level < statement->depth; level++) {
    const char *counter = nt_format(job, "(int64_t)%s", statement->loop[level]->target->variable->name);
    named = isl_set_set_dim_id(named, isl_dim_set, level, nt_parameter(job, counter));
  }
  named =
      isl_set_move_dims(named, isl_dim_param, isl_set_dim(instances, isl_dim_param), isl_dim_set, 0, statement->depth);
  return nt_keep(job, isl_set_params(named));
}

// Whether some result of the statement goes on into a further term's addition, and nowhere else.
static bool has_hidden_results(const nt_scop *written, const nt_statement *statement) {
  return accumulators_of(written->job, statement).count &&
         isl_set_is_subset(read_instances(written, statement, true), read_instances(written, statement, false)) ==
             isl_bool_false;
}

nt_variables nt_find_sums(const nt_scop *written) {
  nt_variables found = {0};
  NT_EACH (nt_statement *const, statement, written->statements)
    if (!nt_variables_hold(found, (*statement)->write->variable) && has_hidden_results(written, *statement))
      NT_PUSH(written->job, found, (*statement)->write->variable);
  return found;
}

bool nt_continues_sum(const nt_scop *written, const nt_statement *statement, const char **ends) {
  nt_job *job = written->job;
  if (!accumulators_of(job, statement).count)
    return false;
  isl_set *seen = in_counters(job, statement, read_instances(written, statement, false));
  const char *condition = nt_text_of_condition(job, seen, in_counters(job, statement, statement->domain));
  *ends = condition ? condition : "true";
  return true;
}
