#include "tiler/schedule/plan.h"

nt_level nt_level_top(const nt_scop *scop) {
  return (nt_level){.job = scop->job, .scop = scop, .open = scop->dependences};
}

nt_values nt_values_with(nt_job *job, nt_values values, isl_union_pw_aff *another) {
  nt_values longer = {0};
  for (int i = 0; i <= values.count; i++)
    NT_PUSH(job, longer, i < values.count ? values.at[i] : another);
  return longer;
}

static isl_multi_union_pw_aff *as_tuple(isl_union_pw_aff *value) {
  return isl_multi_union_pw_aff_from_union_pw_aff(isl_union_pw_aff_copy(value));
}

nt_level nt_level_inside(nt_level level, isl_union_pw_aff *value) {
  level.outer = nt_values_with(level.job, level.outer, value);
  level.open =
      nt_keep(level.job, isl_union_map_eq_at_multi_union_pw_aff(isl_union_map_copy(level.open), as_tuple(value)));
  return level;
}

nt_level nt_level_only(nt_level level, nt_statements statements) {
  level.open = nt_dependences_between(level.job, level.open, statements, statements);
  return level;
}

bool nt_level_goes_back(nt_level level, isl_union_pw_aff *value) {
  isl_union_map *back = isl_union_map_lex_gt_at_multi_union_pw_aff(isl_union_map_copy(level.open), as_tuple(value));
  return isl_union_map_is_empty(nt_keep(level.job, back)) != isl_bool_true;
}

bool nt_level_carries(nt_level level, isl_union_pw_aff *value) {
  isl_union_map *forward = isl_union_map_lex_lt_at_multi_union_pw_aff(isl_union_map_copy(level.open), as_tuple(value));
  return isl_union_map_is_empty(nt_keep(level.job, forward)) != isl_bool_true || nt_level_goes_back(level, value);
}

isl_union_map *nt_values_map(nt_job *job, nt_values values, isl_union_set *instances) {
  isl_union_map *map = isl_union_map_from_domain(isl_union_set_copy(instances));
  for (int i = 0; i < values.count; i++)
    map = isl_union_map_flat_range_product(map, isl_union_map_from_union_pw_aff(isl_union_pw_aff_copy(values.at[i])));
  return nt_keep(job, map);
}

nt_plan *nt_plan_wrap(nt_job *job, nt_plan node, nt_plan *child) {
  node.children = (nt_plans){0};
  NT_PUSH(job, node.children, child);
  return nt_duplicate(job, &node, sizeof node);
}

nt_plan *nt_plan_sequence(nt_job *job, nt_plans children) {
  nt_plan *sequence = NT_NEW(job, nt_plan, .kind = NT_PLAN_SEQUENCE);
  for (int i = 0; i < children.count; i++) {
    const nt_plans part =
        children.at[i]->kind == NT_PLAN_SEQUENCE ? children.at[i]->children : (nt_plans){children.at + i, 1};
    for (int k = 0; k < part.count; k++)
      NT_PUSH(job, sequence->children, part.at[k]);
  }
  return sequence->children.count == 1 ? sequence->children.at[0] : sequence;
}

static void collect_statements(nt_job *job, const nt_plan *plan, nt_statements *statements) {
  if (plan->statement)
    NT_PUSH(job, *statements, plan->statement);
  NT_EACH (nt_statement *const, statement, plan->statements)
    NT_PUSH(job, *statements, *statement);
  for (int i = 0; i < plan->children.count; i++)
    collect_statements(job, plan->children.at[i], statements);
}

nt_statements nt_plan_statements(nt_job *job, const nt_plan *plan) {
  nt_statements statements = {0};
  collect_statements(job, plan, &statements);
  return statements;
}

bool nt_plan_has_loop(const nt_plan *plan) {
  bool found = plan->kind == NT_PLAN_LOOP;
  for (int i = 0; i < plan->children.count && !found; i++)
    found = nt_plan_has_loop(plan->children.at[i]);
  return found;
}

nt_band nt_band_at(nt_job *job, nt_plan *plan) {
  nt_band band = {.body = plan};
  for (bool more = plan->kind == NT_PLAN_LOOP; more; band.body = band.body->children.at[0]) {
    NT_PUSH(job, band.loops, band.body);
    more = band.body->permutable;
  }
  return band;
}

nt_plan *nt_band_build(nt_job *job, nt_plans loops, nt_plan *body) {
  for (int i = loops.count - 1; i >= 0; i--) {
    body = nt_plan_wrap(job, *loops.at[i], body);
    body->permutable = i + 1 < loops.count;
  }
  return body;
}

nt_plans nt_plans_without(nt_job *job, nt_plans plans, int index) {
  nt_plans rest = {0};
  for (int i = 0; i < plans.count; i++)
    if (i != index)
      NT_PUSH(job, rest, plans.at[i]);
  return rest;
}

nt_plan *nt_loop_over_tiles(nt_job *job, const nt_plan *loop, int size) {
  isl_union_pw_aff *value =
      isl_union_pw_aff_scale_down_val(isl_union_pw_aff_copy(loop->value), isl_val_int_from_si(job->isl, size));
  return NT_NEW(job, nt_plan, .kind = NT_PLAN_LOOP, .value = nt_keep(job, isl_union_pw_aff_floor(value)),
                .name = nt_format(job, "%s_tile", loop->name), .tile = size);
}

nt_plan *nt_loop_over_waves(nt_job *job, nt_plans loops, int count) {
  isl_union_pw_aff *sum = isl_union_pw_aff_copy(loops.at[0]->value);
  for (int i = 1; i < count; i++)
    sum = isl_union_pw_aff_add(sum, isl_union_pw_aff_copy(loops.at[i]->value));
  return NT_NEW(job, nt_plan, .kind = NT_PLAN_LOOP, .value = nt_keep(job, sum),
                .name = loops.at[0]->tile ? "wave" : "front", .wavefront = true);
}

nt_plan *nt_loops_close(nt_job *job, nt_plans loops, nt_plan *body) {
  for (int i = loops.count - 1; i >= 0; i--) {
    NT_PUSH(job, loops.at[i]->children, body);
    body = loops.at[i];
  }
  return body;
}

static bool has_one_trip(nt_job *job, nt_values outer, isl_union_pw_aff *value, isl_union_set *instances) {
  isl_union_map *places = isl_union_map_reverse(isl_union_map_copy(nt_values_map(job, outer, instances)));
  isl_union_map *trips =
      isl_union_map_apply_range(places, isl_union_map_from_union_pw_aff(isl_union_pw_aff_copy(value)));
  return isl_union_map_is_single_valued(nt_keep(job, trips)) == isl_bool_true;
}

nt_plan *nt_plan_restrict(nt_job *job, nt_plan *plan, nt_statements statements, const nt_level *level) {
  const nt_statements all = nt_plan_statements(job, plan);
  nt_statements kept = {0};
  for (int s = 0; s < all.count; s++)
    if (nt_statements_find(statements, all.at[s]) >= 0)
      NT_PUSH(job, kept, all.at[s]);
  if (kept.count && plan->kind == NT_PLAN_STATEMENT)
    return plan;
  if (!kept.count || plan->kind == NT_PLAN_SEQUENCE) {
    nt_plans children = {0};
    for (int i = 0; kept.count && i < plan->children.count; i++)
      NT_PUSH(job, children, nt_plan_restrict(job, plan->children.at[i], kept, level));
    return nt_plan_sequence(job, children);
  }
  const nt_band band = nt_band_at(job, plan);
  nt_level inside = level ? *level : (nt_level){0};
  nt_plans loops = {0};
  for (int i = 0; i < band.loops.count; i++) {
    isl_union_pw_aff *value = band.loops.at[i]->value;
    if (level && has_one_trip(job, inside.outer, value, nt_domain_of(job, kept)))
      continue;
    inside.outer = nt_values_with(job, inside.outer, value);
    NT_PUSH(job, loops, band.loops.at[i]);
  }
  return nt_band_build(job, loops, nt_plan_restrict(job, band.body, kept, level ? &inside : NULL));
}

static bool names_variable(const nt_scop *scop, const char *name, bool counters_too) {
  const nt_variables variables = scop->function.variables;
  for (int i = 0; i < variables.count; i++)
    if (strcmp(variables.at[i]->name, name) == 0 && (counters_too || !variables.at[i]->is_counter))
      return true;
  return nt_is_reserved(name);
}

const char *nt_free_name(const nt_scop *scop, const char *stem) {
  while (names_variable(scop, stem, true))
    stem = nt_format(scop->job, "%s_", stem);
  return stem;
}

const char *nt_settle_name(const nt_scop *scop, const char *stem, const char **taken) {
  const char *name = stem;
  for (int n = 2; nt_is_one_of(name, *taken) || names_variable(scop, name, false); n++)
    name = nt_format(scop->job, "%s%d", stem, n);
  *taken = nt_format(scop->job, "%s %s", *taken, name);
  return name;
}

void nt_plan_settle_names(const nt_scop *scop, nt_plan *plan, const char *taken) {
  if (plan->kind == NT_PLAN_LOOP)
    plan->name = nt_settle_name(scop, plan->name, &taken);
  for (int i = 0; plan->kind == NT_PLAN_KERNEL && i < plan->axes.count; i++)
    plan->axes.at[i].name = nt_settle_name(scop, plan->axes.at[i].name, &taken);
  for (int i = 0; i < plan->children.count; i++)
    nt_plan_settle_names(scop, plan->children.at[i], taken);
}
