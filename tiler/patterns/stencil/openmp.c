// A stencil for the CPU: a table of its sweeps, for runtime/nestmark/stencil/bands.h or pipeline.h.
#include "tiler/patterns/stencil/openmp.h"

#include "tiler/patterns/stencil/pipeline.h"

static const char *slope_text(nt_job *job, const nt_slope *slope) {
  return nt_format(job, "{%s, %s}", nt_text_of_triple(job, slope->end), nt_text_of_triple(job, slope->begin));
}

static const char *halo_text(nt_job *job, const int before[NT_AXES], const int after[NT_AXES]) {
  return nt_format(job, "{%s, %s}", nt_text_of_triple(job, before), nt_text_of_triple(job, after));
}

// An nm_fusion.
static const char *define_fusion(const nt_loop_writer *w, const nt_fusion *fusion) {
  if (fusion->count == 1)
    return "{.count = 1}";
  nt_job *job = w->program->job;
  const nt_field *field = &w->stencil->fields.at[fusion->sweeps->field];
  nt_program_note(w->program, "the sweeps %s to %s share one loop", fusion->sweeps->statement->name,
                  fusion->sweeps[fusion->count - 1].statement->name);
  return nt_format(job, "nm_fusion_of(%d, %s, %d, %s, sizeof *%s, %s)", fusion->count,
                   nt_define_loops(w, "fused", nt_fusion_loops(w, fusion)), nt_fusion_history(fusion),
                   nt_field_text_of_start(w->stencil, field, field->array->name), field->array->name,
                   nt_field_text_of_pitch(w->stencil, field, NT_Z));
}

static bool reads(const nt_sweep *sweep, int field) {
  NT_EACH (const nt_tap, tap, sweep->taps)
    if (tap->field == field)
      return true;
  return false;
}

// Whether two sweeps write different elements of the same rows, over the same box, and neither reads the other's.
static bool can_join(const nt_loop_writer *w, const nt_sweep *a, const nt_sweep *b) {
  return a->field >= 0 && b->field >= 0 && a->field != b->field && w->earlier_bytes[a->field] < 0 &&
         w->earlier_bytes[b->field] < 0 &&
         nt_fields_share_rows(&w->stencil->fields.at[a->field], &w->stencil->fields.at[b->field]) &&
         a->phase == b->phase && strcmp(a->place->region, b->place->region) == 0 && !reads(a, b->field) &&
         !reads(b, a->field);
}

// How many sweeps from `first` on run as one. `positions` says how each stands to a block or a tile.
static int count_joined(const nt_loop_writer *w, int first, nt_texts positions) {
  const nt_sweep *sweeps = w->stencil->sweeps.at;
  int end = first + 1;
  for (; end < positions.count && strcmp(positions.at[first], positions.at[end]) == 0; end++)
    for (int s = first; s < end; s++)
      if (!can_join(w, &sweeps[s], &sweeps[end]))
        return end - first;
  return end - first;
}

// The first of them, with the widest margins of all.
static nt_sweep joined_sweep(const nt_stencil *stencil, int first, int count) {
  nt_sweep joined = stencil->sweeps.at[first];
  for (int s = first; s < first + count; s++) {
    const nt_sweep clear = nt_sweep_clear_of_periods(stencil, &stencil->sweeps.at[s]);
    for (int axis = 0; axis < NT_AXES; axis++)
      nt_raise(&joined.margin[axis], clear.margin[axis]);
  }
  return joined;
}

// `positions` has each sweep's slope; or its halo, if `slopes` is NULL. Returns those of the table's entries.
static nt_texts declare_sweeps(nt_loop_writer *w, const nt_slope *slopes, nt_texts positions, nt_code *code) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  nt_texts kept = {0};
  nt_define_closure(w);
  NT_ADD_LINE(job, code, "const %s nm_variables = {%s};", w->closure, nt_join(job, w->names, ", "));
  NT_ADD_LINE(job, code, "const nm_sweep nm_sweeps[] = {");
  for (int s = 0, count, next_fusion = 0; s < positions.count; s += count) {
    count = count_joined(w, s, positions);
    NT_PUSH(job, kept, positions.at[s]);
    const nt_sweep sweep = joined_sweep(stencil, s, count);
    const nt_sweep_loops loops = nt_define_sweep_loops(w, &stencil->sweeps.at[s], count, nt_sweep_has_edges(&sweep));
    const char *entry = nt_format(job, "%s, %s, .phase = %d", loops.interior, sweep.place->region, sweep.phase);
    if (nt_sweep_has_edges(&sweep))
      entry = nt_format(job, "%s, .run_edge = %s, .interior = %s", entry, loops.edge,
                        nt_sweep_text_of_interior(stencil, &sweep));
    if (slopes)
      entry = nt_format(job, "%s, .slope = %s", entry, positions.at[s]);
    if (slopes && s == next_fusion) {
      const nt_fusion fusion = nt_fusion_from(stencil, slopes, s);
      entry = nt_format(job, "%s, .fusion = %s", entry, define_fusion(w, &fusion));
      next_fusion += fusion.count + count - 1;
    }
    NT_ADD_LINE(job, code, "  {%s},", entry);
  }
  NT_ADD_LINE(job, code, "};");
  return kept;
}

static int point_bytes_of(const nt_stencil *stencil) {
  int bytes = 0;
  NT_EACH (const nt_field, field, stencil->fields)
    bytes += field->written || field->loaded ? field->array->type->bytes : 0;
  return bytes ? bytes : 1;
}

static bool has_halo(const nt_pipeline *pipeline, int field) {
  NT_EACH (const nt_version, version, pipeline->versions)
    if (version->field == field && nt_version_has_halo(version))
      return true;
  return false;
}

// Gives a buffer to each local field and, with a pipeline, to each that tiles overlap in writing. Returns their bytes.
static int assign_buffers(nt_loop_writer *w, const nt_pipeline *pipeline) {
  const nt_stencil *stencil = w->stencil;
  int bytes = 0;
  w->earlier_bytes = nt_allocate(stencil->job, stencil->fields.count * sizeof(int));
  for (int f = 0; f < stencil->fields.count; f++) {
    const nt_field *field = &stencil->fields.at[f];
    const bool buffered = field->written && (field->local || (pipeline && has_halo(pipeline, f)));
    w->earlier_bytes[f] = buffered ? bytes : -1;
    bytes += buffered ? field->array->type->bytes : 0;
  }
  return bytes;
}

// Defines the structure of the totals, and returns the scratch memory for them; NULL if there are none.
static const char *define_totals(nt_loop_writer *w) {
  nt_program *program = w->program;
  nt_job *job = program->job;
  if (!w->stencil->totals)
    return NULL;
  nt_texts members = {0};
  for (int t = 0; t < w->stencil->totals; t++)
    NT_PUSH(job, members, nt_format(job, "%s total%d", nt_sweep_part_type(nt_sweep_of_total(w->stencil, t)), t));
  const char *name = nt_format(job, "%s_totals%d", program->prefix, program->definitions.count);
  NT_PUSH(job, program->definitions,
          (nt_definition){name, "struct", nt_format(job, " {\n  %s;\n};", nt_join(job, members, ";\n  "))});
  w->totals = nt_format(job, "struct %s", name);
  return nt_program_add_scratch(program, "totals", w->totals, "(int64_t)nm_threads(nm_env) * NM_STEPS_WITH_TOTALS");
}

static const char *totals_members(nt_job *job, const char *parts) {
  return parts ? nt_format(job, ", .totals = (char *)%s, .totals_bytes = sizeof *%s", parts, parts) : "";
}

static nt_code *loop_to(nt_job *job, const char *name, const char *limit, nt_code *body) {
  return nt_code_for(job, (nt_code){.type = "int64_t", .name = name, .first = "0", .limit = limit, .step = 1}, body);
}

// `run` makes `count` steps from `first` on. The scalar statements of those follow.
static nt_code *with_scalar_statements(const nt_loop_writer *w, const char *parts, const char *run, const char *first,
                                       const char *count) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  nt_code *code = nt_code_block(job, true), *step = nt_code_block(job, true);
  const char *part = nt_format(job, "%s[nm_thread * NM_STEPS_WITH_TOTALS + nm_done]", parts ? parts : "");
  nt_texts identities = {0}, totals = {0};
  nt_code_add(job, step, nt_code_constant(job, "const int64_t", stencil->time, nt_format(job, "%s + nm_done", first)));
  for (int t = 0; t < stencil->totals; t++) {
    const nt_sweep *sweep = nt_sweep_of_total(stencil, t);
    NT_PUSH(job, identities, nt_sweep_text_of_identity(job, sweep));
    NT_PUSH(job, totals, nt_format(job, "nm_total%d", t));
    NT_ADD_LINE(job, step, "%s %s = %s;", nt_sweep_part_type(sweep), totals.at[t], identities.at[t]);
    const char *combined = nt_sweep_text_of_combined(job, sweep, totals.at[t], nt_format(job, "%s.total%d", part, t));
    nt_code_add(job, step,
                loop_to(job, "nm_thread", "nm_threads(nm_env)",
                        nt_code_line(job, nt_format(job, "%s = %s;", totals.at[t], combined))));
  }
  nt_code_add(job, step, nt_stencil_scalar_code(w->program, stencil, totals));
  if (parts) {
    nt_code *start =
        nt_code_line(job, nt_format(job, "%s = (%s){%s};", part, w->totals, nt_join(job, identities, ", ")));
    nt_code_add(job, code, loop_to(job, "nm_thread", "nm_threads(nm_env)", loop_to(job, "nm_done", count, start)));
  }
  nt_code_add(job, code, nt_code_line(job, run));
  if (stencil->scalar_statements.count)
    nt_code_add(job, code, loop_to(job, "nm_done", count, step));
  return code;
}

// Each buffer has all the points that are written or read.
static const char *whole_buffers(nt_loop_writer *w) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  const int bytes = assign_buffers(w, NULL);
  if (!bytes)
    return "";
  const char *box = nt_stencil_text_of_swept(stencil);
  NT_EACH (const nt_field, field, stencil->fields)
    if (field->local && field->written && !field->is_scalar)
      box = nt_text_of_union(job, box, nt_field_text_of_whole(stencil, field));
  const char *length = nt_format(job, "nm_times(nm_buffers_over(%s, NULL).length, %d)", box, bytes);
  return nt_format(job, ", .buffers = nm_buffers_over(%s, %s)", box,
                   nt_program_add_scratch(w->program, "buffers", "char", length));
}

static nt_code *in_bands(nt_loop_writer *w) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  nt_program_note(w->program, "%s in place, in sliding blocks that fit the caches",
                  stencil->iterated ? "several steps at a time run" : "it runs");
  nt_program_include(w->program, "stencil/bands.h");
  const char *buffers = whole_buffers(w), *parts = define_totals(w), *const *period = stencil->period;
  const nt_slope *slopes = nt_stencil_slopes(stencil);
  nt_code *code = nt_code_block(job, false);
  nt_texts positions = {0};
  for (int s = 0; s < stencil->sweeps.count; s++)
    NT_PUSH(job, positions, slope_text(job, &slopes[s]));
  const int entries = declare_sweeps(w, slopes, positions, code).count;
  NT_ADD_LINE(job, code, "const nm_stencil nm_step = {&nm_variables, nm_sweeps, %d, %d, %s, {%s, %s, %s},", entries,
              point_bytes_of(stencil), slope_text(job, &slopes[stencil->sweeps.count]),
              period[NT_Z] ? period[NT_Z] : "0", period[NT_Y] ? period[NT_Y] : "0", period[NT_X] ? period[NT_X] : "0");
  NT_ADD_LINE(job, code, "    %s, %s, .last_phases = %s%s%s};", stencil->first_step, stencil->end_step,
              stencil->phases > 1 ? stencil->last_phases : "1", buffers, totals_members(job, parts));
  NT_ADD_LINE(job, code, "const nm_bands nm_plan = nm_plan_bands(nm_env, &nm_step);");
  if (!stencil->scalar_statements.count) {
    NT_ADD_LINE(job, code, "nm_run_bands(&nm_step, &nm_plan, nm_step.first_step, nm_step.end_step);");
    return code;
  }
  const nt_code bands = {
      .text = "int64_t nm_first = nm_step.first_step; nm_first < nm_step.end_step; nm_first += nm_plan.height"};
  nt_code *band = with_scalar_statements(w, parts, "nm_run_bands(&nm_step, &nm_plan, nm_first, nm_first + 1);",
                                         "nm_first", "nm_min(nm_plan.height, nm_step.end_step - nm_first)");
  nt_code_add(job, code, nt_code_for(job, bands, band));
  return code;
}

// Returns their number.
static int declare_staged(const nt_loop_writer *w, nt_code *code) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  nt_texts entries = {0};
  for (int f = 0; f < stencil->fields.count; f++) {
    const nt_field *field = &stencil->fields.at[f];
    if (w->earlier_bytes[f] < 0 || field->local)
      continue;
    const char *written = nt_only_writer(stencil, f)->place->region;
    NT_PUSH(job, entries,
            nt_format(job, "{%s, {%s, %s, %d}, %d, %d, %s, %s}",
                      nt_field_text_of_start(stencil, field, field->array->name),
                      nt_field_text_of_pitch(stencil, field, NT_Z), nt_field_text_of_pitch(stencil, field, NT_Y),
                      nt_field_stride(field), field->array->type->bytes, w->earlier_bytes[f],
                      field->loaded ? nt_field_text_of_whole(stencil, field) : written, written));
  }
  if (entries.count)
    NT_ADD_LINE(job, code, "const nm_staged_field nm_staged[] = {");
  NT_EACH (const char *const, entry, entries)
    NT_ADD_LINE(job, code, "  %s,", *entry);
  if (entries.count)
    NT_ADD_LINE(job, code, "};");
  return entries.count;
}

static nt_code *in_tiles(nt_loop_writer *w, const nt_pipeline *pipeline) {
  const nt_stencil *stencil = w->stencil;
  nt_job *job = stencil->job;
  nt_program_note(w->program, "it runs in overlapped tiles that fit the caches");
  nt_program_include(w->program, "stencil/pipeline.h");
  const int bytes = assign_buffers(w, pipeline);
  const char *parts = define_totals(w);
  const char *tiling =
      nt_format(job, "nm_tiling_of(nm_env, %s, (nm_halo)%s, %d, %d)", nt_stencil_text_of_swept(stencil),
                halo_text(job, pipeline->before, pipeline->after), point_bytes_of(stencil), bytes);
  nt_code *code = nt_code_block(job, false);
  nt_texts halos = {0};
  NT_EACH (const nt_version, version, pipeline->versions)
    if (version->sweep >= 0)
      NT_PUSH(job, halos, halo_text(job, version->before, version->after));
  halos = declare_sweeps(w, NULL, halos, code);
  NT_ADD_LINE(job, code, "const nm_halo nm_halos[] = {%s};", nt_join(job, halos, ", "));
  const int staged = declare_staged(w, code);
  const char *buffers =
      bytes ? nt_program_add_scratch(w->program, "buffers", "char", nt_format(job, "nm_tiling_bytes(%s)", tiling))
            : "NULL";
  NT_ADD_LINE(job, code,
              "const nm_pipeline nm_stages = {&nm_variables, nm_sweeps, nm_halos, %d, %s, %d, .buffers = %s%s};",
              halos.count, staged ? "nm_staged" : "NULL", staged, buffers, totals_members(job, parts));
  nt_code_add(job, code,
              with_scalar_statements(w, parts, nt_format(job, "nm_run_pipeline(&nm_stages, %s);", tiling), "0", "1"));
  return code;
}

// Tiles that overlap cannot update a field in place, nor fill a buffer from an array whose last row may be short.
static bool tiles_can_overlap(const nt_stencil *stencil, const nt_pipeline *pipeline) {
  for (int f = 0; f < stencil->fields.count; f++) {
    const nt_field *field = &stencil->fields.at[f];
    if (field->written && !field->local && has_halo(pipeline, f) &&
        (field->carried || !nt_only_writer(stencil, f) || (field->loaded && field->array->is_flat)))
      return false;
  }
  return !stencil->iterated && !nt_stencil_is_periodic(stencil);
}

nt_code *nt_stencil_for_openmp(nt_program *program, const nt_stencil *stencil) {
  nt_loop_writer w = {program, .stencil = stencil};
  nt_pipeline pipeline = {.steps = 1};
  nt_pipeline_build(stencil, &pipeline);
  return tiles_can_overlap(stencil, &pipeline) ? in_tiles(&w, &pipeline) : in_bands(&w);
}
