// Makes the source's loops permutable by skewing each by those around it, after Wolf and Lam (1991).
#include "tiler/schedule/plan.h"

enum { MOST_SKEW = 64 };

// `value` plus the least multiples of the band's loops, from number `first` on, at which no open dependence goes
// back. NULL if there are none.
static isl_union_pw_aff *skewed(nt_level level, nt_plans band, int first, isl_union_pw_aff *value) {
  if (first == band.count)
    return value;
  isl_union_pw_aff *around = band.at[first]->value;
  value = skewed(nt_level_inside(level, around), band, first + 1, value);
  for (int factor = 0; value && nt_level_goes_back(level, value); factor++)
    value = factor == MOST_SKEW
                ? NULL
                : nt_keep(level.job, isl_union_pw_aff_add(isl_union_pw_aff_copy(value), isl_union_pw_aff_copy(around)));
  return value;
}

nt_plan *nt_plan_skewed(nt_level level, nt_statements statements) {
  nt_job *job = level.job;
  level = nt_level_only(level, statements);
  nt_plan *source = nt_plan_restrict(job, nt_plan_source(job, level.scop, statements), statements, &level);
  nt_plans band = {0};
  for (; source->kind == NT_PLAN_LOOP; source = source->children.at[0]) {
    nt_plan *loop = nt_duplicate(job, source, sizeof *source);
    if (!(loop->value = skewed(level, band, 0, source->value)))
      return NULL;
    loop->name = loop->value == source->value ? source->name : nt_format(job, "%s_skewed", source->name);
    NT_PUSH(job, band, loop);
  }
  return nt_band_build(job, band, source);
}
