#include "tiler/normalise/peel.h"

#include "tiler/analysis/conflicts.h"
#include "tiler/read/affine.h"
#include "tiler/schedule/plan.h"

typedef struct peeling {
  nt_job *job;
  const nt_scop *outer;
  nt_scop *body;
  int peeled;          // loops: 1, or 0 for strips
  nt_variables sizes;  // the new ones: the counter, or each strip's first and count
  isl_set *iterations; // their values, as a condition on them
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
  if (expr->kind == NT_COUNTER && expr->level < p->peeled) {
    copy->kind = NT_VARIABLE;
    copy->variable = p->sizes.at[0];
  } else if (expr->kind == NT_COUNTER) {
    copy->level -= p->peeled;
  }
  for (int a = 0; expr->kind == NT_ACCESS && a < from->accesses.count; a++)
    if (from->accesses.at[a] == expr->access) {
      copy->access = to->accesses.at[a];
      copy->variable = copy->access->variable;
    }
  return copy;
}

static __isl_give isl_aff *size_on(const peeling *p, __isl_take isl_space *space, int size) {
  isl_id *name = isl_id_alloc(p->job->isl, p->sizes.at[size]->name, NULL);
  return isl_aff_param_on_domain_space_id(isl_space_add_param_id(space, isl_id_copy(name)), name);
}

// S[inner counters] -> S[the loop's counter, inner counters]
static isl_multi_aff *embedding(const peeling *p, const nt_statement *from, nt_statement *to) {
  isl_space *space = isl_space_params(isl_set_get_space(from->domain));
  space = isl_space_add_named_tuple_id_ui(space, isl_id_alloc(p->job->isl, to->name, to), to->depth);
  isl_multi_aff *all = isl_multi_aff_identity_on_domain_space(isl_space_copy(space));
  if (p->peeled)
    all = isl_multi_aff_flat_range_product(isl_multi_aff_from_aff(size_on(p, isl_space_copy(space), 0)), all);
  isl_space_free(space);
  return nt_keep(p->job, isl_multi_aff_set_tuple_id(all, isl_dim_out, isl_set_get_tuple_id(from->domain)));
}

static isl_pw_aff *size_value(const peeling *p, int size) {
  return nt_keep(p->job, isl_pw_aff_from_aff(size_on(p, isl_space_params_alloc(p->job->isl, 0), size)));
}

static int strip_count(const peeling *p) {
  return p->peeled ? 0 : p->sizes.count / 2;
}

// A buffer's first subscripts count from the strips' starts.
static void address_buffer(const peeling *p, nt_access *access) {
  isl_set *domain = access->statement->domain;
  isl_pw_multi_aff *index = isl_pw_multi_aff_copy(access->index);
  for (int level = 0; level < strip_count(p); level++) {
    isl_pw_aff *place =
        isl_pw_aff_sub(nt_dimension_of(domain, level), nt_on_space_of(domain, size_value(p, 2 * level)));
    index = isl_pw_multi_aff_align_params(index, isl_pw_aff_get_space(place));
    index =
        isl_pw_multi_aff_set_pw_aff(index, level, isl_pw_aff_align_params(place, isl_pw_multi_aff_get_space(index)));
  }
  access->index = nt_keep(p->job, index);
  isl_set *performers = isl_map_domain(isl_map_copy(access->relation));
  access->relation =
      nt_keep(p->job, isl_map_intersect_domain(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(index)), performers));
}

// The loop's own bounds are left out, so that no code inside tests them again.
static nt_statement *statement_inside(const peeling *p, const nt_statement *from) {
  nt_job *job = p->job;
  nt_statement *to =
      NT_NEW(job, nt_statement, .name = from->name, .number = p->body->statements.count, .position = from->position,
             .depth = from->depth - p->peeled, .descending = from->descending >> p->peeled, .compound = from->compound);
  for (int level = 0; level < to->depth; level++)
    to->loop[level] = from->loop[level + p->peeled];
  isl_multi_aff *embed = embedding(p, from, to);
  isl_set *domain = isl_set_preimage_multi_aff(isl_set_copy(from->domain), isl_multi_aff_copy(embed));
  for (int level = 0; level < strip_count(p); level++)
    domain = nt_clip(isl_set_eliminate(domain, isl_dim_set, level, 1), level,
                     nt_interval_from(job, size_value(p, 2 * level), size_value(p, 2 * level + 1)));
  to->domain = nt_keep(job, isl_set_gist_params(domain, isl_set_copy(p->iterations)));
  NT_EACH (nt_access *const, old, from->accesses) {
    nt_access *access = nt_duplicate(job, *old, sizeof **old);
    access->statement = to;
    access->variable = variable_inside(p, access->variable);
    access->index = nt_keep(
        job, isl_pw_multi_aff_pullback_multi_aff(isl_pw_multi_aff_copy(access->index), isl_multi_aff_copy(embed)));
    isl_map *relation = isl_map_preimage_domain_multi_aff(isl_map_copy(access->relation), isl_multi_aff_copy(embed));
    relation =
        isl_map_gist_params(isl_map_intersect_domain(relation, isl_set_copy(to->domain)), isl_set_copy(p->iterations));
    access->relation = nt_keep(job, isl_map_intersect_domain(relation, isl_set_copy(to->domain)));
    if (access->variable->name != (*old)->variable->name)
      address_buffer(p, access);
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
  p->body->function.parameter_count += p->sizes.count;
  NT_EACH (nt_variable *const, size, p->sizes)
    NT_PUSH(job, p->body->function.variables, *size);
  NT_EACH (nt_variable *const, variable, function->variables)
    NT_PUSH(job, p->body->function.variables, *variable);
  NT_EACH (nt_variable *const, temporary, p->outer->temporaries) {
    nt_variable *copy = nt_duplicate(job, *temporary, sizeof **temporary);
    copy->private_depth = nt_is_local_to(p->outer, statements, *temporary) ? copy->private_depth - p->peeled : -1;
    NT_PUSH(job, p->body->temporaries, copy);
  }
}

static peeling begin_body(const nt_scop *scop, int peeled) {
  nt_job *job = scop->job;
  return (peeling){job, scop,
                   NT_NEW(job, nt_scop, .job = job, .function = scop->function, .invariants = scop->invariants),
                   .peeled = peeled};
}

static void add_statements(const peeling *p, nt_statements statements) {
  nt_job *job = p->job;
  NT_EACH (nt_statement *const, statement, statements) {
    nt_statement *inside = statement_inside(p, *statement);
    NT_PUSH(job, p->body->statements, inside);
  }
  p->body->order = nt_keep(job, order_of(job, p->body->statements, 0));
  p->body->domain = nt_domain_of(job, p->body->statements);
  p->body->valid_sizes =
      nt_keep(job, isl_set_intersect(isl_set_copy(p->outer->valid_sizes), isl_set_copy(p->iterations)));
  nt_find_dependences(p->body);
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
  peeling p = begin_body(scop, 1);
  NT_PUSH(job, p.sizes,
          NT_NEW(job, nt_variable, .source_name = counter->source_name, .name = counter->name, .type = counter->type,
                 .role = NT_SIZE));
  isl_multi_id *name = isl_multi_id_from_id_list(isl_set_get_space(values),
                                                 isl_id_list_from_id(isl_id_alloc(job->isl, counter->name, NULL)));
  p.iterations = nt_keep(job, isl_set_bind(isl_set_copy(values), name));
  add_variables(&p, statements);
  add_statements(&p, statements);
  return (nt_peeled_loop){p.body, counter->name, values, .descends = statements.at[0]->descending & 1};
}

// Whether it has a copy for each iteration of so many outer loops, and only these statements use it.
static bool has_copies_for(const nt_scop *scop, nt_statements statements, const nt_variable *temporary, int depth) {
  return temporary->private_depth >= depth &&
         temporary->extents.count - temporary->dimensions.count == temporary->private_depth &&
         nt_statements_write(statements, temporary) && nt_is_local_to(scop, statements, temporary);
}

// 0 if no strips would do.
static int depth_to_strip(const nt_scop *scop, nt_statements statements, nt_loops parallel) {
  int depth = __builtin_ctz(~parallel);
  NT_EACH (nt_statement *const, statement, statements) {
    const nt_variable *written = (*statement)->write->variable;
    if (written->oversized && !has_copies_for(scop, statements, written, depth))
      depth = has_copies_for(scop, statements, written, 1) ? written->private_depth : 0;
  }
  return depth;
}

// Each statement must run alike in every iteration of the loop that any of them runs in.
static bool find_whole(nt_job *job, nt_statements statements, int level, nt_interval *whole) {
  bool found = false;
  NT_EACH (nt_statement *const, statement, statements)
    if (!found && (*statement)->depth == nt_least_depth(statements)) {
      *whole = nt_interval_of(job, (*statement)->domain, level);
      found = true;
    }
  NT_EACH (nt_statement *const, statement, statements) {
    isl_set *spread =
        nt_clip(isl_set_eliminate(isl_set_copy((*statement)->domain), isl_dim_set, level, 1), level, *whole);
    found &= isl_set_is_equal(nt_keep(job, spread), (*statement)->domain) == isl_bool_true;
  }
  return found;
}

static void add_strip(peeling *p, const char *counter, nt_strip *strip) {
  nt_job *job = p->job;
  strip->first = nt_free_name(p->outer, nt_format(job, "%s_first%d", counter, p->sizes.count / 2));
  strip->count = nt_free_name(p->outer, nt_format(job, "%s_count%d", counter, p->sizes.count / 2));
  const char *const names[] = {strip->first, strip->count};
  for (int n = 0; n < 2; n++)
    NT_PUSH(job, p->sizes,
            NT_NEW(job, nt_variable, .source_name = names[n], .name = names[n], .type = nt_type_named("long"),
                   .role = NT_SIZE));
  const nt_interval own = nt_interval_from(job, size_value(p, p->sizes.count - 2), size_value(p, p->sizes.count - 1));
  isl_set *inside =
      isl_set_intersect(isl_pw_aff_ge_set(isl_pw_aff_copy(own.first), isl_pw_aff_copy(strip->whole.first)),
                        isl_pw_aff_le_set(isl_pw_aff_copy(own.last), isl_pw_aff_copy(strip->whole.last)));
  inside = isl_set_intersect(inside, isl_pw_aff_pos_set(isl_pw_aff_copy(own.count)));
  p->iterations = nt_keep(job, p->iterations ? isl_set_intersect(isl_set_copy(p->iterations), inside) : inside);
}

static void shrink_to_buffer(const peeling *p, nt_variable *temporary) {
  temporary->name = nt_free_name(p->outer, nt_format(p->job, "%s_strip", temporary->name));
  temporary->oversized = false;
  temporary->extents.at = nt_duplicate(p->job, temporary->extents.at, temporary->extents.count * sizeof(isl_pw_aff *));
  for (int level = 0; level < strip_count(p); level++)
    temporary->extents.at[level] = size_value(p, 2 * level + 1);
}

nt_peeled_loop nt_strip_loops(const nt_scop *scop, nt_statements statements, nt_loops parallel) {
  nt_job *job = scop->job;
  const int depth = depth_to_strip(scop, statements, parallel);
  peeling p = begin_body(scop, 0);
  nt_peeled_loop loop = {.body = depth ? p.body : NULL};
  for (int level = 0; level < depth; level++) {
    nt_strip strip;
    if (!find_whole(job, statements, level, &strip.whole))
      return (nt_peeled_loop){0};
    add_strip(&p, nt_counter_name(statements.at[0], level), &strip);
    NT_PUSH(job, loop.strips, strip);
  }
  if (!depth)
    return loop;
  add_variables(&p, statements);
  for (int t = 0; t < scop->temporaries.count; t++)
    if (has_copies_for(scop, statements, scop->temporaries.at[t], depth)) {
      shrink_to_buffer(&p, p.body->temporaries.at[t]);
      NT_PUSH(job, loop.buffers, p.body->temporaries.at[t]);
    }
  add_statements(&p, statements);
  return loop;
}
