// Which values of the fields enter and leave a step.
#include "tiler/analysis/dependences.h"
#include "tiler/patterns/stencil/lowering.h"

#include <limits.h>

const nt_sweep *nt_only_writer(const nt_stencil *stencil, int field) {
  const nt_sweep *found = NULL;
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    if (sweep->field == field) {
      if (found)
        return NULL;
      found = sweep;
    }
  return found;
}

const nt_sweep *nt_sweep_of_total(const nt_stencil *stencil, int total) {
  const nt_sweep *sweep = stencil->sweeps.at;
  while (!sweep->update.op || sweep->total != total)
    sweep++;
  return sweep;
}

static isl_pw_aff *moved(nt_job *job, isl_pw_aff *value, int by) {
  return nt_keep(job, isl_pw_aff_add_constant_val(isl_pw_aff_copy(value), isl_val_int_from_si(job->isl, by)));
}

// A box around the points that the sweep reads of the field, or NULL if there are none. What it reads across a periodic
// edge may lie anywhere along that axis.
static isl_set *points_read(const nt_lowering *lowering, const nt_sweep *sweep, int field) {
  const nt_stencil *stencil = lowering->stencil;
  nt_job *job = lowering->job;
  isl_set *box = isl_set_universe(isl_set_get_space(sweep->place->points));
  for (int d = 0; d < stencil->rank; d++) {
    const nt_grid_axis axis = nt_stencil_axis(stencil, d);
    int before = INT_MIN, after = INT_MIN;
    NT_EACH (const nt_tap, tap, sweep->taps)
      if (tap->field == field) {
        nt_raise(&before, -tap->offset[axis]);
        nt_raise(&after, tap->offset[axis]);
      }
    if (after == INT_MIN)
      return isl_set_free(box);
    const nt_interval side = sweep->place->sides[d];
    const nt_interval reach = {.first = moved(job, side.first, -before), .last = moved(job, side.last, after)};
    if (!lowering->period[axis] || (!before && !after)) {
      box = nt_clip(box, d, reach);
      continue;
    }
    isl_pw_aff *zero = nt_keep(job, isl_pw_aff_sub(isl_pw_aff_copy(side.first), isl_pw_aff_copy(side.first)));
    box = nt_clip(box, d, nt_interval_from(job, zero, lowering->period[axis]));
  }
  return box;
}

// A last step may lack its later phases. What only those write is carried, so that each pass keeps it.
static void find_liveness(const nt_lowering *lowering, int f) {
  const nt_stencil *stencil = lowering->stencil;
  nt_job *job = lowering->job;
  nt_field *field = &stencil->fields.at[f];
  isl_set *written = isl_set_empty(isl_space_set_alloc(job->isl, 0, stencil->rank)), *exposed = isl_set_copy(written);
  bool in_later_phase = false;
  field->written = false;
  NT_EACH (const nt_sweep, sweep, stencil->sweeps) {
    isl_set *read = field->is_scalar ? NULL : points_read(lowering, sweep, f);
    if (read)
      exposed = isl_set_union(exposed, isl_set_subtract(read, isl_set_copy(written)));
    if (sweep->field == f) {
      field->written = true;
      in_later_phase |= sweep->phase > 0;
      written = isl_set_coalesce(isl_set_union(written, isl_set_copy(sweep->place->points)));
    }
  }
  field->carried = isl_set_is_disjoint(nt_keep(job, exposed), nt_keep(job, written)) != isl_bool_true;
  field->local = !field->carried && nt_is_local_to(stencil->scop, stencil->statements, field->array);
  field->carried |= in_later_phase && !field->local;
  field->loaded = !field->local && (field->carried || isl_set_is_empty(exposed) != isl_bool_true ||
                                    (field->written && !nt_only_writer(stencil, f)));
}

// Memory moves whole rows, so fields that interleave with a carried one are best carried with it.
void nt_stencil_find_liveness(const nt_lowering *lowering) {
  const nt_stencil *stencil = lowering->stencil;
  for (int f = 0; f < stencil->fields.count; f++)
    find_liveness(lowering, f);
  NT_EACH (nt_field, field, stencil->fields)
    NT_EACH (const nt_field, other, stencil->fields)
      if (field->written && !field->local && other->carried && nt_fields_share_rows(field, other))
        field->carried = field->loaded = true;
}
