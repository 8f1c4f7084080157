// The text of a stencil that both targets write.
#include "tiler/patterns/stencil/stencil.h"

#include <stdlib.h>

const char *nt_stencil_text_of_region(const nt_stencil *stencil, const char *exists, nt_texts begins, nt_texts ends) {
  const char *bounds[NT_AXES] = {"0, 1", "0, 1", "0, 1"};
  for (int d = 0; d < stencil->rank; d++)
    bounds[nt_stencil_axis(stencil, d)] = nt_format(stencil->job, "%s, %s", begins.at[d], ends.at[d]);
  return nt_format(stencil->job, "nm_region_of(%s, %s, %s, %s)", exists ? exists : "true", bounds[NT_Z], bounds[NT_Y],
                   bounds[NT_X]);
}

const char *nt_text_moved(nt_job *job, const char *name, int offset) {
  return offset ? nt_format(job, "%s %c %d", name, offset < 0 ? '-' : '+', abs(offset)) : name;
}

const char *nt_stencil_text_of_element(const nt_program *program, const nt_stencil *stencil, const nt_sweep *sweep,
                                       const nt_tap *tap) {
  const nt_variable *array = tap->access->variable;
  if (nt_program_holds_by_value(program, array))
    return array->name;
  if (tap->field < 0)
    return nt_text_of_element(stencil->job, array, nt_text_of_point(stencil->job, tap->element, sweep->instances));
  nt_texts subscripts = {0};
  for (int d = 0; d < stencil->rank; d++) {
    const nt_grid_axis axis = nt_stencil_axis(stencil, d);
    NT_PUSH(stencil->job, subscripts, nt_text_moved(stencil->job, stencil->counter[axis], tap->offset[axis]));
  }
  return nt_text_of_element(stencil->job, array, subscripts);
}

static const char *access_text(const nt_leaves *leaves, const nt_access *access) {
  const nt_sweep_writer *writer = leaves->context;
  const nt_tap *tap = writer->sweep->taps.at;
  while (tap->access != access)
    tap++;
  return writer->tap(writer, tap);
}

static const char *counter_text(const nt_leaves *leaves, int level) {
  const nt_sweep_writer *writer = leaves->context;
  return nt_text_of_point(writer->stencil->job, writer->sweep->counters, writer->sweep->instances).at[level];
}

const char *nt_stencil_text_of_value(const nt_sweep_writer *writer) {
  return nt_text_of_expr(writer->stencil->job, writer->sweep->value, &(nt_leaves){access_text, counter_text, writer});
}
