// The kernel that runs a pass of a stencil on the GPU: a function for each sweep, and the pipeline that calls them.
#include "tiler/patterns/stencil/cuda.h"

#include <stdlib.h>

// A sweep's function, and what it takes of the source's variables.
typedef struct function {
  const char *name, *arguments;
} function;

static const char *slice_name(const nt_stencil *stencil, int field, int layer) {
  const char *name = stencil->fields.at[field].name;
  return layer ? nt_format(stencil->job, "nm_%s_%s%d", name, layer < 0 ? "behind" : "ahead", abs(layer))
               : nt_format(stencil->job, "nm_%s_level", name);
}

// A value is computed for every cell and kept only inside the region, so a read from memory needs a guard.
static const char *tap_text(const nt_sweep_writer *writer, const nt_tap *tap) {
  const nt_stencil *stencil = writer->stencil;
  nt_job *job = stencil->job;
  if (tap->field >= 0)
    return nt_format(job, "%s_wide(%s, %s)", slice_name(stencil, tap->field, tap->offset[NT_Z]),
                     nt_text_moved(job, "nm_y", tap->offset[NT_Y]), nt_text_moved(job, "nm_x", tap->offset[NT_X]));
  return nt_format(job, "(%s ? %s : 0)", tap->uniform ? "nm_cells" : "nm_inside",
                   nt_text_of_table(writer->program, tap));
}

static nt_code *cell_loops(const nt_tile_writer *w, const nt_sweep *sweep) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  nt_code *code = nt_code_block(job, true);
  nt_code_add(job, code,
              nt_code_constant(job, "const int64_t", stencil->counter[NT_Y], "nm_tile.point_y(nm_y, nm_interior)"));
  nt_code_add(job, code,
              nt_code_constant(job, "const int64_t", stencil->counter[NT_X], "nm_tile.point_x(nm_x, nm_interior)"));
  nt_code_add(job, code, nt_code_constant(job, "const bool", "nm_inside", "nm_tile.has(nm_cells, nm_y, nm_x)"));
  const char *value = nt_stencil_text_of_value(&(nt_sweep_writer){w->program, stencil, sweep, tap_text}, code);
  if (sweep->field >= 0)
    NT_ADD_LINE(job, code, "nm_result.set_if(nm_inside, nm_y, nm_x, %s);", value);
  else if (sweep->record)
    nt_code_add(
        job, code,
        nt_code_if(job, "nm_inside",
                   nt_code_line(job, nt_format(job, "%s = %s;", nt_text_of_table(w->program, sweep->record), value)),
                   NULL));
  else
    NT_ADD_LINE(job, code, "nm_part = nm_select<%s>(nm_inside, %s, nm_part);", nt_sweep_part_type(sweep), value);
  for (int axis = NT_X; axis >= NT_Y; axis--) {
    const nt_code header = {.type = "int",
                            .name = axis == NT_X ? "nm_x" : "nm_y",
                            .first = "0",
                            .limit = nt_format(job, "%d", w->shape.cells[axis]),
                            .step = 1,
                            .pragma = "unroll"};
    code = nt_code_for(job, header, code);
  }
  return code;
}

static const char *patch_type(const nt_tile_writer *w, int field) {
  return nt_format(w->program->job, "%s::patch<%s>", w->tile, w->stencil->fields.at[field].array->type->name);
}

static function define_sweep(const nt_tile_writer *w, const nt_sweep *sweep) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  const char *type = sweep->record      ? "void"
                     : sweep->field < 0 ? nt_sweep_part_type(sweep)
                                        : patch_type(w, sweep->field);
  const char *result = sweep->field < 0 ? "nm_part" : "nm_result";
  nt_code *body = nt_code_block(job, false);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters,
          nt_format(job, "%s &nm_tile, unsigned nm_cells, [[maybe_unused]] bool nm_interior", w->tile));
  NT_PUSH(job, parameters, "[[maybe_unused]] int nm_step, [[maybe_unused]] int nm_layer");
  if (!sweep->record)
    NT_PUSH(job, parameters, nt_format(job, "%s %s", type, result));
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", stencil->time, "nm_tile.first_step + nm_step"));
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", stencil->counter[NT_Z], "nm_tile.z + nm_layer"));
  const nt_slices slices = nt_slices_of(job, sweep);
  NT_EACH (const nt_slice, s, slices) {
    const char *name = slice_name(stencil, s->field, s->layer);
    if (w->shape.planes && nt_slice_is_wide(s)) {
      const nt_version *loaded = &w->shape.pipeline.versions.at[s->field];
      NT_PUSH(job, parameters,
              nt_format(job, "nm_plane_view<%s, %s, %d> %s_wide", w->tile,
                        stencil->fields.at[s->field].array->type->name,
                        loaded->before[NT_X] + nt_tile_width(&w->shape) + loaded->after[NT_X], name));
      continue;
    }
    NT_PUSH(job, parameters, nt_format(job, "%s %s", patch_type(w, s->field), name));
    NT_ADD_LINE(job, body, "const auto %s_wide = nm_tile.widen<%d, %d, %d, %d, %s>(%s);", name, s->before[NT_Y],
                s->after[NT_Y], s->before[NT_X], s->after[NT_X], s->corners ? "true" : "false", name);
  }
  nt_code_add(job, body, cell_loops(w, sweep));
  if (!sweep->record)
    NT_ADD_LINE(job, body, "return %s;", result);
  NT_PUSH(job, arguments, "");
  nt_program_pass(w->program, body, (nt_statements){(nt_statement **)&sweep->statement, !!sweep->record}, NT_WRITTEN,
                  &parameters, &arguments);
  return (function){nt_program_define(w->program, nt_format(job, "static __device__ __forceinline__ %s", type), "sweep",
                                      nt_format(job, "(\n    %s)", nt_join(job, parameters, ",\n    ")), body),
                    nt_join(job, arguments, ", ")};
}

static const char *version_name(const nt_tile_writer *w, int v) {
  const int field = w->shape.pipeline.versions.at[v].field;
  return field < 0 ? nt_format(w->program->job, "nm_total%d", v)
                   : nt_format(w->program->job, "nm_%s_v%d", w->stencil->fields.at[field].name, v);
}

static const char *layout_of(const nt_tile_writer *w, int f, const char *role) {
  nt_job *job = w->program->job;
  const nt_field *field = &w->stencil->fields.at[f];
  const char *array = nt_field_is_copied(w->stencil, &w->shape.pipeline, f)
                          ? nt_format(job, "nm_%s_%s", field->array->name, role)
                          : field->array->name;
  return nt_format(job, "{%s, %s, %s, %s}", nt_field_text_of_start(w->stencil, field, array),
                   nt_field_text_of_pitch(w->stencil, field, NT_Z), nt_field_text_of_pitch(w->stencil, field, NT_Y),
                   field->array->is_flat ? nt_text_of_end(w, field->array, array) : "nullptr");
}

// Of a field that is not carried, nothing need be read where a sweep writes it.
static void open_reader(const nt_tile_writer *w, nt_members input, nt_code *body) {
  nt_job *job = w->program->job;
  const int f = input.at[0];
  const nt_field *field = &w->stencil->fields.at[f];
  const char *skipped = "";
  NT_EACH (const nt_sweep, sweep, w->stencil->sweeps)
    if (!field->carried && sweep->field == f && !sweep->place->thin)
      skipped = nt_format(job, ", nm_tile.bulk<true>(%s)", sweep->place->region);
  nt_texts wholes = {0};
  bool has_halo = false;
  NT_EACH (const int, member, input) {
    NT_PUSH(job, wholes, nt_field_text_of_whole(w->stencil, &w->stencil->fields.at[*member]));
    has_halo |= nt_version_has_halo(&w->shape.pipeline.versions.at[*member]);
  }
  NT_ADD_LINE(job, body, "nm_reader<%d, %s, %s, %d, %d, %s> nm_%s_in(nm_tile, %s, {%s}, %d%s);", f, w->tile,
              field->array->type->name, nt_field_stride(field), input.count, has_halo ? "true" : "false", field->name,
              layout_of(w, f, "from"), nt_join(job, wholes, ", "), w->shape.pipeline.versions.at[f].lag, skipped);
}

static void open_planes(const nt_tile_writer *w, int f, nt_code *body) {
  const nt_field *field = &w->stencil->fields.at[f];
  const nt_version *loaded = &w->shape.pipeline.versions.at[f];
  NT_ADD_LINE(w->program->job, body,
              "const nm_plane_reader<%d, %s, %s, %d, %d, %d, %d, %d> nm_%s_in(nm_tile, %s, %s, %d);", f, w->tile,
              field->array->type->name, loaded->before[NT_Y], loaded->after[NT_Y], loaded->before[NT_X],
              loaded->after[NT_X], loaded->wide_depth, field->name, layout_of(w, f, "from"),
              nt_field_text_of_whole(w->stencil, field), loaded->lag);
}

static void open_writer(const nt_tile_writer *w, nt_members output, nt_code *body) {
  nt_job *job = w->program->job;
  const nt_field *field = &w->stencil->fields.at[output.at[0]];
  const bool is_copied = nt_field_is_copied(w->stencil, &w->shape.pipeline, output.at[0]);
  nt_texts regions = {0};
  NT_EACH (const int, member, output) {
    const nt_sweep *only = is_copied ? NULL : nt_only_writer(w->stencil, *member);
    NT_PUSH(job, regions,
            only ? only->place->region : nt_field_text_of_whole(w->stencil, &w->stencil->fields.at[*member]));
  }
  NT_ADD_LINE(job, body, "const nm_writer<%s, %s, %d, %d> nm_%s_out(nm_tile, %s, {%s});", w->tile,
              field->array->type->name, nt_field_stride(field), output.count, field->name,
              layout_of(w, output.at[0], "to"), nt_join(job, regions, ", "));
}

static bool exists(const nt_tile_writer *w, const nt_version *version) {
  return version->sweep >= 0 || w->stencil->fields.at[version->field].loaded;
}

static const char *layer_of(const nt_tile_writer *w, const nt_version *user, int field, int layer) {
  const int source = user->sources[field];
  return !exists(w, &w->shape.pipeline.versions.at[source])
             ? "{}"
             : nt_format(w->program->job, "%s[%d]", version_name(w, source),
                         user->lag - layer - w->shape.pipeline.versions.at[source].lag);
}

static const char *slice_of(const nt_tile_writer *w, const nt_version *user, const nt_slice *slice) {
  const char *own = layer_of(w, user, slice->field, slice->layer);
  if (!w->shape.planes || !nt_slice_is_wide(slice))
    return own;
  return nt_format(w->program->job, "nm_%s_in.view(nm_iteration, %d, %s)", w->stencil->fields.at[slice->field].name,
                   user->lag - slice->layer - w->shape.pipeline.versions.at[slice->field].lag, own);
}

// A total or a record takes only the tile's own points.
static const char *making_of(const nt_tile_writer *w, const function *functions, int v) {
  nt_job *job = w->program->job;
  const nt_version *version = &w->shape.pipeline.versions.at[v];
  const nt_sweep *sweep = &w->stencil->sweeps.at[version->sweep];
  const char *layer = nt_text_moved(job, "nm_iteration", -version->lag);
  const char *image = w->stencil->period[NT_Z] ? nt_format(job, "nm_tile.image(%s, nm_inner)", layer) : layer;
  const char *cells = nt_format(job, "nm_area%d.cells(%s, nm_inner, nm_pass.runs(%d, %d))", version->sweep, image,
                                version->step, sweep->phase);
  if (sweep->field < 0)
    cells = nt_format(job, "%s & nm_own.cells(%s, false)", cells, layer);
  nt_texts layers = {0};
  NT_PUSH(job, layers, image);
  if (!sweep->record)
    NT_PUSH(job, layers,
            sweep->field < 0                        ? version_name(w, v)
            : nt_sweep_passes_on(w->stencil, sweep) ? layer_of(w, version, version->field, 0)
                                                    : "{}");
  const nt_slices slices = nt_slices_of(job, sweep);
  NT_EACH (const nt_slice, slice, slices)
    NT_PUSH(job, layers, slice_of(w, version, slice));
  return nt_format(job, "%s(nm_tile, %s, nm_inner, %d, %s%s)", functions[version->sweep].name, cells, version->step,
                   nt_join(job, layers, ", "), functions[version->sweep].arguments);
}

static void add_loads(const nt_tile_writer *w, nt_members input, nt_code *body) {
  nt_job *job = w->program->job;
  const char *name = w->stencil->fields.at[input.at[0]].name;
  NT_ADD_LINE(job, body, "  const auto nm_%s_read = nm_%s_in.next(nm_iteration, nm_inner);", name, name);
  for (int m = 0; m < input.count; m++)
    NT_ADD_LINE(job, body, "  %s.push(nm_%s_read.of_member[%d]);", version_name(w, input.at[m]), name, m);
}

// A field that is not carried is a result only of the last pass.
static void add_store(const nt_tile_writer *w, nt_members output, nt_code *body) {
  nt_job *job = w->program->job;
  const nt_pipeline *p = &w->shape.pipeline;
  const nt_field *field = &w->stencil->fields.at[output.at[0]];
  const int lag = nt_output_lag(p, output);
  nt_texts layers = {0};
  NT_EACH (const int, member, output) {
    const int result = p->results[*member];
    NT_PUSH(job, layers, nt_format(job, "%s[%d]", version_name(w, result), lag - p->versions.at[result].lag));
  }
  NT_ADD_LINE(job, body, "  nm_%s_out.put(%s, {{%s}}%s);", field->name, nt_text_moved(job, "nm_iteration", -lag),
              nt_join(job, layers, ", "), !field->carried && w->stencil->iterated ? ", nm_pass.last" : "");
}

static void add_iterations(const nt_tile_writer *w, nt_code *body) {
  nt_job *job = w->program->job;
  const nt_pipeline *p = &w->shape.pipeline;
  function functions[NT_MAX_SWEEPS];
  for (int s = 0; s < w->stencil->sweeps.count; s++)
    functions[s] = define_sweep(w, &w->stencil->sweeps.at[s]);
  NT_ADD_LINE(job, body, "nm_tile.stream<%d>([&](int nm_iteration, auto nm_inner) {", w->shape.group);
  if (w->shape.planes)
    NT_ADD_LINE(job, body, "  __syncthreads();");
  NT_EACH (const nt_members, input, p->inputs)
    add_loads(w, *input, body);
  for (int v = w->stencil->fields.count; v < p->versions.count; v++) {
    const nt_sweep *sweep = &w->stencil->sweeps.at[p->versions.at[v].sweep];
    if (sweep->record)
      NT_ADD_LINE(job, body, "  %s;", making_of(w, functions, v));
    else
      NT_ADD_LINE(job, body, sweep->update.op ? "  %s = %s;" : "  %s.push(%s);", version_name(w, v),
                  making_of(w, functions, v));
  }
  NT_EACH (const nt_members, output, p->outputs)
    add_store(w, *output, body);
  NT_ADD_LINE(job, body, "});");
}

static void declare_areas(const nt_tile_writer *w, nt_code *body) {
  nt_job *job = w->program->job;
  for (int s = 0; s < w->stencil->sweeps.count; s++) {
    const nt_sweep *sweep = &w->stencil->sweeps.at[s];
    NT_ADD_LINE(job, body, "const nm_area nm_area%d = nm_tile.%s(%s);", s, sweep->place->thin ? "boundary" : "bulk",
                sweep->place->region);
    if (nt_sweep_has_edges(sweep) && !sweep->place->thin)
      NT_ADD_LINE(job, body, "nm_tile.bulk(%s);", nt_sweep_text_of_interior(w->stencil, sweep));
  }
  nt_code_add(job, body, nt_code_constant(job, "const nm_area", "nm_own", "nm_tile.own_area(nm_tile.own)"));
}

static void declare_versions(const nt_tile_writer *w, nt_code *body) {
  nt_job *job = w->program->job;
  for (int v = 0; v < w->shape.pipeline.versions.count; v++) {
    const nt_version *version = &w->shape.pipeline.versions.at[v];
    if (version->sweep >= 0 && w->stencil->sweeps.at[version->sweep].update.op)
      NT_ADD_LINE(job, body, "%s %s = %s;", nt_sweep_part_type(&w->stencil->sweeps.at[version->sweep]),
                  version_name(w, v), nt_sweep_text_of_identity(job, &w->stencil->sweeps.at[version->sweep]));
    else if (version->field >= 0 && exists(w, version))
      NT_ADD_LINE(job, body, "nm_window<%s, %d> %s;", patch_type(w, version->field), version->depth,
                  version_name(w, v));
  }
}

static void post_totals(const nt_tile_writer *w, nt_code *body) {
  nt_job *job = w->program->job;
  for (int v = 0; v < w->shape.pipeline.versions.count; v++) {
    const nt_version *version = &w->shape.pipeline.versions.at[v];
    const nt_sweep *sweep = version->field < 0 ? &w->stencil->sweeps.at[version->sweep] : NULL;
    if (sweep && sweep->update.op)
      NT_ADD_LINE(job, body, "nm_post_part<%s>(nm_parts, %d, %s);", nt_sweep_text_of_operator(job, sweep),
                  version->step * w->stencil->totals + sweep->total, version_name(w, v));
  }
}

const char *nt_stencil_define_pass(const nt_tile_writer *w) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  nt_code *body = nt_code_block(job, false);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "nm_stencil_pass nm_pass");
  NT_PUSH(job, arguments, "nm_plan.pass(nm_number)");
  NT_ADD_LINE(job, body, "%s nm_tile(nm_pass);", w->tile);
  declare_areas(w, body);
  NT_EACH (const nt_members, input, w->shape.pipeline.inputs)
    if (nt_tile_shares_planes(&w->shape, input->at[0]))
      open_planes(w, input->at[0], body);
    else
      open_reader(w, *input, body);
  NT_EACH (const nt_members, output, w->shape.pipeline.outputs)
    open_writer(w, *output, body);
  for (int f = 0; f < stencil->fields.count; f++) {
    const nt_field *field = &stencil->fields.at[f];
    if (!nt_field_needs_copy(w, f))
      continue;
    const char *name = field->array->name, *type = field->array->type->name, *copy = nt_text_of_copy(w, field->array);
    NT_PUSH(job, parameters, nt_format(job, "const %s *nm_%s_from, %s *nm_%s_to", type, name, type, name));
    NT_PUSH(job, arguments, nt_format(job, "nm_back ? %s : %s, nm_back ? %s : %s", copy, name, name, copy));
  }
  declare_versions(w, body);
  add_iterations(w, body);
  post_totals(w, body);
  if (stencil->totals) {
    NT_PUSH(job, parameters, "nm_total_part *nm_parts");
    NT_PUSH(job, arguments, w->partials);
  }
  nt_program_pass(w->program, body, stencil->statements, NT_EXCHANGED, &parameters, &arguments);
  const char *before = nt_format(job, "static __global__ void __launch_bounds__(%d, %d)", NT_GPU_WARP * w->shape.warps,
                                 w->shape.resident);
  const char *signature = nt_format(job, "(\n    %s)", nt_join(job, parameters, ", "));
  return nt_format(job, "NM_TRY(nm_launch(nm_env, %s, nm_dim(nm_plan.blocks), nm_dim(%d), %s));",
                   nt_program_define(w->program, before, "pass", signature, body), NT_GPU_WARP * w->shape.warps,
                   nt_join(job, arguments, ", "));
}
