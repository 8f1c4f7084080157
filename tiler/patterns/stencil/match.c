// Recognises a time-iterated stencil, and proves that it may run sweep by sweep.
#include "tiler/analysis/dependences.h"
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/stencil/stencil.h"

static int find_field(const nt_stencil *stencil, const nt_variable *array) {
  for (int f = 0; f < stencil->fields.count; f++)
    if (stencil->fields.at[f].array == array)
      return f;
  return -1;
}

static const char *find_sweeps(nt_stencil *stencil) {
  nt_job *job = stencil->job;
  for (int s = 0; s < stencil->statements.count; s++) {
    const nt_statement *statement = stencil->statements.at[s];
    const nt_variable *array = statement->write->variable;
    if (nt_stencil_sets_scalar(statement))
      continue;
    if (array->extents.count > NT_AXES || (stencil->rank && array->extents.count != stencil->rank))
      return nt_format(job, "the arrays that it writes do not share a rank of 1 to %d", NT_AXES);
    if (array->oversized)
      return nt_format(job, "'%s' is private to one iteration of a loop", array->source_name);
    stencil->rank = array->extents.count;
    if (find_field(stencil, array) < 0)
      NT_PUSH(job, stencil->fields, (nt_field){array, .written = true});
    NT_PUSH(job, stencil->sweeps, (nt_sweep){statement, find_field(stencil, array), .value = statement->value});
  }
  if (!stencil->sweeps.count || stencil->sweeps.count > NT_MAX_SWEEPS)
    return nt_format(job, "a step must have 1 to %d sweeps", NT_MAX_SWEEPS);
  return NULL;
}

// Running each statement's instances of a step together, in any order, keeps a dependence that leads to a later step,
// or to a later statement of the same step.
static const char *check_order(nt_stencil *stencil) {
  nt_job *job = stencil->job;
  const nt_statements inside = stencil->statements;
  const nt_maps maps = nt_maps_of(job, nt_dependences_between(job, stencil->scop->dependences, inside, inside));
  for (int i = 0; i < maps.count; i++) {
    const nt_statement *from = nt_statement_of(maps.at[i], isl_dim_in), *to = nt_statement_of(maps.at[i], isl_dim_out);
    if (!from || !to)
      return "its dependences are unknown";
    isl_map *broken = (from->number < to->number ? isl_map_order_gt : isl_map_order_ge)(isl_map_copy(maps.at[i]),
                                                                                        isl_dim_in, 0, isl_dim_out, 0);
    if (isl_map_is_empty(nt_keep(job, broken)) != isl_bool_true)
      return nt_format(job, "%s depends on %s within a sweep, or against the rise of %s", to->name, from->name,
                       stencil->time);
  }
  return NULL;
}

static bool find_offsets(const nt_stencil *stencil, const nt_sweep *sweep, nt_tap *tap) {
  nt_job *job = stencil->job;
  if (tap->access->variable->extents.count != stencil->rank)
    return false;
  for (int d = 0; d < stencil->rank; d++) {
    const nt_grid_axis axis = nt_stencil_axis(stencil, d);
    isl_pw_aff *point = isl_pw_aff_param_on_domain_id(isl_set_copy(sweep->instances),
                                                      isl_id_alloc(job->isl, stencil->counter[axis], NULL));
    isl_pw_aff *subscript = nt_keep(job, isl_pw_multi_aff_get_pw_aff(tap->element, d));
    if (!nt_constant_offset(job, nt_keep(job, point), subscript, NT_MAX_OFFSET, &tap->offset[axis]))
      return false;
  }
  return true;
}

// The access may be that of a scalar's statement, whose loops are the outer ones of the sweep's.
static isl_pw_multi_aff *element_of(nt_job *job, const nt_sweep *sweep, const nt_access *access) {
  const int depth = access->statement->depth;
  isl_pw_multi_aff *counters = isl_pw_multi_aff_drop_dims(isl_pw_multi_aff_copy(sweep->counters), isl_dim_out, depth,
                                                          sweep->statement->depth - depth);
  counters = isl_pw_multi_aff_set_tuple_id(counters, isl_dim_out, isl_set_get_tuple_id(access->statement->domain));
  return nt_keep(job, isl_pw_multi_aff_pullback_pw_multi_aff(isl_pw_multi_aff_copy(access->index), counters));
}

// Returns an array that is written, yet read at no constant offset; or NULL.
static const nt_variable *add_taps(nt_stencil *stencil, nt_sweep *sweep, const nt_expr *expr) {
  for (int i = 0; i < expr->operands.count && expr->kind != NT_ACCESS; i++) {
    const nt_variable *irregular = add_taps(stencil, sweep, expr->operands.at[i]);
    if (irregular)
      return irregular;
  }
  if (expr->kind != NT_ACCESS)
    return NULL;
  const nt_variable *array = expr->access->variable;
  nt_tap tap = {expr->access, .field = -1, .element = element_of(stencil->job, sweep, expr->access)};
  if (find_offsets(stencil, sweep, &tap)) {
    if (find_field(stencil, array) < 0)
      NT_PUSH(stencil->job, stencil->fields, (nt_field){.array = array});
    tap.field = find_field(stencil, array);
  } else if (nt_statements_write(stencil->statements, array)) {
    return array;
  }
  NT_PUSH(stencil->job, sweep->taps, tap);
  return NULL;
}

static bool reads_a_neighbour(const nt_stencil *stencil) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps)
      if (tap->field >= 0 && stencil->fields.at[tap->field].written &&
          (tap->offset[NT_Z] || tap->offset[NT_Y] || tap->offset[NT_X]))
        return true;
  return false;
}

static const char *find_values(nt_stencil *stencil) {
  NT_EACH (nt_sweep, sweep, stencil->sweeps) {
    const char *objection = nt_stencil_inline_scalars(stencil, sweep);
    if (objection)
      return objection;
    const nt_variable *irregular = add_taps(stencil, sweep, sweep->value);
    if (irregular)
      return nt_format(stencil->job, "%s reads '%s' at no constant offset, of at most %d, from where it writes",
                       sweep->statement->name, irregular->source_name, NT_MAX_OFFSET);
  }
  return reads_a_neighbour(stencil) ? NULL : "no statement reads the neighbours of what another writes";
}

static void find_transients(nt_stencil *stencil) {
  nt_job *job = stencil->job;
  const nt_statements inside = stencil->statements;
  const nt_maps maps = nt_maps_of(job, nt_dependences_between(job, stencil->scop->flow, inside, inside));
  for (int f = 0; f < stencil->fields.count; f++)
    stencil->fields.at[f].transient = stencil->fields.at[f].written;
  for (int i = 0; i < maps.count; i++) {
    const nt_statement *writer = nt_statement_of(maps.at[i], isl_dim_in);
    const int field = writer ? find_field(stencil, writer->write->variable) : -1;
    isl_map *later = nt_keep(job, isl_map_order_lt(isl_map_copy(maps.at[i]), isl_dim_in, 0, isl_dim_out, 0));
    if (field >= 0 && isl_map_is_empty(later) != isl_bool_true)
      stencil->fields.at[field].transient = false;
  }
}

const char *nt_stencil_match(const nt_scop *scop, nt_statements statements, nt_stencil *stencil) {
  *stencil = (nt_stencil){.job = scop->job,
                          .scop = scop,
                          .statements = statements,
                          .time = statements.at[0]->loop[0]->target->variable->name};
  const char *(*const stages[])(nt_stencil *) = {find_sweeps, check_order, nt_stencil_locate, find_values};
  for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
    const char *objection = stages[i](stencil);
    if (objection || nt_job_failed(scop->job))
      return objection ? objection : "its analysis failed";
  }
  find_transients(stencil);
  return NULL;
}
