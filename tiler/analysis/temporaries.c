// Reusing a temporary orders loop trips that have nothing else to do with each other. Each web, that is each group of
// statements that pass values through one temporary, gets a variable of its own, with a further dimension for every
// loop that only the reuse keeps from being parallel. No value changes its reader, so this is always legal.
//
// The copies are only in the analysis. A pattern that runs all of a web in one thread or team gives it registers or a
// buffer instead, and an oversized web is always run so.
#include "tiler/analysis/box.h"
#include "tiler/analysis/conflicts.h"
#include "tiler/analysis/footprint.h"
#include "tiler/analysis/workspace.h"
#include "tiler/read/affine.h"
#include "tiler/read/irregular.h"

typedef struct web {
  nt_variable *variable;
  nt_statements statements;
  nt_statements final_copies; // those of them that give an array parameter back its last values
  int private_depth; // no value passes from one trip to another of this many outer loops, which all statements share
} web;

typedef NT_LIST(web) webs;

// Whether some pair of the relation is in one trip of the loops outside `loop`, but in two of `loop` itself.
static bool crosses_trips(nt_job *job, isl_union_map *pairs, const nt_syntax *loop, int level) {
  const nt_maps maps = nt_maps_of(job, pairs);
  for (int i = 0; i < maps.count; i++) {
    const nt_statement *a = nt_statement_of(maps.at[i], isl_dim_in), *b = nt_statement_of(maps.at[i], isl_dim_out);
    if (!a || !b || a->loop[level] != loop || b->loop[level] != loop)
      continue;
    isl_map *together = maps.at[i];
    for (int outer = 0; outer < level; outer++)
      together = nt_keep(job, isl_map_equate(isl_map_copy(together), isl_dim_in, outer, isl_dim_out, outer));
    isl_map *same_trip = nt_keep(job, isl_map_equate(isl_map_copy(together), isl_dim_in, level, isl_dim_out, level));
    if (isl_map_is_subset(together, same_trip) != isl_bool_true)
      return true;
  }
  return false;
}

static int private_depth(nt_job *job, nt_statements statements, isl_union_map *flow) {
  const nt_statement *first = statements.at[0];
  flow = nt_dependences_between(job, flow, statements, statements);
  for (int level = 0; level < first->depth; level++) {
    for (int s = 1; s < statements.count; s++)
      if (statements.at[s]->loop[level] != first->loop[level])
        return level;
    if (crosses_trips(job, flow, first->loop[level], level))
      return level;
  }
  return first->depth;
}

// Points the web's accesses to its variable. `level`, unless negative, is a loop whose counter, less `origin`, becomes
// their first subscript.
static void redirect(nt_job *job, const web *w, const nt_variable *from, int level, isl_pw_aff *origin) {
  for (int s = 0; s < w->statements.count; s++) {
    const nt_statement *statement = w->statements.at[s];
    for (int a = 0; a < statement->accesses.count; a++) {
      nt_access *access = statement->accesses.at[a];
      if (access->variable != from || (access->is_write && nt_statements_find(w->final_copies, statement) >= 0))
        continue;
      isl_pw_multi_aff *index = isl_pw_multi_aff_copy(access->index);
      isl_map *relation = isl_map_copy(access->relation);
      if (level >= 0) {
        isl_pw_aff *start = isl_pw_aff_insert_domain(isl_pw_aff_copy(origin), isl_set_get_space(statement->domain));
        isl_pw_aff *trip = isl_pw_aff_sub(nt_dimension_of(statement->domain, level), start);
        relation = isl_map_flat_range_product(isl_map_from_pw_aff(isl_pw_aff_copy(trip)), relation);
        index = isl_pw_multi_aff_flat_range_product(isl_pw_multi_aff_from_pw_aff(trip), index);
      }
      index = isl_pw_multi_aff_set_tuple_id(index, isl_dim_out, isl_id_alloc(job->isl, w->variable->name, NULL));
      access->variable = w->variable;
      access->index = nt_keep(job, index);
      access->relation = nt_keep(job, isl_map_set_tuple_name(relation, isl_dim_out, w->variable->name));
    }
  }
}

static void find_webs(nt_scop *scop, nt_variable *variable, webs *found) {
  nt_job *job = scop->job;
  const nt_statements users = nt_statements_using(scop->job, scop->statements, variable);
  if (!users.count)
    return;
  isl_union_map *flow =
      nt_flow_between(scop, nt_scop_accesses(scop, variable, true), nt_scop_accesses(scop, variable, false), NULL);
  isl_union_map *back = isl_union_map_reverse(isl_union_map_copy(flow));
  const nt_components parts =
      nt_find_components(job, users, nt_keep(job, isl_union_map_union(isl_union_map_copy(flow), back)));
  for (int i = 0; i < parts.count; i++) {
    const web w = {i ? nt_duplicate(job, variable, sizeof *variable) : variable, parts.at[i],
                   .private_depth = private_depth(job, parts.at[i], flow)};
    if (i) {
      w.variable->name = nt_format(job, "nm_%s_use%d", variable->name, i + 1);
      redirect(job, &w, variable, -1, NULL);
    }
    NT_PUSH(job, *found, w);
  }
}

// The pairs of instances that touch one element, one of them to write it.
static isl_union_map *conflicts(const nt_scop *scop, const nt_variable *variable) {
  isl_union_map *writes = nt_scop_accesses(scop, variable, true), *reads = nt_scop_accesses(scop, variable, false);
  isl_union_map *any = isl_union_map_union(isl_union_map_copy(writes), isl_union_map_copy(reads));
  return nt_keep(scop->job, isl_union_map_apply_range(isl_union_map_copy(writes), isl_union_map_reverse(any)));
}

static bool parallel_once_expanded(const nt_scop *scop, webs all, const nt_syntax *loop, int level) {
  for (int i = 0; i < scop->function.parameter_count; i++) {
    const nt_variable *parameter = scop->function.variables.at[i];
    bool is_web = false;
    NT_EACH (const web, w, all)
      is_web |= w->variable == parameter;
    if (!is_web && crosses_trips(scop->job, conflicts(scop, parameter), loop, level))
      return false;
  }
  for (int i = 0; i < all.count; i++)
    if (all.at[i].private_depth <= level && crosses_trips(scop->job, conflicts(scop, all.at[i].variable), loop, level))
      return false;
  return true;
}

// Whether the web is a scalar that each trip of this loop sums up in a loop of its own. With a copy per trip those sums
// can advance together, even if the trips depend on each other, as the rows of a triangular solve do.
static bool accumulates_in(nt_job *job, const web *w, int level) {
  return level == w->private_depth - 1 && !w->variable->extents.count &&
         (nt_deepest_statements(job, w->statements).at[0]->depth > w->private_depth || nt_any_irregular(w->statements));
}

// The values that a loop's counter takes in the web, with the gaps between them.
static isl_pw_aff *span_of(nt_job *job, const web *w, int level) {
  isl_set *trips = nt_loop_values(job, w->statements, level);
  isl_pw_aff *span = isl_pw_aff_sub(isl_set_dim_max(isl_set_copy(trips), 0), isl_set_dim_min(isl_set_copy(trips), 0));
  return nt_keep(job, isl_pw_aff_add_constant_val(span, isl_val_one(job->isl)));
}

// Whether a copy for each iteration of these loops leaves the web about as large as an array that the function has.
static bool copies_fit(const nt_scop *scop, const web *w, nt_loops levels) {
  nt_shape shape = {0};
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1)
      NT_PUSH(scop->job, shape, span_of(scop->job, w, level));
  NT_EACH (isl_pw_aff *const, extent, w->variable->extents)
    NT_PUSH(scop->job, shape, *extent);
  return nt_shape_is_affordable(scop, shape);
}

// Whether all its private loops can have copies that no loop needs. Counters with gaps would bring divisions into every
// subscript, which can cost isl more than its limit.
static bool copies_are_affordable(const nt_scop *scop, const web *w) {
  for (int level = 0; level < w->private_depth; level++) {
    isl_set *trips = nt_loop_values(scop->job, w->statements, level);
    if (isl_set_is_subset(nt_keep(scop->job, isl_set_remove_divs(isl_set_copy(trips))), trips) != isl_bool_true)
      return false;
  }
  return copies_fit(scop, w, nt_outer_loops(w->private_depth));
}

// Whether it is a scalar that accumulates, and its sums read nothing else that changes. With a copy for each they can
// all be made beforehand, whatever else the loops do.
static bool sums_only_inputs(const nt_scop *scop, const web *w) {
  bool only = accumulates_in(scop->job, w, w->private_depth - 1);
  for (int s = 0; only && s < w->statements.count; s++) {
    const nt_statement *statement = w->statements.at[s];
    for (int a = 0; statement->write->variable == w->variable && a < statement->accesses.count; a++) {
      const nt_variable *used = statement->accesses.at[a]->variable;
      only &= used == w->variable || !nt_statements_write(scop->statements, used);
    }
  }
  return only;
}

static void expand(nt_job *job, const web *w, int level) {
  isl_set *trips = nt_loop_values(job, w->statements, level);
  isl_pw_aff *origin = nt_made_total(job, isl_set_dim_min(isl_set_copy(trips), 0));
  isl_pw_aff *last = isl_pw_aff_sub(isl_set_dim_max(isl_set_copy(trips), 0), isl_pw_aff_copy(origin));
  isl_pw_aff *extent = nt_made_total(job, isl_pw_aff_add_constant_val(last, isl_val_one(job->isl)));

  const nt_variable inner = *w->variable;
  w->variable->extents.count = 0;
  NT_PUSH(job, w->variable->extents, extent);
  for (int d = 0; d < inner.extents.count; d++)
    NT_PUSH(job, w->variable->extents, inner.extents.at[d]);
  redirect(job, w, w->variable, level, origin);
}

// Work space among the parameters is a web too, if its copies are affordable. An array of the highest rank never is,
// unless it stands for a scalar.
static void find_workspaces(const nt_scop *scop, webs *found) {
  const nt_variables parameters = {scop->function.variables.at, scop->function.parameter_count};
  int highest_rank = 0;
  for (int i = 0; i < parameters.count; i++)
    nt_raise(&highest_rank, parameters.at[i]->extents.count);
  for (int i = 0; i < parameters.count; i++) {
    isl_union_map *flow;
    web w = {parameters.at[i], nt_statements_using(scop->job, scop->statements, parameters.at[i]), .private_depth = 0};
    if (w.statements.count && !nt_any_irregular(w.statements) &&
        (w.variable->extents.count < highest_rank || w.variable->origin.is_scalar) &&
        nt_is_workspace(scop, w.variable, &flow))
      w.private_depth = private_depth(scop->job, w.statements, flow);
    if (w.private_depth && copies_are_affordable(scop, &w))
      NT_PUSH(scop->job, *found, w);
  }
}

// Gives a parameter's web a temporary, if that frees a loop.
static bool replace_workspace(nt_scop *scop, webs all, web *w) {
  nt_job *job = scop->job;
  const nt_variable *parameter = w->variable;
  bool frees = false;
  for (int level = 0; level < w->private_depth; level++) {
    const nt_syntax *loop = w->statements.at[0]->loop[level];
    frees |=
        crosses_trips(job, conflicts(scop, parameter), loop, level) && parallel_once_expanded(scop, all, loop, level);
  }
  if (!frees)
    return false;
  w->final_copies = nt_add_final_copies(scop, parameter);
  NT_EACH (nt_statement *const, copy, w->final_copies)
    NT_PUSH(job, w->statements, *copy);
  w->variable = nt_duplicate(job, parameter, sizeof *parameter);
  w->variable->role = NT_TEMPORARY, w->variable->name = nt_format(job, "nm_%s_copies", parameter->name);
  redirect(job, w, parameter, -1, NULL);
  return true;
}

static nt_loops levels_to_copy(const nt_scop *scop, webs all, const web *w) {
  nt_job *job = scop->job;
  if (sums_only_inputs(scop, w) && copies_are_affordable(scop, w))
    return nt_outer_loops(w->private_depth);
  nt_loops freed = 0, with_sums = 0;
  for (int level = 0; level < w->private_depth; level++) {
    const nt_syntax *loop = w->statements.at[0]->loop[level];
    if (crosses_trips(job, conflicts(scop, w->variable), loop, level) && parallel_once_expanded(scop, all, loop, level))
      freed |= 1U << level;
    with_sums |= (nt_loops)accumulates_in(job, w, level) << level;
  }
  return with_sums & ~freed && copies_fit(scop, w, freed | with_sums) ? freed | with_sums : freed;
}

void nt_expand_temporaries(nt_scop *scop) {
  nt_job *job = scop->job;
  webs all = {0};
  for (int i = scop->function.parameter_count; i < scop->function.variables.count; i++)
    find_webs(scop, scop->function.variables.at[i], &all);
  find_workspaces(scop, &all);
  for (int i = 0; i < all.count && !nt_job_failed(job); i++) {
    web *w = &all.at[i];
    if (w->variable->role == NT_ARRAY && !replace_workspace(scop, all, w))
      continue;
    const nt_loops levels = levels_to_copy(scop, all, w);
    w->variable->oversized = levels && !w->final_copies.count && !copies_fit(scop, w, levels);
    for (int level = nt_depth_of_loops(levels) - 1; level >= 0; level--)
      if (levels >> level & 1)
        expand(job, w, level);
    w->variable->private_depth = w->final_copies.count ? 0 : w->private_depth;
    NT_PUSH(job, scop->temporaries, w->variable);
  }
}
