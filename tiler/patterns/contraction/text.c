// A contraction's sizes, elements and factors, as C expressions.
#include "tiler/patterns/contraction/writer.h"
#include "tiler/targets/walk.h"

const char *nt_product_counter(const nt_product_writer *w, int level) {
  return w->c->statement->loop[level]->target->variable->name;
}

const char *nt_product_value(const nt_product_writer *w, isl_pw_aff *value) {
  isl_pw_aff *simple = isl_pw_aff_gist_params(isl_pw_aff_copy(value), isl_set_copy(w->c->guard));
  return nt_text_of_value(w->job, nt_keep(w->job, isl_pw_aff_coalesce(simple)), w->c->guard);
}

const char *const nt_role_names[NT_ROLE_COUNT] = {
    [NT_BATCH] = "NM_BATCH", [NT_ROW] = "NM_ROW", [NT_COLUMN] = "NM_COLUMN", [NT_DEPTH] = "NM_DEPTH"};

// The role under which a chunk takes only a part of this loop, or NULL.
static const char *cut_role(const nt_product_writer *w, int level) {
  for (nt_loop_role role = 0; w->in_chunk && role < NT_ROLE_COUNT; role++)
    if (w->c->levels[role].count && w->c->levels[role].at[0] == level)
      return nt_role_names[role];
  return NULL;
}

const char *nt_product_first(const nt_product_writer *w, int level) {
  const char *first = nt_product_value(w, w->c->first[level]), *role = cut_role(w, level);
  if (!role)
    return first;
  const char *within = nt_format(w->job, "nm_current.first[%s]", role);
  return strcmp(first, "0") == 0 ? within : nt_format(w->job, "%s + %s", nt_text_operand(w->job, first), within);
}

const char *nt_product_trips(const nt_product_writer *w, nt_levels levels) {
  const char *trips = "1";
  for (int i = 0; i < levels.count; i++) {
    const char *role = cut_role(w, levels.at[i]);
    trips = nt_text_times(w->job, trips,
                          role ? nt_format(w->job, "nm_current.count[%s]", role)
                               : nt_product_value(w, w->c->trips[levels.at[i]]));
  }
  return trips;
}

const char *nt_product_sizes(const nt_product_writer *w) {
  const nt_levels *levels = w->c->levels;
  return nt_format(w->job, "%s, %s, %s, %s", nt_product_trips(w, levels[NT_ROW]),
                   nt_product_trips(w, levels[NT_COLUMN]), nt_product_trips(w, levels[NT_DEPTH]),
                   nt_product_trips(w, levels[NT_BATCH]));
}

// The counters, as isl's parameters of the same names.
static isl_multi_id *counter_ids(const nt_product_writer *w) {
  isl_id_list *ids = isl_id_list_alloc(w->job->isl, NT_MAX_DEPTH);
  for (int level = 0; level < w->c->statement->depth; level++)
    ids = isl_id_list_add(ids, nt_parameter(w->job, nt_product_counter(w, level)));
  return isl_multi_id_from_id_list(isl_set_get_space(w->c->statement->domain), ids);
}

static isl_set *in_counters(const nt_product_writer *w, isl_set *instances) {
  return nt_keep(w->job, isl_set_bind(isl_set_copy(instances), counter_ids(w)));
}

const char *nt_product_condition(const nt_product_writer *w, isl_set *instances) {
  if (isl_set_is_subset(w->c->box, instances) == isl_bool_true)
    return NULL;
  return nt_text_of_condition(w->job, in_counters(w, instances), in_counters(w, w->c->box));
}

const char *nt_product_access(const nt_leaves *leaves, const nt_access *access) {
  const nt_product_writer *w = leaves->context;
  if (nt_program_holds_by_value(w->program, access->variable))
    return access->variable->name;
  isl_pw_multi_aff *element = isl_pw_multi_aff_bind_domain(isl_pw_multi_aff_copy(access->index), counter_ids(w));
  return nt_text_of_element(w->job, access->variable, nt_text_of_point(w->job, nt_keep(w->job, element), NULL));
}

static const char *counter_leaf(const nt_leaves *leaves, int level) {
  return nt_product_counter(leaves->context, level);
}

nt_leaves nt_product_leaves(const nt_product_writer *w) {
  return (nt_leaves){nt_product_access, counter_leaf, w};
}

const char *nt_product_factors(const nt_product_writer *w, nt_factors factors, const nt_type *type) {
  const nt_leaves leaves = nt_product_leaves(w);
  nt_expr *product = nt_expr_create(w->job, (nt_expr){.kind = NT_NUMBER, .type = nt_type_named("int"), .text = "1"});
  for (int i = 0; i < factors.count; i++) {
    nt_expr *factor = nt_expr_convert(w->job, (nt_expr *)factors.at[i].expr, type);
    nt_expr next = {.kind = NT_BINARY, .type = type, .text = factors.at[i].divides ? "/" : "*"};
    NT_PUSH(w->job, next.operands, product);
    NT_PUSH(w->job, next.operands, factor);
    product = i || factors.at[i].divides ? nt_expr_create(w->job, next) : factor;
  }
  return nt_text_of_expr(w->job, product, &leaves);
}

const char *nt_product_scalar(const nt_product_writer *w, bool negative, nt_factors scalars) {
  const bool floating = w->c->statement->write->variable->type->floating;
  const char *text = nt_product_factors(w, scalars, nt_type_named(floating ? "double" : "unsigned"));
  return negative ? nt_format(w->job, floating ? "-%s" : "0U - %s", nt_text_operand(w->job, text)) : text;
}
