// Plans from isl's schedule trees.
#include "tiler/schedule/locality.h"

#include <isl/schedule_node.h>

enum { SHORT_DISTANCE = 4, WIDE_DISTANCE = 32, MANY_LOOPS = 4 };

static const char *loop_name(nt_job *job, isl_union_pw_aff *value, nt_statements statements) {
  const nt_statements deepest = nt_deepest_statements(job, statements);
  for (int s = 0; s < deepest.count; s++) {
    const nt_texts counters = nt_counters_in(job, value, deepest.at[s]);
    if (counters.count)
      return nt_join(job, counters, "_");
  }
  return "step";
}

static nt_plan *import(nt_job *job, __isl_take isl_schedule_node *node, nt_statements statements) {
  nt_plans children = {0}, loops = {0};
  const enum isl_schedule_node_type type = isl_schedule_node_get_type(node);
  for (int i = 0; i < isl_schedule_node_n_children(node); i++)
    NT_PUSH(job, children, import(job, isl_schedule_node_get_child(node, i), statements));
  if (type == isl_schedule_node_leaf) {
    isl_union_set *here = nt_keep(job, isl_schedule_node_get_universe_domain(node));
    for (int s = 0; s < statements.count; s++) {
      isl_set *part = nt_keep(job, isl_union_set_extract_set(here, isl_set_get_space(statements.at[s]->domain)));
      if (isl_set_plain_is_empty(part) == isl_bool_false)
        NT_PUSH(job, children, NT_NEW(job, nt_plan, .kind = NT_PLAN_STATEMENT, .statement = statements.at[s]));
    }
  }
  nt_plan *plan = nt_plan_sequence(job, children);
  if (type == isl_schedule_node_band && nt_plan_statements(job, plan).count) {
    isl_multi_union_pw_aff *members = isl_schedule_node_band_get_partial_schedule(node);
    for (int i = 0; i < isl_multi_union_pw_aff_size(members); i++) {
      isl_union_pw_aff *value = isl_multi_union_pw_aff_get_at(members, i);
      value = nt_keep(job, isl_union_pw_aff_gist(value, isl_union_set_copy(nt_domain_of(job, statements))));
      NT_PUSH(job, loops,
              NT_NEW(job, nt_plan, .kind = NT_PLAN_LOOP, .value = value,
                     .name = loop_name(job, value, nt_plan_statements(job, plan))));
    }
    isl_multi_union_pw_aff_free(members);
    if (isl_schedule_node_band_get_permutable(node) == isl_bool_true)
      plan = nt_band_build(job, loops, plan);
    else
      for (int i = loops.count - 1; i >= 0; i--)
        plan = nt_plan_wrap(job, *loops.at[i], plan);
  }
  isl_schedule_node_free(node);
  return plan;
}

nt_plan *nt_plan_source(nt_job *job, const nt_scop *scop, nt_statements statements) {
  return import(job, isl_schedule_get_root(scop->order), statements);
}

// The distances that a dependence spans, if those are bounded by `most`; otherwise NULL.
static isl_set *short_distances(nt_job *job, isl_map *dependence, int most) {
  const int depth = isl_map_dim(dependence, isl_dim_in);
  if (depth != isl_map_dim(dependence, isl_dim_out))
    return NULL;
  isl_set *distances = nt_keep(job, nt_distances(dependence, depth));
  isl_set *near = isl_set_universe(isl_set_get_space(distances));
  for (int d = 0; d < depth; d++)
    near = isl_set_upper_bound_si(isl_set_lower_bound_si(near, isl_dim_set, d, -most), isl_dim_set, d, most);
  return isl_set_is_subset(distances, nt_keep(job, near)) == isl_bool_true ? distances : NULL;
}

// All pairs whose distance is within the hull of the dependence's. NULL if one of those is longer than `most`, or if
// the source does not run all such pairs in order.
static isl_map *by_distance(nt_level level, isl_map *dependence, int most) {
  nt_job *job = level.job;
  isl_set *distances = short_distances(job, dependence, most);
  if (!distances)
    return NULL;
  isl_basic_set *hull = isl_set_polyhedral_hull(isl_set_remove_divs(isl_set_copy(distances)));
  isl_map *pairs = isl_set_translation(isl_set_from_basic_set(hull));
  pairs = isl_map_set_tuple_id(pairs, isl_dim_in, isl_map_get_tuple_id(dependence, isl_dim_in));
  pairs = nt_keep(job, isl_map_set_tuple_id(pairs, isl_dim_out, isl_map_get_tuple_id(dependence, isl_dim_out)));
  isl_multi_union_pw_aff *time = isl_multi_union_pw_aff_from_union_map(isl_schedule_get_map(level.scop->order));
  isl_union_map *broken = isl_union_map_lex_ge_at_multi_union_pw_aff(isl_union_map_from_map(isl_map_copy(pairs)), time);
  return isl_union_map_is_empty(nt_keep(job, broken)) == isl_bool_true ? pairs : NULL;
}

// Each convex piece of short distance loses its bounds, but keeps its equalities.
static isl_map *by_distance_of_pieces(nt_level level, isl_map *dependence) {
  nt_job *job = level.job;
  isl_map *all = isl_map_empty(isl_map_get_space(dependence));
  isl_basic_map_list *pieces = isl_map_get_basic_map_list(dependence);
  for (int i = 0; i < isl_basic_map_list_size(pieces); i++) {
    isl_map *piece = nt_keep(job, isl_map_from_basic_map(isl_basic_map_list_get_at(pieces, i)));
    isl_map *wide = by_distance(level, piece, SHORT_DISTANCE);
    isl_map *simple =
        wide ? isl_map_intersect(isl_map_copy(wide), isl_map_from_basic_map(isl_map_affine_hull(isl_map_copy(piece))))
             : isl_map_copy(piece);
    all = isl_map_union(all, simple);
  }
  isl_basic_map_list_free(pieces);
  return nt_keep(job, all);
}

static isl_map *widened(nt_level level, isl_map *dependence) {
  const nt_statement *from = nt_statement_of(dependence, isl_dim_in), *to = nt_statement_of(dependence, isl_dim_out);
  isl_map *whole = nt_is_wide(from) || nt_is_wide(to) ? by_distance(level, dependence, WIDE_DISTANCE) : NULL;
  return whole ? whole : from && from->depth >= MANY_LOOPS ? by_distance_of_pieces(level, dependence) : dependence;
}

// The scheduler's time grows quickly with the faces of the dependences, and faster still if their bounds are numbers.
// Those of a stencil with many accesses or many loops have many. Their distances alone ask no less of a schedule, and
// seldom more.
static isl_union_map *with_stencils_widened(nt_level level) {
  const nt_maps maps = nt_maps_of(level.job, level.open);
  isl_union_map *all = isl_union_map_empty_ctx(level.job->isl);
  for (int i = 0; i < maps.count; i++)
    all = isl_union_map_add_map(all, isl_map_copy(widened(level, maps.at[i])));
  return nt_keep(level.job, all);
}

// isl's scheduler is incomplete: red-black sweeps, for one, defeat it. The source's outermost level then stays as it
// is, and isl is asked again inside it.
static nt_plan *compute_inside_source(nt_level level, nt_statements statements, bool parallel_first) {
  nt_job *job = level.job;
  nt_plan *source = nt_plan_restrict(job, nt_plan_source(job, level.scop, statements), statements, &level);
  if (source->kind == NT_PLAN_LOOP)
    level = nt_level_inside(level, source->value);
  for (int i = 0; i < source->children.count; i++)
    source->children.at[i] = nt_plan_compute(level, nt_plan_statements(job, source->children.at[i]), parallel_first);
  return source;
}

nt_plan *nt_plan_compute(nt_level level, nt_statements statements, bool parallel_first) {
  nt_job *job = level.job;
  isl_options_set_schedule_outer_coincidence(job->isl, parallel_first);
  isl_options_set_schedule_maximize_band_depth(job->isl, 1);
  isl_options_set_schedule_maximize_coincidence(job->isl, 1);
  isl_options_set_schedule_whole_component(job->isl, 0);
  isl_union_map *open = with_stencils_widened(nt_level_only(level, statements));
  isl_schedule_constraints *constraints =
      isl_schedule_constraints_on_domain(isl_union_set_copy(nt_domain_of(job, statements)));
  constraints = isl_schedule_constraints_set_validity(constraints, isl_union_map_copy(open));
  constraints = isl_schedule_constraints_set_proximity(constraints, isl_union_map_copy(open));
  // Without these, isl takes every loop for parallel.
  constraints = isl_schedule_constraints_set_coincidence(constraints, isl_union_map_copy(open));
  const bool sound = !nt_job_failed(job);
  isl_schedule *schedule = nt_keep(job, isl_schedule_constraints_compute_schedule(constraints));
  if (sound && isl_ctx_last_error(job->isl) == isl_error_unknown) {
    isl_ctx_reset_error(job->isl);
    return compute_inside_source(level, statements, parallel_first);
  }
  return nt_plan_restrict(job, import(job, isl_schedule_get_root(schedule), statements), statements, &level);
}
