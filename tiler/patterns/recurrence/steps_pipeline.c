// Finds a pipeline of columns, and proves from the conflicts that a statement needs only its own column, and columns
// that have been announced by the time that it runs.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/recurrence/steps.h"

enum { COLUMN, PIVOT, MOST_STATEMENTS = 48 };

nt_step_kind nt_step_kind_of(const nt_steps *region, const nt_statement *statement) {
  nt_step_kind kind = NT_START;
  while (kind < NT_FINISH && !nt_placement_of(region->steps[kind].statements, statement))
    kind++;
  return kind;
}

static const nt_placed *placement_of(const nt_steps *region, const nt_statement *statement) {
  return nt_placement_of(region->steps[nt_step_kind_of(region, statement)].statements, statement);
}

int nt_column_coordinate(const nt_steps *region, const nt_access *access, int dimension) {
  nt_job *job = region->scop->job;
  const nt_placed *placed = placement_of(region, access->statement);
  isl_multi_aff *subscripts = nt_placed_subscripts(job, placed, access);
  for (int c = 0; subscripts && c < region->steps[nt_step_kind_of(region, access->statement)].rank; c++) {
    isl_aff *coordinate =
        isl_aff_var_on_domain(isl_local_space_from_space(isl_multi_aff_get_domain_space(subscripts)), isl_dim_set, c);
    isl_set *same = nt_keep(job, isl_aff_eq_set(coordinate, isl_multi_aff_get_at(subscripts, dimension)));
    if (isl_set_is_subset(placed->points, same) == isl_bool_true)
      return c;
  }
  return -1;
}

// The updates are the statements in the loop of the deepest ones. All else in the outer loop stands before or after it.
static bool place_all(nt_steps *region, nt_statements statements, const nt_statement *deepest) {
  nt_job *job = region->scop->job;
  isl_set *points = nt_keep(job, isl_set_reset_tuple_id(isl_set_copy(deepest->domain)));
  region->looks_right =
      isl_set_is_subset(points, nt_keep(job, isl_set_read_from_str(job->isl, "{ [k, j, i] : k < j }"))) ==
      isl_bool_true;
  region->columns = nt_keep(job, isl_set_empty(isl_space_set_alloc(job->isl, 0, 1)));
  NT_EACH (nt_statement *const, statement, statements) {
    const int depth = (*statement)->depth;
    const bool updates = depth >= 2 && (*statement)->loop[1] == deepest->loop[1];
    const bool is_early = (*statement)->number < deepest->number;
    if (depth < 1 || depth > 2 + updates || (*statement)->loop[0] != deepest->loop[0] ||
        (*statement)->descending & (1 + 2 * updates) || (!updates && !is_early && region->looks_right))
      return false;
    isl_aff *coordinates[3];
    for (int c = 0; c < depth; c++)
      coordinates[c] = nt_counter_of(*statement, updates && region->looks_right && c <= PIVOT ? !c : c);
    nt_step *step = &region->steps[updates ? NT_UPDATE : is_early && !region->looks_right ? NT_START : NT_FINISH];
    nt_placed placed;
    nt_place(job, *statement, coordinates, depth, &placed);
    NT_PUSH(job, step->statements, placed);
    region->columns = nt_united(job, region->columns, nt_leading(job, placed.points, 1));
    if (!updates)
      continue;
    isl_map *pivots =
        nt_keep(job, isl_map_move_dims(isl_map_from_range(isl_set_copy(nt_leading(job, placed.points, 2))), isl_dim_in,
                                       0, isl_dim_out, 0, 1));
    region->columns = nt_united(job, region->columns, nt_keep(job, isl_map_range(isl_map_copy(pivots))));
    if (!nt_pairs_obey(pivots, "{ [j] -> [k] : k < j }"))
      return false;
  }
  for (nt_step_kind kind = NT_START; kind < NT_STEP_KINDS; kind++) {
    region->steps[kind].rank = 1 + (kind == NT_UPDATE);
    if (!nt_find_step_phases(region, &region->steps[kind]))
      return false;
  }
  return true;
}

// From the statement's instances to their column, to whether that has started, and to the pivot that it has come to.
static isl_map *moment_of(const nt_steps *region, const nt_statement *statement) {
  static const char *const moments[] = {[NT_START] = "{ [j] -> [j, 0, 0] }",
                                        [NT_UPDATE] = "{ [j, k] -> [j, 1, k] }",
                                        [NT_FINISH] = "{ [j] -> [j, 1, j] }"};
  const nt_step_kind kind = nt_step_kind_of(region, statement);
  const int rank = region->steps[kind].rank;
  isl_map *place = isl_map_from_multi_aff(isl_multi_aff_copy(placement_of(region, statement)->place));
  return isl_map_apply_range(isl_map_project_out(place, isl_dim_out, rank, statement->depth - rank),
                             isl_map_read_from_str(region->scop->job->isl, moments[kind]));
}

static bool waits_for_announcements(const nt_steps *region, const nt_conflict *conflict) {
  nt_job *job = region->scop->job;
  const nt_variable *variable = conflict->access[0]->variable;
  const bool is_private = nt_variables_hold(region->privates, variable);
  bool waits = true;
  for (int side = 0; side < 2 && waits && !nt_variables_hold(region->locals, variable); side++) {
    const nt_statement *first = conflict->access[side]->statement, *second = conflict->access[!side]->statement;
    isl_map *pairs = side ? isl_map_reverse(isl_map_copy(conflict->pairs)) : isl_map_copy(conflict->pairs);
    pairs = nt_in_source_order(
        region->scop, nt_keep(job, nt_pairs_within(pairs, is_private ? nt_outer_loops(variable->private_depth) : 0)));
    pairs = isl_map_apply_range(isl_map_apply_domain(isl_map_copy(pairs), moment_of(region, first)),
                                moment_of(region, second));
    waits = nt_pairs_obey(nt_keep(job, pairs), "{ [a, 0, k] -> [a, s, l]; [a, 1, k] -> [a, 1, l] : k <= l;"
                                               "  [a, s, k] -> [b, 1, l] : a < b and a <= l }");
  }
  return waits;
}

// A block copies whole columns.
static bool has_whole_columns(const nt_scop *scop, const nt_variable *array) {
  isl_set *existing = nt_existing_elements(scop, array);
  isl_set *all = isl_set_copy(nt_variable_elements(scop->job, (nt_variable *)array));
  all = nt_keep(scop->job, isl_set_intersect_params(all, isl_set_copy(nt_sizes_with_points(scop->job, existing))));
  return isl_set_is_subset(all, existing) == isl_bool_true;
}

// The subscript that runs along the column which every write touches, or -1.
static int column_dimension(const nt_steps *region, nt_statements statements, const nt_variable *array) {
  for (int dimension = 0; dimension < 2 && array->extents.count == 2 && !nt_variables_hold(region->privates, array);
       dimension++) {
    bool fits = nt_statements_write(statements, array) && has_whole_columns(region->scop, array);
    NT_EACH (nt_statement *const, statement, statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses)
        if (fits && (*access)->variable == array) {
          const int coordinate = nt_column_coordinate(region, *access, !dimension);
          fits = coordinate == COLUMN || (coordinate == PIVOT && !(*access)->is_write);
        }
    if (fits)
      return dimension;
  }
  return -1;
}

static bool finish_writes_all(const nt_steps *region, nt_statements statements, const nt_variable *array) {
  nt_job *job = region->scop->job;
  isl_set *written = NULL, *read = NULL;
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const nt_step_kind kind = nt_step_kind_of(region, *statement);
      if ((*access)->variable != array || (!(*access)->is_write && kind != NT_UPDATE))
        continue;
      if ((*access)->is_write && (kind != NT_FINISH || nt_update_of(job, *statement, *access).op))
        return false;
      isl_set **touched = (*access)->is_write ? &written : &read;
      *touched = nt_united(job, *touched, nt_keep(job, isl_map_range(isl_map_copy((*access)->relation))));
    }
  return isl_set_is_subset(read, written) == isl_bool_true;
}

static void find_column_arrays(nt_steps *region, nt_statements statements) {
  NT_EACH (const nt_placed, placed, region->steps[NT_UPDATE].statements)
    for (int a = placed->statement->accesses.count - 1; a >= 0; a--) {
      const nt_access *access = placed->statement->accesses.at[a];
      nt_column_array found = {access->variable, .dimension = column_dimension(region, statements, access->variable)};
      if (found.dimension < 0)
        continue;
      const bool moves = nt_moves_with(nt_placed_subscripts(region->scop->job, placed, access), PIVOT + 1);
      bool is_new = moves && nt_column_coordinate(region, access, !found.dimension) == PIVOT;
      NT_EACH (const nt_column_array, posted, region->posted)
        is_new &= posted->array != found.array;
      found.is_posted_as_written = is_new && finish_writes_all(region, statements, found.array);
      if (is_new)
        NT_PUSH(region->scop->job, region->posted, found);
      if (moves && access->is_write && !region->resident.array)
        region->resident = found;
    }
}

// Another block cannot read a column in shared memory, so such a column is posted.
static void post_resident(nt_steps *region) {
  bool is_read = false;
  NT_EACH (const nt_placed, placed, region->steps[NT_UPDATE].statements)
    NT_EACH (nt_access *const, access, placed->statement->accesses)
      is_read |= (*access)->variable == region->resident.array &&
                 nt_column_coordinate(region, *access, !region->resident.dimension) == PIVOT;
  NT_EACH (const nt_column_array, posted, region->posted)
    is_read &= posted->array != region->resident.array;
  if (is_read)
    NT_PUSH(region->scop->job, region->posted, region->resident);
}

// Column by column.
static nt_order order_of(const nt_steps *region) {
  nt_job *job = region->scop->job;
  nt_order order = {0};
  nt_plans parts = {0};
  nt_placements all = {0};
  for (nt_step_kind kind = NT_START; kind < NT_STEP_KINDS; kind++) {
    const nt_step *step = &region->steps[kind];
    NT_EACH (const nt_placed, placed, step->statements)
      NT_PUSH(job, all, *placed);
    nt_plan *plan = step->statements.count ? nt_step_plan(region, step, &order) : NULL;
    if (plan)
      NT_PUSH(job, parts, kind == NT_UPDATE ? nt_plan_along(job, step->statements, PIVOT, false, plan) : plan);
  }
  order.plan = nt_plan_along(job, all, COLUMN, false, nt_plan_sequence(job, parts));
  NT_EACH (nt_variable *const, variable, region->scop->temporaries)
    if (nt_variables_hold(region->locals, *variable) || nt_variables_hold(region->privates, *variable))
      NT_PUSH(job, order.copied, *variable);
  return order;
}

const char *nt_match_pipeline(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0];
  const nt_statement *deepest = nt_deepest_statements(job, statements).at[0];
  nt_steps *pipeline = NT_NEW(job, nt_steps, .scop = offer.scop);
  if (offer.options->target != NT_CUDA || offer.options->launches_each_step || deepest->depth != 3 ||
      deepest->long_loops != nt_outer_loops(3) || statements.count > MOST_STATEMENTS ||
      !place_all(pipeline, statements, deepest))
    return "";
  NT_EACH (nt_variable *const, temporary, offer.scop->temporaries)
    if ((*temporary)->private_depth > 0 && (*temporary)->dimensions.count <= 1 &&
        nt_statements_write(statements, *temporary) && nt_is_local_to(offer.scop, statements, *temporary) &&
        !nt_variables_hold(pipeline->locals, *temporary))
      NT_PUSH(job, pipeline->privates, *temporary);
  bool reduces = false;
  NT_EACH (const nt_step_phase, phase, pipeline->steps[NT_UPDATE].phases)
    reduces |= phase->totals.count > 0;
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      reduces &= nt_variables_hold(pipeline->privates, (*access)->variable)
                     ? nt_placed_subscripts(job, placement_of(pipeline, *statement), *access) != NULL
                     : !(*access)->variable->oversized;
  if (!reduces)
    return "";
  const nt_conflicts conflicts = nt_conflicts_among(offer.scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if (!waits_for_announcements(pipeline, *conflict))
      return nt_format(job, "an update uses a part of %s that belongs to an unfinished column",
                       (*conflict)->access[0]->variable->source_name);
  find_column_arrays(pipeline, statements);
  post_resident(pipeline);
  *region = (nt_region){"recurrence", statements, order_of(pipeline), pipeline};
  return NULL;
}
