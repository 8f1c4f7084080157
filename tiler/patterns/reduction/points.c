// The source's statements at one point, on the values where the region keeps them.
#include "tiler/patterns/reduction/writer.h"

typedef struct point {
  const nt_rows_writer *w;
  const nt_phase *phase;
  bool only_terms;
} point;

static const char *place_of(const void *context, const nt_access *access, const nt_variable **array) {
  const point *at = context;
  const nt_rows_writer *w = at->w;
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
  return w->stage ? w->stage(w, access, leaves) : NULL;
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
static bool only_extremes(const nt_total *total) {
  bool only = true;
  NT_EACH (nt_access *const, access, total->accesses)
    only &= (*access)->statement->value->kind == NT_CALL;
  return only;
}

nt_code *nt_point_code(const nt_rows_writer *w, const nt_phase *phase, bool only_terms) {
  nt_job *job = w->job;
  const nt_statements statements = only_terms ? phase->terms : phase->statements;
  const nt_loops levels = w->region->rows | phase->columns;
  nt_site site = w->top;
  site.known = nt_grid_of(w, phase)->known;
  site.instances = nt_domain_of(job, statements);
  site.storage = (nt_storage){place_of, .context = &(point){w, phase, only_terms}};
  site.stage = stage_of;
  NT_EACH (const nt_total, total, phase->totals)
    for (int a = 0; a < total->accesses.count && (only_terms || !nt_total_scans(total)) && only_extremes(total); a++)
      NT_PUSH(job, site.parts, total->accesses.at[a]);
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1) {
      isl_union_set *bound = isl_union_pw_aff_bind_id(isl_union_pw_aff_copy(nt_loop_counter(job, statements, level)),
                                                      nt_parameter(job, w->name[level]));
      site.instances = nt_keep(job, isl_union_set_intersect(isl_union_set_copy(site.instances), bound));
      NT_PUSH(job, site.counters, w->name[level]);
    }
  nt_plan *plan = nt_plan_within(w->region->scop, statements, levels);
  if (w->tuned)
    mark_short_loops(job, plan);
  nt_plan_settle_names(w->region->scop, plan, nt_join(job, site.counters, " "));
  return nt_with_privates(w, phase->privates, w->target->thread_slot, nt_map(site, plan));
}
