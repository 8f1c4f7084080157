// A map that reads across the lines along which it writes, in tiles for the CPU's caches.
#include "tiler/patterns/reduction/openmp.h"

static nt_code *line_code(const nt_rows_writer *w, const nt_phase *pass, const nt_run *lead) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  nt_code *code = nt_code_block(job, false);
  NT_ADD_LINE(job, code, "nm_span nm_places;");
  const char *cut = nt_format(job, "nm_places = nm_places_in_tile(nm_tile, %s, %d, %s);", nt_run_address(w, pass, lead),
                              lead->access->variable->type->bytes, grid->length);
  nt_code_add(job, code, nt_at_place(job, grid, "0", nt_code_line(job, cut)));
  nt_code *loop = nt_line_loop(w, grid, "nm_places.begin", "nm_places.end", nt_point_code(w, pass, false));
  loop->pragma = nt_lanes_pragma(w, pass, "");
  nt_code_add(job, code, loop);
  return nt_in_line(w, grid, "nm_line", code);
}

static nt_code *tile_loops(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass);
  const nt_run lead = {nt_leading_write(pass), -1, 0, 1};
  const nt_code lines = {.type = "int64_t",
                         .name = "nm_line",
                         .first = "nm_at.line * NM_TILE_LINES",
                         .limit = nt_format(job, "nm_min((nm_at.line + 1) * NM_TILE_LINES, %s)", grid->lines),
                         .step = 1};
  const nt_code tiles = {.type = "int64_t", .name = "nm_tile", .first = "nm_at.begin", .limit = "nm_at.end", .step = 1};
  return nt_each_segment(job, nt_format(job, "nm_ceil_div(%s, NM_TILE_LINES)", grid->lines),
                         nt_format(job, "nm_tiles_along(%s, %d)", grid->length, lead.access->variable->type->bytes),
                         nt_code_for(job, tiles, nt_code_for(job, lines, line_code(w, pass, &lead))));
}

static const char *condition(const nt_rows_writer *w) {
  return nt_turns(w->region, w->region->phases.at) ? "" : NULL;
}

const nt_rows_target nt_turning_map = {"reduction/turning.h", NT_OPENMP_TEAM, .pass = tile_loops,
                                       .condition = condition};
