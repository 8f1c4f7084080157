// Encloses the points of some loops in a box that threads can number.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/reduction/writer.h"
#include "tiler/read/affine.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_LINE = 1024 };

isl_multi_id *nt_counter_names(nt_job *job, const char *const *names, __isl_take isl_space *space, nt_loops levels) {
  isl_id_list *ids = isl_id_list_alloc(job->isl, NT_MAX_DEPTH);
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1)
      ids = isl_id_list_add(ids, nt_parameter(job, names[level]));
  return isl_multi_id_from_id_list(space, ids);
}

isl_set *nt_named_points(const nt_rows_writer *w, isl_set *points, nt_loops levels) {
  return nt_keep(
      w->job, isl_set_bind(isl_set_copy(points), nt_counter_names(w->job, w->name, isl_set_get_space(points), levels)));
}

static isl_set *without_counters(const nt_rows_writer *w, __isl_take isl_set *set, nt_loops levels) {
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1)
      set = isl_set_project_out_param_id(set, nt_parameter(w->job, w->name[level]));
  return isl_set_coalesce(set);
}

static isl_pw_aff *simplified(nt_job *job, __isl_take isl_pw_aff *value) {
  isl_set *defined = isl_pw_aff_domain(isl_pw_aff_copy(value));
  return nt_keep(job, isl_pw_aff_coalesce(isl_pw_aff_gist_params(isl_pw_aff_coalesce(value), defined)));
}

static isl_pw_aff *number(nt_job *job, long value) {
  return isl_pw_aff_val_on_domain(isl_set_universe(isl_space_params_alloc(job->isl, 0)),
                                  isl_val_int_from_si(job->isl, value));
}

// The places from `origin` that reach `to`.
static isl_pw_aff *places_until(nt_job *job, isl_pw_aff *origin, isl_pw_aff *to, long step) {
  isl_pw_aff *distance = isl_pw_aff_sub(isl_pw_aff_copy(to), isl_pw_aff_copy(origin));
  distance = isl_pw_aff_scale_down_val(step < 0 ? isl_pw_aff_neg(distance) : distance,
                                       isl_val_int_from_si(job->isl, labs(step)));
  return nt_keep(job, isl_pw_aff_add(isl_pw_aff_floor(distance), number(job, 1)));
}

// The condition that the counter is at one of `count` places from `origin`.
static isl_set *on_side(const nt_rows_writer *w, int level, isl_pw_aff *origin, long step, isl_pw_aff *count) {
  nt_job *job = w->job;
  isl_pw_aff *counter = isl_pw_aff_param_on_domain_id(isl_set_universe(isl_space_params_alloc(job->isl, 0)),
                                                      nt_parameter(job, w->name[level]));
  isl_pw_aff *place = places_until(job, origin, nt_keep(job, isl_pw_aff_copy(counter)), step);
  isl_pw_aff *rest =
      isl_pw_aff_mod_val(isl_pw_aff_sub(counter, isl_pw_aff_copy(origin)), isl_val_int_from_si(job->isl, labs(step)));
  isl_set *inside = isl_set_intersect(isl_pw_aff_pos_set(isl_pw_aff_copy(place)),
                                      isl_pw_aff_le_set(isl_pw_aff_copy(place), isl_pw_aff_copy(count)));
  return isl_set_coalesce(isl_set_intersect(inside, isl_pw_aff_zero_set(rest)));
}

static isl_set *knowing(nt_job *job, isl_set *known, __isl_take isl_set *fact) {
  isl_set *both = nt_keep(job, isl_set_coalesce(isl_set_intersect(isl_set_copy(known), fact)));
  return isl_set_n_basic_set(both) > 1 ? nt_hull(job, both) : both;
}

// What is known of one side.
typedef struct measures {
  isl_set *exists;                  // the condition that there is a value, on the sides before
  isl_pw_aff *first, *last, *count; // the last is the most at any place on the sides before
  long step;
} measures;

static measures measure(const nt_rows_writer *w, isl_set *points, int level, nt_loops later, nt_loops all,
                        bool descends) {
  nt_job *job = w->job;
  isl_set *values = without_counters(w, isl_set_copy(points), later);
  values =
      nt_keep(job, isl_set_unbind_params(
                       values, nt_counter_names(w->job, w->name, isl_space_set_alloc(job->isl, 0, 1), 1U << level)));
  isl_val *stride = isl_set_get_stride(values, 0);
  const long gap =
      isl_val_is_pos(stride) == isl_bool_true && isl_val_cmp_si(stride, INT32_MAX) < 0 ? isl_val_get_num_si(stride) : 1;
  isl_val_free(stride);
  isl_pw_aff *low = nt_keep(job, isl_set_dim_min(isl_set_copy(values), 0));
  isl_pw_aff *high = nt_keep(job, isl_set_dim_max(isl_set_copy(values), 0));
  isl_set *counts = without_counters(w, isl_set_from_pw_aff(isl_pw_aff_copy(places_until(job, low, high, gap))), all);
  return (measures){nt_keep(job, isl_set_params(isl_set_copy(values))),
                    simplified(job, isl_pw_aff_copy(descends ? high : low)),
                    simplified(job, isl_pw_aff_copy(descends ? low : high)), nt_keep(job, isl_set_dim_max(counts, 0)),
                    descends ? -gap : gap};
}

// Zero at the sizes that have no point.
static const char *count_text(const nt_rows_writer *w, isl_pw_aff *count) {
  isl_set *none = isl_set_complement(isl_pw_aff_domain(isl_pw_aff_copy(count)));
  isl_pw_aff *total =
      isl_pw_aff_union_add(isl_pw_aff_copy(count), isl_pw_aff_intersect_params(number(w->job, 0), none));
  total = nt_keep(w->job, isl_pw_aff_coalesce(isl_pw_aff_gist_params(total, isl_set_copy(w->top.known))));
  return nt_text_of_value(w->job, total, w->top.known);
}

static bool differ_at(nt_job *job, isl_pw_aff *a, isl_pw_aff *b, isl_set *where) {
  isl_set *unequal = nt_keep(job, isl_pw_aff_ne_set(isl_pw_aff_copy(a), isl_pw_aff_copy(b)));
  return isl_set_is_disjoint(unequal, where) != isl_bool_true;
}

// A line that starts just past the start of its row is counted from there, so that a warp's accesses are aligned.
static void add_line(const nt_rows_writer *w, nt_grid *grid, int level, measures m) {
  nt_job *job = w->job;
  int skipped = 0;
  if (!w->on_gpu || m.step != 1 || !nt_is_number(m.first, NT_SHORT_LOOP, &skipped) || skipped < 0 ||
      nt_largest_value(m.count, LONG_LINE) <= LONG_LINE)
    skipped = 0;
  isl_pw_aff *origin = skipped ? nt_keep(job, number(job, 0)) : m.first;
  isl_pw_aff *count = nt_keep(job, isl_pw_aff_add(isl_pw_aff_copy(m.count), number(job, skipped)));
  isl_pw_aff *end = places_until(job, origin, m.last, m.step);
  grid->known = knowing(job, grid->known, isl_pw_aff_domain(isl_pw_aff_copy(count)));
  grid->exists = nt_text_of_condition(job, m.exists, grid->known);
  grid->known = knowing(job, grid->known, isl_set_copy(m.exists));
  grid->begin = skipped ? nt_format(job, "%d", skipped) : NULL;
  grid->end = differ_at(job, end, count, grid->known) ? nt_text_of_value(job, end, grid->known) : NULL;
  grid->length = count_text(w, count);
  grid->longest = nt_largest_value(count, LONG_LINE);
  NT_PUSH(job, grid->sides,
          (nt_side){w->name[level], nt_text_of_value(job, origin, grid->known), grid->length, m.step});
  isl_set *elsewhere = isl_set_complement(isl_set_copy(m.exists));
  grid->known =
      knowing(job, grid->known,
              isl_set_union(on_side(w, level, m.first, m.step, places_until(job, m.first, m.last, m.step)), elsewhere));
}

// Where the origin is not defined the counter may be anything; the line then does not exist.
static void add_outer_side(const nt_rows_writer *w, nt_grid *grid, int level, measures m) {
  nt_job *job = w->job;
  const nt_side side = {w->name[level], nt_text_of_value(job, m.first, NULL), count_text(w, m.count), m.step};
  NT_PUSH(job, grid->sides, side);
  grid->lines = nt_text_times(job, grid->lines, side.count);
  grid->known = knowing(job, grid->known, isl_pw_aff_domain(isl_pw_aff_copy(m.count)));
  if (isl_set_is_subset(grid->known, m.exists) == isl_bool_true)
    grid->known = knowing(job, grid->known, on_side(w, level, m.first, m.step, m.count));
}

// `innermost` is the last side; the others keep the order of their levels.
static nt_grid enclose(const nt_rows_writer *w, nt_grid grid, isl_set *points, nt_loops levels, int innermost,
                       nt_loops descending) {
  const nt_loops all = w->region->rows | levels;
  for (nt_loops left = levels; left;) {
    const nt_loops outer = left & ~(1U << innermost);
    const int level = outer ? __builtin_ctz(outer) : innermost;
    left &= ~(1U << level);
    const measures m = measure(w, points, level, left, all, descending >> level & 1);
    (left || levels == w->region->rows ? add_outer_side : add_line)(w, &grid, level, m);
  }
  return grid;
}

nt_grid nt_grid_of_rows(const nt_rows_writer *w) {
  nt_job *job = w->job;
  const nt_rows *region = w->region;
  isl_set *points = nt_named_points(w, nt_points_of(job, region->statements, region->rows), region->rows);
  nt_grid grid = {.lines = "1", .known = w->top.known};
  if (region->rows)
    grid = enclose(w, grid, points, region->rows, nt_contiguous_level(region->statements, region->rows), 0);
  grid.exists = nt_text_of_condition(job, points, grid.known);
  grid.known = knowing(job, grid.known, isl_set_copy(points));
  return grid;
}

// Makes one line of the last sides. Its counter runs on into the rows that follow in memory, and the others stand
// still.
static void coalesce(nt_job *job, nt_grid *grid, int count) {
  // A counter that has only one value is written as that number.
  if (count < 2 || grid->exists || grid->end || grid->longest < 2)
    return;
  nt_side *line = &grid->sides.at[grid->sides.count - 1];
  grid->lines = "1";
  NT_EACH (nt_side, side, grid->sides)
    if (side <= line - count) {
      grid->lines = nt_text_times(job, grid->lines, side->count);
    } else if (side < line) {
      line->count = nt_text_times(job, line->count, side->count);
      side->count = "1";
    }
  grid->length = line->count;
  grid->longest = LONG_LINE + 1;
}

nt_grid nt_grid_of_pass(const nt_rows_writer *w, const nt_phase *pass, nt_statements statements) {
  const nt_loops levels = w->region->rows | pass->columns;
  isl_set *points = nt_named_points(w, nt_points_of(w->job, statements, levels), levels);
  const bool scans = pass->terms.count;
  int innermost =
      scans || pass->lanes ? nt_depth_of_loops(pass->columns) - 1 : nt_contiguous_level(statements, pass->columns);
  if (w->tuned && !w->on_gpu && nt_turns(w->region, pass))
    innermost = nt_written_level(pass);
  nt_grid grid = enclose(w, (nt_grid){.lines = "1", .known = w->rows.known}, points, pass->columns, innermost,
                         scans ? pass->terms.at[0]->descending : 0);
  if (w->tuned && !w->on_gpu && !scans && innermost == nt_depth_of_loops(pass->columns) - 1)
    coalesce(w->job, &grid, nt_coalescible_loops(w->region, pass));
  return grid;
}

const char *nt_side_counter(nt_job *job, const nt_side *side, const char *place) {
  const char *distance =
      labs(side->step) == 1 ? place : nt_format(job, "%ld * %s", labs(side->step), nt_text_operand(job, place));
  if (side->step > 0 && strcmp(side->origin, "0") == 0)
    return distance;
  return nt_format(job, "%s %c %s", nt_text_operand(job, side->origin), side->step < 0 ? '-' : '+', distance);
}

nt_code *nt_grid_counters(nt_job *job, const nt_grid *grid, int count, const char *number) {
  nt_code *code = nt_code_block(job, false);
  for (int s = 0; s < count; s++) {
    const char *place = number;
    for (int later = count - 1; later > s; later--)
      place = nt_format(job, "%s / %s", place, nt_text_operand(job, grid->sides.at[later].count));
    if (s)
      place = nt_format(job, "%s %% %s", place, nt_text_operand(job, grid->sides.at[s].count));
    nt_code_add(job, code,
                nt_code_constant(job, "const int64_t", grid->sides.at[s].name,
                                 nt_side_counter(job, &grid->sides.at[s], place)));
  }
  return code;
}

const char *nt_line_exists(const nt_rows_writer *w, const nt_grid *grid) {
  if (!w->rows.exists)
    return grid->exists ? nt_text_operand(w->job, grid->exists) : NULL;
  return grid->exists ? nt_format(w->job, "(nm_in_row && (%s))", grid->exists) : "nm_in_row";
}
