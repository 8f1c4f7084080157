// The source's statements at one point, on the values where the region keeps them.
#include "tiler/patterns/reduction/lanes.h"
#include "tiler/patterns/reduction/writer.h"

typedef struct point {
  const nt_rows_writer *w;
  const nt_phase *phase;
  bool only_terms;
  nt_lanes lanes; // empty, except in a batch
} point;

static const nt_lane_array *lane_array_of(const point *at, const nt_variable *variable) {
  NT_EACH (const nt_lane_array, array, at->lanes.arrays)
    if (array->variable == variable)
      return array;
  return NULL;
}

static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const point *at = context;
  const nt_rows_writer *w = at->w;
  NT_EACH (const nt_lane_total, of_lanes, at->lanes.totals)
    if (nt_accesses_hold(of_lanes->total.accesses, access))
      return of_lanes->part;
  if (lane_array_of(at, access->variable))
    return NULL;
  const nt_total *total = nt_total_of(at->phase, access);
  if (total && (at->only_terms || !nt_total_scans(total)))
    return nt_part_name(w, total);
  if (total && !(total->in_array && access->is_write))
    return nt_running_name(w, total);
  const nt_register *r = nt_register_of(w, access);
  if (r)
    return r->per_item ? nt_format(w->job, "%s[nm_item]", r->name) : r->name;
  const nt_variable *shape = nt_shape_of(w, access->variable);
  *array = shape ? shape : *array;
  if (shape)
    return shape->extents.count ? NULL : shape->name;
  return nt_program_holds_by_value(w->program, access->variable) ? nt_memory_text(w, access, 0, NULL) : NULL;
}

static const char *stage_of(const void *context, const nt_access *access, const nt_leaves *leaves) {
  const nt_rows_writer *w = ((const point *)context)->w;
  const nt_lane_array *array = lane_array_of(context, access->variable);
  if (array)
    return nt_format(w->job, "%s[%s - %d * %s]", array->name, leaves->counter(leaves, array->level),
                     array->strips->tile, array->strips->name);
  return w->stage ? w->stage(w, access, leaves) : NULL;
}

// Declares what the lanes of a loop work on, and afterwards takes their parts into the totals.
static nt_code *around_loop(const void *context, const nt_plan *plan, nt_code *loop) {
  const point *at = context;
  nt_job *job = at->w->job;
  nt_code *code = nt_code_block(job, true), *after = nt_code_block(job, false);
  NT_EACH (const nt_lane_array, array, at->lanes.arrays)
    if (array->strips == plan && nt_code_mentions(loop, array->name))
      NT_ADD_LINE(job, code, "%s %s[%d] = {0};", array->variable->type->name, array->name, plan->tile);
  NT_EACH (const nt_lane_total, of_lanes, at->lanes.totals)
    if (of_lanes->loop == plan) {
      const nt_total *total = &of_lanes->total;
      const char *whole = total->element->variable->name;
      NT_ADD_LINE(job, code, "%s %s = %s;", nt_part_type(total), of_lanes->part, nt_identity_text(job, total));
      NT_ADD_LINE(job, after, "%s = %s;", whole, nt_combined_text(job, total, whole, of_lanes->part));
    }
  if (nt_code_is_empty(code))
    return loop;
  nt_code_add(job, code, loop);
  nt_code_add(job, code, after);
  return code;
}

// Short loops are unrolled, so that the arrays which they index can stay in registers.
static void mark_short_loops(nt_job *job, nt_plan *plan) {
  const nt_statements statements = nt_plan_statements(job, plan);
  for (int level = 0; plan->kind == NT_PLAN_LOOP && level < nt_least_depth(statements); level++)
    if (isl_union_pw_aff_plain_is_equal(plan->value, nt_loop_time(job, statements, level)) == isl_bool_true)
      plan->unrolled = !(nt_long_loops(statements) & ~nt_outer_loops(level));
  NT_EACH (nt_plan *const, child, plan->children)
    mark_short_loops(job, *child);
}

// An update that is written with `?:` may leave a NaN.
static void add_if_extreme(nt_job *job, const nt_total *total, nt_accesses *parts) {
  NT_EACH (nt_access *const, access, total->accesses)
    if ((*access)->statement->value->kind != NT_CALL)
      return;
  NT_EACH (nt_access *const, access, total->accesses)
    NT_PUSH(job, *parts, *access);
}

nt_code *nt_point_code(const nt_rows_writer *w, const nt_phase *phase, bool only_terms) {
  nt_job *job = w->job;
  const nt_statements statements = only_terms ? phase->terms : phase->statements;
  const nt_loops levels = w->region->rows | phase->columns;
  nt_site site = w->top;
  site.known = nt_grid_of(w, phase)->known;
  site.instances = nt_domain_of(job, statements);
  const point at = {w, phase, only_terms, phase->lanes ? *phase->lanes : (nt_lanes){0}};
  site.storage = (nt_storage){place_of, .context = &at};
  site.stage = stage_of;
  site.around_loop = around_loop;
  NT_EACH (const nt_total, total, phase->totals)
    if (only_terms || !nt_total_scans(total))
      add_if_extreme(job, total, &site.parts);
  NT_EACH (const nt_lane_total, of_lanes, at.lanes.totals)
    add_if_extreme(job, &of_lanes->total, &site.parts);
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1) {
      isl_union_set *bound = isl_union_pw_aff_bind_id(isl_union_pw_aff_copy(nt_loop_counter(job, statements, level)),
                                                      nt_parameter(job, w->name[level]));
      site.instances = nt_keep(job, isl_union_set_intersect(isl_union_set_copy(site.instances), bound));
      NT_PUSH(job, site.counters, w->name[level]);
    }
  nt_plan *plan = phase->lanes ? at.lanes.plan : nt_plan_within(w->region->scop, statements, levels);
  if (w->tuned && !phase->lanes)
    mark_short_loops(job, plan);
  nt_plan_settle_names(w->region->scop, plan, nt_join(job, site.counters, " "));
  return nt_with_privates(w, phase->privates, w->target->thread_slot, nt_map(site, plan));
}
