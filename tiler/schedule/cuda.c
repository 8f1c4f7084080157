// Divides a plan between the host and kernels, after PPCG (Verdoolaege et al., 2013).
#include "tiler/schedule/classic.h"
#include "tiler/schedule/locality.h"

enum { MAX_WAVE_LOOPS = 3 };

// One band for two neighbours that are parallel throughout and stay so together, or NULL. Stencils of several fields
// then read what they share once.
static nt_plan *fuse(nt_level level, nt_plan *first, nt_plan *second) {
  nt_job *job = level.job;
  const nt_band a = nt_band_at(job, first), b = nt_band_at(job, second);
  const int count = a.loops.count;
  if (!count || b.loops.count != count || nt_plan_has_loop(a.body) || nt_plan_has_loop(b.body))
    return NULL;
  nt_band fused = {.body = nt_plan_sequence(job, (nt_plans){(nt_plan *[]){a.body, b.body}, 2})};
  isl_union_set *in_a =
      nt_keep(job, isl_union_set_universe(isl_union_set_copy(nt_domain_of(job, nt_plan_statements(job, first)))));
  for (int i = 0; i < count; i++) {
    if ((nt_locality_of(level, a, i).score > 0) != (nt_locality_of(level, b, i).score > 0))
      return NULL;
    isl_union_pw_aff *own =
        isl_union_pw_aff_intersect_domain(isl_union_pw_aff_copy(a.loops.at[i]->value), isl_union_set_copy(in_a));
    isl_union_pw_aff *other =
        isl_union_pw_aff_subtract_domain(isl_union_pw_aff_copy(b.loops.at[i]->value), isl_union_set_copy(in_a));
    NT_PUSH(job, fused.loops,
            NT_NEW(job, nt_plan, .kind = NT_PLAN_LOOP, .name = a.loops.at[i]->name,
                   .value = nt_keep(job, isl_union_pw_aff_union_add(own, other))));
  }
  return nt_parallel_loops(level, fused).count == count ? nt_band_build(job, fused.loops, fused.body) : NULL;
}

static nt_plan *divide(nt_level level, nt_plan *plan, const nt_options *options, bool settled);

static nt_plan *divide_sequence(nt_level level, const nt_plan *sequence, const nt_options *options, bool settled) {
  nt_job *job = level.job;
  nt_plans parts = {0};
  for (int i = 0; i < sequence->children.count; i++) {
    nt_plan *part = sequence->children.at[i];
    while (i + 1 < sequence->children.count && options->schedule != NT_PLAIN) {
      nt_plan *fused = fuse(level, part, sequence->children.at[i + 1]);
      if (!fused)
        break;
      part = fused;
      i++;
    }
    part = divide(level, part, options, settled);
    // Neighbours with nothing parallel share one launch.
    nt_plan *last = parts.count ? parts.at[parts.count - 1] : NULL;
    if (last && last->kind == NT_PLAN_KERNEL && !last->axes.count && part->kind == NT_PLAN_KERNEL && !part->axes.count)
      last->children.at[0] =
          nt_plan_sequence(job, (nt_plans){(nt_plan *[]){last->children.at[0], part->children.at[0]}, 2});
    else
      NT_PUSH(job, parts, part);
  }
  return nt_plan_sequence(job, parts);
}

// A plan that is `settled` already has its parallel loops outermost.
static nt_plan *divide(nt_level level, nt_plan *plan, const nt_options *options, bool settled) {
  nt_job *job = level.job;
  const nt_statements statements = nt_plan_statements(job, plan);
  level = nt_level_only(level, statements);
  if (plan->kind == NT_PLAN_SEQUENCE)
    return divide_sequence(level, plan, options, settled);
  const nt_band band = nt_band_at(job, plan);
  if (band.loops.count && nt_parallel_loops(level, band).count)
    return nt_plan_parallel_kernel(level, band, options);

  if (band.loops.count && !settled) {
    // Waves of tiles need far fewer launches than waves of points. They lose only where tiling alone forces a skew:
    // plain sweeps of such a stencil are coalesced, and skewed tiles of it are not.
    const bool tileable = band.loops.count > 1 && band.loops.count <= MAX_WAVE_LOOPS && !nt_plan_has_loop(band.body);
    if (tileable && !nt_plan_is_skewed(job, plan))
      return nt_plan_wavefront_kernel(level, band, options);
    nt_plan *sweeps = nt_plan_compute(level, statements, true);
    if (tileable && (nt_plan_is_skewed(job, sweeps) || !nt_plan_has_parallelism(level, sweeps, false)))
      return nt_plan_wavefront_kernel(level, band, options);
    return divide(level, sweeps, options, true);
  }
  if (!band.loops.count || !nt_plan_has_parallelism(level, plan, false))
    return nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_KERNEL}, plan);
  nt_plan *body = divide(nt_level_inside(level, plan->value), plan->children.at[0], options, settled);
  return nt_band_build(job, (nt_plans){&plan, 1}, body);
}

nt_plan *nt_plan_for_cuda(const nt_scop *scop, nt_statements statements, const nt_options *options) {
  const bool plain = options->schedule == NT_PLAIN;
  return divide(nt_level_top(scop), nt_plan_compute(nt_level_top(scop), statements, plain), options, plain);
}
