// A map whose arrays lie along two different loops, on runtime/nestmark/reduction/transposing.cuh.
#include "tiler/patterns/reduction/writer.h"

static const nt_phase *pass_of(const nt_rows_writer *w) {
  return w->region->phases.at;
}

static int line_level(const nt_phase *pass) {
  return nt_contiguous_level(pass->statements, pass->columns);
}

static const nt_side *crossing_side(const nt_rows_writer *w) {
  const nt_side *side = nt_grid_of(w, pass_of(w))->sides.at;
  while (side->name != w->name[nt_crossing_level(pass_of(w))])
    side++;
  return side;
}

// The sides other than those of a tile.
static nt_grid planes_of(const nt_rows_writer *w) {
  const nt_grid *grid = nt_grid_of(w, pass_of(w));
  nt_grid planes = {.lines = "1"};
  for (const nt_side *side = grid->sides.at; side < grid->sides.at + grid->sides.count - 1; side++)
    if (side != crossing_side(w)) {
      NT_PUSH(w->job, planes.sides, *side);
      planes.lines = nt_text_times(w->job, planes.lines, side->count);
    }
  return planes;
}

static bool is_turned(const nt_rows_writer *w, const nt_register *r) {
  return nt_motion_of(r->accesses.at[0], line_level(pass_of(w))) == NT_ACROSS_MEMORY &&
         nt_motion_of(r->accesses.at[0], nt_crossing_level(pass_of(w))) == NT_ALONG_MEMORY;
}

// A side's origin may depend on those before it, so all are declared for each item.
static nt_code *each_item(const nt_rows_writer *w, bool turned, nt_code *work) {
  nt_job *job = w->job;
  const nt_grid *grid = nt_grid_of(w, pass_of(w)), planes = planes_of(w);
  const nt_side *line = &grid->sides.at[grid->sides.count - 1];
  nt_code *code = nt_code_block(job, false),
          *others = nt_grid_counters(job, &planes, planes.sides.count, "nm_own.plane");
  nt_code_add(job, code,
              nt_code_constant(job, "const nm_tile_place", "nm_at",
                               turned ? "nm_own.place(nm_item, true)" : "nm_own.place(nm_item, false)"));
  nt_code_add(job, code, nt_code_constant(job, "const int64_t", "nm_across", "nm_own.first_line + nm_at.across"));
  nt_code_add(job, code, nt_code_constant(job, "const int64_t", "nm_along", "nm_own.first + nm_at.along"));
  int other = 0;
  NT_EACH (const nt_side, side, grid->sides)
    if (side == line || side == crossing_side(w))
      nt_code_add(job, code,
                  nt_code_constant(job, "const int64_t", side->name,
                                   nt_side_counter(job, side, side == line ? "nm_along" : "nm_across")));
    else
      nt_code_add(job, code, others->children.at[other++]);
  nt_texts inside = {0};
  NT_PUSH(job, inside, nt_format(job, "nm_across < %s", nt_text_operand(job, crossing_side(w)->count)));
  if (nt_line_exists(w, grid))
    NT_PUSH(job, inside, nt_line_exists(w, grid));
  if (grid->begin)
    NT_PUSH(job, inside, nt_format(job, "nm_along >= %s", grid->begin));
  NT_PUSH(job, inside, nt_format(job, "nm_along < %s", nt_text_operand(job, grid->end ? grid->end : grid->length)));
  nt_code_add(job, code, nt_code_if(job, nt_join(job, inside, " && "), work, NULL));
  return nt_code_is_empty(work) ? work : nt_counted_loop(job, "nm_item", "nm_items", "unroll", code);
}

// The loads or stores of one kind of item. `exchanges` receives what turns those.
static nt_code *moves(const nt_rows_writer *w, bool turned, bool stores, nt_code *exchanges) {
  const nt_phase *pass = pass_of(w);
  nt_code *code = nt_code_block(w->job, false);
  NT_EACH (const nt_register, r, w->registers) {
    if (!r->per_item || is_turned(w, r) != turned)
      continue;
    nt_code *move = (stores ? nt_store_register : nt_load_register)(w, r, pass, pass, nt_grid_of(w, pass)->known);
    if (turned && !nt_code_is_empty(move))
      NT_ADD_LINE(w->job, exchanges, "nm_own.exchange(%s, /* from turned */ %s);", r->name, stores ? "false" : "true");
    nt_code_add(w->job, code, move);
  }
  return code;
}

static nt_code *tile_code(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  nt_code *code = nt_code_block(job, false), *before = nt_code_block(job, false), *after = nt_code_block(job, false);
  NT_EACH (const nt_register, r, w->registers)
    if (r->per_item)
      NT_ADD_LINE(job, code, "%s %s[nm_items] = {};", r->accesses.at[0]->variable->type->name, r->name);
  nt_code_add(job, code, each_item(w, true, moves(w, true, false, before)));
  nt_code_add(job, code, each_item(w, false, moves(w, false, false, NULL)));
  nt_code_add(job, code, before);
  nt_code *point = nt_point_code(w, pass, false), *turned_stores = moves(w, true, true, after);
  nt_code_add(job, point, moves(w, false, true, NULL));
  nt_code_add(job, code, each_item(w, false, point));
  nt_code_add(job, code, after);
  nt_code_add(job, code, each_item(w, true, turned_stores));
  return code;
}

static const char *tile_sides(const nt_rows_writer *w) {
  return nt_format(w->job, "%s, %s", crossing_side(w)->count, nt_grid_of(w, pass_of(w))->length);
}

static nt_code *launch_code(const nt_rows_writer *w, nt_code *tile) {
  nt_job *job = w->job;
  const int items = w->items < 4 ? 4 : w->items;
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "constexpr int nm_items = %d;", items);
  NT_ADD_LINE(job, body, "const nm_transposing_tile<nm_items> nm_own(%s);", tile_sides(w));
  nt_code_add(job, body, tile);
  nt_texts parameters = {0}, arguments = {0};
  nt_rows_pass_variables(w, body, NULL, &parameters, &arguments);
  const char *kernel = nt_program_define(w->program, "static __global__ void __launch_bounds__(NM_TRANSPOSING_THREADS)",
                                         "tiles", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  return nt_code_line(job, nt_format(job,
                                     "NM_TRY(nm_launch(nm_env, %s, nm_dim(nm_transposing_tile<%d>::blocks(%s, %s)), "
                                     "nm_dim(NM_TRANSPOSING_THREADS), %s));",
                                     kernel, items, planes_of(w).lines, tile_sides(w), nt_join(job, arguments, ", ")));
}

static const char *condition(const nt_rows_writer *w) {
  return nt_crossing_level(pass_of(w)) < 0 ? NULL : nt_format(w->job, "nm_transposing_repays(%s)", tile_sides(w));
}

const nt_rows_target nt_transposing_map = {"reduction/transposing.cuh", .pass = tile_code, .launch = launch_code,
                                           .condition = condition};
