// A stencil for the CPU: a function for each sweep, and a table of them for runtime/nestmark/stencil/bands.h.
#include "tiler/patterns/stencil/openmp.h"

#include "runtime/nestmark/stencil/groups.h"
#include "tiler/targets/openmp/machine.h"

const char *nt_text_of_lags(nt_job *job, const int lags[NT_AXES]) {
  return nt_format(job, "{%d, %d, %d}", lags[NT_Z], lags[NT_Y], lags[NT_X]);
}

static const char *slope_text(nt_job *job, const nt_slope *slope) {
  return nt_format(job, "{%s, %s}", nt_text_of_lags(job, slope->end), nt_text_of_lags(job, slope->begin));
}

static const char *tap_text(const nt_sweep_writer *writer, const nt_tap *tap) {
  return nt_stencil_text_of_element(writer->program, writer->stencil, writer->sweep, tap);
}

// Rows share loads if two taps differ along Z alone. With many taps, what they could share would not stay in registers.
int nt_sweep_rows_together(const nt_stencil *stencil, const nt_sweep *sweep) {
  enum { MOST_TAPS = NT_CPU_REGISTERS + 4 }; // a few may be operands in memory
  if (sweep->taps.count > MOST_TAPS || nt_sweep_is_thin(stencil, sweep))
    return 1;
  NT_EACH (const nt_tap, a, sweep->taps)
    for (const nt_tap *b = sweep->taps.at; b < a; b++)
      if (a->field >= 0 && a->field == b->field && a->offset[NT_Z] != b->offset[NT_Z] &&
          a->offset[NT_Y] == b->offset[NT_Y] && a->offset[NT_X] == b->offset[NT_X])
        return NM_ROWS_TOGETHER;
  return 1;
}

const char *nt_sweep_text_of_row(const nt_stencil *stencil, const nt_sweep *sweep) {
  nt_texts start = {0};
  for (int d = 0; d < stencil->rank; d++)
    NT_PUSH(stencil->job, start, d < stencil->rank - 1 ? stencil->counter[d] : "0");
  return nt_format(stencil->job, "&%s",
                   nt_text_of_element(stencil->job, stencil->fields.at[sweep->field].array, start));
}

// For a sweep that only copies or fills: compilers turn NM_SWEEP's vectors into slow moves through the stack.
static nt_code *plain_loops(nt_job *job, const nt_stencil *stencil, const nt_variable *array, const char *value) {
  static const char *const axis_names[] = {"NM_Z", "NM_Y", "NM_X"};
  nt_texts point = {0};
  for (int d = 0; d < stencil->rank; d++)
    NT_PUSH(job, point, stencil->counter[nt_stencil_axis(stencil, d)]);
  nt_code *code = nt_code_line(job, nt_format(job, "%s = %s;", nt_text_of_element(job, array, point), value));
  for (int axis = NT_X; axis >= NT_Z; axis--) {
    if (!stencil->counter[axis])
      continue;
    const nt_code header = {.type = "int64_t",
                            .name = stencil->counter[axis],
                            .first = nt_format(job, "nm_box.begin[%s]", axis_names[axis]),
                            .limit = nt_format(job, "nm_box.end[%s]", axis_names[axis]),
                            .step = 1,
                            .pragma = axis == NT_X ? "omp simd" : NULL};
    code = nt_code_for(job, header, code);
  }
  return code;
}

static nt_code *sweep_loops(const nt_program *program, const nt_stencil *stencil, const nt_sweep *sweep) {
  nt_job *job = program->job;
  const nt_variable *array = stencil->fields.at[sweep->field].array;
  const char *value = nt_stencil_text_of_value(&(nt_sweep_writer){program, stencil, sweep, tap_text});
  if (sweep->value->kind == NT_ACCESS || sweep->value->kind == NT_NUMBER)
    return plain_loops(job, stencil, array, value);
  const char *const *counter = stencil->counter;
  return nt_code_line(job, nt_format(job, "NM_SWEEP(%d, %s, %s, %s, %s, %s, nm_box, %s);",
                                     nt_sweep_rows_together(stencil, sweep), array->type->name,
                                     nt_sweep_text_of_row(stencil, sweep), counter[NT_Z] ? counter[NT_Z] : "nm_only_z",
                                     counter[NT_Y] ? counter[NT_Y] : "nm_only_y", counter[NT_X], value));
}

// The variables that the sweeps use, as a structure that the runtime hands back to them.
typedef struct closure {
  const char *type;
  nt_texts declarations, names;
} closure;

static closure define_closure(nt_program *program, const nt_stencil *stencil, nt_codes loops) {
  nt_job *job = program->job;
  closure c = {.type = nt_format(job, "struct %s_variables", program->prefix)};
  const nt_code all = {.kind = NT_CODE_BLOCK, .children = loops};
  nt_program_pass(program, &all, stencil->statements, NT_EXCHANGED, &c.declarations, &c.names);
  NT_PUSH(job, program->definitions,
          (nt_definition){nt_format(job, "%s_variables", program->prefix), "struct",
                          nt_format(job, " {\n  %s;\n};", nt_join(job, c.declarations, ";\n  "))});
  return c;
}

static const char *define_loops(nt_program *program, const nt_stencil *stencil, const closure *c, const char *stem,
                                nt_code *loops) {
  nt_job *job = program->job;
  nt_code *body = nt_code_block(job, false);
  nt_code_add(job, body, nt_code_line(job, nt_format(job, "const %s *nm_given = nm_variables;", c->type)));
  for (int i = 0; i < c->names.count; i++)
    if (nt_code_mentions(loops, c->names.at[i]))
      nt_code_add(job, body,
                  nt_code_line(job, nt_format(job, "%s = nm_given->%s;", c->declarations.at[i], c->names.at[i])));
  nt_code_add(job, body, nt_code_line(job, "const nm_region nm_box = *nm_points;"));
  if (!nt_code_mentions(loops, stencil->time))
    nt_code_add(job, body, nt_code_line(job, nt_format(job, "(void)%s;", stencil->time)));
  nt_code_add(job, body, loops);
  return nt_program_define(
      program, "static void", stem,
      nt_format(job, "(const void *nm_variables, int64_t %s, const nm_region *nm_points)", stencil->time), body);
}

// An nm_fusion.
static const char *define_fusion(nt_program *program, const closure *c, const nt_fusion *fusion) {
  if (fusion->count == 1)
    return "{.count = 1}";
  nt_job *job = program->job;
  const nt_variable *array = fusion->stencil->fields.at[fusion->sweeps->field].array;
  nt_program_note(program, "the sweeps %s to %s share one loop", fusion->sweeps->statement->name,
                  fusion->sweeps[fusion->count - 1].statement->name);
  return nt_format(job, "nm_fusion_of(%d, %s, %d, %s, sizeof *%s, %s)", fusion->count,
                   define_loops(program, fusion->stencil, c, "fused", nt_fusion_loops(program, fusion)),
                   nt_fusion_history(fusion), array->name, array->name, nt_text_of_extent(job, array, 1));
}

nt_code *nt_stencil_for_openmp(nt_program *program, const nt_stencil *stencil) {
  nt_job *job = program->job;
  nt_program_note(program, "several steps at a time run in place, in sliding blocks that fit the caches");
  NT_PUSH(job, program->headers, "stencil/bands.h");
  nt_codes loops = {0};
  for (int s = 0; s < stencil->sweeps.count; s++)
    NT_PUSH(job, loops, sweep_loops(program, stencil, &stencil->sweeps.at[s]));
  const closure c = define_closure(program, stencil, loops);
  int point_bytes = 0;
  for (int f = 0; f < stencil->fields.count; f++)
    point_bytes += stencil->fields.at[f].array->type->bytes;

  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "const %s nm_variables = {%s};", c.type, nt_join(job, c.names, ", "));
  NT_ADD_LINE(job, code, "const nm_sweep nm_sweeps[] = {");
  const nt_slope *slopes = nt_stencil_slopes(stencil);
  for (int first = 0; first < stencil->sweeps.count;) {
    const nt_fusion fusion = nt_fusion_from(stencil, slopes, first);
    for (int s = first; s < first + fusion.count; s++) {
      const char *name = define_loops(program, stencil, &c, "sweep", loops.at[s]);
      NT_ADD_LINE(job, code, "  {%s, %s, %s, %s},", name, stencil->sweeps.at[s].region, slope_text(job, &slopes[s]),
                  s == first ? define_fusion(program, &c, &fusion) : "{0}");
    }
    first += fusion.count;
  }
  NT_ADD_LINE(job, code, "};");
  NT_ADD_LINE(job, code, "const nm_stencil nm_step = {&nm_variables, nm_sweeps, %d, %d, %s};", stencil->sweeps.count,
              point_bytes, slope_text(job, &slopes[stencil->sweeps.count]));
  NT_ADD_LINE(job, code, "nm_run_stencil(nm_env, &nm_step, %s, %s);", stencil->first_step, stencil->end_step);
  return code;
}
