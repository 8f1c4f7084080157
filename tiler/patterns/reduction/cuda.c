// A region of rows as one kernel, on runtime/nestmark/reduction/team.cuh.
#include "tiler/patterns/reduction/writer.h"

#include <string.h>

static const char *operator_text(nt_job *job, const nt_total *total) {
  return nt_format(job, "nm_%s_op<%s>", nt_operator_name(total->op), nt_part_type(total));
}

static nt_code *unrolled(nt_job *job, const char *name, const char *first, const char *limit, int step, nt_code *body) {
  const nt_code header = {
      .type = "int", .name = name, .first = first, .limit = limit, .step = step, .pragma = "unroll"};
  return nt_code_for(job, header, body);
}

static nt_code *each_item(nt_job *job, nt_code *body) {
  return unrolled(job, "nm_item", "0", "nm_items", 1, body);
}

// The operands that all rows share come from a cache, so a few in flight are enough, and leave the registers to the
// rest.
static nt_code *in_batches(const nt_rows_writer *w, nt_code *loads, nt_code *work) {
  nt_job *job = w->job;
  if (nt_code_is_empty(loads))
    return each_item(job, work);
  const char *end = nt_format(job, "nm_min(nm_batch + %d, nm_items)", w->batch);
  nt_code *batch = nt_code_block(job, false);
  nt_code_add(job, batch, unrolled(job, "nm_item", "nm_batch", end, 1, loads));
  nt_code_add(job, batch, unrolled(job, "nm_item", "nm_batch", end, 1, work));
  return unrolled(job, "nm_batch", "0", "nm_items", w->batch, batch);
}

static nt_code *at_item(const nt_rows_writer *w, const nt_phase *pass, nt_code *work) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  const nt_side *line = &grid->sides.at[grid->sides.count - 1];
  nt_code *code = nt_code_block(job, false);
  nt_code_add(job, code,
              nt_code_constant(job, "const int64_t", line->name, nt_side_counter(job, line, "nm_at.place(nm_item)")));
  nt_code_add(job, code, work);
  return nt_code_if(job, "nm_at.holds(nm_item)", code, NULL);
}

// A resident row is loaded by the first pass that uses it, and stored by the last.
static nt_code *move_items(const nt_rows_writer *w, const nt_phase *pass, bool stores, bool shared) {
  nt_job *job = w->job;
  nt_code *(*const move)(const nt_rows_writer *, const nt_register *, const nt_phase *, const nt_phase *, isl_set *) =
      stores ? nt_store_register : nt_load_register;
  isl_set *known = nt_grid_of(w, pass)->known;
  nt_code *always = nt_code_block(job, false), *resident = nt_code_block(job, false),
          *streamed = nt_code_block(job, false);
  NT_EACH (const nt_register, r, w->registers) {
    if (!nt_register_is_used_in(w, r, pass) || r->shared != shared)
      continue;
    const nt_phase *first = nt_phase_of(w->region, r->accesses.at[0]->statement);
    const nt_phase *last = nt_phase_of(w->region, r->accesses.at[r->accesses.count - 1]->statement);
    nt_code *own = move(w, r, pass, pass, known), *whole = nt_code_block(job, false);
    if (pass == (stores ? last : first))
      whole = move(w, r, first, last, known);
    const bool alike = !r->stays || strcmp(nt_code_text(job, own), nt_code_text(job, whole)) == 0;
    nt_code_add(job, alike ? always : streamed, own);
    if (!alike)
      nt_code_add(job, resident, whole);
  }
  if (nt_code_is_empty(resident))
    nt_code_add(job, always, nt_code_if(job, "!nm_own.resident", streamed, NULL));
  else
    nt_code_add(job, always, nt_code_if(job, "nm_own.resident", resident, streamed));
  return always;
}

// Its place among the region's scans; for NULL, their number.
static int scan_number(const nt_rows_writer *w, const nt_total *total) {
  int number = 0;
  for (int t = 0; t < w->totals.count && w->totals.at[t] != total; t++)
    number += nt_total_scans(w->totals.at[t]);
  return number;
}

// Turns each point's terms into the total of those before it, and starts the `point`'s running values from there.
static nt_code *scan_code(const nt_rows_writer *w, const nt_phase *pass, nt_code *point) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *terms = nt_code_block(job, false), *kept = nt_code_block(job, false);
  nt_code *scans = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals) {
    if (!nt_total_scans(total))
      continue;
    const char *part = nt_part_name(w, total), *op = operator_text(job, total);
    const int t = nt_total_number(w, total);
    NT_ADD_LINE(job, code, "auto nm_scan%d = nm_own.template begin_scan<%s, %d>();", t, op, scan_number(w, total));
    NT_ADD_LINE(job, terms, "%s %s = %s;", nt_part_type(total), part, nt_identity_text(job, total));
    NT_ADD_LINE(job, kept, "nm_scan%d.put(nm_item, %s);", t, part);
    if (nt_total_is_used(w, pass, total)) {
      NT_ADD_LINE(job, code, "%s &nm_all%d = %s;", nt_part_type(total), t, part);
      NT_ADD_LINE(job, kept, "nm_all%d = %s::combine(nm_all%d, %s);", t, op, t, part);
    }
    NT_ADD_LINE(job, scans, "nm_own.scan(nm_scan%d, nm_carry%d);", t, t);
    NT_ADD_LINE(job, point, "const %s nm_before%d = nm_scan%d.total_before(nm_item);", nt_part_type(total), t, t);
    NT_ADD_LINE(job, point, "%s %s = %s;", total->element->variable->type->name, nt_running_name(w, total),
                nt_combined_text(job, total, nt_total_text(w, total), nt_format(job, "nm_before%d", t)));
  }
  nt_code_add(job, terms, at_item(w, pass, nt_point_code(w, pass, true)));
  nt_code_add(job, terms, kept);
  nt_code_add(job, code, each_item(job, terms));
  nt_code_add(job, code, scans);
  return code;
}

// Declares nm_at, from one of the team's methods, and the counters of its line.
static nt_code *enter_segment(const nt_rows_writer *w, const nt_phase *pass, const char *method) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  nt_code *code = nt_code_block(job, true);
  NT_ADD_LINE(job, code, "nm_segment nm_at = nm_own.%s(nm_round, %s, %s);", method, grid->lines, grid->length);
  nt_code_add(job, code, nt_grid_counters(job, grid, grid->sides.count - 1, "nm_at.line"));
  const char *exists = nt_line_exists(w, grid), *end = grid->end ? grid->end : grid->length;
  if (exists || grid->begin || grid->end)
    NT_ADD_LINE(job, code, "nm_at.clip(%s, %s);", grid->begin ? grid->begin : "0",
                exists ? nt_format(job, "%s ? %s : 0", exists, nt_text_operand(job, end)) : end);
  return code;
}

static nt_code *prefetch_code(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  nt_code *prefetches = nt_code_block(job, false);
  NT_EACH (const nt_register, r, w->registers)
    if (nt_register_is_used_in(w, r, pass) && !r->accesses.at[0]->is_write)
      NT_ADD_LINE(job, prefetches, "nm_prefetch_to_level2(&%s);",
                  nt_memory_text(w, r->accesses.at[0], r->levels, nt_grid_of(w, pass)->known));
  if (nt_code_is_empty(prefetches))
    return prefetches;
  nt_code *code = enter_segment(w, pass, "segment_ahead");
  nt_code_add(job, code, unrolled(job, "nm_item", "0", "1", 1, at_item(w, pass, prefetches)));
  return code;
}

static nt_code *segment_code(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  nt_code *code = enter_segment(w, pass, "segment"), *point = nt_code_block(job, false);
  NT_EACH (const nt_register, r, w->registers)
    if (nt_register_is_used_in(w, r, pass) && !r->stays)
      NT_ADD_LINE(job, code, "%s %s[nm_items] = {};", r->accesses.at[0]->variable->type->name, r->name);
  nt_code_add(job, code, each_item(job, at_item(w, pass, move_items(w, pass, false, false))));
  if (pass->terms.count) {
    nt_code_add(job, code, prefetch_code(w, pass));
    nt_code_add(job, code, scan_code(w, pass, point));
  }
  nt_code_add(job, point, nt_point_code(w, pass, false));
  nt_code_add(job, point, move_items(w, pass, true, false));
  nt_code_add(job, code, in_batches(w, at_item(w, pass, move_items(w, pass, false, true)), at_item(w, pass, point)));
  return code;
}

static nt_code *pass_code(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals) {
    const char *type = nt_part_type(total), *identity = nt_identity_text(job, total);
    if (!nt_total_scans(total) || nt_total_is_used(w, pass, total))
      NT_ADD_LINE(job, code, "%s %s = %s;", type, nt_part_name(w, total), identity);
    if (nt_total_scans(total))
      NT_ADD_LINE(job, code, "%s nm_carry%d = %s;", type, nt_total_number(w, total), identity);
  }
  const char *head =
      nt_format(job,
                "int64_t nm_round = nm_own.first_round(), nm_end = nm_own.rounds(%s, %s); nm_round < nm_end; "
                "nm_round = nm_own.next_round(nm_round)",
                grid->lines, grid->length);
  nt_code_add(job, code, nt_code_for(job, (nt_code){.text = head, .pragma = "unroll 1"}, segment_code(w, pass)));
  return code;
}

static nt_code *meeting_code(const nt_rows_writer *w, const nt_phase *pass, bool is_last) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *after = nt_code_block(job, false);
  for (int t = 0; pass && t < pass->totals.count; t++) {
    const nt_total *total = &pass->totals.at[t];
    if (!nt_total_is_used(w, pass, total))
      continue;
    const char *part = nt_part_name(w, total), *op = operator_text(job, total), *whole = nt_total_text(w, total);
    NT_ADD_LINE(job, code, "nm_own.template post<%s>(%d, %s);", op, nt_total_number(w, total), part);
    NT_ADD_LINE(job, after, "%s = nm_own.template collect<%s>(%d, %s);", part, op, nt_total_number(w, total), part);
    NT_ADD_LINE(job, after, "%s = %s;", whole, nt_combined_text(job, total, whole, part));
  }
  nt_code_add(job, code,
              is_last ? nt_code_if(job, "!nm_own.finish()", nt_code_line(job, "return;"), NULL)
                      : nt_code_line(job, "nm_own.wait();"));
  nt_code_add(job, code, after);
  return code;
}

static const char *plus_bytes(nt_job *job, const char *bytes, const nt_variable *array) {
  const char *own = nt_text_times(job, nt_text_of_length(job, array), nt_format(job, "%d", array->type->bytes));
  return strcmp(bytes, "0") == 0 ? own : nt_format(job, "%s + %s", bytes, own);
}

static const char *shape_text(const nt_rows_writer *w, bool meets) {
  nt_job *job = w->job;
  const char *buffers[2] = {"0", "0"}, *arrays = "0";
  NT_EACH (nt_variable *const, shape, w->shapes)
    if (nt_needs_buffer(w, *shape))
      buffers[nt_is_of_a_point(w, *shape)] = plus_bytes(job, buffers[nt_is_of_a_point(w, *shape)], *shape);
  if (strcmp(buffers[0], "0") != 0 || strcmp(buffers[1], "0") != 0)
    arrays = nt_text_of_parameter_bytes(w->region->scop);
  return nt_format(job,
                   "nm_plan_rows(nm_env, {/* rows */ %s, /* lines */ %s, /* length */ %s,\n"
                   "                               /* items */ %d, %d, /* totals */ %d, /* scans */ %d, /* side by "
                   "side */ %s, /* waits */ %s,\n"
                   "                               /* bytes of a row, a point and the arrays */ %s, %s, %s})",
                   w->rows.lines, nt_rows_longest(w, true), nt_rows_longest(w, false), w->items, w->resident_items,
                   !meets            ? 0
                   : w->totals.count ? w->totals.count
                                     : 1,
                   scan_number(w, NULL), nt_rows_lie_side_by_side(w->region) ? "true" : "false",
                   w->waits ? "true" : "false", buffers[0], buffers[1], arrays);
}

// With a constant width, a thread's items are at constant distances. Short lines need a width of their own.
static const char *instance_text(const nt_rows_writer *w, const char *kernel) {
  nt_job *job = w->job;
  if (nt_rows_lie_side_by_side(w->region))
    return nt_format(job, "%s<%d, 1, NM_STREAMED>", kernel, w->items);
  const char *narrow = w->resident_items ? nt_format(job, "%s<%d, 0, NM_RESIDENT>", kernel, w->resident_items)
                                         : nt_format(job, "%s<nm_narrow_items(%d), 0, NM_STREAMED>", kernel, w->items);
  if (!w->resident_items && w->items == 1)
    return narrow;
  const char *wide = nt_format(job, "%s<%d, NM_WARP, NM_STREAMED>", kernel, w->items);
  if (scan_number(w, NULL) && !w->waits)
    wide = nt_format(job, "nm_grid.draws_tickets ? %s<%d, NM_WARP, NM_ONE_ROUND> : %s", kernel, w->items, wide);
  if (w->resident_items)
    wide = nt_format(job, "nm_grid.resident ? %s<%d, NM_WARP, NM_RESIDENT> : %s", kernel, w->resident_items, wide);
  return nt_format(job, "nm_grid.narrow ? %s : %s", narrow, wide);
}

static nt_code *launch_code(const nt_rows_writer *w, nt_code *row) {
  nt_job *job = w->job;
  const bool meets = w->waits || strstr(nt_code_text(job, row), "nm_own.finish()");
  const char *plan = nt_rows_define_plan(w, "nm_rows_grid", shape_text(w, meets));
  nt_code *body = nt_code_for(job,
                              (nt_code){.text = "nm_row_team<nm_items, nm_width, nm_mode> nm_own(nm_grid); "
                                                "nm_own.block_has_rows(); nm_own.next_row()"},
                              row);
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "const nm_rows_grid nm_grid");
  nt_rows_pass_variables(w, body, plan, &parameters, &arguments);
  const char *kernel = nt_program_define(w->program,
                                         nt_format(job,
                                                   "template <int nm_items, int nm_width, int nm_mode>\nstatic "
                                                   "__global__ void NM_ROW_BOUNDS(nm_items, nm_mode, %d)",
                                                   scan_number(w, NULL)),
                                         "rows", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  const char *instance = instance_text(w, kernel);
  const char *scratch = nt_program_add_scratch(w->program, "parts", "char", nt_format(job, "%s.scratch_bytes", plan));
  nt_code *code = nt_code_block(job, true);
  nt_code_add(job, code, nt_code_constant(job, "const nm_rows_grid", "nm_grid", plan));
  NT_ADD_LINE(job, code, "NM_TRY((nm_launch_rows(nm_env, nm_grid, %s, %s, %s)));", scratch, instance,
              nt_join(job, arguments, ", "));
  return code;
}

const nt_rows_target nt_rows_on_cuda = {"reduction/team.cuh", "nm_own.has_row()",   "nm_own.leads()",
                                        "nm_own.row_slot",    "nm_thread_index()",  pass_code,
                                        meeting_code,         .launch = launch_code};
