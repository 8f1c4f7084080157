// A stencil for the GPU: a plan of passes over memory, and a loop that launches them. runtime/nestmark/stencil/ holds
// what they are made of.
#include "tiler/patterns/stencil/cuda.h"

#include "tiler/schedule/schedules.h"

bool nt_field_needs_copy(const nt_tile_writer *w, int field) {
  bool first = nt_field_is_copied(w->stencil, &w->shape.pipeline, field);
  for (int f = 0; f < field; f++)
    first &= !nt_field_is_copied(w->stencil, &w->shape.pipeline, f) ||
             w->stencil->fields.at[f].array != w->stencil->fields.at[field].array;
  return first;
}

const char *nt_text_of_copy(const nt_tile_writer *w, const nt_variable *array) {
  return nt_format(w->program->job, "nm_%s_copy", array->name);
}

const char *nt_text_of_end(const nt_tile_writer *w, const nt_variable *array, const char *name) {
  nt_job *job = w->program->job;
  isl_set *touched = nt_touched_elements(w->stencil->scop, (nt_variable *)array, false);
  isl_set *any = nt_sizes_with_points(job, touched);
  isl_pw_multi_aff *last = nt_keep(job, isl_set_lexmax_pw_multi_aff(isl_set_copy(touched)));
  nt_variable named = *array;
  named.name = name;
  const char *end = nt_format(job, "&%s + 1", nt_text_of_element(job, &named, nt_text_of_point(job, last, any)));
  const char *exists = nt_text_of_condition(job, any, NULL);
  return exists ? nt_format(job, "(%s ? %s : %s)", exists, end, name) : end;
}

static const char *define_tile(const nt_tile_writer *w) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  const char *const *period = w->stencil->period;
  const char *name = nt_format(job, "%s_tile%d", program->prefix, program->definitions.count);
  const char *type =
      nt_format(job, " = nm_stencil_tile<%d, %d, %d, %d, %d, %d, %d>;", w->shape.warps, w->shape.abreast,
                w->shape.cells[NT_Y], w->shape.cells[NT_X], w->shape.pipeline.shared_rows, w->shape.ahead,
                !!period[NT_Z] << NT_Z | !!period[NT_Y] << NT_Y | !!period[NT_X] << NT_X);
  NT_PUSH(job, program->definitions, (nt_definition){name, "using", type});
  return name;
}

static bool is_in_memory(const nt_field *field) {
  return field->loaded || (field->written && !field->local);
}

// The longest step, in bytes, from a row or a layer of a field to the next.
static const char *longest_pitch(const nt_stencil *stencil) {
  nt_job *job = stencil->job;
  const char *longest = "0";
  NT_EACH (const nt_field, field, stencil->fields) {
    const char *pitch = !is_in_memory(field)
                            ? "0"
                            : nt_text_times(job, nt_field_text_of_pitch(stencil, field, stencil->batched ? NT_Y : NT_Z),
                                            nt_format(job, "%d", field->array->type->bytes));
    if (is_in_memory(field) && !strstr(longest, pitch))
      longest = strcmp(longest, "0") == 0 ? pitch : nt_format(job, "nm_max(%s, %s)", longest, pitch);
  }
  return longest;
}

static const char *halo_text(const nt_tile_writer *w, const int halo[NT_AXES]) {
  return nt_text_of_triple(w->program->job, w->shape.planes ? (const int[NT_AXES]){halo[NT_Z]} : halo);
}

// Blocks that share planes find each other's halos in the cache, as long as they do not drift apart.
static nt_code *plan_passes(const nt_tile_writer *w) {
  enum { FEW_LAYERS = 128, MANY_LAYERS = 1 << 24 };
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  const nt_pipeline *p = &w->shape.pipeline;
  const char *whole = NULL;
  bool copies = false;
  for (int f = 0; f < stencil->fields.count; f++) {
    const nt_field *field = &stencil->fields.at[f];
    copies |= nt_field_is_copied(w->stencil, &w->shape.pipeline, f);
    if (is_in_memory(field))
      whole = nt_text_of_union(job, whole, nt_field_text_of_whole(stencil, field));
  }
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code,
              "const nm_stencil_pipeline nm_pipeline = {/* steps */ %d, /* phases */ %d, /* iteration cost */ %d, "
              "/* lag */ %d, /* resident */ %d, /* most layers */ %d, /* copies */ %s,",
              p->steps, stencil->phases, (int)w->shape.edge_iteration_cost, p->lag, w->shape.resident,
              w->shape.planes ? FEW_LAYERS : MANY_LAYERS, copies ? "true" : "false");
  NT_ADD_LINE(job, code, "    /* width */ {1, %d, %d}, /* halo */ %s, %s, /* periodic */ %s::periodic};",
              nt_tile_height(&w->shape), nt_tile_width(&w->shape), halo_text(w, p->before), halo_text(w, p->after),
              w->tile);
  NT_ADD_LINE(job, code, "const nm_region nm_swept = %s;", nt_stencil_text_of_swept(stencil));
  NT_ADD_LINE(job, code, "const nm_region nm_whole = %s;", nt_text_of_union(job, whole, "nm_swept"));
  NT_ADD_LINE(job, code, "const nm_stencil_plan nm_plan(nm_env, nm_pipeline, nm_whole, %s, %s, %s);",
              stencil->first_step, stencil->end_step, stencil->phases > 1 ? stencil->last_phases : "1");
  return code;
}

static const char *add_partials(const nt_tile_writer *w) {
  nt_job *job = w->program->job;
  nt_code *body = nt_code_block(job, false);
  if (w->stencil->runs)
    nt_code_add(job, body,
                nt_code_if(job, nt_format(job, "!(%s)", w->stencil->runs), nt_code_line(job, "return 0;"), NULL));
  nt_code_add(job, body, plan_passes(w));
  NT_ADD_LINE(job, body, "return nm_times(nm_plan.blocks, %d);",
              w->shape.warps * w->shape.pipeline.steps * w->stencil->totals);
  return nt_program_add_scratch(w->program, "parts", "nm_total_part",
                                nt_program_define_query(w->program, "int64_t", "parts", body));
}

// One thread runs them for each step of a pass, once the warps' parts of the totals are combined.
static nt_code *run_scalar_statements(const nt_tile_writer *w) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  nt_code *code = nt_code_block(job, false), *step = nt_code_block(job, true), *body = nt_code_block(job, false);
  nt_texts totals = {0}, parameters = {0}, arguments = {0};
  const char *count = nt_format(job, "nm_plan.blocks * %d", w->shape.warps);
  NT_PUSH(job, parameters, "nm_stencil_pass nm_pass");
  NT_PUSH(job, arguments, "nm_plan.pass(nm_number)");
  if (stencil->totals) {
    NT_PUSH(job, parameters, "const nm_total_part *nm_parts, int64_t nm_count");
    NT_PUSH(job, arguments, nt_format(job, "%s, %s", w->partials, count));
  }
  for (int t = 0; t < stencil->totals; t++) {
    const nt_sweep *sweep = nt_sweep_of_total(stencil, t);
    NT_ADD_LINE(job, code, "NM_TRY(nm_combine_parts<%s>(nm_env, %s, %s, %d, %d, %d));",
                nt_sweep_text_of_operator(job, sweep), w->partials, count, t, stencil->totals, w->shape.pipeline.steps);
    NT_PUSH(job, totals,
            nt_format(job, "nm_parts[(nm_step * %d + %d) * nm_count].as<%s>()", stencil->totals, t,
                      nt_sweep_part_type(sweep)));
  }
  nt_code_add(job, step, nt_code_constant(job, "const int64_t", stencil->time, "nm_pass.first_step + nm_step"));
  nt_code_add(job, step, nt_stencil_scalar_code(w->program, stencil, totals));
  const nt_code steps = {
      .type = "int", .name = "nm_step", .first = "nm_pass.idle_steps", .limit = "nm_pass.pipeline.steps", .step = 1};
  nt_code_add(job, body, nt_code_for(job, steps, step));
  nt_program_pass(w->program, body, stencil->statements, NT_WRITTEN, &parameters, &arguments);
  NT_ADD_LINE(job, code, "NM_TRY(nm_launch(nm_env, %s, nm_dim(1), nm_dim(1), %s));",
              nt_program_define(w->program, "static __global__ void", "scalars",
                                nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body),
              nt_join(job, arguments, ", "));
  return code;
}

static nt_code *run_passes(const nt_tile_writer *w) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false), *pass = nt_code_block(job, true);
  for (int f = 0; f < w->stencil->fields.count; f++) {
    const nt_variable *array = w->stencil->fields.at[f].array;
    if (!nt_field_needs_copy(w, f))
      continue;
    const nt_scratch copy = {nt_text_of_copy(w, array), array->type->name, nt_text_of_length(job, array)};
    NT_PUSH(job, w->program->scratch, copy);
    NT_ADD_LINE(job, code, "NM_TRY(nm_plan.prepare(nm_env, %s, %s, %s));", copy.name, array->name,
                array->is_flat ? nt_format(job, "%s - %s", nt_text_of_end(w, array, array->name), array->name)
                               : copy.length);
  }
  nt_code_add(job, pass, nt_code_constant(job, "const bool", "nm_back", "nm_plan.reads_copies(nm_number)"));
  nt_code_add(job, pass, nt_code_line(job, nt_stencil_define_pass(w)));
  if (w->stencil->scalar_statements.count)
    nt_code_add(job, pass, run_scalar_statements(w));
  const nt_code passes = {.type = "int64_t", .name = "nm_number", .first = "0", .limit = "nm_plan.passes", .step = 1};
  nt_code_add(job, code, nt_code_for(job, passes, pass));
  return code;
}

// Cells in a halo may hold nonsense, which must not decide whether memory outside an array is read.
static bool reads_by_chance(const nt_stencil *stencil) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps)
      if (tap->risky)
        return true;
  return false;
}

nt_code *nt_stencil_for_cuda(nt_program *program, const nt_stencil *stencil) {
  nt_job *job = program->job;
  nt_tile_writer w = {program, stencil, .shape = nt_choose_tile_shape(stencil)};
  const nt_pipeline *p = &w.shape.pipeline;
  nt_code *plain = nt_classic_code(program, stencil->statements, NT_PLAIN);
  if (reads_by_chance(stencil)) {
    nt_program_note(program, "each sweep is a launch, since data decide whether a table is read");
    return plain;
  }
  nt_program_note(program, "a pass over memory runs up to %d step%s, in overlapped tiles of %d x %d points", p->steps,
                  p->steps == 1 ? "" : "s", nt_tile_height(&w.shape), nt_tile_width(&w.shape));
  nt_program_include(program, w.shape.planes ? "stencil/planes.cuh" : "stencil/fields.cuh");
  w.tile = define_tile(&w);
  if (stencil->totals) {
    nt_program_include(program, "stencil/totals.cuh");
    w.partials = add_partials(&w);
  }
  nt_code *code = plan_passes(&w);
  const nt_plain_cost rival = nt_stencil_plain_cost(stencil);
  const char *pays = nt_format(job, "nm_plan.is_possible(%s)", longest_pitch(stencil));
  // `plain` may leave a total to a single thread.
  if (!stencil->totals)
    pays = nt_format(job, "%s && nm_plan.beats_plain(nm_swept, %d, %d)", pays, rival.launches, rival.point_bytes);
  nt_code_add(job, code, nt_code_if(job, pays, run_passes(&w), plain));
  return code;
}
