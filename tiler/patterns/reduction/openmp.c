// A region of rows as one parallel region, on runtime/nestmark/reduction/openmp.h.
#include "tiler/patterns/reduction/openmp.h"

#include <string.h>

enum { LONG_LOOP_COST = 256, MOST_COST = 1 << 20 };

// `plain` and `tiled` leave a lone reduction to OpenMP's clause, as a person would.
static bool uses_clause(const nt_rows_writer *w) {
  bool simple = !w->tuned && !w->region->rows && w->totals.count;
  NT_EACH (const nt_total *const, total, w->totals)
    simple &= !nt_total_scans(*total);
  NT_EACH (nt_variable *const, shape, w->shapes)
    simple &= !nt_needs_buffer(w, *shape);
  return simple;
}

static const char *clauses(const nt_rows_writer *w, const nt_phase *pass, bool of_scans) {
  const char *text = "";
  NT_EACH (const nt_total, total, pass->totals)
    if (nt_total_scans(total) == of_scans)
      text = nt_format(w->job, "%s%s", text, nt_reduction_clause(w->job, total, nt_part_name(w, total)));
  return text;
}

// Vector lanes cannot share a thread's buffer. `omp simd` would keep a point's small array in memory, where the
// compiler otherwise makes registers of it.
const char *nt_lanes_pragma(const nt_rows_writer *w, const nt_phase *pass, const char *clauses) {
  if (pass->lanes)
    return NULL;
  bool has_array = false;
  NT_EACH (nt_variable *const, temporary, pass->privates) {
    const nt_variable *shape = nt_shape_of(w, *temporary);
    if (nt_needs_buffer(w, shape))
      return NULL;
    has_array |= shape->extents.count > 0;
  }
  if (has_array)
    return w->tuned && !*clauses ? "NM_INDEPENDENT" : NULL;
  return nt_format(w->job, "omp simd%s", clauses);
}

nt_code *nt_at_place(nt_job *job, const nt_grid *grid, const char *place, nt_code *code) {
  const nt_side *line = &grid->sides.at[grid->sides.count - 1];
  nt_code *body = nt_code_block(job, true);
  nt_code_add(job, body, nt_code_constant(job, "const int64_t", line->name, nt_side_counter(job, line, place)));
  nt_code_add(job, body, code);
  return body;
}

nt_code *nt_line_loop(const nt_rows_writer *w, const nt_grid *grid, const char *begin, const char *end,
                      nt_code *point) {
  nt_job *job = w->job;
  const nt_side *line = &grid->sides.at[grid->sides.count - 1];
  if (line->step > 0)
    return nt_code_for(job,
                       (nt_code){.type = "int64_t",
                                 .name = line->name,
                                 .first = nt_side_counter(job, line, begin),
                                 .limit = nt_side_counter(job, line, nt_text_operand(job, end)),
                                 .step = line->step},
                       point);
  return nt_code_for(job, (nt_code){.type = "int64_t", .name = "nm_place", .first = begin, .limit = end, .step = 1},
                     nt_at_place(job, grid, "nm_place", point));
}

nt_code *nt_in_line(const nt_rows_writer *w, const nt_grid *grid, const char *line, nt_code *code) {
  nt_code *block = nt_grid_counters(w->job, grid, grid->sides.count - 1, line);
  nt_code_add(w->job, block, nt_code_if(w->job, nt_line_exists(w, grid), code, NULL));
  return block;
}

static nt_code *loops_under(const nt_rows_writer *w, const nt_phase *pass, const char *pragma) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  nt_code *loop = nt_line_loop(w, grid, "0", grid->end ? grid->end : grid->length, nt_point_code(w, pass, false));
  nt_code *code = nt_in_line(w, grid, "nm_line", loop);
  if (grid->sides.count > 1)
    code = loop = nt_code_for(
        job,
        (nt_code){
            .type = "int64_t", .name = "nm_line", .first = "0", .limit = nt_text_operand(job, grid->lines), .step = 1},
        code);
  loop->pragma = pragma;
  return code;
}

// One thread stays out of OpenMP's runtime, whose call costs as much as a short loop.
static nt_code *loops_with_clause(const nt_rows_writer *w, const nt_phase *pass) {
  const char *pragma = nt_format(w->job, "omp parallel for%s", clauses(w, pass, false));
  return nt_code_if(w->job, "nm_plan.threads > 1", loops_under(w, pass, pragma), loops_under(w, pass, NULL));
}

// A running value in an array is read back from where the point has put it.
nt_code *nt_whole_point(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  const nt_loops levels = w->region->rows | pass->columns;
  nt_code *point = nt_point_code(w, pass, false);
  NT_EACH (const nt_total, total, pass->totals) {
    if (!total->in_array)
      continue;
    const nt_statement *update = total->element->statement;
    isl_set *runs = nt_named_points(w, nt_project_on(job, update->domain, levels), levels);
    const char *staged = w->stage ? w->stage(w, update->write, NULL) : NULL;
    const char *next = nt_format(job, "%s = %s;", nt_running_name(w, total),
                                 staged ? staged : nt_memory_text(w, update->write, levels, grid->known));
    nt_code_add(job, point,
                nt_code_if(job, nt_text_of_condition(job, runs, grid->known), nt_code_line(job, next), NULL));
  }
  return point;
}

static nt_code *segment_loop(nt_job *job, const char *first, const char *length, nt_code *code) {
  const char *head =
      nt_format(job, "nm_segment nm_at = %s; nm_at.left > 0; nm_next_segment(&nm_at, %s)", first, length);
  return nt_code_for(job, (nt_code){.text = head}, code);
}

nt_code *nt_each_segment(nt_job *job, const char *lines, const char *length, nt_code *code) {
  return segment_loop(job, nt_format(job, "nm_first_segment(nm_own.team, %s, %s)", lines, length), length, code);
}

// With constant bounds such a line is a vector or two, and what does not change from line to line stays in registers.
bool nt_has_short_lines(const nt_rows_writer *w, const nt_phase *pass) {
  const nt_grid *grid = nt_grid_of(w, pass);
  return w->tuned && !pass->terms.count && grid->sides.count > 1 && grid->longest <= NT_SHORT_LOOP &&
         pass->columns & nt_long_loops(pass->statements);
}

const char *nt_segment_end(const nt_rows_writer *w, const nt_phase *pass) {
  const nt_grid *grid = nt_grid_of(w, pass);
  if (nt_has_short_lines(w, pass))
    return grid->end ? grid->end : grid->length;
  return grid->end ? nt_format(w->job, "nm_min(nm_at.end, %s)", grid->end) : "nm_at.end";
}

// Threads that share a scan read each point twice, so they take as many at a time as their caches hold.
static bool takes_rounds(const nt_rows_writer *w, const nt_phase *pass) {
  return w->target == &nt_streamed_rows && pass->terms.count;
}

nt_code *nt_each_line(const nt_rows_writer *w, const nt_phase *pass, nt_code *code) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  if (nt_has_short_lines(w, pass)) {
    const nt_code lines = {
        .type = "int64_t", .name = "nm_line", .first = "nm_at.begin", .limit = "nm_at.end", .step = 1};
    return nt_each_segment(job, "1", grid->lines, nt_code_for(job, lines, nt_in_line(w, grid, "nm_line", code)));
  }
  code = nt_in_line(w, grid, "nm_at.line", code);
  if (takes_rounds(w, pass))
    return segment_loop(job, nt_format(job, "nm_first_segment_of(nm_own.team, nm_round, %s)", grid->length),
                        grid->length, code);
  return nt_each_segment(job, grid->lines, grid->length, code);
}

// The loops over a thread's share of the points.
static nt_code *share_loops(const nt_rows_writer *w, const nt_phase *pass, bool only_terms) {
  if (w->target == &nt_streamed_rows && !only_terms)
    return nt_chunk_loops(w, pass);
  const bool in_blocks = nt_gains_by_blocks(w, pass);
  const char *begin = in_blocks ? "nm_first" : nt_has_short_lines(w, pass) ? "0" : "nm_at.begin";
  nt_code *loop = nt_line_loop(w, nt_grid_of(w, pass), begin, nt_segment_end(w, pass),
                               only_terms ? nt_point_code(w, pass, true) : nt_whole_point(w, pass));
  if (only_terms || !pass->terms.count)
    loop->pragma = nt_lanes_pragma(w, pass, clauses(w, pass, only_terms));
  nt_code *line = in_blocks ? nt_whole_blocks(w, pass) : nt_code_block(w->job, false);
  nt_code_add(w->job, line, loop);
  return nt_each_line(w, pass, line);
}

static const char *posted(const nt_rows_writer *w, const nt_total *total, const char *member) {
  return nt_format(w->job, "*(%s *)nm_part_of(&nm_own, %d, %s)", nt_part_type(total), nt_total_number(w, total),
                   member);
}

// Takes the parts of the members before `end` into `whole`, in their order.
static nt_code *take_parts(const nt_rows_writer *w, const nt_total *total, const char *whole, const char *end) {
  nt_job *job = w->job;
  nt_code *step = nt_code_block(job, false);
  NT_ADD_LINE(job, step, "%s = %s;", nt_part_name(w, total), posted(w, total, "nm_member"));
  NT_ADD_LINE(job, step, "%s = %s;", whole, nt_combined_text(job, total, whole, nt_part_name(w, total)));
  return nt_code_for(job, (nt_code){.type = "int", .name = "nm_member", .first = "0", .limit = end, .step = 1}, step);
}

// Before each round but the first, the totals take in the parts of the one before.
static nt_code *in_rounds(const nt_rows_writer *w, const nt_phase *pass, nt_code *round) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  nt_code *body = nt_code_block(job, false), *carry = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals)
    if (nt_total_scans(total)) {
      nt_code_add(job, carry, take_parts(w, total, nt_total_text(w, total), "nm_own.team.size"));
      NT_ADD_LINE(job, carry, "%s = %s;", nt_part_name(w, total), nt_identity_text(job, total));
      NT_ADD_LINE(job, carry, "%s = %s;", nt_running_name(w, total), nt_total_text(w, total));
    }
  NT_ADD_LINE(job, carry, "nm_team_wait(nm_own.team);");
  nt_code_add(job, body, nt_code_if(job, "nm_round.begin > 0", carry, NULL));
  nt_code_add(job, body, round);
  const char *points = nt_text_times(job, grid->lines, grid->length);
  const char *head = nt_format(job,
                               "nm_span nm_round = nm_round_from(&nm_plan, nm_own.team, 0, %s); nm_round.begin == 0 || "
                               "nm_round.begin < nm_round.end; nm_round = nm_round_from(&nm_plan, nm_own.team, "
                               "nm_max(nm_round.end, 1), %s)",
                               points, points);
  return nt_code_for(job, (nt_code){.text = head}, body);
}

// Threads that share a scan first total their shares; one alone runs the source's loop.
nt_code *nt_openmp_pass(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *shared = nt_code_block(job, false), *starts = nt_code_block(job, false);
  nt_code *work = nt_code_block(job, false);
  if (pass->terms.count)
    nt_code_add(job, shared, share_loops(w, pass, true));
  NT_EACH (const nt_total, total, pass->totals) {
    NT_ADD_LINE(job, code, "%s %s = %s;", nt_part_type(total), nt_part_name(w, total), nt_identity_text(job, total));
    if (!nt_total_scans(total))
      continue;
    NT_ADD_LINE(job, code, "%s %s = %s;", total->element->variable->type->name, nt_running_name(w, total),
                nt_total_text(w, total));
    NT_ADD_LINE(job, shared, "%s = %s;", posted(w, total, "nm_own.team.member"), nt_part_name(w, total));
    nt_code_add(job, starts, take_parts(w, total, nt_running_name(w, total), "nm_own.team.member"));
  }
  if (pass->terms.count) {
    NT_ADD_LINE(job, shared, "nm_team_wait(nm_own.team);");
    nt_code_add(job, shared, starts);
    nt_code_add(job, work, nt_code_if(job, "nm_own.team.size > 1", shared, NULL));
  }
  nt_code_add(job, work, uses_clause(w) ? loops_with_clause(w, pass) : share_loops(w, pass, false));
  nt_code_add(job, code, takes_rounds(w, pass) ? in_rounds(w, pass, work) : work);
  return code;
}

nt_code *nt_openmp_meeting(const nt_rows_writer *w, const nt_phase *pass, bool is_last) {
  (void)is_last;
  nt_job *job = w->job;
  nt_code *shared = nt_code_block(job, false), *after = nt_code_block(job, false), *alone = nt_code_block(job, false);
  for (int t = 0; pass && t < pass->totals.count; t++) {
    const nt_total *total = &pass->totals.at[t];
    if (!nt_total_is_used(w, pass, total))
      continue;
    const char *whole = nt_total_text(w, total), *part = nt_part_name(w, total);
    if (!nt_total_scans(total))
      NT_ADD_LINE(job, shared, "%s = %s;", posted(w, total, "nm_own.team.member"), part);
    nt_code_add(job, after, take_parts(w, total, whole, "nm_own.team.size"));
    NT_ADD_LINE(job, alone, "%s = %s;", whole,
                nt_total_scans(total) ? nt_running_name(w, total) : nt_combined_text(job, total, whole, part));
  }
  NT_ADD_LINE(job, shared, "nm_team_wait(nm_own.team);");
  nt_code_add(job, shared, after);
  return uses_clause(w) ? alone : nt_code_if(job, "nm_own.team.size > 1", shared, alone);
}

// Of one point, in operators and operands.
static int cost_of_point(const nt_rows_writer *w) {
  long cost = 0;
  NT_EACH (const nt_phase, pass, w->region->phases)
    NT_EACH (nt_statement *const, statement, pass->statements) {
      long own = pass->columns ? (*statement)->value->size + 2 : 0;
      for (int level = 0; level < (*statement)->depth && own < MOST_COST; level++) {
        const long length =
            (w->region->rows | pass->columns) >> level & 1 ? 1 : nt_loop_length(w->job, *statement, level);
        own *= length > NT_SHORT_LOOP ? LONG_LOOP_COST : length;
      }
      cost += own;
    }
  return (int)(cost < MOST_COST ? cost : MOST_COST);
}

static bool has_even_rows(const nt_rows_writer *w) {
  bool even = !w->rows.exists;
  NT_EACH (const nt_phase, pass, w->region->phases)
    even &= !pass->columns || !nt_grid_of(w, pass)->end;
  return even;
}

nt_code *nt_openmp_launch(const nt_rows_writer *w, nt_code *row) {
  nt_job *job = w->job;
  const char *plan = nt_rows_define_plan(
      w, "nm_rows_plan",
      nt_format(job,
                "nm_plan_rows(nm_env, /* rows */ %s, /* points */ %s, /* cost */ %d, /* totals */ %d, /* even */ %s)",
                w->rows.lines, nt_text_times(job, nt_rows_longest(w, true), nt_rows_longest(w, false)),
                cost_of_point(w), w->totals.count, has_even_rows(w) ? "true" : "false"));
  nt_code *body = nt_code_for(
      job,
      (nt_code){.text = "nm_row_team nm_own = nm_first_row(&nm_plan, nm_threads, nm_parts); nm_own.row < nm_plan.rows; "
                        "nm_next_row(&nm_own, nm_plan.rows)"},
      row);
  if (nt_code_mentions(row, "nm_open_streams")) {
    nt_code *rows = body;
    body = nt_code_block(job, false);
    nt_code_add(job, body, rows);
    NT_ADD_LINE(job, body, "nm_stream_fence();");
  }
  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "const nm_rows_plan nm_plan, nm_team nm_threads, char *nm_parts");
  NT_PUSH(job, arguments,
          nt_program_add_scratch(w->program, "parts", "char", nt_format(job, "%s.scratch_bytes", plan)));
  nt_rows_pass_variables(w, body, plan, &parameters, &arguments);
  const char *function = nt_program_define(w->program, "static void", "rows",
                                           nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  const char *rest = nt_join(job, arguments, ", ");
  nt_code *alone = nt_code_line(job, nt_format(job, "%s(nm_plan, nm_team_of_one(), %s);", function, rest));
  nt_code *together = nt_code_line(job, nt_format(job, "%s(nm_plan, nm_team_of_region(), %s);", function, rest));
  together->pragma = "omp parallel num_threads(nm_plan.threads)";
  nt_code *code = nt_code_block(job, true);
  nt_code_add(job, code, nt_code_constant(job, "const nm_rows_plan", "nm_plan", plan));
  nt_code_add(job, code, uses_clause(w) ? alone : nt_code_if(job, "nm_plan.threads == 1", alone, together));
  return code;
}

const nt_rows_target nt_rows_on_openmp = {"reduction/openmp.h", NT_OPENMP_TEAM, .pass = nt_openmp_pass};
