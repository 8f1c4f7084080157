#include "tiler/normalise/body.h"

#include "tiler/analysis/dependences.h"

static nt_variable *variable_inside(const nt_body *body, nt_variable *variable) {
  for (int i = 0; i < body->outer->temporaries.count; i++)
    if (body->outer->temporaries.at[i] == variable)
      return body->scop->temporaries.at[i];
  return variable;
}

static nt_expr *expr_inside(const nt_body *body, const nt_expr *expr, const nt_statement *from,
                            const nt_statement *to) {
  nt_expr *copy = nt_duplicate(body->job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(body->job, copy->operands, expr_inside(body, *operand, from, to));
  if (expr->kind == NT_COUNTER && expr->level == body->level) {
    copy->kind = NT_VARIABLE;
    copy->variable = body->sizes.at[0];
  } else if (expr->kind == NT_COUNTER) {
    copy->level -= expr->level > body->level;
  }
  for (int a = 0; expr->kind == NT_ACCESS && a < from->accesses.count; a++)
    if (from->accesses.at[a] == expr->access) {
      copy->access = to->accesses.at[a];
      copy->variable = copy->access->variable;
    }
  return copy;
}

// S[the other counters] -> S[all counters]
static isl_multi_aff *embedding(const nt_body *body, const nt_statement *from, nt_statement *to) {
  isl_space *space = isl_space_params(isl_set_get_space(from->domain));
  space = isl_space_add_named_tuple_id_ui(space, isl_id_alloc(body->job->isl, to->name, to), to->depth);
  isl_multi_aff *all = isl_multi_aff_identity_on_domain_space(isl_space_copy(space));
  if (to->depth < from->depth) {
    isl_id *name = isl_id_alloc(body->job->isl, body->sizes.at[0]->name, NULL);
    isl_aff *counter =
        isl_aff_param_on_domain_space_id(isl_space_add_param_id(isl_space_copy(space), isl_id_copy(name)), name);
    all = isl_multi_aff_range_splice(all, body->level, isl_multi_aff_from_aff(counter));
  }
  isl_space_free(space);
  return nt_keep(body->job, isl_multi_aff_set_tuple_id(all, isl_dim_out, isl_set_get_tuple_id(from->domain)));
}

// The loop's own bounds are left out, so that no code inside tests them again.
nt_statement *nt_body_add_statement(const nt_body *body, const nt_statement *from, isl_set *instances) {
  nt_job *job = body->job;
  nt_statement *to =
      NT_NEW(job, nt_statement, .name = from->name, .number = body->scop->statements.count, .position = from->position,
             .depth = from->depth - (body->level < from->depth), .compound = from->compound);
  for (int level = 0; level < to->depth; level++) {
    const int source = level + (level >= body->level);
    to->loop[level] = from->loop[source];
    to->descending |= (from->descending >> source & 1) << level;
  }
  isl_multi_aff *embed = embedding(body, from, to);
  isl_set *domain = isl_set_preimage_multi_aff(isl_set_copy(instances), isl_multi_aff_copy(embed));
  to->domain = nt_keep(job, isl_set_gist_params(domain, isl_set_copy(body->iterations)));
  NT_EACH (nt_access *const, old, from->accesses) {
    nt_access *access = nt_duplicate(job, *old, sizeof **old);
    access->statement = to;
    access->variable = variable_inside(body, access->variable);
    access->index = nt_keep(
        job, isl_pw_multi_aff_pullback_multi_aff(isl_pw_multi_aff_copy(access->index), isl_multi_aff_copy(embed)));
    isl_map *relation = isl_map_preimage_domain_multi_aff(isl_map_copy(access->relation), isl_multi_aff_copy(embed));
    relation = isl_map_gist_params(isl_map_intersect_domain(relation, isl_set_copy(to->domain)),
                                   isl_set_copy(body->iterations));
    access->relation = nt_keep(job, isl_map_intersect_domain(relation, isl_set_copy(to->domain)));
    NT_PUSH(job, to->accesses, access);
  }
  to->write = to->accesses.at[to->accesses.count - 1];
  to->value = expr_inside(body, from->value, from, to);
  NT_PUSH(job, body->scop->statements, to);
  return to;
}

// The source's order of neighbouring statements that share `level` loops.
static isl_schedule *order_of(nt_job *job, nt_statements statements, int level) {
  isl_schedule *order = NULL;
  for (int begin = 0, end = 1; begin < statements.count; begin = end++) {
    const nt_statement *first = statements.at[begin];
    while (first->depth > level && end < statements.count && statements.at[end]->loop[level] == first->loop[level])
      end++;
    const nt_statements own = {statements.at + begin, end - begin};
    isl_schedule *next =
        first->depth == level
            ? isl_schedule_from_domain(isl_union_set_from_set(isl_set_copy(first->domain)))
            : isl_schedule_insert_partial_schedule(
                  order_of(job, own, level + 1),
                  isl_multi_union_pw_aff_from_union_pw_aff(isl_union_pw_aff_copy(nt_loop_time(job, own, level))));
    order = order ? isl_schedule_sequence(order, next) : next;
  }
  return order;
}

void nt_body_add_variables(nt_body *body, nt_statements statements) {
  nt_job *job = body->job;
  const nt_function *function = &body->outer->function;
  body->scop->function.variables = (nt_variables){0};
  body->scop->function.parameter_count += body->sizes.count;
  NT_EACH (nt_variable *const, size, body->sizes)
    NT_PUSH(job, body->scop->function.variables, *size);
  NT_EACH (nt_variable *const, variable, function->variables)
    NT_PUSH(job, body->scop->function.variables, *variable);
  NT_EACH (nt_variable *const, temporary, body->outer->temporaries) {
    nt_variable *copy = nt_duplicate(job, *temporary, sizeof **temporary);
    if (body->level < NT_MAX_DEPTH)
      copy->private_depth = copy->private_depth > body->level ? copy->private_depth - 1 : -1;
    if (!nt_is_local_to(body->outer, statements, *temporary))
      copy->private_depth = -1;
    NT_PUSH(job, body->scop->temporaries, copy);
  }
}

nt_body nt_body_begin(const nt_scop *outer, int level) {
  nt_job *job = outer->job;
  return (nt_body){job, outer,
                   NT_NEW(job, nt_scop, .job = job, .function = outer->function, .invariants = outer->invariants),
                   .level = level};
}

isl_pw_aff *nt_body_add_size(nt_body *body, const char *source_name, const char *name, const nt_type *type) {
  nt_job *job = body->job;
  NT_PUSH(job, body->sizes,
          NT_NEW(job, nt_variable, .source_name = source_name, .name = name, .type = type, .role = NT_SIZE));
  isl_set *anywhere = isl_set_universe(isl_space_params_alloc(job->isl, 0));
  return nt_keep(job, isl_pw_aff_param_on_domain_id(anywhere, isl_id_alloc(job->isl, name, NULL)));
}

void nt_body_end(const nt_body *body) {
  nt_job *job = body->job;
  nt_scop *scop = body->scop;
  scop->order = nt_keep(job, order_of(job, scop->statements, 0));
  scop->domain = nt_domain_of(job, scop->statements);
  scop->valid_sizes =
      nt_keep(job, isl_set_intersect(isl_set_copy(body->outer->valid_sizes), isl_set_copy(body->iterations)));
  nt_find_dependences(scop);
}
