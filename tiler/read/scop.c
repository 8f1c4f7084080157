// Builds the scop from the syntax tree.
#include "tiler/read/scop.h"

#include "tiler/read/site.h"
#include "tiler/read/uses.h"

enum { MAX_NAMED_NODES = 128 }; // names of names could otherwise double without end
enum { MAX_CHEAP_NODES = 10 };

typedef nt_source_site site;

static int level_of(const site *at, const nt_variable *variable) {
  for (int level = 0; level < at->depth; level++)
    if (at->loop[level]->target->variable == variable)
      return level;
  return -1;
}

static nt_variable *inner_copy(const site *at, const nt_variable *variable) {
  NT_EACH (const nt_inner, inner, at->inner)
    if (inner->variable == variable)
      return inner->copy;
  return NULL;
}

nt_expr *nt_resolve(const site *at, const nt_expr *expr) {
  nt_job *job = at->scop->job;
  nt_expr copy = *expr;
  nt_variable *variable = expr->variable;
  if (expr->kind == NT_VARIABLE && variable->role == NT_TEMPORARY && variable->definition) {
    nt_expr *named = nt_resolve(at, variable->definition);
    named->is_named = true;
    return named;
  }
  copy.operands = (nt_exprs){0};
  for (int i = 0; i < expr->operands.count; i++) {
    NT_PUSH(job, copy.operands, nt_resolve(at, expr->operands.at[i]));
    if (expr->kind == NT_VARIABLE)
      nt_make_sizes(copy.operands.at[i]);
  }
  if (expr->kind != NT_VARIABLE)
    return nt_expr_create(job, copy);
  nt_variable *inner = inner_copy(at, variable);
  copy.variable = inner ? inner : variable;
  if (level_of(at, variable) >= 0) {
    copy.kind = NT_COUNTER;
    copy.level = level_of(at, variable);
  } else if (variable->is_counter && !inner) {
    nt_fail(job, expr->position, "the counter '%s' is read outside its loop", variable->source_name);
  } else if (!inner && (variable->role == NT_ARRAY || variable->role == NT_TEMPORARY)) {
    copy.kind = NT_ACCESS;
    copy.access = NT_NEW(job, nt_access, .variable = variable, .position = expr->position);
  }
  return nt_expr_create(job, copy);
}

// Whether computing it anew on each iteration of a loop would cost little, should a compiler not hoist it again.
static bool is_cheap(const nt_expr *expr) {
  bool cheap = expr->size <= MAX_CHEAP_NODES && expr->kind != NT_CALL &&
               !(expr->kind == NT_BINARY && nt_is_one_of(expr->text, "/ %"));
  for (int i = 0; cheap && i < expr->operands.count; i++)
    cheap = is_cheap(expr->operands.at[i]);
  return cheap;
}

// Whether code that changes nothing in `value` leads from here to the last read of the variable.
static bool stands_until_read(const site *at, const nt_variable *variable, const nt_expr *value) {
  for (int i = at->next; i < at->block->children.count; i++) {
    const nt_syntax *later = at->block->children.at[i];
    if ((later->kind != NT_ASSIGNMENT && nt_syntax_changes(later, value)) ||
        (nt_syntax_find_loop(later) && !is_cheap(value)))
      return false;
    if (later->end > variable->last_read)
      return true;
    if (nt_syntax_changes(later, value))
      return false;
  }
  return false;
}

// Whether all reads of a scalar follow this assignment to it, in the same block.
static bool is_read_only_after(const site *at, const nt_syntax *assignment) {
  const nt_variable *variable = assignment->target->variable;
  return variable->first_read >= assignment->end && variable->last_read < at->block->end;
}

static bool reads_inner(const nt_expr *expr) {
  bool reads = expr->kind == NT_VARIABLE && expr->variable->is_inner && !expr->variable->is_counter;
  for (int i = 0; i < expr->operands.count && !reads; i++)
    reads = reads_inner(expr->operands.at[i]);
  return reads;
}

bool nt_define_index(const site *at, const nt_syntax *assignment, const nt_expr *value) {
  nt_variable *variable = assignment->target->variable;
  const bool names_index = variable->role == NT_TEMPORARY && !variable->dimensions.count && !variable->type->floating &&
                           value->size <= MAX_NAMED_NODES && !nt_expr_reads(value, NULL) && !reads_inner(value) &&
                           nt_each_block_sets_its_own(&at->scop->function, variable);
  variable->definition = names_index ? nt_expr_convert(at->scop->job, assignment->value, variable->type) : NULL;
  return names_index;
}

// A local scalar that is read only while the value of one assignment stands needs no memory.
static bool define_scalar(const site *at, const nt_syntax *assignment, nt_expr *value) {
  nt_scop *scop = at->scop;
  nt_variable *variable = assignment->target->variable;
  if (variable->role != NT_TEMPORARY || variable->dimensions.count)
    return false;
  if (variable->assignments > 1)
    return nt_define_index(at, assignment, value);
  if (!is_read_only_after(at, assignment))
    return false;
  if (at->depth == 0 && !at->in_branch && !nt_expr_reads(value, NULL)) {
    variable->role = NT_INVARIANT;
    variable->definition = nt_expr_convert(scop->job, value, variable->type);
    NT_PUSH(scop->job, scop->invariants, variable);
    return true;
  }
  if (value->size > MAX_NAMED_NODES || (nt_expr_reads(value, NULL) && !stands_until_read(at, variable, value)))
    return false;
  variable->definition = nt_expr_convert(scop->job, assignment->value, variable->type);
  NT_PUSH(scop->job, scop->named_values, (nt_named_value){at->domain, value});
  return true;
}

// Data may skip an assignment wherever its target is out of bounds, so the statement must not run there. If that is
// everywhere, the check of bounds will say so.
static isl_set *where_target_exists(const site *at, const nt_expr *target) {
  nt_job *job = at->scop->job;
  nt_variable *array = target->access->variable;
  nt_find_extents(at->scop, array);
  isl_set *inside = isl_set_copy(at->domain);
  for (int d = array->is_pointer; d < array->extents.count && !job->failed; d++) {
    nt_affine affine = {.job = job, .scop = at->scop, .where = at->domain};
    isl_pw_aff *subscript = nt_affine_value(&affine, target->operands.at[d]);
    if (!subscript)
      continue;
    isl_pw_aff *extent = isl_pw_aff_insert_domain(isl_pw_aff_copy(array->extents.at[d]), isl_set_get_space(at->domain));
    inside = isl_set_intersect(inside, isl_pw_aff_lt_set(isl_pw_aff_copy(subscript), extent));
    inside = isl_set_intersect(inside, isl_pw_aff_nonneg_set(subscript));
  }
  inside = nt_keep(job, isl_set_coalesce(inside));
  const bool clips =
      isl_set_is_empty(inside) == isl_bool_false && isl_set_is_subset(at->domain, inside) == isl_bool_false;
  return clips ? inside : at->domain;
}

nt_statement *nt_begin_statement(const site *at, nt_position position, isl_set *domain) {
  nt_job *job = at->scop->job;
  const int number = at->scop->statements.count;
  if (isl_set_is_empty(domain))
    return NULL;
  if (number == NT_MAX_STATEMENTS)
    nt_fail(job, position, "the function passes the limit of %d statements", NT_MAX_STATEMENTS);
  if (job->failed)
    return NULL;
  nt_statement *statement = NT_NEW(job, nt_statement, .name = nt_format(job, "S%d", number), .number = number,
                                   .position = position, .depth = at->depth, .descending = at->descending);
  memcpy(statement->loop, at->loop, sizeof at->loop);
  isl_id *id = isl_id_alloc(job->isl, statement->name, statement);
  statement->domain = nt_keep(job, isl_set_set_tuple_id(isl_set_copy(domain), id));
  return statement;
}

// It may be NULL.
static isl_schedule *end_statement(nt_scop *scop, nt_statement *statement) {
  if (!statement)
    return NULL;
  NT_PUSH(scop->job, scop->statements, statement);
  return isl_schedule_from_domain(isl_union_set_from_set(isl_set_copy(statement->domain)));
}

// `may_skip` says that the source does not write the target at every instance.
static isl_schedule *add_statement(const site *at, const nt_syntax *assignment, nt_expr *value, bool may_skip) {
  const nt_expr *target = nt_resolve(at, assignment->target);
  if (at->scop->job->failed)
    return NULL;
  nt_statement *statement =
      nt_begin_statement(at, assignment->position, may_skip ? where_target_exists(at, target) : at->domain);
  if (!statement)
    return NULL;
  statement->value = value;
  statement->compound = assignment->compound && !may_skip;
  statement->write = target->access;
  statement->write->is_write = true;
  const nt_evaluation all = {at, statement, statement->domain, statement->domain, .is_certain = true};
  nt_add_reads(all, value);
  nt_add_access(all, target, target->access);
  return end_statement(at->scop, statement);
}

static bool has_effect(const nt_syntax *assignment) {
  const nt_variable *variable = assignment->target->variable;
  return variable->role != NT_TEMPORARY || variable->first_read;
}

static isl_schedule *add_guarded(const site *at, const nt_syntax *assignment, bool is_private) {
  const nt_expr *value = nt_guarded_value(at->scop->job, assignment, at->guard, is_private);
  return add_statement(at, assignment, nt_resolve(at, value), true);
}

static isl_schedule *add_assignment(const site *at, const nt_syntax *assignment) {
  if (!has_effect(assignment))
    return NULL;
  nt_expr *value = nt_resolve(at, assignment->value);
  if (define_scalar(at, assignment, value))
    return NULL;
  if (!at->guard)
    return add_statement(at, assignment, value, false);
  const nt_variable *variable = assignment->target->variable;
  const bool is_fresh = variable->role == NT_TEMPORARY && variable->declared_depth == at->depth;
  const bool is_private = variable->dimensions.count ? is_fresh && is_read_only_after(at, assignment)
                                                     : is_read_only_after(at, assignment) ||
                                                           nt_each_block_sets_its_own(&at->scop->function, variable);
  return add_guarded(at, assignment, is_private);
}

static isl_schedule *add_syntax(const site *at, const nt_syntax *syntax);

static isl_schedule *add_loop(const site *at, const nt_syntax *loop) {
  nt_scop *scop = at->scop;
  nt_job *job = scop->job;
  site inside = *at;
  if (nt_enter_loop(&inside, loop))
    return end_statement(scop, nt_add_irregular(at, loop));
  if (nt_job_failed(job))
    return NULL;
  const int first = scop->statements.count;
  isl_schedule *body = nt_is_irregular_body(&inside, loop)
                           ? end_statement(scop, nt_add_irregular(&inside, loop->children.at[0]))
                           : add_syntax(&inside, loop->children.at[0]);
  if (!body)
    return NULL;
  isl_union_pw_aff *time = isl_union_pw_aff_empty_ctx(job->isl);
  for (int s = first; s < scop->statements.count; s++)
    time = isl_union_pw_aff_add_pw_aff(time, nt_dimension_of(scop->statements.at[s]->domain, at->depth));
  time = inside.descending >> at->depth & 1 ? isl_union_pw_aff_neg(time) : time;
  return isl_schedule_insert_partial_schedule(body, isl_multi_union_pw_aff_from_union_pw_aff(time));
}

// Either may be NULL.
static isl_schedule *in_sequence(isl_schedule *first, isl_schedule *second) {
  return first && second ? isl_schedule_sequence(first, second) : first ? first : second;
}

static isl_schedule *add_if_on_data(const site *at, const nt_syntax *branch) {
  nt_scop *scop = at->scop;
  nt_job *job = scop->job;
  bool may_skip = false;
  const nt_syntax *merged = nt_merge_arms(job, branch, &may_skip);
  if (merged) {
    if (!has_effect(merged))
      return NULL;
    merged->target->variable->definition = NULL; // it may have named an index in another block
    site taken = *at;
    if (branch->children.count == 1)
      taken.domain = nt_where_possible(scop, at->domain, nt_resolve(at, branch->condition), true);
    return at->guard ? add_guarded(&taken, merged, false)
                     : add_statement(&taken, merged, nt_resolve(at, merged->value), may_skip);
  }
  nt_guard guard = {branch, .outer = at->guard};
  isl_schedule *order = NULL;
  const nt_expr *condition = nt_resolve(at, branch->condition);
  if (nt_changes_its_condition(branch, condition)) {
    const nt_syntax *saving = nt_save_condition(job, &scop->function, branch);
    order = add_guarded(at, saving, true);
    guard.condition = saving->target;
  } else {
    // Each statement gets a copy, but its operations count once.
    guard.condition = nt_duplicate(job, branch->condition, sizeof *branch->condition);
    guard.condition->is_named = true;
    NT_PUSH(job, scop->named_values, (nt_named_value){at->domain, condition});
  }
  site inside = *at;
  inside.in_branch = true;
  inside.guard = &guard;
  for (int arm = 0; arm < branch->children.count && !nt_job_failed(job); arm++) {
    guard.is_else = arm == 1;
    inside.domain = nt_where_possible(scop, at->domain, condition, arm == 0);
    order = in_sequence(order, add_syntax(&inside, branch->children.at[arm]));
  }
  return order;
}

// Where the condition of an `if` holds. If it is not affine the result is NULL, and no parameter has become a size.
static isl_set *try_condition(const site *at, const nt_expr *condition, const char **reason) {
  const nt_function *function = &at->scop->function;
  nt_role roles[NT_MAX_VARIABLES] = {0};
  for (int i = 0; i < function->parameter_count; i++)
    roles[i] = function->variables.at[i]->role;
  nt_affine affine = {.job = at->scop->job, .scop = at->scop, .where = at->domain};
  isl_set *holds = nt_keep(affine.job, nt_affine_condition(&affine, nt_resolve(at, condition)));
  for (int i = 0; affine.culprit && i < function->parameter_count; i++)
    function->variables.at[i]->role = roles[i];
  *reason = affine.reason;
  return holds;
}

static isl_schedule *add_if(const site *at, const nt_syntax *branch) {
  nt_job *job = at->scop->job;
  const char *reason;
  isl_set *holds = try_condition(at, branch->condition, &reason);
  if (reason)
    return add_if_on_data(at, branch);
  isl_schedule *order = NULL;
  for (int arm = 0; arm < branch->children.count && !nt_job_failed(job); arm++) {
    site inside = *at;
    isl_set *taken = (arm == 0 ? isl_set_intersect : isl_set_subtract)(isl_set_copy(at->domain), isl_set_copy(holds));
    inside.domain = nt_keep(job, isl_set_coalesce(taken));
    inside.in_branch = true;
    order = in_sequence(order, add_syntax(&inside, branch->children.at[arm]));
  }
  return order;
}

// The order of the statements in `syntax`; NULL if it has none.
static isl_schedule *add_syntax(const site *at, const nt_syntax *syntax) {
  if (syntax->kind == NT_ASSIGNMENT)
    return add_assignment(at, syntax);
  if (syntax->kind == NT_FOR)
    return add_loop(at, syntax);
  if (syntax->kind == NT_IF)
    return add_if(at, syntax);
  isl_schedule *order = NULL;
  for (int i = 0; i < syntax->children.count && !nt_job_failed(at->scop->job); i++) {
    site inside = *at;
    inside.block = syntax;
    inside.next = i + 1;
    order = in_sequence(order, add_syntax(&inside, syntax->children.at[i]));
  }
  return order;
}

nt_scop *nt_scop_build(nt_job *job, nt_function function) {
  nt_scop *scop = NT_NEW(job, nt_scop, .job = job, .function = function);
  NT_EACH (nt_variable *const, size, function.derived)
    NT_PUSH(job, scop->invariants, *size);
  scop->valid_sizes = nt_keep(job, isl_set_universe(isl_space_params_alloc(job->isl, 0)));
  for (int i = 0; i < function.parameter_count; i++)
    nt_find_extents(scop, function.variables.at[i]);
  nt_references references = {0};
  const site top = {.scop = scop,
                    .references = &references,
                    .block = function.body,
                    .domain = nt_keep(job, isl_set_universe(isl_space_set_alloc(job->isl, 0, 0)))};
  scop->order = nt_keep(job, add_syntax(&top, function.body));
  NT_EACH (nt_variable *const, local, scop->function.variables)
    nt_find_extents(scop, *local);
  nt_settle_references(scop, references);
  scop->domain = nt_keep(job, isl_schedule_get_domain(scop->order));
  bool has_result = false;
  for (int i = 0; i < function.parameter_count; i++)
    has_result |= nt_statements_write(scop->statements, function.variables.at[i]);
  if (!has_result)
    nt_fail(job, job->subject, "the scop has no result: it writes to no array or variable that is used after it");
  return scop;
}

isl_union_map *nt_scop_accesses(const nt_scop *scop, const nt_variable *variable, bool writes) {
  isl_union_map *all = isl_union_map_empty_ctx(scop->job->isl);
  for (int s = 0; s < scop->statements.count; s++) {
    const nt_accesses accesses = scop->statements.at[s]->accesses;
    for (int a = 0; a < accesses.count; a++)
      if (accesses.at[a]->is_write == writes && (!variable || accesses.at[a]->variable == variable))
        all = isl_union_map_add_map(all, isl_map_copy(accesses.at[a]->relation));
  }
  return nt_keep(scop->job, all);
}

bool nt_statements_write(nt_statements statements, const nt_variable *variable) {
  for (int s = 0; s < statements.count; s++)
    NT_EACH (nt_access *const, access, statements.at[s]->accesses)
      if ((*access)->is_write && (*access)->variable == variable)
        return true;
  return false;
}

nt_statements nt_statements_using(nt_job *job, nt_statements statements, const nt_variable *variable) {
  nt_statements users = {0};
  for (int s = 0; s < statements.count; s++) {
    bool uses = false;
    NT_EACH (nt_access *const, access, statements.at[s]->accesses)
      uses |= (*access)->variable == variable;
    if (uses)
      NT_PUSH(job, users, statements.at[s]);
  }
  return users;
}

nt_statement *nt_statement_of(isl_map *map, enum isl_dim_type tuple) {
  isl_id *id = isl_map_get_tuple_id(map, tuple);
  nt_statement *statement = isl_id_get_user(id);
  isl_id_free(id);
  return statement;
}

const char *nt_counter_name(const nt_statement *statement, int level) {
  return statement->loop[level]->target->variable->legal_name;
}
