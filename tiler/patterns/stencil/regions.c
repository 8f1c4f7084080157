// Where and when the sweeps run. An instance's point is the element that it writes, whatever the order and direction of
// its loops. Its step is the time loop's counter, divided by that loop's stride.
#include "tiler/analysis/box.h"
#include "tiler/patterns/stencil/stencil.h"
#include "tiler/read/affine.h"

#include <string.h>

static bool is_taken(const nt_stencil *stencil, const char *name) {
  bool taken = strcmp(name, stencil->time) == 0;
  for (int axis = 0; axis < NT_AXES; axis++)
    taken |= stencil->counter[axis] && strcmp(name, stencil->counter[axis]) == 0;
  return taken;
}

// An axis is named after the first counter that runs along it.
static const char *name_of_dimension(const nt_stencil *stencil, int d) {
  for (int s = 0; s < stencil->sweeps.count; s++) {
    const nt_statement *statement = stencil->sweeps.at[s].statement;
    isl_pw_aff *subscript = nt_keep(stencil->job, isl_pw_multi_aff_get_pw_aff(statement->write->index, d));
    for (int level = 1; level < statement->depth; level++) {
      const char *name = statement->loop[level]->target->variable->name;
      if (isl_pw_aff_involves_dims(subscript, isl_dim_in, level, 1) == isl_bool_true && !is_taken(stencil, name))
        return name;
    }
  }
  return nt_format(stencil->job, "nm_axis%d", d);
}

// S[counters] -> [step, point]
static isl_map *coordinates(nt_job *job, const nt_statement *statement, isl_val *stride) {
  isl_pw_aff *step =
      isl_pw_aff_floor(isl_pw_aff_scale_down_val(nt_dimension_of(statement->domain, 0), isl_val_copy(stride)));
  return nt_keep(job, isl_map_flat_range_product(isl_map_from_pw_aff(step), isl_map_copy(statement->write->relation)));
}

// `runs` holds the sizes at which there is any step.
static const char *locate_sweep(const nt_stencil *stencil, nt_sweep *sweep, isl_map *where, nt_interval steps,
                                isl_set *runs) {
  nt_job *job = stencil->job;
  if (isl_map_is_injective(where) != isl_bool_true)
    return nt_format(job, "%s writes an element twice in one step", sweep->statement->name);
  isl_set *points = nt_keep(job, isl_map_range(isl_map_copy(where))), *exists = nt_sizes_with_points(job, points);
  nt_interval sides[1 + NT_AXES];
  if (!nt_fills_box(job, points, sides) || !nt_intervals_agree(job, sides[0], steps))
    return nt_format(job, "%s does not write the same box of elements in every step", sweep->statement->name);
  isl_map *named = isl_map_reverse(isl_map_copy(where));
  named = isl_map_set_dim_id(named, isl_dim_in, 0, isl_id_alloc(job->isl, stencil->time, NULL));
  nt_texts begins = {0}, ends = {0};
  for (int d = 0; d < stencil->rank; d++) {
    NT_PUSH(job, begins, nt_text_of_value(job, sides[d + 1].first, exists));
    NT_PUSH(job, ends, nt_text_of_value(job, nt_interval_end(job, sides[d + 1]), exists));
    const char *name = stencil->counter[nt_stencil_axis(stencil, d)];
    named = isl_map_set_dim_id(named, isl_dim_in, d + 1, isl_id_alloc(job->isl, name, NULL));
  }
  named = isl_map_move_dims(named, isl_dim_param, 0, isl_dim_in, 0, stencil->rank + 1);
  isl_set *instance = nt_keep(job, isl_map_range(named));
  instance = nt_keep(job, isl_set_set_tuple_id(isl_set_copy(instance), isl_set_get_tuple_id(sweep->statement->domain)));
  sweep->instances = nt_sizes_with_points(job, instance);
  sweep->counters = nt_keep(job, isl_set_lexmin_pw_multi_aff(isl_set_copy(instance)));
  sweep->region = nt_stencil_text_of_region(stencil, nt_text_of_condition(job, exists, runs), begins, ends);
  return NULL;
}

const char *nt_stencil_locate(nt_stencil *stencil) {
  nt_job *job = stencil->job;
  for (int d = 0; d < stencil->rank; d++)
    stencil->counter[nt_stencil_axis(stencil, d)] = name_of_dimension(stencil, d);
  // Of the counter alone: beside inner counters it can seem to have one, as a colour does on a chessboard.
  isl_set *counted = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  NT_EACH (const nt_sweep, sweep, stencil->sweeps) {
    isl_set *domain = sweep->statement->domain;
    counted =
        isl_set_union(counted, isl_set_apply(isl_set_copy(domain), isl_map_from_pw_aff(nt_dimension_of(domain, 0))));
  }
  isl_val *stride = isl_set_get_stride(nt_keep(job, counted), 0);
  NT_LIST(isl_map *) where = {0};
  isl_set *steps = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  for (int s = 0; s < stencil->sweeps.count; s++) {
    NT_PUSH(job, where, coordinates(job, stencil->sweeps.at[s].statement, stride));
    isl_set *points = isl_map_range(isl_map_copy(where.at[s]));
    steps = isl_set_union(steps, isl_set_project_out(points, isl_dim_set, 1, stencil->rank));
  }
  isl_val_free(stride);
  steps = nt_keep(job, isl_set_coalesce(steps));
  const nt_interval time = nt_interval_of(job, steps, 0);
  isl_set *runs = nt_sizes_with_points(job, steps);
  stencil->first_step = nt_text_of_value(job, time.first, runs);
  stencil->end_step = nt_text_of_value(job, nt_interval_end(job, time), runs);
  stencil->runs = nt_text_of_condition(job, runs, NULL);
  const char *objection = NULL;
  for (int s = 0; s < stencil->sweeps.count && !objection; s++)
    objection = locate_sweep(stencil, &stencil->sweeps.at[s], where.at[s], time, runs);
  return objection;
}
