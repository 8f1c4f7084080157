// Rows whose data exceed the CPU's caches, on runtime/nestmark/reduction/streaming.h.
#include "tiler/patterns/reduction/openmp.h"

enum { SHORTEST_LINE = 256 }; // that repays the start of its streams

// How much time it has for prefetches. Streaming stores would compete with them.
static int leisure_of(const nt_rows_writer *w, const nt_phase *pass) {
  if (!pass->columns || nt_output_runs(w, pass).count)
    return 0;
  int size = 0;
  NT_EACH (nt_statement *const, statement, pass->statements)
    size += (*statement)->value->size;
  return size;
}

// A pass that finds its data in the cache fetches those that the next row, or the next round of a scan, begins with.
// The result is how many points on those are, and the threads that share them; or NULL. A pass that reads memory itself
// is best left to the processor's prefetcher.
static const char *period_of(const nt_rows_writer *w, const nt_phase *pass) {
  const nt_grid *grid = nt_grid_of(w, pass);
  bool is_alone = true;
  NT_EACH (const nt_phase, other, w->region->phases) {
    if (leisure_of(w, other) > leisure_of(w, pass))
      return NULL;
    is_alone &= other == pass || !other->columns;
  }
  if (pass->terms.count)
    return "nm_own.team.size > 1 ? nm_own.team.size * nm_plan.cached_points : 0, nm_own.team.size";
  return is_alone ? NULL : nt_format(w->job, "%s, 1", nt_text_times(w->job, grid->lines, grid->length));
}

static nt_code *prefetches(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false);
  const char *period = period_of(w, pass);
  const nt_runs operands = period ? nt_operand_runs(w, pass) : (nt_runs){0};
  NT_EACH (const nt_run, run, operands) {
    const char *call = nt_format(job, "nm_prefetch_chunk(%s, %d, nm_prefetch_points(&nm_plan, %s));",
                                 nt_run_address(w, pass, run), run->access->variable->type->bytes, period);
    nt_code_add(job, code, nt_each_run(job, run, nt_code_line(job, call)));
  }
  return operands.count ? nt_at_place(job, nt_grid_of(w, pass), "nm_first", code) : code;
}

// Each addition of a scalar scan would wait several cycles for the one before.
static bool scans_in_lanes(const nt_rows_writer *w, const nt_phase *pass) {
  const char *pragma = nt_lanes_pragma(w, pass, " ");
  NT_EACH (const nt_total, total, pass->totals)
    if (!nt_total_scans(total) || total->op != NT_SUM || !total->element->variable->type->floating)
      return false;
  return pragma != NULL;
}

// The points' terms, the sums of those before each, and then the points: each on whole vectors.
static nt_code *scan_in_lanes(const nt_rows_writer *w, const nt_phase *pass, nt_code *point) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *terms = nt_code_block(job, false), *kept = nt_code_block(job, false);
  nt_code *sums = nt_code_block(job, false), *points = nt_code_block(job, false);
  const char *parts = "", *runnings = "";
  NT_EACH (const nt_total, total, pass->totals) {
    const char *part = nt_part_name(w, total), *running = nt_running_name(w, total),
               *lanes = nt_accumulators_name(w, total);
    NT_ADD_LINE(job, code, "%s %s[NM_CHUNK_POINTS];", nt_part_type(total), lanes);
    NT_ADD_LINE(job, terms, "%s = %s;", part, nt_identity_text(job, total));
    NT_ADD_LINE(job, kept, "%s[nm_place - nm_first] = %s;", lanes, part);
    NT_ADD_LINE(job, sums, "%s = nm_sums_before_%ss(%s, nm_last - nm_first, %s);", running, nt_part_type(total), lanes,
                running);
    NT_ADD_LINE(job, points, "%s = %s[nm_place - nm_first];", running, lanes);
    parts = nt_format(job, "%s private(%s)", parts, part);
    runnings = nt_format(job, "%s private(%s)", runnings, running);
  }
  nt_code_add(job, terms, nt_at_place(job, nt_grid_of(w, pass), "nm_place", nt_point_code(w, pass, true)));
  nt_code_add(job, terms, kept);
  nt_code_add(job, points, point);
  nt_code_add(job, code, nt_places_loop(job, nt_lanes_pragma(w, pass, parts), terms));
  nt_code_add(job, code, sums);
  nt_code_add(job, code, nt_places_loop(job, nt_lanes_pragma(w, pass, runnings), points));
  return code;
}

static nt_code *chunk_points(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs) {
  if (!pass->terms.count)
    return nt_accumulating_loop(w, pass, outputs);
  nt_code *point = nt_staged_point(w, pass, outputs);
  return scans_in_lanes(w, pass) ? scan_in_lanes(w, pass, point) : nt_places_loop(w->job, NULL, point);
}

nt_code *nt_chunk_loops(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const nt_runs outputs = nt_output_runs(w, pass);
  const char *end = nt_segment_end(w, pass);
  nt_code *chunk = nt_code_block(job, false);
  NT_ADD_LINE(job, chunk, "const int64_t nm_last = nm_min(nm_first + NM_CHUNK_POINTS, %s);", end);
  nt_code_add(job, chunk, prefetches(w, pass));
  nt_code_add(job, chunk, nt_stage_outputs(w, pass, outputs));
  nt_code_add(job, chunk, chunk_points(w, pass, outputs));
  const char *head = nt_format(job, "int64_t nm_first = nm_at.begin; nm_first < %s; nm_first += NM_CHUNK_POINTS", end);
  nt_code *loops =
      nt_with_streams(job, outputs, nt_each_line(w, pass, nt_code_for(job, (nt_code){.text = head}, chunk)));
  return pass->terms.count ? loops : nt_with_accumulators(w, pass, "NM_CHUNK_POINTS", loops);
}

// A single pass that only reads, or updates in place, is as fast without chunks.
static const char *condition(const nt_rows_writer *w) {
  nt_job *job = w->job;
  bool gains = false, is_long = false;
  int passes = 0;
  NT_EACH (const nt_phase, pass, w->region->phases)
    if (pass->columns && nt_has_short_lines(w, pass))
      return NULL;
  NT_EACH (const nt_phase, pass, w->region->phases)
    is_long |= pass->columns && nt_grid_of(w, pass)->longest >= SHORTEST_LINE;
  NT_EACH (const nt_phase, pass, w->region->phases)
    gains |= is_long && pass->columns && (passes++ || pass->terms.count || nt_output_runs(w, pass).count);
  const int bytes = gains ? nt_bytes_of_point(w) : 0;
  if (!bytes)
    return NULL;
  const char *length = nt_rows_longest(w, false), *points = nt_text_times(job, nt_rows_longest(w, true), length);
  return nt_format(job, "%s >= %d && nm_exceeds_caches(nm_env, %s, %d)", nt_text_operand(job, length), SHORTEST_LINE,
                   nt_text_times(job, w->rows.lines, points), bytes);
}

const nt_rows_target nt_streamed_rows = {"reduction/streaming.h", NT_OPENMP_TEAM, .pass = nt_openmp_pass,
                                         .condition = condition};
