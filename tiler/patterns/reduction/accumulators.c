// Gives each place in a chunk of a line an accumulator of its own, so that no addition waits for the one before.
#include "tiler/patterns/reduction/lanes.h"
#include "tiler/patterns/reduction/openmp.h"

enum {
  BLOCK = 32,                // a few vectors, which stay in registers
  SHORTEST_LINE = 4 * BLOCK, // that repays adding them up
  MOST_NODES = 24,           // a larger point hides the wait anyway
};

const char *nt_accumulators_name(const nt_rows_writer *w, const nt_total *total) {
  return nt_format(w->job, "nm_lanes%d", nt_total_number(w, total));
}

nt_code *nt_with_accumulators(const nt_rows_writer *w, const nt_phase *pass, const char *count, nt_code *loops) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *after = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals) {
    const char *lanes = nt_accumulators_name(w, total), *part = nt_part_name(w, total);
    NT_ADD_LINE(job, code, "%s %s[%s];", nt_part_type(total), lanes, count);
    nt_code *clear = nt_code_line(job, nt_format(job, "%s[nm_lane] = %s;", lanes, nt_identity_text(job, total)));
    nt_code_add(job, code, nt_counted_loop(job, "nm_lane", count, "omp simd", clear));
    const char *sum = nt_joined_parts_text(job, total, part, nt_format(job, "%s[nm_lane]", lanes));
    nt_code_add(job, after,
                nt_counted_loop(job, "nm_lane", count,
                                nt_format(job, "omp simd%s", nt_reduction_clause(job, total, part)),
                                nt_code_line(job, nt_format(job, "%s = %s;", part, sum))));
  }
  nt_code_add(job, code, loops);
  nt_code_add(job, code, after);
  return code;
}

nt_code *nt_places_loop(nt_job *job, const char *pragma, nt_code *point) {
  return nt_code_for(
      job,
      (nt_code){
          .type = "int64_t", .name = "nm_place", .first = "nm_first", .limit = "nm_last", .step = 1, .pragma = pragma},
      point);
}

nt_code *nt_accumulating_loop(const nt_rows_writer *w, const nt_phase *pass, nt_runs outputs) {
  nt_job *job = w->job;
  nt_rows_writer lane = *w;
  lane.in_lane = true;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_total, total, pass->totals)
    NT_ADD_LINE(job, code, "%s %s = %s[nm_place - nm_first];", nt_part_type(total), nt_part_name(&lane, total),
                nt_accumulators_name(w, total));
  nt_code_add(job, code, nt_staged_point(&lane, pass, outputs));
  NT_EACH (const nt_total, total, pass->totals)
    NT_ADD_LINE(job, code, "%s[nm_place - nm_first] = %s;", nt_accumulators_name(w, total), nt_part_name(&lane, total));
  return nt_places_loop(job, nt_lanes_pragma(w, pass, ""), code);
}

bool nt_gains_by_blocks(const nt_rows_writer *w, const nt_phase *pass) {
  bool waits = false;
  NT_EACH (const nt_total, total, pass->totals)
    waits |= total->element->variable->type->floating;
  int nodes = 0;
  NT_EACH (nt_statement *const, statement, pass->statements)
    nodes += (*statement)->value->size;
  // With gaps between its elements, the compiler would leave the end of each block to scalar code.
  return w->tuned && waits && !pass->terms.count && nodes <= MOST_NODES && nt_is_flat(w->region, pass) &&
         nt_grid_of(w, pass)->longest >= SHORTEST_LINE &&
         nt_widest_stride(w->job, pass->statements, nt_line_level(w, pass)) == 1;
}

nt_code *nt_whole_blocks(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const char *end = nt_segment_end(w, pass);
  nt_code *block = nt_code_block(job, false), *code = nt_code_block(job, false);
  NT_ADD_LINE(job, block, "const int64_t nm_last = nm_first + %d;", BLOCK);
  nt_code_add(job, block, nt_accumulating_loop(w, pass, (nt_runs){0}));
  const char *head = nt_format(job, "; nm_first + %d <= %s; nm_first += %d", BLOCK, end, BLOCK);
  nt_code *blocks =
      nt_with_accumulators(w, pass, nt_format(job, "%d", BLOCK), nt_code_for(job, (nt_code){.text = head}, block));
  NT_ADD_LINE(job, code, "int64_t nm_first = nm_at.begin;");
  nt_code_add(job, code, nt_code_if(job, nt_format(job, "nm_first + %d <= %s", SHORTEST_LINE, end), blocks, NULL));
  return code;
}
