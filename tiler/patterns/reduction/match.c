// Chooses a region's rows, and grows it from the first component on offer.
#include "tiler/patterns/reduction/reduction.h"

enum { MOST_FUSED_STATEMENTS = 32, MOST_UNITS = 48 };

// What a search will accept.
typedef struct search {
  nt_offer offer;
  nt_components units; // components, or groups of them that stay together
  int postponed;       // a unit that is left for a later region, or -1
  bool any_point;      // even points that hold long loops, or stride through memory
} search;

static int count_passes(const nt_rows *region) {
  int passes = 0;
  NT_EACH (const nt_phase, phase, region->phases)
    passes += phase->columns != 0;
  return passes;
}

// Whether it has a total of more than a few terms.
static bool reduces(const nt_rows *region) {
  NT_EACH (const nt_phase, phase, region->phases)
    if (phase->totals.count && phase->columns & nt_long_loops(phase->statements))
      return true;
  return false;
}

// Whether `tiled` would leave it on a few threads, or need too much scratch memory.
static bool is_needed(const nt_rows *region) {
  return nt_writes_oversized(region->statements) ||
         (reduces(region) && !(region->rows & nt_long_loops(region->statements)));
}

static bool moves_with_any(const nt_access *access, nt_loops levels) {
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1 && nt_motion_of(access, level) != NT_STAYS)
      return true;
  return false;
}

// Whether an array that stays in memory moves in this way along one level, and also with any of some others.
static bool some_array_moves(const nt_phase *pass, int level, nt_motion motion, nt_loops others) {
  NT_EACH (nt_statement *const, statement, pass->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if (!nt_variables_hold(pass->privates, (*access)->variable) && (*access)->variable->dimensions.count &&
          nt_motion_of(*access, level) == motion && (!others || moves_with_any(*access, others)))
        return true;
  return false;
}

int nt_crossing_level(const nt_phase *pass) {
  const int line = nt_contiguous_level(pass->statements, pass->columns);
  int crossing = -1;
  NT_EACH (nt_statement *const, statement, pass->statements) {
    if (nt_outer_loops((*statement)->depth) != pass->columns)
      return -1;
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      for (int level = 0; (*access)->variable->dimensions.count && level < (*statement)->depth; level++)
        if (nt_motion_of(*access, line) == NT_ACROSS_MEMORY && nt_motion_of(*access, level) == NT_ALONG_MEMORY)
          crossing = level;
  }
  return crossing;
}

bool nt_rows_lie_side_by_side(const nt_rows *region) {
  NT_EACH (const nt_phase, pass, region->phases)
    if (pass->columns &&
        some_array_moves(pass, nt_contiguous_level(pass->statements, pass->columns), NT_ALONG_MEMORY, region->rows))
      return false;
  return region->rows != 0;
}

// On the CPU `tiled` gives each statement loops with its own bounds, and balances a triangle.
static bool fills_one_box(nt_job *job, const nt_phase *pass) {
  return nt_fills_one_box(job, pass->statements, pass->columns, (nt_interval[NT_MAX_DEPTH]){0});
}

const nt_access *nt_leading_write(const nt_phase *pass) {
  NT_EACH (nt_statement *const, statement, pass->statements)
    if ((*statement)->write->variable->dimensions.count &&
        !nt_variables_hold(pass->privates, (*statement)->write->variable))
      return (*statement)->write;
  return NULL;
}

int nt_written_level(const nt_phase *pass) {
  const nt_access *write = nt_leading_write(pass);
  int level = nt_depth_of_loops(pass->columns) - 1;
  while (level >= 0 && (!write || nt_motion_of(write, level) != NT_ALONG_MEMORY))
    level--;
  return level;
}

bool nt_turns(const nt_rows *region, const nt_phase *pass) {
  if (region->rows || region->phases.count != 1 || pass->totals.count || nt_crossing_level(pass) < 0)
    return false;
  const int line = nt_written_level(pass);
  if (line < 0)
    return false;
  const int crossing = nt_depth_of_loops(pass->columns & ~(1U << line)) - 1;
  bool turns = false;
  NT_EACH (nt_statement *const, statement, pass->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      if (!(*access)->variable->dimensions.count || nt_motion_of(*access, line) != NT_ACROSS_MEMORY)
        continue;
      if ((*access)->is_write || nt_motion_of(*access, crossing) != NT_ALONG_MEMORY)
        return false;
      turns = true;
    }
  return turns && fills_one_box(region->scop->job, pass);
}

// Whether a pass runs better here than `tiled` would run it.
static bool suits(const nt_rows *region, const nt_phase *pass, nt_target target) {
  nt_job *job = region->scop->job;
  const nt_loops levels = region->rows | pass->columns, long_loops = nt_long_loops(pass->statements);
  const int innermost = nt_contiguous_level(pass->statements, pass->columns);
  if (long_loops & ~levels)
    return false;
  if (!region->rows)
    return pass->totals.count ||
           (target == NT_CUDA ? nt_crossing_level(pass) >= 0 || !nt_is_flat(region, pass) : nt_turns(region, pass)) ||
           (!some_array_moves(pass, innermost, NT_ACROSS_MEMORY, 0) && (target == NT_CUDA || fills_one_box(job, pass)));
  if (__builtin_popcount(region->rows & long_loops) > 1 && !nt_streams(pass->statements, levels & long_loops))
    return false;
  return target == NT_CUDA || !(region->rows & long_loops) || !nt_rows_lie_side_by_side(region) ||
         !some_array_moves(pass, innermost, NT_ACROSS_MEMORY, region->rows);
}

static bool build(const search *s, nt_statements statements, nt_loops rows, nt_rows *region) {
  *region = (nt_rows){s->offer.scop, statements, .rows = rows};
  if (!nt_find_phases(region) || (!rows && count_passes(region) > 1))
    return false;
  NT_EACH (const nt_phase, pass, region->phases)
    if (pass->columns && !s->any_point && !suits(region, pass, s->offer.options->target))
      return false;
  return true;
}

// With one row, only a total orders the other phases against the pass. With many, only a total or a temporary that
// they share repays a team for each.
static bool is_complete(const nt_rows *region) {
  if (region->rows)
    return reduces(region) || (nt_writes_oversized(region->statements) && count_passes(region) > 1);
  return count_passes(region) == 1 && (region->phases.count == 1 || reduces(region));
}

static bool share_an_array(nt_job *job, nt_statements a, nt_statements b) {
  NT_EACH (nt_statement *const, statement, a)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*access)->variable->extents.count && nt_statements_using(job, b, (*access)->variable).count)
        return true;
  return false;
}

static bool one_covers_other(nt_job *job, nt_statements a, nt_statements b, nt_loops rows) {
  isl_set *first = nt_points_of(job, a, rows), *second = nt_points_of(job, b, rows);
  return isl_set_is_subset(first, second) == isl_bool_true || isl_set_is_subset(second, first) == isl_bool_true;
}

static bool may_join(const search *s, const nt_rows *region, const bool *joined, int unit) {
  nt_job *job = s->offer.scop->job;
  const nt_statements statements = s->units.at[unit];
  if (unit == s->postponed || region->statements.count + statements.count > MOST_FUSED_STATEMENTS ||
      nt_least_depth(statements) < nt_depth_of_loops(region->rows))
    return false;
  for (int before = 0; before < unit; before++)
    if (!joined[before] && nt_statements_conflict(s->offer.scop, s->units.at[before], statements))
      return false;
  return !region->rows || (share_an_array(job, region->statements, statements) &&
                           one_covers_other(job, region->statements, statements, region->rows));
}

// The largest complete region with these rows; it has no statements if there is none.
static nt_rows grow(const search *s, int seed, nt_loops rows) {
  bool joined[MOST_UNITS] = {false};
  nt_rows region, larger, complete = {0};
  if (!build(s, s->units.at[seed], rows, &region))
    return complete;
  joined[seed] = true;
  for (int unit = seed + 1;; unit++) {
    complete = is_complete(&region) ? region : complete;
    if (unit == s->units.count || s->any_point)
      return complete;
    joined[unit] = may_join(s, &region, joined, unit) &&
                   build(s, nt_statements_of_both(region.scop, region.statements, s->units.at[unit]), rows, &larger);
    region = joined[unit] ? larger : region;
  }
}

// Whether the first unit would save a pass over an array by waiting for the next one that needs it, as the update of a
// solver's solution waits for that of its direction.
static bool gains_by_waiting(const search *s) {
  const nt_scop *scop = s->offer.scop;
  const nt_statements first = s->units.at[0];
  bool behind_a_total = false;
  for (int unit = 1; unit < s->units.count && nt_parallel_levels(scop, first); unit++) {
    const nt_statements other = s->units.at[unit];
    if (nt_statements_conflict(scop, first, other) || share_an_array(scop->job, first, other))
      return behind_a_total && share_an_array(scop->job, first, other);
    behind_a_total |= nt_least_depth(other) && !nt_parallel_levels(scop, other);
  }
  return false;
}

static nt_rows best_region(search s) {
  s.postponed = !s.any_point && s.offer.options->schedule == NT_TUNED && gains_by_waiting(&s) ? 0 : -1;
  const int seed = s.postponed + 1;
  nt_rows best = {0};
  for (nt_loops rows = nt_parallel_levels(s.offer.scop, s.units.at[seed]);;
       rows &= ~(1U << (nt_depth_of_loops(rows) - 1))) {
    const nt_rows region = grow(&s, seed, rows);
    best = region.statements.count > best.statements.count ? region : best;
    if (!rows)
      return best;
  }
}

static const char *take(const nt_rows *rows, nt_region *region) {
  bool has_total = false;
  NT_EACH (const nt_phase, phase, rows->phases)
    has_total |= phase->totals.count > 0;
  *region = (nt_region){has_total ? "reduction" : "map", rows->statements, nt_rows_order(rows),
                        nt_duplicate(rows->scop->job, rows, sizeof *rows)};
  return NULL;
}

// Shortens the offer to what one region can take. False if a search would be in vain.
static bool is_worth_a_search(nt_offer *offer) {
  nt_job *job = offer->scop->job;
  offer->components.count = offer->components.count < MOST_UNITS ? offer->components.count : MOST_UNITS;
  const nt_statements all = nt_statements_in(offer->scop, offer->components);
  if (offer->options->schedule == NT_TUNED)
    return nt_deepest_statements(job, all).at[0]->depth > 0;
  return nt_writes_oversized(all) || nt_has_long_update(job, all);
}

// Keeps the users of each private temporary together, so that it needs no memory.
static search with_privates(nt_offer offer) {
  const nt_statements all = nt_statements_in(offer.scop, offer.components);
  return (search){offer, .units = nt_components_bound(offer.scop, all, 0, nt_temporaries_deeper_than(offer.scop, 0))};
}

static const char *match_fused_rows(nt_offer offer, nt_region *region) {
  if (!is_worth_a_search(&offer))
    return "";
  const nt_rows rows = best_region(with_privates(offer));
  return count_passes(&rows) > 1 ? take(&rows, region) : "";
}

// A map that only sets up or finishes a deeper nest is left with that nest, so that `tiled` can fuse the two.
static bool stands_alone(const nt_rows *rows, nt_statements group) {
  nt_job *job = rows->scop->job;
  return __builtin_popcount(nt_long_loops(group)) <= __builtin_popcount(nt_long_loops(rows->statements)) &&
         nt_deepest_statements(job, group).at[0]->depth <= nt_deepest_statements(job, rows->statements).at[0]->depth;
}

static const char *match_reduction(nt_offer offer, nt_region *region) {
  if (!is_worth_a_search(&offer))
    return "";
  const bool tuned = offer.options->schedule == NT_TUNED;
  const search grouped = with_privates(offer);
  nt_rows rows = best_region(grouped);
  if (rows.statements.count && (tuned || is_needed(&rows)))
    return take(&rows, region);
  if (grouped.units.count < offer.components.count)
    rows = best_region((search){offer, .units = offer.components});
  if (rows.statements.count &&
      (is_needed(&rows) || (tuned && (reduces(&rows) || stands_alone(&rows, grouped.units.at[0])))))
    return take(&rows, region);
  return tuned && nt_long_loops(offer.components.at[0]) ? "its loops do not stream through memory in parallel" : "";
}

static const char *match_sequential_points(nt_offer offer, nt_region *region) {
  if (!is_worth_a_search(&offer))
    return "";
  search s = with_privates(offer);
  s.any_point = true;
  nt_rows rows = nt_writes_oversized(s.units.at[0]) ? best_region(s) : (nt_rows){0};
  s.units = offer.components;
  rows = rows.statements.count ? rows : best_region(s);
  return rows.statements.count && is_needed(&rows) ? take(&rows, region) : "";
}

const nt_pattern nt_fused_rows_pattern = {"reduction", match_fused_rows, nt_write_rows};
const nt_pattern nt_reduction_pattern = {"map or reduction", match_reduction, nt_write_rows};
const nt_pattern nt_sequential_points_pattern = {"map or reduction", match_sequential_points, nt_write_rows};
