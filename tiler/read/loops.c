// The iterations of a loop, as a set.
#include "tiler/read/site.h"

#include <stdlib.h>

// A loop's parts, on the site inside it.
typedef struct head {
  long step;
  isl_pw_aff *start;
  isl_set *holds;
} head;

// 0 after an error.
static long loop_step(const nt_source_site *inside, const nt_syntax *loop) {
  nt_job *job = inside->scop->job;
  isl_set *anywhere = nt_keep(job, isl_set_universe(isl_set_get_space(inside->domain)));
  nt_affine affine = {.job = job, .scop = inside->scop, .where = anywhere};
  isl_pw_aff *next = nt_affine_value(&affine, nt_resolve(inside, loop->next));
  isl_pw_aff *step = nt_keep(job, isl_pw_aff_sub(next, nt_dimension_of(anywhere, inside->depth - 1)));
  int result = 0;
  if (!next || !nt_is_number(step, INT32_MAX - 1, &result) || !result)
    nt_fail(job, loop->next->position, "a loop must step by a constant other than 0, as in i += 2");
  return result;
}

// `i != n` is meant as `i < n`: where the counter starts beyond its end it would overflow, so any behaviour is right.
static isl_set *where_it_ends(nt_job *job, isl_set *reachable, isl_set *holds) {
  isl_set *ends = isl_set_subtract(isl_set_copy(reachable), isl_set_copy(holds));
  ends = nt_keep(job, isl_set_eliminate(ends, isl_dim_set, isl_set_dim(holds, isl_dim_set) - 1, 1));
  return isl_set_is_empty(ends) ? reachable
                                : nt_keep(job, isl_set_intersect(isl_set_copy(reachable), isl_set_copy(ends)));
}

// The counter's values from its start on, up to the first one that fails the condition.
static isl_set *loop_domain(const nt_source_site *inside, const nt_syntax *loop, head parts) {
  nt_job *job = inside->scop->job;
  const int level = inside->depth - 1;
  const long step = parts.step;
  isl_set *holds = parts.holds;
  isl_pw_aff *start = isl_pw_aff_coalesce(isl_pw_aff_gist(isl_pw_aff_copy(parts.start), isl_set_copy(inside->domain)));
  // From a start that has wrapped, a loop either has no iteration or overruns its arrays.
  const nt_type *type = loop->target->variable->type;
  isl_set *entered = isl_set_copy(inside->domain);
  if (type->is_unsigned)
    entered = isl_set_intersect(entered, isl_pw_aff_nonneg_set(isl_pw_aff_copy(start)));
  isl_pw_aff *distance = isl_pw_aff_sub(nt_dimension_of(inside->domain, level), start);
  distance = step < 0 ? isl_pw_aff_neg(distance) : distance;
  isl_pw_aff *remainder = isl_pw_aff_mod_val(isl_pw_aff_copy(distance), isl_val_int_from_si(job->isl, labs(step)));
  isl_set *reachable = isl_set_intersect(isl_pw_aff_nonneg_set(distance), isl_pw_aff_zero_set(remainder));
  reachable = nt_keep(job, isl_set_intersect(reachable, entered));
  if (labs(step) == 1 && loop->condition->kind == NT_BINARY && strcmp(loop->condition->text, "!=") == 0)
    reachable = where_it_ends(job, reachable, holds);

  isl_map *later = isl_map_universe(isl_space_map_from_set(isl_set_get_space(reachable)));
  for (int outer = 0; outer < level; outer++)
    later = isl_map_equate(later, isl_dim_in, outer, isl_dim_out, outer);
  later = (step < 0 ? isl_map_order_gt : isl_map_order_lt)(later, isl_dim_in, level, isl_dim_out, level);
  isl_set *ended = nt_keep(job, isl_set_apply(isl_set_subtract(isl_set_copy(reachable), isl_set_copy(holds)), later));
  isl_set *domain = isl_set_intersect(isl_set_copy(reachable), isl_set_copy(holds));
  if (isl_set_is_disjoint(domain, ended) == isl_bool_false)
    domain = isl_set_subtract(domain, isl_set_copy(ended));
  domain = nt_keep(job, isl_set_remove_redundancies(isl_set_coalesce(domain)));

  // A narrow counter is compared as an int, so its condition has not seen it wrap.
  isl_set *last = nt_keep(job, isl_set_upper_bound_si(isl_set_copy(domain), isl_dim_set, level, (int)-step - 1));
  const bool wraps = type->is_unsigned && type->bytes < 4 && isl_set_is_empty(last) == isl_bool_false;
  if (wraps || isl_set_is_bounded(domain) == isl_bool_false)
    nt_fail(job, loop->condition->position, "this loop may never end%s",
            type->is_unsigned ? ": its counter is unsigned" : "");
  return domain;
}

const char *nt_enter_loop(nt_source_site *at, const nt_syntax *loop) {
  nt_job *job = at->scop->job;
  if (at->depth == NT_MAX_DEPTH)
    nt_fail(job, loop->position, "loops nest deeper than the limit of %d", NT_MAX_DEPTH);
  if (job->failed)
    return NULL;
  nt_source_site inside = *at;
  inside.loop[inside.depth++] = loop;
  inside.domain = nt_keep(job, isl_set_add_dims(isl_set_copy(at->domain), isl_dim_set, 1));
  nt_affine affine = {.job = job, .scop = at->scop, .where = inside.domain, .derives_sizes = true};
  head parts = {.start = nt_keep(job, nt_affine_value(&affine, nt_resolve(at, loop->value)))};
  parts.holds = nt_keep(job, nt_affine_condition(&affine, nt_resolve(&inside, loop->condition)));
  if (affine.culprit)
    return affine.reason;
  parts.step = loop_step(&inside, loop);
  if (!parts.step)
    return NULL;
  inside.domain = loop_domain(&inside, loop, parts);
  inside.descending |= (nt_loops)(parts.step < 0) << at->depth;
  *at = inside;
  return NULL;
}
