// Builds the scop from the syntax tree.
#include "tiler/read/scop.h"

#include "tiler/read/affine.h"
#include "tiler/read/if_conversion.h"
#include "tiler/read/uses.h"

#include <stdlib.h>

enum { MAX_NAMED_NODES = 128 }; // names of names could otherwise double without end
enum { MAX_CHEAP_NODES = 10 };

// A site in the loop nest.
typedef struct site {
  nt_scop *scop;
  int depth;
  const nt_syntax *loop[NT_MAX_DEPTH];
  nt_loops descending;
  isl_set *domain; // the counters' values with which it is reached
  bool in_branch;
  const nt_guard *guard;  // the innermost `if` on data around it, or NULL
  const nt_syntax *block; // the innermost one
  int next;               // the number of the statement after this one in it
} site;

static int level_of(const site *at, const nt_variable *variable) {
  for (int level = 0; level < at->depth; level++)
    if (at->loop[level]->target->variable == variable)
      return level;
  return -1;
}

// A copy in which each variable has become a counter, an access, or the expression that it names.
static nt_expr *resolve(const site *at, const nt_expr *expr) {
  nt_job *job = at->scop->job;
  nt_expr copy = *expr;
  nt_variable *variable = expr->variable;
  if (expr->kind == NT_VARIABLE && variable->role == NT_TEMPORARY && variable->definition) {
    nt_expr *named = resolve(at, variable->definition);
    named->is_named = true;
    return named;
  }
  copy.operands = (nt_exprs){0};
  for (int i = 0; i < expr->operands.count; i++)
    NT_PUSH(job, copy.operands, resolve(at, expr->operands.at[i]));
  if (expr->kind == NT_VARIABLE && variable->is_counter) {
    copy.kind = NT_COUNTER;
    copy.level = level_of(at, variable);
    if (copy.level < 0)
      nt_fail(job, expr->position, "the counter '%s' is read outside its loop", variable->source_name);
  } else if (expr->kind == NT_VARIABLE && (variable->role == NT_ARRAY || variable->role == NT_TEMPORARY)) {
    copy.kind = NT_ACCESS;
    copy.access = NT_NEW(job, nt_access, .variable = variable, .position = expr->position);
  }
  return nt_expr_create(job, copy);
}

static void report(const nt_affine *affine, const char *what) {
  if (affine->culprit)
    nt_fail(affine->job, affine->culprit->position, "%s is not affine: %s", what, affine->reason);
}

static isl_pw_aff *value_on(nt_job *job, isl_set *where, const nt_expr *expr, const char *what) {
  nt_affine affine = {.job = job, .where = where};
  isl_pw_aff *value = nt_affine_value(&affine, expr);
  report(&affine, what);
  return isl_pw_aff_coalesce(isl_pw_aff_gist(value, isl_set_copy(where)));
}

static isl_set *condition_at(const site *at, const nt_expr *expr, const char *what) {
  nt_affine affine = {.job = at->scop->job, .where = at->domain};
  isl_set *holds = nt_affine_condition(&affine, resolve(at, expr));
  report(&affine, what);
  return nt_keep(affine.job, holds);
}

static void find_extents(nt_scop *scop, nt_variable *variable) {
  nt_job *job = scop->job;
  const site outside = {.scop = scop, .domain = nt_keep(job, isl_set_universe(isl_space_set_alloc(job->isl, 0, 0)))};
  for (int d = variable->extents.count; d < variable->dimensions.count; d++) {
    isl_pw_aff *extent = value_on(job, outside.domain, resolve(&outside, variable->dimensions.at[d]), "this dimension");
    NT_PUSH(job, variable->extents, nt_keep(job, isl_pw_aff_project_domain_on_params(extent)));
  }
}

// [counters] -> A[subscripts], simplified for the points of `where`.
static isl_pw_multi_aff *index_of(nt_scop *scop, const nt_expr *expr, isl_set *where) {
  nt_job *job = scop->job;
  nt_variable *variable = expr->access->variable;
  find_extents(scop, variable);
  isl_pw_multi_aff *index = isl_pw_multi_aff_zero(isl_space_from_domain(isl_set_get_space(where)));
  for (int d = 0; d < expr->operands.count; d++) {
    isl_pw_aff *subscript = value_on(job, where, expr->operands.at[d], "this subscript");
    index = isl_pw_multi_aff_flat_range_product(index, isl_pw_multi_aff_from_pw_aff(subscript));
  }
  return isl_pw_multi_aff_set_tuple_id(index, isl_dim_out, isl_id_alloc(job->isl, variable->name, NULL));
}

static void add_access(nt_scop *scop, nt_statement *statement, const nt_expr *expr, isl_set *where, bool certain) {
  nt_job *job = scop->job;
  nt_access *access = expr->access;
  isl_pw_multi_aff *index = index_of(scop, expr, statement->domain);
  access->statement = statement;
  access->is_certain = certain;
  access->index = nt_keep(job, index);
  isl_map *relation = isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(index));
  access->relation = nt_keep(job, isl_map_intersect_domain(relation, isl_set_copy(where)));
  NT_PUSH(job, statement->accesses, access);
}

// `where` holds the instances that may evaluate `expr`: in `i > 0 ? A[i - 1] : 0` nothing reads A[-1].
static void add_reads(nt_scop *scop, nt_statement *statement, const nt_expr *expr, isl_set *where, bool certain) {
  nt_job *job = scop->job;
  if (expr->kind == NT_ACCESS) {
    add_access(scop, statement, expr, where, certain);
    return;
  }
  const bool lazy = nt_expr_is_lazy(expr);
  nt_affine affine = {.job = job, .where = where, .known_sizes = true};
  isl_set *holds = lazy ? nt_keep(job, nt_affine_condition(&affine, expr->operands.at[0])) : NULL;
  for (int i = 0; i < expr->operands.count; i++) {
    isl_set *evaluated = where;
    if (holds && i > 0) {
      const bool if_true = expr->kind == NT_CHOICE ? i == 1 : expr->text[0] == '&';
      evaluated =
          nt_keep(job, (if_true ? isl_set_intersect : isl_set_subtract)(isl_set_copy(where), isl_set_copy(holds)));
    }
    add_reads(scop, statement, expr->operands.at[i], evaluated, certain && (!lazy || holds || i == 0));
  }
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

// A local scalar that is read only while the value of one assignment stands needs no memory.
static bool define_scalar(const site *at, const nt_syntax *assignment, nt_expr *value) {
  nt_scop *scop = at->scop;
  nt_variable *variable = assignment->target->variable;
  if (variable->role != NT_TEMPORARY || variable->dimensions.count)
    return false;
  if (variable->assignments > 1) {
    const bool names_index = !variable->type->floating && value->size <= MAX_NAMED_NODES &&
                             !nt_expr_reads(value, NULL) && nt_each_block_sets_its_own(&scop->function, variable);
    variable->definition = names_index ? nt_expr_convert(scop->job, assignment->value, variable->type) : NULL;
    return names_index;
  }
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
  isl_pw_multi_aff *index = index_of(at->scop, target, at->domain);
  isl_set *elements = isl_set_copy(nt_variable_elements(job, target->access->variable));
  isl_set *inside = isl_set_intersect(isl_set_preimage_pw_multi_aff(elements, index), isl_set_copy(at->domain));
  inside = nt_keep(job, isl_set_coalesce(inside));
  const bool clips =
      isl_set_is_empty(inside) == isl_bool_false && isl_set_is_subset(at->domain, inside) == isl_bool_false;
  return clips ? inside : at->domain;
}

// `may_skip` says that the source does not write the target at every instance.
static isl_schedule *add_statement(const site *at, const nt_syntax *assignment, nt_expr *value, bool may_skip) {
  nt_scop *scop = at->scop;
  nt_job *job = scop->job;
  if (isl_set_is_empty(at->domain))
    return NULL;
  if (scop->statements.count == NT_MAX_STATEMENTS)
    nt_fail(job, assignment->position, "the function passes the limit of %d statements", NT_MAX_STATEMENTS);
  if (job->failed)
    return NULL;

  nt_statement *statement = NT_NEW(job, nt_statement, .name = nt_format(job, "S%d", scop->statements.count),
                                   .number = scop->statements.count, .position = assignment->position,
                                   .depth = at->depth, .value = value, .compound = assignment->compound && !may_skip);
  memcpy(statement->loop, at->loop, sizeof at->loop);
  statement->descending = at->descending;
  const nt_expr *target = resolve(at, assignment->target);
  if (job->failed)
    return NULL;
  isl_set *domain = may_skip ? where_target_exists(at, target) : at->domain;
  isl_id *id = isl_id_alloc(job->isl, statement->name, statement);
  statement->domain = nt_keep(job, isl_set_set_tuple_id(isl_set_copy(domain), id));
  add_reads(scop, statement, value, statement->domain, true);
  add_access(scop, statement, target, statement->domain, true);
  statement->write = target->access;
  statement->write->is_write = true;
  NT_PUSH(job, scop->statements, statement);
  return isl_schedule_from_domain(isl_union_set_from_set(isl_set_copy(statement->domain)));
}

// False if the assignment is an error, or has no effect.
static bool needs_target(const site *at, const nt_syntax *assignment) {
  const nt_variable *variable = assignment->target->variable;
  if (level_of(at, variable) >= 0 || variable->role == NT_SIZE || variable->role == NT_SCALAR) {
    nt_fail(at->scop->job, assignment->position, "cannot assign to the %s '%s'",
            variable->is_counter ? "loop counter" : "scalar parameter", variable->source_name);
    return false;
  }
  return !variable->is_counter && (variable->role != NT_TEMPORARY || variable->first_read);
}

static isl_schedule *add_guarded(const site *at, const nt_syntax *assignment, bool is_private) {
  const nt_expr *value = nt_guarded_value(at->scop->job, assignment, at->guard, is_private);
  return add_statement(at, assignment, resolve(at, value), true);
}

static isl_schedule *add_assignment(const site *at, const nt_syntax *assignment) {
  if (!needs_target(at, assignment))
    return NULL;
  nt_expr *value = resolve(at, assignment->value);
  if (define_scalar(at, assignment, value))
    return NULL;
  if (!at->guard)
    return add_statement(at, assignment, value, false);
  const nt_variable *variable = assignment->target->variable;
  const bool is_private = !variable->dimensions.count && (is_read_only_after(at, assignment) ||
                                                          nt_each_block_sets_its_own(&at->scop->function, variable));
  return add_guarded(at, assignment, is_private);
}

// 0 after an error.
static long loop_step(const site *inside, const nt_syntax *loop) {
  nt_job *job = inside->scop->job;
  isl_set *anywhere = nt_keep(job, isl_set_universe(isl_set_get_space(inside->domain)));
  isl_pw_aff *next = value_on(job, anywhere, resolve(inside, loop->next), "this loop's step");
  isl_pw_aff *step = nt_keep(job, isl_pw_aff_sub(next, nt_dimension_of(anywhere, inside->depth - 1)));
  int result = 0;
  if (!nt_is_number(step, INT32_MAX - 1, &result) || !result)
    nt_fail(job, loop->next->position, "a loop must step by a constant other than 0");
  return result;
}

// `i != n` is meant as `i < n`: where the counter starts beyond its end it would overflow, so any behaviour is right.
static isl_set *where_it_ends(nt_job *job, isl_set *reachable, isl_set *holds) {
  isl_set *ends = isl_set_subtract(isl_set_copy(reachable), isl_set_copy(holds));
  ends = nt_keep(job, isl_set_eliminate(ends, isl_dim_set, isl_set_dim(holds, isl_dim_set) - 1, 1));
  return isl_set_is_empty(ends) ? reachable
                                : nt_keep(job, isl_set_intersect(isl_set_copy(reachable), isl_set_copy(ends)));
}

// The counter's values from its start on, up to the first one that fails the condition.
static isl_set *loop_domain(const site *inside, const nt_syntax *loop, long step) {
  nt_job *job = inside->scop->job;
  const int level = inside->depth - 1;
  site outside = *inside;
  outside.depth--;
  isl_pw_aff *start = value_on(job, inside->domain, resolve(&outside, loop->value), "this loop's start");
  // From a start that has wrapped, a loop either has no iteration or overruns its arrays.
  const nt_type *type = loop->target->variable->type;
  isl_set *entered = isl_set_copy(inside->domain);
  if (type->is_unsigned)
    entered = isl_set_intersect(entered, isl_pw_aff_nonneg_set(isl_pw_aff_copy(start)));
  isl_pw_aff *distance = isl_pw_aff_sub(nt_dimension_of(inside->domain, level), start);
  distance = step < 0 ? isl_pw_aff_neg(distance) : distance;
  isl_pw_aff *remainder = isl_pw_aff_mod_val(isl_pw_aff_copy(distance), isl_val_int_from_si(job->isl, labs(step)));
  isl_set *reachable = isl_set_intersect(isl_pw_aff_nonneg_set(distance), isl_pw_aff_zero_set(remainder));
  reachable = nt_keep(job, isl_set_intersect(reachable, entered));
  isl_set *holds = condition_at(inside, loop->condition, "this loop's bound");
  if (labs(step) == 1 && loop->condition->kind == NT_BINARY && strcmp(loop->condition->text, "!=") == 0)
    reachable = where_it_ends(job, reachable, holds);

  isl_map *later = isl_map_universe(isl_space_map_from_set(isl_set_get_space(reachable)));
  for (int outer = 0; outer < level; outer++)
    later = isl_map_equate(later, isl_dim_in, outer, isl_dim_out, outer);
  later = (step < 0 ? isl_map_order_gt : isl_map_order_lt)(later, isl_dim_in, level, isl_dim_out, level);
  isl_set *ended = nt_keep(job, isl_set_apply(isl_set_subtract(isl_set_copy(reachable), isl_set_copy(holds)), later));
  isl_set *domain = isl_set_intersect(isl_set_copy(reachable), isl_set_copy(holds));
  if (isl_set_is_disjoint(domain, ended) == isl_bool_false)
    domain = isl_set_subtract(domain, isl_set_copy(ended));
  domain = nt_keep(job, isl_set_remove_redundancies(isl_set_coalesce(domain)));

  // A narrow counter is compared as an int, so its condition has not seen it wrap.
  isl_set *last = nt_keep(job, isl_set_upper_bound_si(isl_set_copy(domain), isl_dim_set, level, (int)-step - 1));
  const bool wraps = type->is_unsigned && type->bytes < 4 && isl_set_is_empty(last) == isl_bool_false;
  if (wraps || isl_set_is_bounded(domain) == isl_bool_false)
    nt_fail(job, loop->condition->position, "this loop may never end%s",
            type->is_unsigned ? ": its counter is unsigned" : "");
  return domain;
}

static isl_schedule *add_syntax(const site *at, const nt_syntax *syntax);

static isl_schedule *add_loop(const site *at, const nt_syntax *loop) {
  nt_scop *scop = at->scop;
  nt_job *job = scop->job;
  if (at->depth == NT_MAX_DEPTH)
    nt_fail(job, loop->position, "loops nest deeper than the limit of %d", NT_MAX_DEPTH);
  if (level_of(at, loop->target->variable) >= 0)
    nt_fail(job, loop->position, "an enclosing loop already counts with '%s'", loop->target->variable->source_name);
  if (job->failed)
    return NULL;
  site inside = *at;
  inside.loop[inside.depth++] = loop;
  inside.domain = nt_keep(job, isl_set_add_dims(isl_set_copy(at->domain), isl_dim_set, 1));
  const long step = loop_step(&inside, loop);
  if (!step)
    return NULL;
  inside.domain = loop_domain(&inside, loop, step);
  inside.descending |= (nt_loops)(step < 0) << at->depth;

  const int first = scop->statements.count;
  isl_schedule *body = add_syntax(&inside, loop->children.at[0]);
  if (!body)
    return NULL;
  isl_union_pw_aff *time = isl_union_pw_aff_empty_ctx(job->isl);
  for (int s = first; s < scop->statements.count; s++)
    time = isl_union_pw_aff_add_pw_aff(time, nt_dimension_of(scop->statements.at[s]->domain, at->depth));
  time = step < 0 ? isl_union_pw_aff_neg(time) : time;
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
    if (!needs_target(at, merged))
      return NULL;
    merged->target->variable->definition = NULL; // it may have named an index in another block
    return at->guard ? add_guarded(at, merged, false) : add_statement(at, merged, resolve(at, merged->value), may_skip);
  }
  nt_guard guard = {branch, .outer = at->guard};
  isl_schedule *order = NULL;
  const nt_expr *condition = resolve(at, branch->condition);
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
  nt_affine affine = {.job = at->scop->job, .where = at->domain};
  isl_set *holds = nt_keep(affine.job, nt_affine_condition(&affine, resolve(at, condition)));
  for (int i = 0; affine.culprit && i < function->parameter_count; i++)
    function->variables.at[i]->role = roles[i];
  *reason = affine.reason;
  return holds;
}

static isl_schedule *add_if(const site *at, const nt_syntax *branch) {
  nt_job *job = at->scop->job;
  const char *reason;
  isl_set *holds = try_condition(at, branch->condition, &reason);
  const nt_syntax *loop = nt_syntax_find_loop(branch);
  if (reason && loop)
    nt_fail(job, loop->position,
            "a loop cannot stand under the if of line %d, which is not affine: %s. Move the if inside the loop",
            branch->position.line, reason);
  else if (reason)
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
  for (int i = 0; i < function.parameter_count; i++)
    find_extents(scop, function.variables.at[i]);
  const site top = {.scop = scop,
                    .block = function.body,
                    .domain = nt_keep(job, isl_set_universe(isl_space_set_alloc(job->isl, 0, 0)))};
  scop->order = nt_keep(job, add_syntax(&top, function.body));
  scop->domain = nt_keep(job, isl_schedule_get_domain(scop->order));
  bool has_result = false;
  for (int s = 0; s < scop->statements.count; s++)
    has_result |= scop->statements.at[s]->write->variable->role == NT_ARRAY;
  if (!has_result)
    nt_fail(job, job->subject, "the scop writes to no array parameter");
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
    if (statements.at[s]->write->variable == variable)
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
