#include "tiler/normalise/peel.h"

#include "tiler/analysis/dependences.h"
#include "tiler/read/affine.h"

typedef struct peeling {
  nt_job *job;
  const nt_scop *outer;
  nt_scop *body;
  nt_variable *counter;
  isl_set *iterations; // the counter's values, as a condition on it
} peeling;

static nt_variable *variable_inside(const peeling *p, nt_variable *variable) {
  for (int i = 0; i < p->outer->temporaries.count; i++)
    if (p->outer->temporaries.at[i] == variable)
      return p->body->temporaries.at[i];
  return variable;
}

static nt_expr *expr_inside(const peeling *p, const nt_expr *expr, const nt_statement *from, const nt_statement *to) {
  nt_expr *copy = nt_duplicate(p->job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(p->job, copy->operands, expr_inside(p, *operand, from, to));
  if (expr->kind == NT_COUNTER && expr->level == 0) {
    copy->kind = NT_VARIABLE;
    copy->variable = p->counter;
  } else if (expr->kind == NT_COUNTER) {
    copy->level--;
  }
  for (int a = 0; expr->kind == NT_ACCESS && a < from->accesses.count; a++)
    if (from->accesses.at[a] == expr->access) {
      copy->access = to->accesses.at[a];
      copy->variable = copy->access->variable;
    }
  return copy;
}

// S[inner counters] -> S[the loop's counter, inner counters]
static isl_multi_aff *embedding(const peeling *p, const nt_statement *from, nt_statement *to) {
  isl_id *counter = isl_id_alloc(p->job->isl, p->counter->name, NULL);
  isl_space *space = isl_space_add_param_id(isl_space_params(isl_set_get_space(from->domain)), isl_id_copy(counter));
  space = isl_space_add_named_tuple_id_ui(space, isl_id_alloc(p->job->isl, to->name, to), to->depth);
  isl_multi_aff *outermost = isl_multi_aff_from_aff(isl_aff_param_on_domain_space_id(isl_space_copy(space), counter));
  isl_multi_aff *all = isl_multi_aff_flat_range_product(outermost, isl_multi_aff_identity_on_domain_space(space));
  return nt_keep(p->job, isl_multi_aff_set_tuple_id(all, isl_dim_out, isl_set_get_tuple_id(from->domain)));
}

// The loop's own bounds are left out, so that no code inside tests them again.
static nt_statement *statement_inside(const peeling *p, const nt_statement *from) {
  nt_job *job = p->job;
  nt_statement *to =
      NT_NEW(job, nt_statement, .name = from->name, .number = p->body->statements.count, .position = from->position,
             .depth = from->depth - 1, .descending = from->descending >> 1, .compound = from->compound);
  for (int level = 0; level < to->depth; level++)
    to->loop[level] = from->loop[level + 1];
  isl_multi_aff *embed = embedding(p, from, to);
  isl_set *domain = isl_set_preimage_multi_aff(isl_set_copy(from->domain), isl_multi_aff_copy(embed));
  to->domain = nt_keep(job, isl_set_gist_params(domain, isl_set_copy(p->iterations)));
  NT_EACH (nt_access *const, old, from->accesses) {
    nt_access *access = nt_duplicate(job, *old, sizeof **old);
    access->statement = to;
    access->variable = variable_inside(p, access->variable);
    access->index = nt_keep(
        job, isl_pw_multi_aff_pullback_multi_aff(isl_pw_multi_aff_copy(access->index), isl_multi_aff_copy(embed)));
    isl_map *relation = isl_map_preimage_domain_multi_aff(isl_map_copy(access->relation), isl_multi_aff_copy(embed));
    relation = isl_map_gist_params(relation, isl_set_copy(p->iterations));
    access->relation = nt_keep(job, isl_map_intersect_domain(relation, isl_set_copy(to->domain)));
    NT_PUSH(job, to->accesses, access);
  }
  to->write = to->accesses.at[to->accesses.count - 1];
  to->value = expr_inside(p, from->value, from, to);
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

static void add_variables(peeling *p, nt_statements statements) {
  nt_job *job = p->job;
  const nt_function *function = &p->outer->function;
  p->body->function.variables = (nt_variables){0};
  p->body->function.parameter_count++;
  NT_PUSH(job, p->body->function.variables, p->counter);
  NT_EACH (nt_variable *const, variable, function->variables)
    NT_PUSH(job, p->body->function.variables, *variable);
  NT_EACH (nt_variable *const, temporary, p->outer->temporaries) {
    nt_variable *copy = nt_duplicate(job, *temporary, sizeof **temporary);
    copy->private_depth = nt_is_local_to(p->outer, statements, *temporary) ? copy->private_depth - 1 : -1;
    NT_PUSH(job, p->body->temporaries, copy);
  }
}

nt_peeled_loop nt_peel_loop(const nt_scop *scop, nt_statements statements) {
  nt_job *job = scop->job;
  isl_set *values = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  NT_EACH (nt_statement *const, statement, statements) {
    isl_set *domain = (*statement)->domain;
    values =
        isl_set_union(values, isl_set_apply(isl_set_copy(domain), isl_map_from_pw_aff(nt_dimension_of(domain, 0))));
  }
  values = nt_keep(job, isl_set_coalesce(values));

  const nt_variable *counter = statements.at[0]->loop[0]->target->variable;
  peeling p = {job, scop, NT_NEW(job, nt_scop, .job = job, .function = scop->function, .invariants = scop->invariants),
               .counter = NT_NEW(job, nt_variable, .source_name = counter->source_name, .name = counter->name,
                                 .type = counter->type, .role = NT_SIZE)};
  isl_multi_id *name = isl_multi_id_from_id_list(isl_set_get_space(values),
                                                 isl_id_list_from_id(isl_id_alloc(job->isl, counter->name, NULL)));
  p.iterations = nt_keep(job, isl_set_bind(isl_set_copy(values), name));
  add_variables(&p, statements);
  NT_EACH (nt_statement *const, statement, statements) {
    nt_statement *inside = statement_inside(&p, *statement);
    NT_PUSH(job, p.body->statements, inside);
  }
  p.body->order = nt_keep(job, order_of(job, p.body->statements, 0));
  p.body->domain = nt_domain_of(job, p.body->statements);
  p.body->valid_sizes = nt_keep(job, isl_set_intersect(isl_set_copy(scop->valid_sizes), isl_set_copy(p.iterations)));
  nt_find_dependences(p.body);
  return (nt_peeled_loop){p.body, counter->name, values, statements.at[0]->descending & 1};
}
