// Finds independent lines: a first sweep that is neither a reduction nor a scan, and the statements around it that keep
// to the same lines.
#include "tiler/patterns/recurrence/lines.h"
#include "tiler/patterns/reduction/reduction.h"

enum { MOST_STATEMENTS = 48, MOST_UNITS_BEFORE = 12, MOST_STREAM_BYTES = 160, LIGHT_ACCESSES = 4 };

// The level of the loop that gives the statement's steps, or -1.
static int step_level(const nt_lines *region, const nt_placed *placed) {
  for (int level = 0; level < placed->statement->depth; level++)
    if (nt_moves_with(placed->back, region->rank) && isl_multi_aff_dim(placed->place, isl_dim_out) > region->rank) {
      isl_aff *step = isl_multi_aff_get_at(placed->place, region->rank);
      const bool found = isl_aff_involves_dims(step, isl_dim_in, level, 1) == isl_bool_true;
      isl_aff_free(step);
      if (found)
        return level;
    }
  return -1;
}

static nt_loops line_levels(const nt_lines *region, const nt_placed *placed) {
  const int level = step_level(region, placed);
  return nt_outer_loops(placed->statement->depth) & ~(level < 0 ? 0 : 1U << level);
}

// A falling counter c gives the step -1 - c, so that tiles of steps are aligned in either direction.
static nt_placed place(nt_job *job, nt_statement *statement, int along, bool falls) {
  isl_aff *coordinates[NT_MAX_DEPTH];
  int count = 0;
  for (int level = 0; level < statement->depth; level++)
    if (level != along)
      coordinates[count++] = nt_counter_of(statement, level);
  if (along >= 0) {
    isl_aff *counter = nt_counter_of(statement, along);
    coordinates[count++] = falls ? isl_aff_add_constant_si(isl_aff_neg(counter), -1) : counter;
  }
  nt_placed placed;
  nt_place(job, statement, coordinates, count, &placed);
  return placed;
}

bool nt_has_all_lines(const nt_lines *region, isl_set *points) {
  nt_job *job = region->scop->job;
  isl_set *own = nt_leading(job, points, region->rank);
  isl_set *all = isl_set_intersect_params(isl_set_copy(region->lines), isl_set_copy(nt_sizes_with_points(job, own)));
  return isl_set_is_equal(own, nt_keep(job, all)) == isl_bool_true &&
         nt_fills_box(job, points, (nt_interval[NT_MAX_DEPTH]){0});
}

static bool can_be_private(const nt_lines *region, nt_statements statements, const nt_variable *temporary) {
  nt_job *job = region->scop->job;
  const int declared = temporary->dimensions.count, copies = temporary->extents.count - declared;
  bool can = nt_statements_write(statements, temporary) && nt_is_local_to(region->scop, statements, temporary);
  NT_EACH (const nt_placed, placed, region->statements)
    NT_EACH (nt_access *const, access, placed->statement->accesses) {
      if (!can || (*access)->variable != temporary)
        continue;
      isl_multi_aff *subscripts = declared ? nt_placed_subscripts(job, placed, *access) : NULL;
      can = !(line_levels(region, placed) & ~nt_outer_loops(temporary->private_depth)) && (!declared || subscripts);
      if (subscripts)
        subscripts = nt_keep(job, isl_multi_aff_drop_dims(isl_multi_aff_copy(subscripts), isl_dim_out, 0, copies));
      for (int c = 0; subscripts && c < region->rank; c++)
        can &= !nt_moves_with(subscripts, c);
    }
  return can;
}

// Whether the pairs agree in their first `count` coordinates.
static bool agree(nt_job *job, isl_map *pairs, int count) {
  return isl_map_is_subset(pairs, nt_keep(job, nt_pairs_within(isl_map_copy(pairs), nt_outer_loops(count)))) ==
         isl_bool_true;
}

static isl_map *coordinates_of(const nt_lines *region, const nt_conflict *conflict) {
  return nt_placed_pairs(region->scop->job, conflict->pairs,
                         nt_placement_of(region->statements, conflict->access[0]->statement),
                         nt_placement_of(region->statements, conflict->access[1]->statement));
}

// Adds statements, whose steps are the loops at level `along`. False unless all lines stay independent.
static bool join(nt_lines *region, nt_statements added, int along) {
  const nt_scop *scop = region->scop;
  nt_job *job = scop->job;
  const nt_placements before = region->statements;
  const nt_statements all = nt_statements_of_both(scop, nt_placed_statements(job, before), added);
  region->statements = (nt_placements){0};
  region->privates = (nt_variables){0};
  NT_EACH (nt_statement *const, statement, all) {
    const int steps = (*statement)->depth - region->rank;
    const nt_placed *known = nt_placement_of(before, *statement);
    if (steps < 0 || steps > 1 || all.count > MOST_STATEMENTS)
      return false;
    const nt_placed placed =
        known ? *known : place(job, *statement, steps ? along : -1, (*statement)->descending >> along & 1);
    NT_PUSH(job, region->statements, placed);
    region->lines = nt_united(job, region->lines, nt_leading(job, placed.points, region->rank));
  }
  NT_EACH (nt_variable *const, temporary, scop->temporaries)
    if (can_be_private(region, all, *temporary))
      NT_PUSH(job, region->privates, *temporary);
  const nt_conflicts conflicts = nt_conflicts_among(scop, all);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    const nt_variable *variable = access[0]->variable;
    if (nt_variables_hold(region->privates, variable) ||
        (nt_placement_of(before, access[0]->statement) && nt_placement_of(before, access[1]->statement)))
      continue;
    if (variable->oversized || !agree(job, coordinates_of(region, *conflict), region->rank))
      return false;
  }
  NT_EACH (const nt_placed, placed, region->statements)
    if (!nt_has_all_lines(region, placed->points))
      return false;
  return true;
}

// Whether some loop at that level is long, and neither parallel nor a reduction nor a scan.
static bool has_recurrence(nt_offer offer, nt_statements unit, int depth, int along) {
  nt_job *job = offer.scop->job;
  const nt_rows rows = {offer.scop, unit, nt_outer_loops(depth) & ~(1U << along),
                        .privates = nt_temporaries_deeper_than(offer.scop, depth - 2)};
  NT_EACH (const nt_statements, component, offer.components)
    for (int begin = 0, end = 1; begin < component->count; begin = end++) {
      const nt_statement *first = component->at[begin];
      if (first->depth != depth || !(first->long_loops >> along & 1) || nt_statements_find(unit, first) < 0)
        continue;
      while (end < component->count && component->at[end]->depth == depth &&
             component->at[end]->loop[along] == first->loop[along])
        end++;
      nt_phase pass = {{component->at + begin, end - begin}, .columns = 1U << along};
      if (first->long_loops & rows.rows && !nt_job_failed(job) && !nt_analyse_pass(&rows, &pass))
        return true;
    }
  return false;
}

// The levels at which two of the statements' accesses can meet from different iterations of one loop.
static nt_loops carrying_levels(const nt_scop *scop, nt_statements statements) {
  const nt_conflicts conflicts = nt_conflicts_among(scop, statements);
  nt_loops levels = 0;
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    levels |= (*conflict)->apart_in_one_life;
  return levels;
}

static bool seed(nt_offer offer, nt_statements unit, nt_lines *region) {
  const int depth = nt_deepest_statements(offer.scop->job, unit).at[0]->depth;
  if (depth < 2 || nt_least_depth(unit) < depth - 1)
    return false;
  const nt_loops levels = carrying_levels(offer.scop, unit);
  *region = (nt_lines){offer.scop, .rank = depth - 1};
  return __builtin_popcount(levels) == 1 && has_recurrence(offer, unit, depth, __builtin_ctz(levels)) &&
         join(region, unit, __builtin_ctz(levels));
}

static const nt_syntax *sweep_loop(const nt_lines *region, const nt_placed *placed) {
  const int level = step_level(region, placed);
  return level < 0 ? NULL : placed->statement->loop[level];
}

// A map with loops of its own, unless it only combines results, is faster apart, where all its points are parallel.
static bool try_to_join(nt_offer offer, nt_lines *region, nt_statements unit, bool follows) {
  const nt_statements deepest = nt_deepest_statements(offer.scop->job, unit);
  const int depth = deepest.at[0]->depth;
  const bool is_light =
      follows && deepest.count == 1 && deepest.at[0]->accesses.count <= LIGHT_ACCESSES &&
      nt_statements_conflict(offer.scop, nt_placed_statements(offer.scop->job, region->statements), unit);
  for (int along = region->rank; along >= (depth > region->rank ? 0 : region->rank); along--) {
    nt_lines larger = *region;
    bool shares_sweep = false;
    NT_EACH (const nt_placed, placed, region->statements)
      shares_sweep |= depth > region->rank && sweep_loop(region, placed) == deepest.at[0]->loop[along];
    if (join(&larger, unit, along) &&
        (depth == region->rank || is_light || shares_sweep || has_recurrence(offer, unit, depth, along))) {
      *region = larger;
      return true;
    }
  }
  return false;
}

static isl_set *box_around(nt_job *job, nt_placements statements) {
  isl_set *points = isl_set_copy(statements.at[0].points);
  NT_EACH (const nt_placed, placed, statements)
    points = isl_set_union(points, isl_set_copy(placed->points));
  points = nt_keep(job, isl_set_coalesce(points));
  const int last = isl_set_dim(points, isl_dim_set) - 1;
  isl_set *lines = isl_set_eliminate(isl_set_copy(points), isl_dim_set, last, 1);
  return nt_keep(job, isl_set_coalesce(nt_clip(lines, last, nt_interval_of(job, points, last))));
}

// A statement that only takes up what a step has left runs in that step, whichever way its own loop runs.
static bool fuse(nt_lines *region, nt_line_phase *sweep, nt_placed *placed) {
  nt_job *job = region->scop->job;
  const nt_placed *first = &sweep->statements.at[0];
  const nt_placed own = *placed;
  *placed = place(job, own.statement, step_level(region, &own),
                  first->statement->descending >> step_level(region, first) & 1);
  nt_statements both = nt_placed_statements(job, sweep->statements);
  NT_PUSH(job, both, own.statement);
  bool fits = isl_set_is_equal(placed->points, first->points) == isl_bool_true;
  NT_EACH (nt_access *const, access, own.statement->accesses)
    fits &= !nt_variables_hold(region->privates, (*access)->variable);
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, both);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if ((*conflict)->access[1]->statement == own.statement)
      fits = fits && agree(job, coordinates_of(region, *conflict), region->rank + 1);
  *placed = fits ? *placed : own;
  return fits;
}

static const char *find_phases(nt_lines *region) {
  nt_job *job = region->scop->job;
  const nt_placements all = region->statements;
  const nt_syntax *before = NULL;
  for (int s = 0; s < all.count; s++) {
    const nt_syntax *loop = sweep_loop(region, &all.at[s]);
    nt_line_phase *last = s ? &region->phases.at[region->phases.count - 1] : NULL;
    const bool is_alone = s + 1 == all.count || sweep_loop(region, &all.at[s + 1]) != loop;
    for (int earlier = 0; loop && loop != before && earlier < s; earlier++)
      if (sweep_loop(region, &all.at[earlier]) == loop)
        return "a statement that all lines share stands between their steps";
    if (!last || (loop != before && !(loop && before && is_alone && fuse(region, last, &all.at[s]))))
      NT_PUSH(job, region->phases, (nt_line_phase){.sweeps = loop});
    NT_PUSH(job, region->phases.at[region->phases.count - 1].statements, all.at[s]);
    before = loop;
  }
  bool streams = false;
  NT_EACH (nt_line_phase, phase, region->phases) {
    phase->points = phase->sweeps ? box_around(job, phase->statements) : region->lines;
    const char *objection = phase->sweeps ? nt_find_windows(region, phase) : NULL;
    int bytes = 0;
    NT_EACH (const nt_window, window, phase->windows) {
      bytes += window->array->type->bytes * (window->streams_in + (window->slides && window->writes));
      for (int c = 0; c < region->rank; c++)
        streams |= window->slides && nt_moves_with(window->subscripts, c);
    }
    if (objection || bytes > MOST_STREAM_BYTES)
      return objection ? objection : "a step touches too many arrays";
  }
  return streams ? NULL : "its lines do not run along arrays";
}

// Lanes should be many, and side by side in memory.
static int choose_lane(const nt_lines *region) {
  int best = 0, best_score = -1;
  for (int c = 0; c < region->rank; c++) {
    const nt_interval side = nt_interval_of(region->scop->job, region->lines, c);
    const bool is_long = nt_largest_value(side.count, NT_SHORT_LOOP) > NT_SHORT_LOOP;
    int score = is_long;
    NT_EACH (const nt_line_phase, phase, region->phases)
      NT_EACH (const nt_window, window, phase->windows)
        score += is_long && window->slides && nt_is_contiguous(window->subscripts, c);
    if (score >= best_score) {
      best = c;
      best_score = score;
    }
  }
  return best;
}

static nt_order order_of(const nt_lines *region) {
  nt_job *job = region->scop->job;
  nt_plans phases = {0};
  NT_EACH (const nt_line_phase, phase, region->phases) {
    nt_plan *step = nt_plan_in_turn(job, phase->statements);
    NT_PUSH(job, phases, phase->sweeps ? nt_plan_along(job, phase->statements, region->rank, false, step) : step);
  }
  nt_plan *plan = nt_plan_sequence(job, phases);
  for (int c = region->rank - 1; c >= 0; c--)
    plan = nt_plan_along(job, region->statements, c, true, plan);
  return (nt_order){plan, .copied = region->privates};
}

static const char *match_units(nt_offer offer, nt_components units, nt_region *result) {
  nt_job *job = offer.scop->job;
  nt_lines region;
  int first = 0;
  for (; !seed(offer, units.at[first], &region); first++)
    if (first + 1 == units.count || first == MOST_UNITS_BEFORE ||
        (nt_deepest_statements(job, units.at[first]).at[0]->depth > 1 &&
         units.at[first].at[0]->loop[0] != units.at[first + 1].at[0]->loop[0]))
      return "";
  for (int unit = 0; unit < first; unit++)
    if (!try_to_join(offer, &region, units.at[unit], false))
      return "";
  NT_LIST(nt_lines) grown = {0};
  for (int unit = first + 1;; unit++) {
    NT_PUSH(job, grown, region);
    if (unit == units.count || !try_to_join(offer, &region, units.at[unit], true))
      break;
  }
  const char *objection = "";
  while (grown.count--) {
    nt_lines *largest = &grown.at[grown.count];
    if (!nt_placement_of(largest->statements, offer.components.at[0].at[0]) || (objection = find_phases(largest)))
      continue;
    largest->lane = choose_lane(largest);
    *result = (nt_region){"recurrence", nt_placed_statements(job, largest->statements), order_of(largest), largest};
    return NULL;
  }
  return objection;
}

// The users of a private temporary stay together if they can, so that it needs no memory.
const char *nt_match_lines(nt_offer offer, nt_region *region) {
  const nt_scop *scop = offer.scop;
  offer.components.count = offer.components.count < MOST_STATEMENTS ? offer.components.count : MOST_STATEMENTS;
  const nt_statements all = nt_statements_in(scop, offer.components);
  if (nt_deepest_statements(scop->job, all).at[0]->depth < 2)
    return "";
  const nt_variables privates = nt_temporaries_deeper_than(scop, 0);
  const nt_components units = privates.count ? nt_components_bound(scop, all, 0, privates) : offer.components;
  const char *objection = match_units(offer, units, region);
  return objection && units.count < offer.components.count ? match_units(offer, offer.components, region) : objection;
}
