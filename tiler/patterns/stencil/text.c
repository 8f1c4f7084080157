#include "tiler/patterns/stencil/text.h"

#include "tiler/patterns/reduction/writer.h"

#include <stdlib.h>

const char *nt_stencil_text_of_region(const nt_stencil *stencil, const char *exists, nt_texts begins, nt_texts ends) {
  const char *bounds[NT_AXES] = {"0, 1", "0, 1", "0, 1"};
  for (int d = 0; d < begins.count; d++)
    bounds[nt_stencil_axis(stencil, d)] = nt_format(stencil->job, "%s, %s", begins.at[d], ends.at[d]);
  return nt_format(stencil->job, "nm_region_of(%s, %s, %s, %s)", exists ? exists : "true", bounds[NT_Z], bounds[NT_Y],
                   bounds[NT_X]);
}

const char *nt_text_of_union(nt_job *job, const char *so_far, const char *region) {
  return !so_far                  ? region
         : strstr(so_far, region) ? so_far
                                  : nt_format(job, "nm_region_around(%s, %s)", so_far, region);
}

const char *nt_stencil_text_of_swept(const nt_stencil *stencil) {
  const char *swept = NULL;
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    swept = nt_text_of_union(stencil->job, swept, sweep->place->region);
  return swept;
}

const char *nt_sweep_text_of_interior(const nt_stencil *stencil, const nt_sweep *sweep) {
  const int *margin = sweep->margin;
  return !nt_sweep_has_edges(sweep) ? sweep->place->region
                                    : nt_format(stencil->job, "nm_region_shrunk(%s, %d, %d, %d)", sweep->place->region,
                                                margin[NT_Z], margin[NT_Y], margin[NT_X]);
}

const char *nt_text_moved(nt_job *job, const char *name, int offset) {
  return offset ? nt_format(job, "%s %c %d", name, offset < 0 ? '-' : '+', abs(offset)) : name;
}

const char *nt_text_of_triple(nt_job *job, const int numbers[NT_AXES]) {
  return nt_format(job, "{%d, %d, %d}", numbers[NT_Z], numbers[NT_Y], numbers[NT_X]);
}

static const char *subscript_text(nt_job *job, const nt_subscript *subscript, const char *const point[NT_AXES]) {
  if (subscript->fixed)
    return nt_text_of_value(job, subscript->fixed, NULL);
  const char *coordinate = point[subscript->axis];
  return subscript->scale == 1
             ? coordinate
             : nt_text_moved(job, nt_format(job, "%d * %s", subscript->scale, nt_text_operand(job, coordinate)),
                             subscript->phase);
}

const char *nt_field_text_of_element(const nt_stencil *stencil, const nt_field *field, const char *array,
                                     const char *const point[NT_AXES]) {
  nt_variable named = *field->array;
  named.name = array;
  nt_texts subscripts = {0};
  for (int d = 0; d < field->subscript_count; d++)
    NT_PUSH(stencil->job, subscripts, subscript_text(stencil->job, &field->subscripts[d], point));
  return nt_text_of_element(stencil->job, &named, subscripts);
}

const char *nt_field_text_of_start(const nt_stencil *stencil, const nt_field *field, const char *array) {
  bool is_first = true;
  for (int d = 0; d < field->subscript_count; d++)
    is_first &= !field->subscripts[d].fixed && !field->subscripts[d].phase;
  return is_first ? array
                  : nt_format(stencil->job, "&%s",
                              nt_field_text_of_element(stencil, field, array, (const char *[]){"0", "0", "0"}));
}

const char *nt_field_text_of_pitch(const nt_stencil *stencil, const nt_field *field, nt_grid_axis axis) {
  nt_job *job = stencil->job;
  const char *pitch = NULL;
  for (int d = 0; d < field->subscript_count; d++)
    if (pitch)
      pitch = nt_text_times(job, pitch, nt_text_of_extent(job, field->array, d));
    else if (!field->subscripts[d].fixed && field->subscripts[d].axis == axis)
      pitch = nt_format(job, "%d", field->subscripts[d].scale);
  return pitch ? pitch : "0";
}

const char *nt_field_text_of_whole(const nt_stencil *stencil, const nt_field *field) {
  nt_job *job = stencil->job;
  nt_texts begins = {0}, ends = {0};
  for (int d = 0; d < field->subscript_count; d++) {
    const nt_subscript *subscript = &field->subscripts[d];
    if (subscript->fixed)
      continue;
    const char *extent = nt_text_of_extent(job, field->array, d);
    NT_PUSH(job, begins, "0");
    NT_PUSH(job, ends,
            subscript->scale == 1
                ? extent
                : nt_format(job, "nm_ceil_div(%s, %d)",
                            nt_text_moved(job, nt_text_operand(job, extent), -subscript->phase), subscript->scale));
  }
  return nt_stencil_text_of_region(stencil, NULL, begins, ends);
}

const char *nt_text_of_table(const nt_program *program, const nt_tap *tap) {
  const nt_variable *array = tap->access.variable;
  return nt_program_holds_by_value(program, array) ? array->name
                                                   : nt_text_of_element(program->job, array, tap->subscripts);
}

static const char *leaf_text(const nt_leaves *leaves, const nt_access *access) {
  const nt_sweep_writer *writer = leaves->context;
  const nt_tap *tap = (const nt_tap *)access;
  nt_job *job = writer->stencil->job;
  switch (tap->kind) {
  case NT_FIELD_TAP:
  case NT_TABLE_TAP:
    return writer->tap(writer, tap);
  case NT_EDGE_TAP:
    return nt_format(job, "(%s (%s))", tap->in_interior ? "nm_interior ||" : "!nm_interior &&", tap->text);
  default:
    return nt_text_operand(job, tap->text);
  }
}

static const char *text_of(const nt_sweep_writer *writer, const nt_expr *value) {
  return nt_text_of_expr(writer->stencil->job, value, &(nt_leaves){.access = leaf_text, .context = writer});
}

const char *nt_stencil_text_of_value(const nt_sweep_writer *writer, nt_code *code) {
  nt_job *job = writer->stencil->job;
  NT_EACH (const nt_name, name, writer->sweep->names)
    nt_code_add(job, code,
                nt_code_constant(job, nt_format(job, "const %s", name->value->type->name), name->text,
                                 text_of(writer, name->value)));
  return text_of(writer, writer->sweep->value);
}

static nt_total total_of(const nt_sweep *sweep) {
  return (nt_total){.element = sweep->statement->write, .op = sweep->update.op};
}

const char *nt_sweep_part_type(const nt_sweep *sweep) {
  const nt_total total = total_of(sweep);
  return nt_part_type(&total);
}

const char *nt_sweep_text_of_identity(nt_job *job, const nt_sweep *sweep) {
  const nt_total total = total_of(sweep);
  return nt_identity_text(job, &total);
}

// No part is NaN where fmin or fmax made it.
const char *nt_sweep_text_of_combined(nt_job *job, const nt_sweep *sweep, const char *part, const char *other) {
  nt_total total = total_of(sweep);
  nt_variable wide = *total.element->variable;
  wide.type = nt_type_named(nt_part_type(&total));
  total.element = &(nt_access){.variable = &wide};
  return nt_combined_text(job, &total, part, other);
}

static const char *table_text(const nt_sweep_writer *writer, const nt_tap *tap) {
  return nt_text_of_table(writer->program, tap);
}

nt_code *nt_stencil_scalar_code(const nt_program *program, const nt_stencil *stencil, nt_texts totals) {
  nt_job *job = stencil->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_scalar_statement, statement, stencil->scalar_statements) {
    const char *target = nt_text_of_table(program, statement->target), *value;
    if (statement->value) {
      value = text_of(&(nt_sweep_writer){program, stencil, .tap = table_text}, statement->value);
    } else {
      const nt_sweep *sweep = nt_sweep_of_total(stencil, statement->total);
      nt_total total = total_of(sweep);
      total.replaces_nan = sweep->update.replaces_nan;
      value = nt_combined_text(job, &total, target, totals.at[statement->total]);
    }
    nt_code_add(
        job, code,
        nt_code_if(job, statement->condition, nt_code_line(job, nt_format(job, "%s = %s;", target, value)), NULL));
  }
  return code;
}

const char *nt_sweep_text_of_operator(nt_job *job, const nt_sweep *sweep) {
  return nt_format(job, "nm_%s_op<%s>", nt_operator_name(sweep->update.op), nt_sweep_part_type(sweep));
}
