// Reads a table's loop over terms: one update of a total; or a search, in which several results change together
// whenever a candidate beats the best so far.
#include "tiler/patterns/recurrence/table.h"

static bool is_local(const nt_table *table, const nt_variable *variable) {
  return variable->private_depth == 3 && nt_variables_hold(table->privates, variable);
}

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  isl_map *element =
      isl_map_reset_tuple_id(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index)), isl_dim_in);
  nt_job *job = (nt_job *)leaves->context;
  return nt_keep_text(job, isl_map_to_str(nt_keep(job, element)));
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  return nt_format((nt_job *)leaves->context, "c%d", level);
}

// For expressions in the same loops.
static bool are_alike(nt_job *job, const nt_expr *a, const nt_expr *b) {
  const nt_leaves leaves = {access_text, counter_text, job};
  return strcmp(nt_text_of_expr(job, a, &leaves), nt_text_of_expr(job, b, &leaves)) == 0;
}

static bool reads_target(nt_job *job, const nt_expr *expr, const nt_statement *statement) {
  const nt_leaves leaves = {access_text, counter_text, job};
  return expr->kind == NT_ACCESS &&
         strcmp(access_text(&leaves, expr->access), access_text(&leaves, statement->write)) == 0;
}

// The reader saves a condition that its own arm changes, as `condition ? 1 : 0`, just before that arm.
static const nt_expr *comparison_behind(const nt_terms *terms, const nt_expr *condition, int *first_result) {
  const nt_statement *saved = *first_result ? terms->statements.at[*first_result - 1].statement : NULL;
  if (condition->kind != NT_ACCESS || !saved || saved->write->variable != condition->access->variable ||
      saved->value->kind != NT_CHOICE)
    return condition;
  const nt_expr *const *arm = (const nt_expr *const *)saved->value->operands.at;
  if (arm[1]->kind != NT_NUMBER || arm[2]->kind != NT_NUMBER || strcmp(arm[1]->text, "1") != 0 ||
      strcmp(arm[2]->text, "0") != 0)
    return condition;
  (*first_result)--;
  return arm[0];
}

static bool read_search(const nt_table *table, nt_terms *terms, int first_result) {
  nt_job *job = table->scop->job;
  const nt_expr *choice = terms->statements.at[first_result].statement->value;
  int before = first_result;
  const nt_expr *comparison =
      choice->kind == NT_CHOICE ? comparison_behind(terms, choice->operands.at[0], &before) : choice;
  if (choice->kind != NT_CHOICE || comparison->kind != NT_BINARY || !nt_is_one_of(comparison->text, "< <= > >="))
    return false;
  terms->before_candidate = (nt_placements){terms->statements.at, before};
  terms->first_wins = !comparison->text[1];
  for (int s = first_result; s < terms->statements.count; s++) {
    const nt_statement *statement = terms->statements.at[s].statement;
    nt_expr *const *arm = statement->value->operands.at;
    if (statement->value->kind != NT_CHOICE || !are_alike(job, arm[0], choice->operands.at[0]) ||
        !reads_target(job, arm[2], statement) || (terms->candidate && before == first_result) ||
        is_local(table, statement->write->variable))
      return false;
    NT_PUSH(job, terms->total.accesses, statement->write);
    NT_PUSH(job, terms->total.accesses, arm[2]->access);
    for (int side = 0; side < 2; side++) {
      if (arm[0]->kind == NT_BINARY && arm[0]->operands.at[side]->kind == NT_ACCESS &&
          reads_target(job, arm[0]->operands.at[side], terms->statements.at[terms->statements.count - 1].statement))
        NT_PUSH(job, terms->total.accesses, arm[0]->operands.at[side]->access);
      const nt_expr *best = comparison->operands.at[side], *candidate = comparison->operands.at[!side];
      if (!reads_target(job, best, statement) || !are_alike(job, candidate, arm[1]) || candidate->type != best->type)
        continue;
      terms->candidate = candidate;
      terms->total.element = statement->write;
      terms->total.op = (*comparison->text == '<') == side ? NT_MINIMUM : NT_MAXIMUM;
      NT_PUSH(job, terms->total.accesses, best->access);
    }
  }
  return terms->candidate;
}

bool nt_read_terms(const nt_table *table, nt_terms *terms) {
  nt_job *job = table->scop->job;
  int first_result = 0;
  while (first_result < terms->statements.count &&
         is_local(table, terms->statements.at[first_result].statement->write->variable))
    first_result++;
  if (first_result + 1 == terms->statements.count) {
    const nt_statement *statement = terms->statements.at[first_result].statement;
    const nt_update update = nt_update_of(job, statement, statement->write);
    terms->total = (nt_total){statement->write, update.op, update.replaces_nan, .accesses = update.running};
    NT_PUSH(job, terms->total.accesses, statement->write);
  } else if (first_result == terms->statements.count || !read_search(table, terms, first_result)) {
    return false;
  }
  bool fits = terms->total.op && terms->total.element->variable->type->bytes >= 4;
  NT_EACH (nt_access *const, access, terms->total.accesses) {
    isl_multi_aff *element =
        nt_placed_subscripts(job, nt_placement_of(terms->statements, (*access)->statement), *access);
    fits = fits && element && !nt_moves_with(element, NT_SPLIT);
  }
  return fits;
}
