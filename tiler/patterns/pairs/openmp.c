// A general contraction as blocks of micro-kernels, on runtime/nestmark/pairs/openmp.h.
#include "tiler/patterns/pairs/writer.h"

static const char *const in_block = "[nm_r][nm_c]", *const in_kernel = "[nm_top + nm_r][nm_left + nm_c]";

// The block's copy of what the points hold.
static const char *buffer_name(const nt_pairs_writer *w, const nt_element *held) {
  return nt_format(w->job, "nm_held%d", (int)(held - w->p->held.at));
}

static const char *kernel_rows(const nt_pairs_writer *w) {
  return nt_format(w->job, "NM_PAIRS_KERNEL_ROWS / %d", w->p->held.count > 3 ? 6 : w->p->held.count);
}

static const char *kernel_columns(const nt_pairs_writer *w) {
  int bytes = 4;
  NT_EACH (const nt_element, held, w->p->held)
    nt_raise(&bytes, nt_element_variable(held)->type->bytes);
  return nt_format(w->job, "2 * NM_VECTOR_BYTES / %d", bytes);
}

static nt_code *each_lane(const nt_pairs_writer *w, nt_code *code, const char *clauses) {
  nt_job *job = w->job;
  code = nt_pairs_at(w, NT_COLUMN, "nm_at.columns.begin + nm_left + nm_c", code);
  code = nt_counted_loop(job, "nm_c", "nm_width", nt_format(job, "omp simd%s", clauses), code);
  code = nt_pairs_at(w, NT_ROW, "nm_at.rows.begin + nm_top + nm_r", code);
  return nt_counted_loop(job, "nm_r", "nm_height", "GCC unroll 16", code);
}

// The steps would widen narrow integers again for every point.
static const nt_type *staged_type(const nt_element *operand) {
  const nt_type *own = nt_element_variable(operand)->type, *wide = nt_type_named("int");
  return own->bytes < wide->bytes ? wide : own;
}

// A load or a store under a condition would keep the points out of registers. So all operands are loaded first, and a
// step that the mask leaves out is computed and then undone.
static nt_code *step_code(const nt_pairs_writer *w, nt_accesses running, const nt_element *mask) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *undoing = nt_code_block(job, false);
  NT_EACH (const nt_element, operand, w->p->operands) {
    const char *name = nt_element_name(w, operand), *type = nt_format(job, "const %s", staged_type(operand)->name);
    const char *subscript = operand->side == NT_ROW ? "[nm_top + nm_r][nm_k]" : "[nm_k][nm_left + nm_c]";
    nt_code_add(job, code,
                nt_code_constant(job, type, nt_format(job, "nm_%s", name), nt_format(job, "%s%s", name, subscript)));
  }
  for (int h = 0; mask && h < w->p->held.count; h++) {
    const nt_element *held = &w->p->held.at[h];
    const char *own = nt_format(job, "%s%s", nt_element_name(w, held), in_block);
    NT_ADD_LINE(job, code, "const %s nm_before%d = %s;", nt_element_variable(held)->type->name, h, own);
    NT_ADD_LINE(job, undoing, "%s = nm_%s ? %s : nm_before%d;", own, nt_element_name(w, mask), own, h);
  }
  const nt_pairs_subscripts at = {in_block, {[NT_ROW] = "", [NT_COLUMN] = ""}, .operand_prefix = "nm_"};
  nt_code_add(job, code, nt_pairs_step(w, at, running));
  nt_code_add(job, code, undoing);
  return code;
}

static nt_code *steps_code(const nt_pairs_writer *w, nt_accesses running, const nt_element *mask) {
  nt_code *step = nt_pairs_at(w, NT_DEPTH, "nm_depth.begin + nm_k", each_lane(w, step_code(w, running, mask), ""));
  return nt_counted_loop(w->job, "nm_k", "nm_steps", NULL, step);
}

// Its reads, if the steps only ever pass it through fmin or fmax: it then becomes no NaN unless it starts as one.
static nt_accesses running_extreme(const nt_pairs_writer *w, const nt_element *held) {
  nt_accesses running = {0};
  NT_EACH (nt_statement *const, statement, w->p->step) {
    if (!nt_accesses_hold(held->accesses, (*statement)->write))
      continue;
    const nt_update update = nt_update_of(w->job, *statement, (*statement)->write);
    if (!update.replaces_nan || (*statement)->value->kind != NT_CALL)
      return (nt_accesses){0};
    NT_PUSH(w->job, running, update.running.at[0]);
  }
  return running;
}

// Keeps a few rows and vectors of points in registers for a slab of the depth.
static nt_code *micro_kernel(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *loads = nt_code_block(job, false), *stores = nt_code_block(job, false);
  nt_code *tests = nt_code_block(job, false);
  nt_accesses running = {0};
  NT_EACH (const nt_element, held, w->p->held) {
    const char *name = nt_element_name(w, held);
    NT_ADD_LINE(job, code, "%s %s[nm_height][nm_width];", nt_element_variable(held)->type->name, name);
    NT_ADD_LINE(job, loads, "%s%s = %s%s;", name, in_block, buffer_name(w, held), in_kernel);
    NT_ADD_LINE(job, stores, "%s%s = %s%s;", buffer_name(w, held), in_kernel, name, in_block);
    const nt_accesses own = running_extreme(w, held);
    NT_EACH (nt_access *const, access, own)
      NT_PUSH(job, running, *access);
    if (own.count)
      NT_ADD_LINE(job, tests, "nm_has_nan |= %s%s != %s%s;", buffer_name(w, held), in_kernel, buffer_name(w, held),
                  in_kernel);
  }
  nt_code_add(job, code, each_lane(w, loads, ""));
  const nt_element *mask = nt_mask_of(w->p);
  nt_code *variants[2];
  for (int fast = 0; fast < 2; fast++) {
    variants[fast] = nt_code_block(job, true);
    nt_code_add(job, variants[fast], code);
    nt_code_add(job, variants[fast], fast ? steps_code(w, running, NULL) : steps_code(w, (nt_accesses){0}, mask));
    nt_code_add(job, variants[fast], each_lane(w, stores, ""));
  }
  nt_code *choice = nt_code_block(job, false);
  nt_texts obstacles = {0};
  if (running.count) {
    NT_ADD_LINE(job, choice, "int nm_has_nan = 0;");
    nt_code_add(job, choice, each_lane(w, tests, " reduction(| : nm_has_nan)"));
    NT_PUSH(job, obstacles, "nm_has_nan");
  }
  if (mask)
    NT_PUSH(job, obstacles,
            mask->side == NT_ROW ? "nm_any_at(nm_skips + nm_top, nm_height, 1)"
                                 : "nm_any_at(nm_skips + nm_left, nm_width, 1)");
  nt_code_add(job, choice,
              obstacles.count ? nt_code_if(job, nt_join(job, obstacles, " || "), variants[0], variants[1])
                              : variants[1]);
  return choice;
}

static nt_code *stepped_loop(nt_job *job, const char *name, const char *limit, const char *step, nt_code *body) {
  return nt_code_for(
      job, (nt_code){.text = nt_format(job, "int64_t %s = 0; %s < %s; %s += %s", name, name, limit, name, step)}, body);
}

// Counts `index` through some of a role's iterations, from number `first`. It goes in runs in which only the last
// counter changes, so that vectors can take them and no iteration divides.
static nt_code *in_runs(const nt_pairs_writer *w, nt_loop_role role, const char *index, const char *first,
                        const char *count, const char *pragma, nt_code *code) {
  nt_job *job = w->job;
  const nt_grid *grid = &w->grid[role];
  if (grid->sides.count < 2)
    return nt_counted_loop(job, index, count, pragma,
                           nt_pairs_at(w, role, nt_format(job, "%s + %s", first, index), code));
  const nt_side *last = &grid->sides.at[grid->sides.count - 1];
  nt_code *run = nt_code_block(job, false), *point = nt_code_block(job, false);
  nt_code_add(job, point,
              nt_code_constant(job, "const int64_t", last->name,
                               nt_side_counter(job, last, nt_format(job, "(nm_run.offset + %s)", index))));
  nt_code_add(job, point, code);
  nt_code_add(job, run, nt_grid_counters(job, grid, grid->sides.count - 1, "nm_run.line"));
  const nt_code points = {
      .type = "int", .name = index, .first = "nm_run.begin", .limit = "nm_run.end", .step = 1, .pragma = pragma};
  nt_code_add(job, run, nt_code_for(job, points, point));
  const char *head =
      nt_format(job, "nm_pairs_run nm_run = nm_first_run(%s, %s, %s); nm_run.begin < %s; nm_next_run(&nm_run, %s, %s)",
                first, count, last->count, count, count, last->count);
  return nt_code_for(job, (nt_code){.text = head}, run);
}

static const char *padded_lines(const nt_pairs_writer *w, const nt_element *operand) {
  const char *unit = operand->side == NT_ROW ? "nm_height" : "nm_width";
  return nt_format(w->job, "nm_ceil_div(%s, %s) * %s", operand->side == NT_ROW ? "nm_rows" : "nm_columns", unit, unit);
}

static nt_code *compute_code(const nt_pairs_writer *w, const nt_element *operand) {
  nt_job *job = w->job;
  const char *name = nt_element_name(w, operand);
  if (operand->side == NT_ROW) {
    nt_code *element = nt_operand_value(w, operand, nt_format(job, "%s[nm_i][nm_k] = ", name));
    nt_code *steps = in_runs(w, NT_DEPTH, "nm_k", "nm_depth.begin", "nm_steps", "omp simd", element);
    return nt_counted_loop(job, "nm_i", padded_lines(w, operand), NULL,
                           nt_pairs_at(w, NT_ROW, "nm_at.rows.begin + nm_min(nm_i, nm_rows - 1)", steps));
  }
  nt_code *element = nt_operand_value(w, operand, nt_format(job, "%s[nm_k][nm_i] = ", name));
  nt_code *step = nt_code_block(job, false);
  nt_code_add(job, step, in_runs(w, NT_COLUMN, "nm_i", "nm_at.columns.begin", "nm_columns", "omp simd", element));
  const nt_code padding = {
      .type = "int", .name = "nm_i", .first = "nm_columns", .limit = padded_lines(w, operand), .step = 1};
  nt_code_add(job, step,
              nt_code_for(job, padding,
                          nt_code_line(job, nt_format(job, "%s[nm_k][nm_i] = %s[nm_k][nm_columns - 1];", name, name))));
  return nt_counted_loop(job, "nm_k", "nm_steps", NULL, nt_pairs_at(w, NT_DEPTH, "nm_depth.begin + nm_k", step));
}

// Lines beyond the edge repeat the last one.
static nt_code *pack_code(const nt_pairs_writer *w, const nt_element *operand) {
  nt_job *job = w->job;
  const bool of_rows = operand->side == NT_ROW;
  const char *name = nt_element_name(w, operand), *span = of_rows ? "nm_at.rows" : "nm_at.columns";
  const char *count = of_rows ? "nm_rows" : "nm_columns", *padded = padded_lines(w, operand);
  const char *line = nt_format(job, "%s.begin + nm_min(nm_i, %s - 1)", span, count), *step = "nm_depth.begin + nm_k";
  if (nt_is_computed(operand) || staged_type(operand) != nt_element_variable(operand)->type)
    return compute_code(w, operand);
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "int64_t nm_line_offsets[NM_PAIRS_COLUMNS], nm_step_offsets[NM_PAIRS_SLAB_DEPTH];");
  nt_code_add(job, code,
              nt_counted_loop(job, "nm_i", padded, NULL, nt_line_offset(w, operand, line, "nm_line_offsets[nm_i] = ")));
  nt_code_add(
      job, code,
      nt_counted_loop(job, "nm_k", "nm_steps", NULL, nt_step_offset(w, operand, step, "nm_step_offsets[nm_k] = ")));
  const char *lines = nt_format(job, "nm_line_offsets, %s", padded), *steps = "nm_step_offsets, nm_steps";
  NT_ADD_LINE(job, code, "nm_pack_operand(%s, sizeof *%s, %s, sizeof **%s, %s, %s);", name, name,
              nt_element_variable(operand)->name, name, of_rows ? lines : steps, of_rows ? steps : lines);
  return code;
}

static nt_code *slab_code(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "nm_span nm_depth = nm_span_from(nm_slab_start, NM_PAIRS_SLAB_DEPTH, nm_plan->shape.depth);");
  NT_ADD_LINE(job, code, "int nm_steps = (int)nm_span_length(nm_depth);");
  const nt_element *mask = nt_mask_of(w->p);
  if (mask) {
    const bool of_rows = mask->side == NT_ROW;
    nt_code_add(job, code, pack_code(w, mask));
    NT_ADD_LINE(job, code, "int nm_skips[NM_PAIRS_COLUMNS];");
    NT_ADD_LINE(job, code, "nm_steps = nm_trim_slab(&nm_depth, *%s, %s, %s, nm_skips);", nt_element_name(w, mask),
                of_rows ? "NM_PAIRS_DEPTH_PITCH, 1" : "1, NM_PAIRS_COLUMN_PITCH", padded_lines(w, mask));
    nt_code_add(job, code, nt_code_if(job, "!nm_steps", nt_code_line(job, "continue;"), NULL));
  }
  NT_EACH (const nt_element, operand, w->p->operands)
    if (operand != mask)
      nt_code_add(job, code, pack_code(w, operand));
  nt_code *kernels = stepped_loop(job, "nm_top", "nm_rows", "nm_height", micro_kernel(w));
  nt_code_add(job, code, stepped_loop(job, "nm_left", "nm_columns", "nm_width", kernels));
  return code;
}

// `code` sees each held element under its own name.
static nt_code *each_point(const nt_pairs_writer *w, nt_code *code, const char *pragma) {
  nt_job *job = w->job;
  code = in_runs(w, NT_COLUMN, "nm_c", "nm_at.columns.begin", "nm_columns", pragma, code);
  return nt_counted_loop(job, "nm_r", "nm_rows", NULL, nt_pairs_at(w, NT_ROW, "nm_at.rows.begin + nm_r", code));
}

static const char *take_buffer(nt_job *job, const nt_type *of, const char *name, const char *rows, const char *pitch,
                               nt_texts *bytes) {
  const char *type = of->name;
  NT_PUSH(job, *bytes, nt_format(job, "nm_scratch_piece(%s * %s, sizeof(%s))", rows, pitch, type));
  return nt_format(job, "%s (*const %s)[%s] = nm_scratch_take(&nm_free, %s * %s, sizeof(%s));", type, name, pitch, rows,
                   pitch, type);
}

static nt_code *block_code(const nt_pairs_writer *w, nt_texts *bytes) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *work = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "enum { nm_height = %s, nm_width = %s };", kernel_rows(w), kernel_columns(w));
  NT_ADD_LINE(job, code, "const nm_pairs_block nm_at = nm_pairs_block_at(nm_plan, nm_number);");
  NT_ADD_LINE(job, code,
              "const int nm_rows = (int)nm_span_length(nm_at.rows), nm_columns = (int)nm_span_length(nm_at.columns);");
  NT_EACH (const nt_element, operand, w->p->operands)
    NT_ADD_LINE(job, code, "%s",
                operand->side == NT_ROW ? take_buffer(job, staged_type(operand), nt_element_name(w, operand),
                                                      "NM_PAIRS_ROWS", "NM_PAIRS_DEPTH_PITCH", bytes)
                                        : take_buffer(job, staged_type(operand), nt_element_name(w, operand),
                                                      "NM_PAIRS_SLAB_DEPTH", "NM_PAIRS_COLUMN_PITCH", bytes));
  if (nt_pairs_condition(w)) {
    NT_ADD_LINE(job, work, "int nm_has_point = 0;");
    nt_code_add(
        job, work,
        each_point(
            w, nt_code_line(job, nt_format(job, "nm_has_point |= %s;", nt_text_operand(job, nt_pairs_condition(w)))),
            NULL));
    nt_code_add(job, work, nt_code_if(job, "!nm_has_point", nt_code_line(job, "return;"), NULL));
  }
  nt_code *names = nt_code_block(job, false);
  NT_EACH (const nt_element, held, w->p->held) {
    const char *buffer = buffer_name(w, held);
    NT_ADD_LINE(
        job, code, "%s",
        take_buffer(job, nt_element_variable(held)->type, buffer, "NM_PAIRS_ROWS", "NM_PAIRS_COLUMN_PITCH", bytes));
    NT_ADD_LINE(job, work, "nm_clear_block(%s, sizeof **%s, nm_at);", buffer, buffer);
    NT_ADD_LINE(job, names, "%s (*const %s)[NM_PAIRS_COLUMN_PITCH] = %s;", nt_element_variable(held)->type->name,
                nt_element_name(w, held), buffer);
  }
  for (int end = 0; end < 2; end++) {
    nt_code *points = nt_code_block(job, true);
    nt_code *ends = each_point(w, (end ? nt_pairs_end : nt_pairs_begin)(w, in_block), "omp simd");
    NT_EACH (const nt_element, held, w->p->held)
      if (nt_code_mentions(ends, nt_element_name(w, held)))
        nt_code_add(job, points, names->children.at[held - w->p->held.at]);
    nt_code_add(job, points, ends);
    nt_code_add(job, work, points);
    if (!end)
      nt_code_add(job, work,
                  stepped_loop(job, "nm_slab_start", "nm_plan->shape.depth", "NM_PAIRS_SLAB_DEPTH", slab_code(w)));
  }
  nt_code_add(job, code, nt_pairs_at(w, NT_BATCH, "nm_at.batch", work));
  nt_code_prune(code);
  return code;
}

nt_code *nt_pairs_on_openmp(const nt_pairs_writer *w) {
  nt_job *job = w->job;
  nt_texts pieces = {0}, parameters = {0}, arguments = {0};
  nt_code *body = block_code(w, &pieces);
  const char *bytes = nt_format(job, "(%s)", nt_join(job, pieces, " + "));
  const char *scratch =
      nt_program_add_scratch(w->program, "blocks", "char", nt_format(job, "nm_threads(nm_env) * %s", bytes));
  NT_PUSH(job, parameters, "const nm_pairs_plan *nm_plan, int64_t nm_number, char *nm_free");
  NT_PUSH(job, arguments, nt_format(job, "&nm_plan, nm_number, %s + omp_get_thread_num() * nm_own_bytes", scratch));
  nt_program_pass(w->program, body, w->p->statements, NT_WRITTEN, &parameters, &arguments);
  const char *function = nt_program_define(w->program, "static void", "pairs",
                                           nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  const nt_code header = {.type = "int64_t",
                          .name = "nm_number",
                          .first = "0",
                          .limit = "nm_plan.blocks",
                          .step = 1,
                          .pragma = "omp parallel for schedule(dynamic) num_threads(nm_plan.threads)"};
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "const nm_pairs_plan nm_plan = nm_plan_pairs(nm_env, %s);", w->shape);
  NT_ADD_LINE(job, code, "const size_t nm_own_bytes = %s;", bytes);
  nt_code_add(
      job, code,
      nt_code_for(job, header, nt_code_line(job, nt_format(job, "%s(%s);", function, nt_join(job, arguments, ", ")))));
  return code;
}
