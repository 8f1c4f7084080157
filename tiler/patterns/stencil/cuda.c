// A stencil for the GPU: a function for each sweep, a kernel that runs the pipeline, and a loop over passes.
// runtime/nestmark/stencil/ holds what they are made of.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/stencil/pipeline.h"
#include "tiler/schedule/schedules.h"

#include <stdlib.h>

typedef struct writing {
  nt_program *program;
  const nt_stencil *stencil;
  nt_tile_shape shape;
  const char *tile;                     // its type
  const char *sweeps[NT_MAX_SWEEPS];    // the names of their functions
  const char *arguments[NT_MAX_SWEEPS]; // what each takes of the source's variables
} writing;

static const char *slice_name(const nt_stencil *stencil, int field, int layer) {
  const char *name = stencil->fields.at[field].array->name;
  return layer ? nt_format(stencil->job, "nm_%s_%s%d", name, layer < 0 ? "behind" : "ahead", abs(layer))
               : nt_format(stencil->job, "nm_%s_level", name);
}

// Whether all of a sweep's instances in one layer read the same element.
static bool is_uniform(const nt_stencil *stencil, const nt_tap *tap) {
  isl_multi_aff *element = nt_only_piece(stencil->job, tap->element);
  if (!element)
    return false;
  for (nt_grid_axis axis = NT_Y; axis < NT_AXES; axis++) {
    const char *name = stencil->counter[axis];
    const int parameter = name ? isl_multi_aff_find_dim_by_name(element, isl_dim_param, name) : -1;
    if (parameter >= 0 && isl_multi_aff_involves_dims(element, isl_dim_param, parameter, 1) != isl_bool_false)
      return false;
  }
  isl_set *readers = nt_keep(stencil->job, isl_map_domain(isl_map_copy(tap->access->relation)));
  return isl_set_is_equal(readers, tap->access->statement->domain) == isl_bool_true;
}

// A value is computed for every cell and kept only inside the region, so a read from memory needs a guard.
static const char *tap_text(const nt_sweep_writer *writer, const nt_tap *tap) {
  const nt_stencil *stencil = writer->stencil;
  nt_job *job = stencil->job;
  if (tap->field >= 0)
    return nt_format(job, "%s_wide(%s, %s)", slice_name(stencil, tap->field, tap->offset[NT_Z]),
                     nt_text_moved(job, "nm_y", tap->offset[NT_Y]), nt_text_moved(job, "nm_x", tap->offset[NT_X]));
  const char *element = nt_stencil_text_of_element(writer->program, stencil, writer->sweep, tap);
  return nt_format(job, "(%s ? %s : 0)", is_uniform(stencil, tap) ? "nm_cells" : "nm_inside", element);
}

static nt_code *cell_loops(const writing *w, const nt_sweep *sweep) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  nt_code *code = nt_code_block(job, true);
  if (stencil->counter[NT_Y])
    nt_code_add(job, code, nt_code_constant(job, "const int64_t", stencil->counter[NT_Y], "nm_tile.y + nm_y"));
  nt_code_add(job, code, nt_code_constant(job, "const int64_t", stencil->counter[NT_X], "nm_tile.x + nm_x"));
  nt_code_add(job, code, nt_code_constant(job, "const bool", "nm_inside", "nm_tile.has(nm_cells, nm_y, nm_x)"));
  const char *value = nt_stencil_text_of_value(&(nt_sweep_writer){w->program, stencil, sweep, tap_text});
  NT_ADD_LINE(job, code, "nm_result.set_if(nm_inside, nm_y, nm_x, %s);", value);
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

static const char *patch_type(const writing *w, int field) {
  return nt_format(w->program->job, "%s::patch<%s>", w->tile, w->stencil->fields.at[field].array->type->name);
}

static void define_sweep(writing *w, int number) {
  const nt_sweep *sweep = &w->stencil->sweeps.at[number];
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  nt_code *body = nt_code_block(job, false);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters,
          nt_format(job, "%s &nm_tile, unsigned nm_cells, [[maybe_unused]] int nm_step, [[maybe_unused]] int nm_layer",
                    w->tile));
  NT_PUSH(job, parameters, nt_format(job, "%s nm_result", patch_type(w, sweep->field)));
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", stencil->time, "nm_tile.first_step + nm_step"));
  if (stencil->counter[NT_Z])
    nt_code_add(job, body, nt_code_constant(job, "const int64_t", stencil->counter[NT_Z], "nm_tile.z + nm_layer"));
  const nt_slices slices = nt_slices_of(job, sweep);
  NT_EACH (const nt_slice, s, slices) {
    const char *name = slice_name(stencil, s->field, s->layer);
    NT_PUSH(job, parameters, nt_format(job, "%s %s", patch_type(w, s->field), name));
    NT_ADD_LINE(job, body, "const auto %s_wide = nm_tile.widen<%d, %d, %d, %d, %s>(%s);", name, s->before[NT_Y],
                s->after[NT_Y], s->before[NT_X], s->after[NT_X], s->corners ? "true" : "false", name);
  }
  nt_code_add(job, body, cell_loops(w, sweep));
  NT_ADD_LINE(job, body, "return nm_result;");
  NT_PUSH(job, arguments, "");
  nt_program_pass(w->program, body, (nt_statements){0}, NT_READ, &parameters, &arguments);
  w->arguments[number] = nt_join(job, arguments, ", ");
  w->sweeps[number] =
      nt_program_define(w->program, nt_format(job, "static __device__ inline %s", patch_type(w, sweep->field)), "sweep",
                        nt_format(job, "(\n    %s)", nt_join(job, parameters, ",\n    ")), body);
}

static const char *whole_of(const nt_stencil *stencil, const nt_variable *array) {
  nt_texts begins = {0}, ends = {0};
  for (int d = 0; d < stencil->rank; d++) {
    NT_PUSH(stencil->job, begins, "0");
    NT_PUSH(stencil->job, ends, nt_text_of_extent(stencil->job, array, d));
  }
  return nt_stencil_text_of_region(stencil, NULL, begins, ends);
}

static const char *version_name(const writing *w, int v) {
  return nt_format(w->program->job, "nm_%s_v%d",
                   w->stencil->fields.at[w->shape.pipeline.versions.at[v].field].array->name, v);
}

static bool is_carried(const nt_field *field) {
  return field->written && !field->transient;
}

// A transient field need not be read where a sweep writes it.
static void open_field(const writing *w, int f, nt_code *body) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  const nt_field *field = &stencil->fields.at[f];
  const char *name = field->array->name, *type = field->array->type->name, *whole = whole_of(stencil, field->array);
  const char *skipped = "";
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    if (field->transient && sweep->field == f && !nt_sweep_is_thin(stencil, sweep))
      skipped = nt_format(job, ", nm_tile.bulk<true>(%s)", sweep->region);
  NT_ADD_LINE(job, body, "const nm_reader<%d, %s, %s> nm_%s_in(nm_tile, %s, %s, %d%s);", f, w->tile, type, name,
              is_carried(field) ? nt_format(job, "nm_%s_from", name) : name, whole,
              w->shape.pipeline.versions.at[f].lag, skipped);
  if (field->written)
    NT_ADD_LINE(job, body, "const nm_writer<%s, %s> nm_%s_out(nm_tile, %s, %s);", w->tile, type, name,
                is_carried(field) ? nt_format(job, "nm_%s_to", name) : name, whole);
}

static const char *layer_of(const writing *w, const nt_version *user, int field, int layer) {
  const int source = user->sources[field];
  return nt_format(w->program->job, "%s[%d]", version_name(w, source),
                   user->lag - layer - w->shape.pipeline.versions.at[source].lag);
}

static const char *making_of(const writing *w, const nt_version *version) {
  nt_job *job = w->program->job;
  if (version->sweep < 0)
    return nt_format(job, "nm_%s_in.next(nm_iteration, nm_inner)", w->stencil->fields.at[version->field].array->name);
  const char *layer = nt_text_moved(job, "nm_iteration", -version->lag);
  nt_texts layers = {0};
  NT_PUSH(job, layers, layer_of(w, version, version->field, 0));
  const nt_slices slices = nt_slices_of(job, &w->stencil->sweeps.at[version->sweep]);
  for (int i = 0; i < slices.count; i++)
    NT_PUSH(job, layers, layer_of(w, version, slices.at[i].field, slices.at[i].layer));
  return nt_format(job, "%s(nm_tile, nm_area%d.cells(%s, nm_inner, nm_pass.steps > %d), %d, %s, %s%s)",
                   w->sweeps[version->sweep], version->sweep, layer, version->step, version->step, layer,
                   nt_join(job, layers, ", "), w->arguments[version->sweep]);
}

// A transient field is a result only of the last pass.
static void add_iterations(const writing *w, nt_code *body) {
  nt_job *job = w->program->job;
  const nt_pipeline *p = &w->shape.pipeline;
  NT_ADD_LINE(job, body, "nm_tile.stream<%d>([&](int nm_iteration, auto nm_inner) {", w->shape.group);
  for (int v = 0; v < p->versions.count; v++)
    NT_ADD_LINE(job, body, "  %s.push(%s);", version_name(w, v), making_of(w, &p->versions.at[v]));
  for (int f = 0; f < w->stencil->fields.count; f++) {
    const nt_field *field = &w->stencil->fields.at[f];
    if (field->written)
      NT_ADD_LINE(job, body, "  nm_%s_out.put(%s, %s[0]%s);", field->array->name,
                  nt_text_moved(job, "nm_iteration", -p->versions.at[p->results[f]].lag),
                  version_name(w, p->results[f]), field->transient ? ", nm_pass.last" : "");
  }
  NT_ADD_LINE(job, body, "});");
}

// Returns the statement that launches it.
static const char *define_kernel(const writing *w) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  const nt_pipeline *p = &w->shape.pipeline;
  nt_code *body = nt_code_block(job, false);
  nt_texts parameters = {0}, arguments = {0};
  nt_statements transients = {0};
  NT_ADD_LINE(job, body, "%s nm_tile(nm_pass);", w->tile);
  for (int s = 0; s < stencil->sweeps.count; s++) {
    const nt_sweep *sweep = &stencil->sweeps.at[s];
    NT_ADD_LINE(job, body, "const nm_area nm_area%d = nm_tile.%s(%s);", s,
                nt_sweep_is_thin(stencil, sweep) ? "rim" : "bulk", sweep->region);
    if (stencil->fields.at[sweep->field].transient)
      NT_PUSH(job, transients, (nt_statement *)sweep->statement);
  }
  for (int f = 0; f < stencil->fields.count; f++) {
    const char *name = stencil->fields.at[f].array->name, *type = stencil->fields.at[f].array->type->name;
    open_field(w, f, body);
    if (!is_carried(&stencil->fields.at[f]))
      continue;
    NT_PUSH(job, parameters,
            nt_format(job, "const %s *__restrict__ nm_%s_from, %s *__restrict__ nm_%s_to", type, name, type, name));
    NT_PUSH(job, arguments,
            nt_format(job, "nm_back ? nm_%s_copy : %s, nm_back ? %s : nm_%s_copy", name, name, name, name));
  }
  for (int v = 0; v < p->versions.count; v++)
    NT_ADD_LINE(job, body, "nm_window<%s, %d> %s;", patch_type(w, p->versions.at[v].field), p->versions.at[v].depth,
                version_name(w, v));
  add_iterations(w, body);
  nt_program_pass(w->program, body, transients, NT_WRITTEN, &parameters, &arguments);
  const char *before = nt_format(job, "static __global__ void __launch_bounds__(%d, %d)", NT_GPU_WARP * w->shape.warps,
                                 NT_RESIDENT_WARPS / w->shape.warps);
  const char *signature = nt_format(job, "(\n    nm_stencil_pass nm_pass, %s)", nt_join(job, parameters, ", "));
  return nt_format(job,
                   "NM_TRY(nm_launch(nm_env, %s, nm_dim(nm_plan.blocks), nm_dim(%d), nm_plan.pass(nm_number), %s));",
                   nt_program_define(w->program, before, "pass", signature, body), NT_GPU_WARP * w->shape.warps,
                   nt_join(job, arguments, ", "));
}

static const char *define_tile(const writing *w) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  const char *name = nt_format(job, "%s_tile", program->prefix);
  const char *type = nt_format(job, " = nm_stencil_tile<%d, %d, %d, %d, %d>;", w->shape.warps, w->shape.cells[NT_Y],
                               w->shape.cells[NT_X], w->shape.pipeline.shared_rows, w->shape.ahead);
  NT_PUSH(job, program->definitions, (nt_definition){name, "using", type});
  return name;
}

static const char *union_of(nt_job *job, const char *so_far, const char *region) {
  return !so_far                  ? region
         : strstr(so_far, region) ? so_far
                                  : nt_format(job, "nm_region_around(%s, %s)", so_far, region);
}

static nt_code *plan_passes(const writing *w) {
  nt_job *job = w->program->job;
  const nt_stencil *stencil = w->stencil;
  const nt_pipeline *p = &w->shape.pipeline;
  const char *whole = NULL, *swept = NULL;
  for (int f = 0; f < stencil->fields.count; f++)
    whole = union_of(job, whole, whole_of(stencil, stencil->fields.at[f].array));
  for (int s = 0; s < stencil->sweeps.count; s++)
    swept = union_of(job, swept, stencil->sweeps.at[s].region);
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code,
              "const nm_stencil_pipeline nm_pipeline = {/* steps */ %d, /* iteration cost */ %d, /* lag */ %d, /* "
              "resident */ %d, "
              "/* width */ {1, %d, %d}, /* overlap */ {%d, %d, %d}, {%d, %d, %d}};",
              p->steps, (int)w->shape.edge_iteration_cost, p->lag, NT_RESIDENT_WARPS / w->shape.warps,
              w->shape.warps * w->shape.cells[NT_Y], NT_GPU_WARP * w->shape.cells[NT_X], p->before[NT_Z],
              p->before[NT_Y], p->before[NT_X], p->after[NT_Z], p->after[NT_Y], p->after[NT_X]);
  NT_ADD_LINE(job, code, "const nm_region nm_whole = %s;", whole);
  NT_ADD_LINE(job, code, "const nm_region nm_swept = %s;", swept);
  NT_ADD_LINE(job, code, "const nm_stencil_plan nm_plan(nm_env, nm_pipeline, nm_whole, %s, %s);", stencil->first_step,
              stencil->end_step);
  return code;
}

static nt_code *run_passes(const writing *w) {
  nt_job *job = w->program->job;
  nt_code *code = nt_code_block(job, false), *pass = nt_code_block(job, true);
  for (int f = 0; f < w->stencil->fields.count; f++) {
    const nt_variable *array = w->stencil->fields.at[f].array;
    if (!is_carried(&w->stencil->fields.at[f]))
      continue;
    const nt_scratch copy = {nt_format(job, "nm_%s_copy", array->name), array->type->name,
                             nt_text_of_length(job, array)};
    NT_PUSH(job, w->program->scratch, copy);
    NT_ADD_LINE(job, code, "NM_TRY(nm_plan.prepare(nm_env, %s, %s, %s));", copy.name, array->name, copy.length);
  }
  nt_code_add(job, pass, nt_code_constant(job, "const bool", "nm_back", "nm_plan.reads_copies(nm_number)"));
  nt_code_add(job, pass, nt_code_line(job, define_kernel(w)));
  const nt_code passes = {.type = "int64_t", .name = "nm_number", .first = "0", .limit = "nm_plan.passes", .step = 1};
  nt_code_add(job, code, nt_code_for(job, passes, pass));
  return code;
}

// Cells that overlap a neighbour's hold nonsense, which must not decide whether memory is read.
static bool reads_by_chance(const nt_stencil *stencil) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    for (int i = 0; i < sweep->taps.count; i++)
      if (sweep->taps.at[i].field < 0 && !sweep->taps.at[i].access->is_certain)
        return true;
  return false;
}

nt_code *nt_stencil_for_cuda(nt_program *program, const nt_stencil *stencil) {
  nt_job *job = program->job;
  writing w = {program, stencil, .shape = nt_choose_tile_shape(stencil)};
  const nt_pipeline *p = &w.shape.pipeline;
  nt_code *plain = nt_classic_code(program, stencil->statements, NT_PLAIN);
  if (!p->steps || reads_by_chance(stencil)) {
    nt_program_note(program, "each sweep is a launch, since %s",
                    p->steps ? "data decide whether a table is read" : "the registers cannot hold a step");
    return plain;
  }
  nt_program_note(program, "a pass over memory runs up to %d step%s, in overlapped tiles of %d x %d points", p->steps,
                  p->steps == 1 ? "" : "s", w.shape.warps * w.shape.cells[NT_Y], NT_GPU_WARP * w.shape.cells[NT_X]);
  NT_PUSH(job, program->headers, "stencil/fields.cuh");
  w.tile = define_tile(&w);
  for (int s = 0; s < stencil->sweeps.count; s++)
    define_sweep(&w, s);
  nt_code *code = plan_passes(&w);
  const nt_plain_cost rival = nt_stencil_plain_cost(stencil);
  const char *pays = nt_format(job, "nm_plan.beats_plain(nm_swept, %d, %d)", rival.launches, rival.point_bytes);
  nt_code_add(job, code, nt_code_if(job, pays, run_passes(&w), plain));
  return code;
}
