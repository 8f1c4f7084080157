#include "tiler/analysis/box.h"

#include "tiler/read/affine.h"

static isl_pw_aff *plus(nt_job *job, __isl_take isl_pw_aff *value, int number) {
  return nt_keep(job, isl_pw_aff_coalesce(isl_pw_aff_add_constant_val(value, isl_val_int_from_si(job->isl, number))));
}

nt_interval nt_interval_of(nt_job *job, isl_set *set, int dimension) {
  isl_pw_aff *first = nt_keep(job, isl_pw_aff_coalesce(isl_set_dim_min(isl_set_copy(set), dimension)));
  isl_pw_aff *last = nt_keep(job, isl_pw_aff_coalesce(isl_set_dim_max(isl_set_copy(set), dimension)));
  return (nt_interval){first, last, plus(job, isl_pw_aff_sub(isl_pw_aff_copy(last), isl_pw_aff_copy(first)), 1)};
}

nt_interval nt_interval_from(nt_job *job, isl_pw_aff *first, isl_pw_aff *count) {
  return (nt_interval){first, plus(job, isl_pw_aff_add(isl_pw_aff_copy(first), isl_pw_aff_copy(count)), -1), count};
}

isl_pw_aff *nt_interval_end(nt_job *job, nt_interval interval) {
  return plus(job, isl_pw_aff_copy(interval.last), 1);
}

static bool never_differ(nt_job *job, isl_pw_aff *a, isl_pw_aff *b) {
  return isl_set_is_empty(nt_keep(job, isl_pw_aff_ne_set(isl_pw_aff_copy(a), isl_pw_aff_copy(b)))) == isl_bool_true;
}

bool nt_intervals_agree(nt_job *job, nt_interval a, nt_interval b) {
  return never_differ(job, a.first, b.first) && never_differ(job, a.last, b.last);
}

isl_set *nt_clip(isl_set *set, int dimension, nt_interval interval) {
  isl_set *from = isl_pw_aff_ge_set(nt_dimension_of(set, dimension), nt_on_space_of(set, interval.first));
  isl_set *up_to = isl_pw_aff_le_set(nt_dimension_of(set, dimension), nt_on_space_of(set, interval.last));
  return isl_set_intersect(set, isl_set_intersect(from, up_to));
}

bool nt_fills_box(nt_job *job, isl_set *set, nt_interval *sides) {
  isl_set *box = isl_set_universe(isl_set_get_space(set));
  box = isl_set_intersect_params(box, isl_set_copy(nt_sizes_with_points(job, set)));
  for (int d = 0; d < isl_set_dim(set, isl_dim_set); d++) {
    sides[d] = nt_interval_of(job, set, d);
    box = nt_clip(box, d, sides[d]);
  }
  return isl_set_is_subset(nt_keep(job, box), set) == isl_bool_true;
}

isl_set *nt_sizes_with_points(nt_job *job, isl_set *set) {
  return nt_keep(job, isl_set_params(isl_set_copy(set)));
}

isl_pw_aff *nt_on_space_of(isl_set *set, isl_pw_aff *value) {
  return isl_pw_aff_insert_domain(isl_pw_aff_copy(value), isl_set_get_space(set));
}

isl_pw_aff *nt_made_total(nt_job *job, __isl_take isl_pw_aff *value) {
  isl_set *defined = isl_pw_aff_domain(isl_pw_aff_copy(value));
  value = isl_pw_aff_coalesce(isl_pw_aff_gist(value, defined));
  isl_set *elsewhere = isl_set_complement(isl_pw_aff_domain(isl_pw_aff_copy(value)));
  return nt_keep(job, isl_pw_aff_union_add(value, isl_pw_aff_val_on_domain(elsewhere, isl_val_zero(job->isl))));
}
