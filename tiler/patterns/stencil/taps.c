// A statement's value as a sweep computes it: in terms of the point, with a tap for each access.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/stencil/lowering.h"
#include "tiler/read/affine.h"

// A copy's loops are the outer ones of those that the site has.
static isl_pw_multi_aff *counters_at(nt_job *job, const nt_copy *copy, const nt_site *site) {
  const int own = isl_set_dim(copy->domain, isl_dim_set), all = isl_pw_multi_aff_dim(site->counters, isl_dim_out);
  isl_pw_multi_aff *outer =
      isl_pw_multi_aff_drop_dims(isl_pw_multi_aff_copy(site->counters), isl_dim_out, own, all - own);
  return nt_keep(job, isl_pw_multi_aff_pullback_pw_multi_aff(
                          isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(copy->counters)), outer));
}

nt_reading nt_reading_of(nt_lowering *lowering, const nt_copy *copy, const nt_site *site, nt_sweep *sweep) {
  return (nt_reading){lowering, copy, site, counters_at(lowering->job, copy, site), .sweep = sweep};
}

static isl_pw_multi_aff *element_of(const nt_reading *reading, const nt_access *access) {
  return nt_keep(reading->lowering->job,
                 isl_pw_multi_aff_pullback_pw_multi_aff(isl_pw_multi_aff_copy(access->index),
                                                        isl_pw_multi_aff_copy(reading->counters)));
}

// The sweep's instances at which the statement is in a set of its own.
static isl_set *instances_in(const nt_reading *reading, __isl_take isl_set *set) {
  return nt_keep(reading->lowering->job,
                 isl_set_params(isl_set_preimage_pw_multi_aff(set, isl_pw_multi_aff_copy(reading->counters))));
}

// Whether all instances in one layer read the same element.
static bool is_uniform(const nt_reading *reading, const nt_access *access, isl_pw_multi_aff *elements) {
  const nt_stencil *stencil = reading->lowering->stencil;
  isl_multi_aff *element = nt_only_piece(stencil->job, elements);
  if (!element)
    return false;
  for (nt_grid_axis axis = NT_Y; axis < NT_AXES; axis++) {
    const int parameter = isl_multi_aff_find_dim_by_name(element, isl_dim_param, stencil->counter[axis]);
    if (parameter >= 0 && isl_multi_aff_involves_dims(element, isl_dim_param, parameter, 1) != isl_bool_false)
      return false;
  }
  isl_set *readers = nt_keep(stencil->job, isl_map_domain(isl_map_copy(access->relation)));
  return isl_set_is_equal(readers, access->statement->domain) == isl_bool_true;
}

static bool is_within_bounds(const nt_scop *scop, const nt_access *access) {
  isl_set *read =
      isl_set_intersect_params(isl_map_range(isl_map_copy(access->relation)), isl_set_copy(scop->valid_sizes));
  return isl_set_is_subset(nt_keep(scop->job, read), nt_variable_elements(scop->job, access->variable)) ==
         isl_bool_true;
}

nt_expr *nt_read_table(nt_reading *reading, const nt_access *access) {
  nt_job *job = reading->lowering->job;
  isl_pw_multi_aff *element = element_of(reading, access);
  return nt_leaf(job, access->variable->type,
                 (nt_tap){.access = {.variable = access->variable},
                          .kind = NT_TABLE_TAP,
                          .subscripts = nt_text_of_point(job, element, reading->site->place.instances),
                          .uniform = is_uniform(reading, access, element),
                          .risky = !access->is_certain && !is_within_bounds(reading->lowering->stencil->scop, access)});
}

static nt_expr *refuse(nt_reading *reading, const char *why, const nt_variable *variable) {
  nt_job *job = reading->lowering->job;
  if (!reading->objection)
    reading->objection = nt_format(job, "%s reads '%s'%s", reading->copy->statement->name, variable->source_name, why);
  return nt_number(job, variable->type, "0");
}

// The value of the last copy that sets the scalar, if that one always does. It reads nothing that a sweep writes, so it
// can be computed anew wherever it is wanted.
static nt_expr *read_uniform(nt_reading *reading, const nt_access *access) {
  nt_job *job = reading->lowering->job;
  isl_set *instances = reading->site->place.instances;
  isl_set *element = nt_keep(job, isl_set_from_pw_multi_aff(isl_pw_multi_aff_copy(element_of(reading, access))));
  for (const nt_copy *setter = reading->copy; setter > reading->lowering->unrolling.copies.at;) {
    setter--;
    if (setter->statement->write->variable != access->variable)
      continue;
    nt_reading inner = nt_reading_of(reading->lowering, setter, reading->site, reading->sweep);
    isl_set *set =
        nt_keep(job, isl_set_from_pw_multi_aff(isl_pw_multi_aff_copy(element_of(&inner, setter->statement->write))));
    if (isl_set_is_disjoint(set, element) == isl_bool_true)
      continue;
    if (isl_set_is_equal(set, element) != isl_bool_true ||
        isl_set_is_subset(instances, instances_in(&inner, isl_set_copy(setter->statement->domain))) != isl_bool_true)
      break;
    inner.nodes = reading->nodes;
    nt_expr *value = nt_read_value(&inner, setter->statement->value);
    reading->nodes = inner.nodes;
    reading->objection = inner.objection;
    return nt_expr_convert(job, value, access->variable->type);
  }
  return refuse(reading, ", which it cannot compute for itself", access->variable);
}

static nt_expr *read_access(nt_reading *reading, const nt_access *access) {
  const nt_lowering *lowering = reading->lowering;
  const nt_storage *storage = nt_storage_of(lowering, access->variable);
  const bool sets_uniform = nt_storage_of(lowering, reading->copy->statement->write->variable)->kind == NT_UNIFORM;
  if (storage->kind == NT_UNIFORM)
    return read_uniform(reading, access);
  if (reading->sweep && nt_accesses_hold(reading->sweep->update.running, access))
    return nt_leaf(lowering->job, access->variable->type, (nt_tap){.kind = NT_NAME_TAP, .text = "nm_part"});
  if (storage->kind == NT_OTHER && storage->written && (reading->sweep || sets_uniform))
    return refuse(reading, ", which is no grid and yet changes", access->variable);
  const bool on_grid = storage->kind != NT_OTHER;
  if (on_grid && storage->written && (sets_uniform || !reading->sweep))
    return refuse(reading, " outside a sweep", access->variable);
  nt_expr *field = on_grid && reading->sweep && !sets_uniform ? nt_read_field(reading, access) : NULL;
  if (!field && on_grid && storage->written)
    return refuse(reading, nt_format(lowering->job, " at no constant offset, of at most %d", NT_MAX_OFFSET),
                  access->variable);
  return field ? field : nt_read_table(reading, access);
}

// NULL unless it is a condition on the counters alone.
static nt_expr *read_condition(nt_reading *reading, const nt_expr *expr) {
  nt_affine affine = {.job = reading->lowering->job, .where = reading->copy->statement->domain, .known_sizes = true};
  isl_set *holds = reading->sweep ? nt_affine_condition(&affine, expr) : NULL;
  return holds ? nt_test(reading->lowering->stencil, reading->sweep, instances_in(reading, holds)) : NULL;
}

nt_expr *nt_read_value(nt_reading *reading, const nt_expr *expr) {
  nt_job *job = reading->lowering->job;
  if (reading->nodes >= NT_MAX_EXPRESSION && !reading->objection)
    reading->objection = nt_format(job, "written out, %s is too long", reading->copy->statement->name);
  if (reading->objection)
    return nt_number(job, expr->type, "0");
  const int before = reading->nodes++;
  nt_expr *value;
  if (expr->kind == NT_ACCESS) {
    value = read_access(reading, expr->access);
  } else if (expr->kind == NT_COUNTER) {
    isl_pw_aff *counter = nt_keep(job, isl_pw_multi_aff_get_pw_aff(reading->counters, expr->level));
    const char *text = nt_text_operand(job, nt_text_of_value(job, counter, reading->site->place.instances));
    value = nt_leaf(job, expr->type,
                    (nt_tap){.kind = NT_INDEX_TAP, .text = nt_format(job, "(%s)%s", expr->type->name, text)});
  } else {
    value = nt_duplicate(job, expr, sizeof *expr);
    value->operands = (nt_exprs){0};
    for (int i = 0; i < expr->operands.count; i++) {
      nt_expr *test = i == 0 && nt_expr_is_lazy(expr) ? read_condition(reading, expr->operands.at[0]) : NULL;
      nt_expr *operand = test ? test : nt_read_value(reading, expr->operands.at[i]);
      NT_PUSH(job, value->operands, operand);
    }
    value->size = reading->nodes - before;
  }
  reading->nodes = before + value->size;
  return reading->objection || reading->nodes >= NT_MAX_EXPRESSION ? nt_read_value(reading, expr) : value;
}
