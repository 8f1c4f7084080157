// A batch of small problems on the CPU: threads share the outer loops, and vectors take loops within each point. The
// loops stay as the source has them, so a thread is no slower than the source.
#include "tiler/patterns/reduction/lanes.h"

enum { MOST_STATEMENTS = 64, MOST_UNROLLED = 64 };

// The parallel loops that the statements share in the source, without short ones at the end.
static nt_loops outer_columns(const nt_scop *scop, nt_statements statements) {
  int shared = 0;
  while (nt_share_a_loop(statements, shared))
    shared++;
  const nt_loops parallel = shared ? nt_parallel_levels(scop, statements) & nt_outer_loops(shared) : 0;
  const int depth = __builtin_ctz(~parallel);
  return nt_outer_loops(nt_depth_of_loops(nt_outer_loops(depth) & nt_long_loops(statements)));
}

// Whether the loop's number of iterations changes with a counter at one of the levels.
static bool length_varies(nt_job *job, const nt_statement *statement, int level, nt_loops levels) {
  isl_set *points = nt_project_on(job, statement->domain, nt_outer_loops(level + 1));
  isl_map *values = isl_map_move_dims(isl_map_from_domain(isl_set_copy(points)), isl_dim_out, 0, isl_dim_in, level, 1);
  isl_pw_aff *span = isl_pw_aff_sub(isl_map_dim_max(isl_map_copy(values), 0), isl_map_dim_min(isl_map_copy(values), 0));
  span = nt_keep(job, isl_pw_aff_gist(span, isl_map_domain(values)));
  bool varies = false;
  for (int outer = 0; outer < level; outer++)
    varies |= levels >> outer & 1 && isl_pw_aff_involves_dims(span, isl_dim_in, outer, 1) != isl_bool_false;
  return varies;
}

static bool some_length_varies(nt_job *job, nt_statements statements, nt_loops inner, nt_loops columns) {
  NT_EACH (nt_statement *const, statement, statements)
    for (int level = 1; level < (*statement)->depth; level++)
      if (inner >> level & 1 && length_varies(job, *statement, level, columns))
        return true;
  return false;
}

// Whether vectors can take neighbouring points, with the short loops of each unrolled. That is an ordinary map.
static bool unrolls_along_line(nt_job *job, nt_statements statements, nt_loops columns) {
  const int line = nt_depth_of_loops(columns) - 1;
  const nt_statement *deepest = nt_deepest_statements(job, statements).at[0];
  long unrolled = 1;
  for (int level = line + 1; level < deepest->depth; level++)
    unrolled *= nt_loop_length(job, deepest, level);
  return unrolled <= MOST_UNROLLED && nt_suits_lanes(job, statements, line) &&
         !some_length_varies(job, statements, ~columns, columns);
}

// Whether the points share all their operands, which tiles would reuse better.
static bool shares_operands(nt_statements statements, nt_loops columns) {
  const nt_loops long_loops = nt_long_loops(statements);
  if (!(long_loops & ~columns) || __builtin_popcount(columns & long_loops) < 2)
    return false;
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*statement)->long_loops == long_loops && isl_map_is_injective((*access)->relation) == isl_bool_true)
        return false;
  return !nt_streams(statements, long_loops);
}

static bool take(const nt_scop *scop, nt_statements statements, nt_loops columns, nt_region *region) {
  nt_job *job = scop->job;
  const nt_loops long_loops = nt_long_loops(statements);
  const int line = nt_depth_of_loops(columns) - 1;
  // Threads take equal numbers of points.
  if (some_length_varies(job, statements, long_loops, columns) || shares_operands(statements, columns))
    return false;
  if (nt_suits_lanes(job, statements, line) && !nt_has_lanes_inside(job, statements, line) &&
      long_loops & nt_outer_loops(line))
    columns = nt_outer_loops(line);
  else if (!(long_loops & ~columns) && nt_widest_stride(job, statements, line) == NT_FAR)
    return false;
  nt_rows rows = {scop, .statements = statements};
  nt_phase pass = {statements, .columns = columns};
  if (nt_is_flat(&rows, &pass) || !nt_analyse_pass(&rows, &pass) || pass.totals.count)
    return false;
  const nt_lanes lanes = nt_choose_lanes(scop, &pass);
  if (lanes.stalls && !nt_writes_oversized(statements))
    return false;
  pass.lanes = nt_duplicate(job, &lanes, sizeof lanes);
  NT_PUSH(job, rows.phases, pass);
  *region = (nt_region){"map", statements, nt_rows_order(&rows), nt_duplicate(job, &rows, sizeof rows)};
  return true;
}

// The components that keep their private temporaries among themselves; none unless this is `tuned` on the CPU.
static nt_components units_of(nt_offer offer) {
  if (offer.options->target != NT_OPENMP || offer.options->schedule != NT_TUNED)
    return (nt_components){0};
  const nt_statements all = nt_statements_in(offer.scop, offer.components);
  return nt_components_bound(offer.scop, all, 0, nt_temporaries_deeper_than(offer.scop, 0));
}

// As much of one loop's body as has only short loops within a point.
static const char *match_small_points(nt_offer offer, nt_region *region) {
  const nt_scop *scop = offer.scop;
  const nt_components units = units_of(offer);
  nt_statements statements = {0};
  nt_loops columns = 0;
  NT_EACH (const nt_statements, unit, units) {
    const nt_statements more = nt_statements_of_both(scop, statements, *unit);
    const nt_loops long_loops = nt_long_loops(more);
    if (more.count > MOST_STATEMENTS || !long_loops || (columns && long_loops & ~columns) ||
        nt_least_depth(more) < nt_depth_of_loops(long_loops) ||
        outer_columns(scop, more) != nt_outer_loops(nt_depth_of_loops(long_loops)))
      break;
    statements = more;
    columns = nt_outer_loops(nt_depth_of_loops(long_loops));
  }
  const bool has_loops =
      columns && nt_deepest_statements(scop->job, statements).at[0]->depth > nt_depth_of_loops(columns);
  return has_loops && !unrolls_along_line(scop->job, statements, columns) && take(scop, statements, columns, region)
             ? NULL
             : "";
}

static bool uses_an_array_of(const nt_scop *scop, nt_statements statements, nt_statements others) {
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*access)->variable->role == NT_ARRAY && nt_statements_using(scop->job, others, (*access)->variable).count)
        return true;
  return false;
}

// What follows in the same loops joins in if it uses the same data, which are then read once.
static const char *match_batch(nt_offer offer, nt_region *region) {
  const nt_scop *scop = offer.scop;
  const nt_components units = units_of(offer);
  const nt_loops columns = units.count ? outer_columns(scop, units.at[0]) : 0;
  if (!columns || !take(scop, units.at[0], columns, region))
    return "";
  for (int u = 1; u < units.count && uses_an_array_of(scop, units.at[u], region->statements); u++) {
    const nt_statements more = nt_statements_of_both(scop, region->statements, units.at[u]);
    if (more.count > MOST_STATEMENTS || outer_columns(scop, more) != columns || !take(scop, more, columns, region))
      break;
  }
  return NULL;
}

const nt_pattern nt_small_points_pattern = {"map", match_small_points, nt_write_rows};
const nt_pattern nt_batch_pattern = {"map", match_batch, nt_write_rows};
