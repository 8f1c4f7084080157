// Turns statements into a stencil's sweeps, and proves that they may run one after another.
#include "tiler/analysis/dependences.h"
#include "tiler/patterns/stencil/lowering.h"

static const char *blame(nt_lowering *lowering, const nt_statement *statement, const char *objection) {
  lowering->stencil->culprit = statement;
  return objection;
}

static int long_loops_of(const nt_lowering *lowering, const nt_statement *statement) {
  return __builtin_popcount(nt_levels_left(&lowering->unrolling, statement));
}

static const char *unroll(nt_lowering *lowering) {
  const nt_stencil *stencil = lowering->stencil;
  lowering->unrolling = nt_unrolling_of(stencil->scop, stencil->statements, stencil->time_level);
  NT_EACH (nt_statement *const, statement, stencil->statements)
    if (long_loops_of(lowering, *statement) > NT_AXES)
      return blame(lowering, *statement,
                   nt_format(lowering->job, "%s has more than %d long loops in a step", (*statement)->name, NT_AXES));
  return nt_unroll(&lowering->unrolling, NT_MAX_COPIES)
             ? NULL
             : nt_format(lowering->job, "unrolled, it has more than %d statements", NT_MAX_COPIES);
}

// How the statement combines a term of each point into an element that is no grid's. Its operator may be none.
static nt_update total_of(const nt_lowering *lowering, const nt_statement *statement) {
  const nt_storage *storage = nt_storage_of(lowering, statement->write->variable);
  const nt_loops loops = nt_levels_left(&lowering->unrolling, statement);
  bool is_one_element = storage && storage->kind == NT_OTHER && !storage->axes && loops;
  for (int level = 0; is_one_element && level < statement->depth; level++)
    is_one_element = !(loops >> level & 1) ||
                     isl_pw_multi_aff_involves_dims(statement->write->index, isl_dim_in, level, 1) == isl_bool_false;
  return is_one_element ? nt_update_of(lowering->job, statement, statement->write) : (nt_update){0};
}

static const char *check_writes(nt_lowering *lowering) {
  NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
    const nt_statement *statement = copy->statement;
    if (nt_storage_of(lowering, statement->write->variable)->kind == NT_OTHER && long_loops_of(lowering, statement) &&
        !total_of(lowering, statement).op && !nt_makes_record(lowering, statement))
      return blame(lowering, statement,
                   nt_format(lowering->job, "%s writes neither a grid of %d dimensions nor a total", statement->name,
                             lowering->stencil->rank));
  }
  return NULL;
}

// Scalars of a point get a value for each, and the terms of a total may come in any order.
static const char *check_order(nt_lowering *lowering) {
  const nt_conflicts conflicts = nt_conflicts_among(lowering->stencil->scop, lowering->stencil->statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_statement *a = (*conflict)->access[0]->statement, *b = (*conflict)->access[1]->statement;
    const nt_storage *storage = nt_storage_of(lowering, (*conflict)->access[0]->variable);
    if (!storage || storage->kind == NT_POINTWISE || storage->kind == NT_UNIFORM)
      continue;
    const nt_operator op = storage->kind == NT_OTHER ? total_of(lowering, a).op : NT_NO_OPERATOR;
    if (!(op && op == total_of(lowering, b).op) && !nt_unrolling_keeps(&lowering->unrolling, *conflict))
      return blame(lowering, b, nt_format(lowering->job, "%s depends on %s within a sweep", b->name, a->name));
  }
  return NULL;
}

static bool is_taken(const nt_stencil *stencil, const char *name) {
  bool taken = strcmp(name, stencil->time) == 0;
  for (int axis = 0; axis < NT_AXES; axis++)
    taken |= stencil->counter[axis] && strcmp(name, stencil->counter[axis]) == 0;
  return taken;
}

// An axis is named after the first counter that runs along it.
static const char *name_of_dimension(const nt_lowering *lowering, int dimension) {
  NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
    const nt_statement *statement = copy->statement;
    const nt_storage *storage = nt_storage_of(lowering, statement->write->variable);
    if (storage->kind != NT_GRID)
      continue;
    unsigned later_axes = storage->axes;
    for (int d = 0; d < dimension; d++)
      later_axes &= later_axes - 1;
    isl_pw_aff *subscript =
        nt_keep(lowering->job, isl_pw_multi_aff_get_pw_aff(statement->write->index, __builtin_ctz(later_axes)));
    for (int level = 0; level < statement->depth; level++) {
      const char *name = statement->loop[level]->target->variable->name;
      if (nt_levels_left(&lowering->unrolling, statement) >> level & 1 && !is_taken(lowering->stencil, name) &&
          isl_pw_aff_involves_dims(subscript, isl_dim_in, level, 1) == isl_bool_true)
        return name;
    }
  }
  return NULL;
}

static const char *name_axes(nt_lowering *lowering) {
  static const char *const unnamed[] = {"nm_along_z", "nm_along_y", "nm_along_x"};
  nt_stencil *stencil = lowering->stencil;
  nt_lowering_find_steps(lowering);
  for (int d = 0; d < stencil->rank; d++)
    stencil->counter[nt_stencil_axis(stencil, d)] = name_of_dimension(lowering, d);
  for (int axis = 0; axis < NT_AXES; axis++)
    stencil->counter[axis] = stencil->counter[axis] ? stencil->counter[axis] : unnamed[axis];
  return NULL;
}

static void add_scalar_statement(nt_reading *reading, nt_scalar_statement statement) {
  nt_lowering *lowering = reading->lowering;
  statement.target = nt_tap_of(nt_read_table(reading, reading->copy->statement->write));
  NT_PUSH(lowering->job, lowering->stencil->scalar_statements, statement);
}

// The condition on the step under which a site has instances.
static const char *condition_of(const nt_lowering *lowering, const nt_site *site) {
  nt_job *job = lowering->job;
  isl_set *steps = isl_map_range(isl_map_copy(site->where));
  steps = isl_set_project_out(steps, isl_dim_set, 1, isl_set_dim(steps, isl_dim_set) - 1);
  steps = isl_set_set_dim_id(steps, isl_dim_set, 0, isl_id_alloc(job->isl, lowering->stencil->time, NULL));
  steps = isl_set_params(isl_set_move_dims(steps, isl_dim_param, 0, isl_dim_set, 0, 1));
  return nt_text_of_condition(job, nt_keep(job, steps), lowering->runs);
}

static const char *add_sweep(nt_lowering *lowering, const nt_copy *copy, const nt_site *site) {
  nt_job *job = lowering->job;
  nt_stencil *stencil = lowering->stencil;
  const nt_statement *statement = copy->statement;
  nt_sweep sweep = {statement, site->phase, &site->place, .field = -1, .update = total_of(lowering, statement)};
  nt_reading reading = nt_reading_of(lowering, copy, site, &sweep);
  if (sweep.update.op) {
    sweep.total = stencil->totals++;
    add_scalar_statement(&reading, (nt_scalar_statement){condition_of(lowering, site), .total = sweep.total});
  } else if (nt_makes_record(lowering, statement)) {
    sweep.record = nt_tap_of(nt_read_table(&reading, statement->write));
  } else {
    const nt_expr *written = nt_read_field(&reading, statement->write);
    if (!written || !nt_tap_of(written) || nt_tap_is_off_centre(nt_tap_of(written)))
      return nt_format(job, "%s does not write the same field in every step", statement->name);
    sweep.field = nt_tap_of(written)->field;
  }
  sweep.value = nt_read_value(&reading, statement->value);
  nt_sweep_list_taps(job, &sweep);
  NT_PUSH(job, stencil->sweeps, sweep);
  return stencil->sweeps.count > NT_MAX_COPIES
             ? nt_format(job, "unrolled, it has more than %d statements", NT_MAX_COPIES)
             : reading.objection;
}

static const char *add_copy(nt_lowering *lowering, const nt_copy *copy, int phase) {
  const nt_statement *statement = copy->statement;
  const nt_storage_kind kind = nt_storage_of(lowering, statement->write->variable)->kind;
  if (kind == NT_UNIFORM)
    return NULL;
  if (kind == NT_OTHER && !long_loops_of(lowering, statement) && !nt_makes_record(lowering, statement)) {
    const nt_site *site = nt_site_of_scalar(lowering, copy, phase);
    if (!site)
      return NULL;
    nt_reading reading = nt_reading_of(lowering, copy, site, NULL);
    nt_expr *value = nt_read_value(&reading, statement->value);
    add_scalar_statement(&reading, (nt_scalar_statement){condition_of(lowering, site), .value = value});
    return reading.objection;
  }
  nt_sites sites = {0};
  const char *objection = nt_lowering_find_sites(lowering, copy, phase, &sites);
  for (int i = 0; i < sites.count && !objection; i++)
    objection = add_sweep(lowering, copy, sites.at[i]);
  return objection;
}

static const char *add_copies(nt_lowering *lowering) {
  for (int phase = 0; phase < lowering->stencil->phases; phase++)
    NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
      const char *objection = add_copy(lowering, copy, phase);
      if (objection || nt_job_failed(lowering->job))
        return blame(lowering, copy->statement, objection);
    }
  return NULL;
}

// A periodic axis is one ring for all fields.
static const char *check_periods(nt_lowering *lowering) {
  nt_job *job = lowering->job;
  nt_stencil *stencil = lowering->stencil;
  NT_EACH (const nt_field, field, stencil->fields)
    for (int d = 0; !field->is_scalar && d < field->subscript_count; d++) {
      const nt_subscript *subscript = &field->subscripts[d];
      isl_pw_aff *period = subscript->fixed ? NULL : lowering->period[subscript->axis];
      if (!period)
        continue;
      isl_set *differ = isl_pw_aff_ne_set(isl_pw_aff_copy(period), isl_pw_aff_copy(field->array->extents.at[d]));
      if (subscript->scale > 1 || isl_set_is_empty(nt_keep(job, differ)) != isl_bool_true)
        return nt_format(job, "'%s' does not have the length of an axis that wraps round", field->array->source_name);
      stencil->period[subscript->axis] = nt_text_of_value(job, period, NULL);
    }
  return NULL;
}

static const char *simplify(nt_lowering *lowering) {
  nt_stencil *stencil = lowering->stencil;
  nt_stencil_find_liveness(lowering);
  nt_stencil_inline(stencil);
  nt_stencil_find_liveness(lowering);
  if (!stencil->sweeps.count || stencil->sweeps.count > NT_MAX_SWEEPS)
    return nt_format(lowering->job, "a step must have 1 to %d sweeps", NT_MAX_SWEEPS);
  return NULL;
}

static const char *lower(nt_stencil *stencil) {
  nt_lowering lowering = {.job = stencil->job, .stencil = stencil};
  const char *(*const stages[])(nt_lowering *) = {
      unroll, nt_lowering_find_layout, check_writes, check_order, name_axes, add_copies, check_periods, simplify};
  for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
    const char *objection = stages[i](&lowering);
    if (objection || nt_job_failed(stencil->job))
      return objection ? objection : "its analysis failed";
  }
  return NULL;
}

static bool has_neighbours_along(const nt_stencil *stencil, nt_grid_axis axis) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps)
      if (tap->offset[axis])
        return true;
  return false;
}

// Both targets stream along Z, so that should be an axis with neighbours.
const char *nt_stencil_match(const nt_scop *scop, nt_statements statements, int time_level, nt_stencil *stencil) {
  const nt_stencil start = {
      .job = scop->job, .scop = scop, .statements = statements, .iterated = time_level >= 0, .time_level = time_level};
  *stencil = start;
  const char *objection = lower(stencil);
  if (objection || has_neighbours_along(stencil, NT_Z) || !has_neighbours_along(stencil, NT_Y))
    return objection;
  *stencil = start;
  stencil->batched = true;
  return lower(stencil);
}
