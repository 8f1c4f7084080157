// The loops of one sweep on the CPU, around a function that gives its value at a point.
#include "runtime/nestmark/stencil/groups.h"
#include "tiler/patterns/stencil/openmp.h"
#include "tiler/targets/openmp/machine.h"

#include <stdlib.h>

static const char *const axis_names[] = {"NM_Z", "NM_Y", "NM_X"};

// Rows share loads if two taps differ along Z alone. With many taps, what they could share would not stay in registers.
int nt_sweep_rows_together(const nt_sweep *sweep) {
  enum { MOST_TAPS = NT_CPU_REGISTERS + 4 }; // a few may be operands in memory
  if (sweep->taps.count > MOST_TAPS || sweep->place->thin)
    return 1;
  NT_EACH (const nt_tap, a, sweep->taps)
    for (const nt_tap *b = sweep->taps.at; b < a; b++)
      if (a->field >= 0 && a->field == b->field && a->offset[NT_Z] != b->offset[NT_Z] &&
          a->offset[NT_Y] == b->offset[NT_Y] && a->offset[NT_X] == b->offset[NT_X])
        return NM_ROWS_TOGETHER;
  return 1;
}

nt_sweep nt_sweep_clear_of_periods(const nt_stencil *stencil, const nt_sweep *sweep) {
  nt_sweep clear = *sweep;
  NT_EACH (const nt_tap, tap, sweep->taps)
    for (int axis = 0; axis < NT_AXES; axis++)
      nt_raise(&clear.margin[axis], stencil->period[axis] ? abs(tap->offset[axis]) : 0);
  return clear;
}

static const char *element_at(const nt_loop_writer *w, int f, const char *const point[NT_AXES]) {
  const nt_stencil *stencil = w->stencil;
  const nt_field *field = &stencil->fields.at[f];
  if (w->earlier_bytes[f] < 0)
    return nt_field_text_of_element(stencil, field, field->array->name, point);
  return nt_format(stencil->job, "nm_%s_buffer[nm_buffer_index(&nm_at->buffers, %s, %s, %s)]", field->name,
                   nt_stencil_has_axis(stencil, NT_Z) ? point[NT_Z] : "0",
                   nt_stencil_has_axis(stencil, NT_Y) ? point[NT_Y] : "0", point[NT_X]);
}

const char *nt_text_of_tap(const nt_loop_writer *w, const nt_tap *tap, bool in_interior) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  if (tap->field < 0)
    return nt_text_of_table(w->program, tap);
  const char *point[NT_AXES];
  for (int axis = 0; axis < NT_AXES; axis++) {
    point[axis] = nt_text_moved(job, stencil->counter[axis], tap->offset[axis]);
    if (!in_interior && stencil->period[axis] && tap->offset[axis])
      point[axis] = nt_format(job, "nm_wrapped(%s, %s)", point[axis], stencil->period[axis]);
  }
  return element_at(w, tap->field, point);
}

typedef struct value_writer {
  nt_sweep_writer base;
  const nt_loop_writer *loops;
  bool in_interior;
} value_writer;

static const char *tap_text(const nt_sweep_writer *base, const nt_tap *tap) {
  const value_writer *w = (const value_writer *)base;
  return nt_text_of_tap(w->loops, tap, w->in_interior);
}

static nt_code *value_code(const nt_loop_writer *w, const nt_sweep *sweep, bool in_interior) {
  nt_job *job = w->stencil->job;
  nt_code *code = nt_code_block(job, false);
  const value_writer writer = {{w->program, w->stencil, sweep, tap_text}, w, in_interior};
  nt_code_add(job, code, nt_code_constant(job, "const bool", "nm_interior", in_interior ? "true" : "false"));
  const char *value = nt_stencil_text_of_value(&writer.base, code);
  NT_ADD_LINE(job, code, "return %s;", value);
  return code;
}

static const char *target_of(const nt_loop_writer *w, const nt_sweep *sweep) {
  return sweep->record ? nt_text_of_table(w->program, sweep->record) : element_at(w, sweep->field, w->stencil->counter);
}

void nt_define_closure(nt_loop_writer *w) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  nt_code *all = nt_code_block(job, false);
  NT_EACH (const nt_sweep, sweep, w->stencil->sweeps) {
    nt_code_add(job, all, nt_code_if(job, "true", value_code(w, sweep, false), NULL));
    if (!sweep->update.op)
      nt_code_add(job, all, nt_code_line(job, target_of(w, sweep)));
  }
  nt_program_pass(program, all, w->stencil->statements, NT_EXCHANGED, &w->declarations, &w->names);
  const char *name = nt_format(job, "%s_variables%d", program->prefix, program->definitions.count);
  w->closure = nt_format(job, "struct %s", name);
  NT_PUSH(job, program->definitions,
          (nt_definition){name, "struct", nt_format(job, " {\n  %s;\n};", nt_join(job, w->declarations, ";\n  "))});
}

// Declares what `code` uses of `nm_given` and `nm_at`.
static nt_code *with_variables(const nt_loop_writer *w, nt_code *code) {
  nt_job *job = w->stencil->job;
  nt_code *body = nt_code_block(job, false);
  nt_code_prune(code);
  for (int i = 0; i < w->names.count; i++)
    if (nt_code_mentions(code, w->names.at[i]))
      NT_ADD_LINE(job, body, "%s = nm_given->%s;", w->declarations.at[i], w->names.at[i]);
  for (int f = 0; f < w->stencil->fields.count; f++) {
    const nt_field *field = &w->stencil->fields.at[f];
    if (w->earlier_bytes[f] >= 0)
      nt_code_add(job, body,
                  nt_code_constant(job, nt_format(job, "%s *const", field->array->type->name),
                                   nt_format(job, "nm_%s_buffer", field->name),
                                   nt_format(job, "nm_buffer(&nm_at->buffers, %d)", w->earlier_bytes[f])));
  }
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", w->stencil->time, "nm_at->step"));
  nt_code_add(job, body, code);
  nt_code_prune(body);
  return body;
}

// The copies are for the compiler, which then knows that no store changes them.
const char *nt_define_loops(const nt_loop_writer *w, const char *stem, nt_code *loops) {
  nt_job *job = w->stencil->job;
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "const %s nm_given[] = {*(const %s *)nm_task->variables};", w->closure, w->closure);
  nt_code_add(job, body, nt_code_constant(job, "const nm_work", "nm_task_copy", "*nm_task"));
  nt_code_add(job, body, nt_code_constant(job, "const nm_work *const", "nm_at", "&nm_task_copy"));
  NT_ADD_LINE(job, body, "const nm_region nm_box = *nm_points;");
  nt_code_add(job, body, with_variables(w, loops));
  return nt_program_define(w->program, "static void", stem, "(const nm_work *nm_task, const nm_region *nm_points)",
                           body);
}

// Defines a function of a point, and of `more` parameters.
static const char *define_at(const nt_loop_writer *w, const char *const counter[NT_AXES], const char *type,
                             const char *stem, const char *more, nt_code *code) {
  nt_job *job = w->stencil->job;
  const char *const parameters[] = {"nm_given", "nm_at", counter[NT_Z], counter[NT_Y], counter[NT_X]};
  nt_code *body = nt_code_block(job, false), *rest = with_variables(w, code);
  for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++)
    if (!nt_code_mentions(rest, parameters[i]))
      NT_ADD_LINE(job, body, "(void)%s;", parameters[i]);
  nt_code_add(job, body, rest);
  const char *signature =
      nt_format(job, "(const %s *nm_given, const nm_work *nm_at, int64_t %s, int64_t %s, int64_t %s%s)", w->closure,
                counter[NT_Z], counter[NT_Y], counter[NT_X], more);
  return nt_program_define(w->program, nt_format(job, "NM_INLINE %s", type), stem, signature, body);
}

// `z` and `x` may be NULL for the counters.
static const char *call_at(const nt_loop_writer *w, const char *function, const char *z, const char *x,
                           const char *more) {
  const char *const *counter = w->stencil->counter;
  return nt_format(w->stencil->job, "%s(nm_given, nm_at, %s, %s, %s%s)", function, z ? z : counter[NT_Z], counter[NT_Y],
                   x ? x : counter[NT_X], more);
}

static const char *define_value(const nt_loop_writer *w, const nt_sweep *sweep, bool in_interior) {
  const char *type = sweep->update.op ? nt_sweep_part_type(sweep) : nt_sweep_type(w->stencil, sweep)->name;
  return define_at(w, w->stencil->counter, type, in_interior ? "value" : "edge_value",
                   sweep->update.op ? nt_format(w->stencil->job, ", %s nm_part", type) : "",
                   value_code(w, sweep, in_interior));
}

static nt_code loop_along(const nt_stencil *stencil, nt_grid_axis axis) {
  return (nt_code){.type = "int64_t",
                   .name = stencil->counter[axis],
                   .first = nt_format(stencil->job, "nm_box.begin[%s]", axis_names[axis]),
                   .limit = nt_format(stencil->job, "nm_box.end[%s]", axis_names[axis]),
                   .step = 1};
}

static nt_code *for_each_row(const nt_stencil *stencil, nt_code *row) {
  return nt_code_for(stencil->job, loop_along(stencil, NT_Z),
                     nt_code_for(stencil->job, loop_along(stencil, NT_Y), row));
}

static nt_code *counting(nt_job *job, const char *name, const char *limit, const char *pragma, nt_code *body) {
  return nt_code_for(
      job, (nt_code){.type = "int", .name = name, .first = "0", .limit = limit, .step = 1, .pragma = pragma}, body);
}

// Without simdlen, gcc tuned for Intel would compute a 64-byte vector in halves and join them on the stack.
static nt_code *for_each_lane(nt_job *job, nt_code *body) {
  return counting(job, "nm_lane", "nm_lanes", "omp simd simdlen(nm_lanes)", body);
}

void nt_declare_lanes(nt_job *job, nt_code *code, const char *type) {
  NT_ADD_LINE(job, code, "enum { nm_lanes = NM_VECTOR_BYTES / sizeof(%s) };", type);
}

static nt_code *point_by_point(const nt_loop_writer *w, const nt_sweep *sweep, const char *value, bool in_vectors) {
  nt_job *job = w->stencil->job;
  const char *target = sweep->update.op ? nt_format(job, "((%s *)nm_at->totals)->total%d", w->totals, sweep->total)
                                        : target_of(w, sweep);
  const char *call = call_at(w, value, NULL, NULL, sweep->update.op ? nt_format(job, ", %s", target) : "");
  nt_code along_x = loop_along(w->stencil, NT_X);
  along_x.pragma = in_vectors ? "omp simd" : NULL;
  return for_each_row(w->stencil,
                      nt_code_for(job, along_x, nt_code_line(job, nt_format(job, "%s = %s;", target, call))));
}

// Each lane has a part of its own.
static nt_code *total_loops(const nt_loop_writer *w, const nt_sweep *sweep, const char *value) {
  nt_job *job = w->stencil->job;
  const char *type = nt_sweep_part_type(sweep), *x = w->stencil->counter[NT_X];
  nt_code *code = nt_code_block(job, false), *row = nt_code_block(job, true);
  nt_declare_lanes(job, code, type);
  NT_ADD_LINE(job, code, "%s *const nm_total = &((%s *)nm_at->totals)->total%d;", type, w->totals, sweep->total);
  NT_ADD_LINE(job, code, "%s nm_parts[nm_lanes], nm_rest = *nm_total;", type);
  nt_code *start = nt_code_line(job, nt_format(job, "nm_parts[nm_lane] = %s;", nt_sweep_text_of_identity(job, sweep)));
  nt_code_add(job, code, for_each_lane(job, start));
  const char *lane = call_at(w, value, NULL, nt_format(job, "%s + nm_lane", x), ", nm_parts[nm_lane]");
  NT_ADD_LINE(job, row, "int64_t %s = nm_box.begin[NM_X];", x);
  nt_code_add(
      job, row,
      nt_code_for(job, (nt_code){.text = nt_format(job, "; %s + nm_lanes <= nm_box.end[NM_X]; %s += nm_lanes", x, x)},
                  for_each_lane(job, nt_code_line(job, nt_format(job, "nm_parts[nm_lane] = %s;", lane)))));
  nt_code_add(
      job, row,
      nt_code_for(job, (nt_code){.text = nt_format(job, "; %s < nm_box.end[NM_X]; %s++", x, x)},
                  nt_code_line(job, nt_format(job, "nm_rest = %s;", call_at(w, value, NULL, NULL, ", nm_rest")))));
  nt_code_add(job, code, for_each_row(w->stencil, row));
  const char *combined = nt_sweep_text_of_combined(job, sweep, "nm_rest", "nm_parts[nm_lane]");
  nt_code_add(job, code,
              counting(job, "nm_lane", "nm_lanes", NULL, nt_code_line(job, nt_format(job, "nm_rest = %s;", combined))));
  NT_ADD_LINE(job, code, "*nm_total = nm_rest;");
  return code;
}

const char *nt_define_vectors(const nt_loop_writer *w, const nt_sweep *sweep, const char *more, nt_code *start,
                              const char *value) {
  nt_job *job = w->stencil->job;
  const char *type = nt_sweep_type(w->stencil, sweep)->name, *const *counter = w->stencil->counter;
  nt_code *code = nt_code_block(job, false), *cell = nt_code_block(job, true);
  nt_declare_lanes(job, code, type);
  nt_code_add(job, code, start);
  NT_ADD_LINE(job, code, "%s nm_cells[NM_ROWS_TOGETHER][nm_lanes];", type);
  nt_code_add(job, cell, nt_code_constant(job, "const int64_t", counter[NT_Z], "nm_top + nm_row"));
  nt_code_add(job, cell, nt_code_constant(job, "const int64_t", counter[NT_X], "nm_left + nm_lane"));
  NT_ADD_LINE(job, cell, "nm_cells[nm_row][nm_lane] = %s;", value);
  nt_code_add(job, code, for_each_lane(job, counting(job, "nm_row", "nm_rows", "GCC unroll 4", cell)));
  NT_ADD_LINE(job, code, "return nm_row_vectors_of(nm_cells, nm_rows);");
  return define_at(w, (const char *[]){"nm_top", counter[NT_Y], "nm_left"}, "nm_row_vectors", "vectors",
                   nt_format(job, ", int nm_rows%s", more), code);
}

// `nm_rows` rows, from the point up to `nm_end`, which is at least a vector further.
static const char *define_rows(const nt_loop_writer *w, const nt_sweep *sweep, const char *vectors) {
  nt_job *job = w->stencil->job;
  const nt_field *field = &w->stencil->fields.at[sweep->field];
  const char *type = field->array->type->name, *x = w->stencil->counter[NT_X];
  const char *pitch = w->earlier_bytes[sweep->field] < 0 ? nt_field_text_of_pitch(w->stencil, field, NT_Z)
                                                         : "nm_at->buffers.pitch[NM_Z]";
  nt_code *code = nt_code_block(job, false);
  nt_declare_lanes(job, code, type);
  NT_ADD_LINE(job, code, "const int64_t nm_last = nm_end - nm_lanes - %s;", x);
  NT_ADD_LINE(job, code, "nm_row_writer nm_out = nm_row_writer_of(&%s, %s, sizeof(%s), nm_rows, %s);",
              target_of(w, sweep), pitch, type, call_at(w, vectors, NULL, NULL, ", nm_rows"));
  const nt_code middle = {.text = "int64_t nm_x = nm_row_second(&nm_out, nm_last + nm_lanes); nm_x < nm_last; "
                                  "nm_x += nm_lanes",
                          .pragma = "GCC unroll 2"};
  const char *next = call_at(w, vectors, NULL, nt_format(job, "%s + nm_x", x), ", nm_rows");
  nt_code_add(job, code,
              nt_code_for(job, middle, nt_code_line(job, nt_format(job, "nm_row_put(&nm_out, nm_x, %s);", next))));
  NT_ADD_LINE(job, code, "nm_row_put(&nm_out, nm_last, %s);",
              call_at(w, vectors, NULL, nt_format(job, "%s + nm_last", x), ", nm_rows"));
  NT_ADD_LINE(job, code, "nm_row_flush(&nm_out);");
  return define_at(w, w->stencil->counter, "void", "rows", ", int64_t nm_end, int nm_rows", code);
}

// Rows that are neighbours along Z run side by side and share their loads.
static nt_code *vector_loops(const nt_loop_writer *w, const nt_sweep *sweep, const char *value) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  const char *vectors = nt_define_vectors(w, sweep, "", nt_code_block(job, false), call_at(w, value, NULL, NULL, ""));
  const char *rows = define_rows(w, sweep, vectors), *z = stencil->counter[NT_Z];
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "int64_t %s = nm_box.begin[NM_Z];", z);
  for (int count = nt_sweep_rows_together(sweep); count; count = count > 1) {
    const char *call = call_at(w, rows, NULL, "nm_box.begin[NM_X]", nt_format(job, ", nm_box.end[NM_X], %d", count));
    const nt_code along_z = {.text = nt_format(job, "; %s + %d <= nm_box.end[NM_Z]; %s += %d", z, count, z, count)};
    nt_code_add(
        job, code,
        nt_code_for(job, along_z,
                    nt_code_for(job, loop_along(stencil, NT_Y), nt_code_line(job, nt_format(job, "%s;", call)))));
  }
  const char *is_narrow = nt_format(job, "nm_box.end[NM_X] - nm_box.begin[NM_X] < (int)(NM_VECTOR_BYTES / sizeof(%s))",
                                    nt_sweep_type(stencil, sweep)->name);
  return nt_code_if(job, is_narrow, point_by_point(w, sweep, value, false), code);
}

// A sweep that only copies or fills needs no help, and one that skips elements cannot store whole vectors.
static nt_code *interior_loops(const nt_loop_writer *w, const nt_sweep *sweep) {
  const char *value = define_value(w, sweep, true);
  if (sweep->update.op)
    return total_loops(w, sweep, value);
  const bool skips = sweep->record ||
                     (w->earlier_bytes[sweep->field] < 0 && nt_field_stride(&w->stencil->fields.at[sweep->field]) > 1);
  const bool copies = !sweep->names.count && (sweep->value->kind == NT_ACCESS || sweep->value->kind == NT_NUMBER);
  return skips || copies || sweep->place->thin ? point_by_point(w, sweep, value, true) : vector_loops(w, sweep, value);
}

// All values come first, so that a compiler sees one group of stores that fills the row.
static nt_code *joint_loops(const nt_loop_writer *w, const nt_sweep *sweeps, int count, bool in_interior) {
  nt_job *job = w->stencil->job;
  nt_code *point = nt_code_block(job, true);
  for (int s = 0; s < count; s++)
    NT_ADD_LINE(job, point, "const %s nm_value%d = %s;", nt_sweep_type(w->stencil, &sweeps[s])->name, s,
                call_at(w, define_value(w, &sweeps[s], in_interior), NULL, NULL, ""));
  for (int s = 0; s < count; s++)
    NT_ADD_LINE(job, point, "%s = nm_value%d;", target_of(w, &sweeps[s]), s);
  nt_code along_x = loop_along(w->stencil, NT_X);
  along_x.pragma = in_interior ? "omp simd" : NULL;
  return for_each_row(w->stencil, nt_code_for(job, along_x, point));
}

nt_sweep_loops nt_define_sweep_loops(const nt_loop_writer *w, const nt_sweep *sweeps, int count, bool has_edges) {
  nt_sweep_loops loops = {
      nt_define_loops(w, "sweep", count > 1 ? joint_loops(w, sweeps, count, true) : interior_loops(w, sweeps)), "NULL"};
  if (has_edges)
    loops.edge = nt_define_loops(w, "edge",
                                 count > 1 ? joint_loops(w, sweeps, count, false)
                                           : point_by_point(w, sweeps, define_value(w, sweeps, false), false));
  return loops;
}
