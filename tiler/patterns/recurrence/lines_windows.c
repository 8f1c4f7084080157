// Sorts a sweep's accesses into windows. Accesses that meet must share a window, since only then do they share a
// register. An element is stored once, as it passes the last offset that is written.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/recurrence/lines.h"

const nt_variable *nt_declared_shape(nt_job *job, const nt_variable *variable) {
  nt_variable *shape = nt_duplicate(job, variable, sizeof *variable);
  if (shape->dimensions.count)
    shape->extents.at += shape->extents.count - shape->dimensions.count;
  shape->extents.count = shape->dimensions.count;
  return shape;
}

isl_multi_aff *nt_line_subscripts(const nt_lines *region, const nt_access *access) {
  nt_job *job = region->scop->job;
  const nt_variable *array = access->variable;
  isl_multi_aff *all = nt_placed_subscripts(job, nt_placement_of(region->statements, access->statement), access);
  if (!all || !nt_variables_hold(region->privates, array))
    return all;
  const int copies = array->extents.count - array->dimensions.count;
  return nt_keep(job, isl_multi_aff_drop_dims(isl_multi_aff_copy(all), isl_dim_out, 0, copies));
}

static isl_multi_aff *step_by(__isl_take isl_space *space, int steps) {
  const int last = isl_space_dim(space, isl_dim_set) - 1;
  isl_multi_aff *move = isl_multi_aff_identity_on_domain_space(space);
  return isl_multi_aff_set_at(move, last, isl_aff_add_constant_si(isl_multi_aff_get_at(move, last), steps));
}

isl_set *nt_steps_later(nt_job *job, isl_set *points, int steps) {
  return nt_keep(job, isl_set_preimage_multi_aff(isl_set_copy(points), step_by(isl_set_get_space(points), -steps)));
}

static bool find_offset(nt_job *job, const nt_window *window, isl_multi_aff *subscripts, isl_set *only_at,
                        int *offset) {
  const int reach = window->slides ? NT_MAX_WINDOW_REACH : 0;
  for (int tried = 0; tried <= 2 * reach; tried++) {
    *offset = tried % 2 ? -(tried + 1) / 2 : tried / 2;
    isl_multi_aff *moved = isl_multi_aff_pullback_multi_aff(
        isl_multi_aff_copy(window->subscripts), step_by(isl_multi_aff_get_domain_space(subscripts), *offset));
    if (isl_multi_aff_plain_is_equal(nt_keep(job, moved), subscripts) == isl_bool_true ||
        (only_at && isl_set_is_subset(only_at, nt_where_equal(job, moved, subscripts, only_at)) == isl_bool_true))
      return true;
  }
  return false;
}

const nt_window *nt_window_of(const nt_line_phase *sweep, const nt_access *access, int *offset) {
  NT_EACH (const nt_window, window, sweep->windows)
    NT_EACH (const nt_tap, tap, window->taps)
      if (tap->access == access) {
        *offset = tap->offset;
        return window;
      }
  return NULL;
}

static bool is_subset(isl_set *set, isl_set *of) {
  return of && isl_set_is_subset(set, of) == isl_bool_true;
}

// A window loads the elements of all lines alike, whether or not data decide against reading them.
static bool can_load_early(const nt_lines *region, const nt_access *access) {
  if (access->is_certain)
    return true;
  nt_job *job = region->scop->job;
  isl_set *uses = nt_placed_uses(job, nt_placement_of(region->statements, access->statement), access);
  isl_set *touched = isl_map_range(isl_map_copy(access->relation));
  touched = nt_keep(job, isl_set_intersect_params(touched, isl_set_copy(region->scop->valid_sizes)));
  return is_subset(touched, nt_existing_elements(region->scop, access->variable)) && nt_has_all_lines(region, uses);
}

// Whether the statement has just one step in a line.
static bool is_single(const nt_lines *region, const nt_placed *placed) {
  return nt_largest_value(nt_interval_of(region->scop->job, placed->points, region->rank).count, 1) <= 1;
}

// Finds or makes the access's window, if it can have one.
static nt_window *window_for(const nt_lines *region, nt_line_phase *sweep, const nt_access *access, isl_set *only_at,
                             int *offset) {
  nt_job *job = region->scop->job;
  const nt_variable *array = access->variable;
  const bool is_private = nt_variables_hold(region->privates, array);
  isl_multi_aff *subscripts = nt_line_subscripts(region, access);
  if (!subscripts || !isl_multi_aff_dim(subscripts, isl_dim_out) || !can_load_early(region, access))
    return NULL;
  NT_EACH (nt_window, window, sweep->windows)
    if (window->array->name == array->name && find_offset(job, window, subscripts, only_at, offset))
      return window;
  *offset = 0;
  NT_PUSH(job, sweep->windows,
          (nt_window){is_private ? nt_declared_shape(job, array) : array, subscripts, is_private,
                      .slides = nt_moves_with(subscripts, region->rank)});
  return &sweep->windows.at[sweep->windows.count - 1];
}

// A statement with a single step does not show how its accesses would move, so the others make the windows first.
static void add_taps(const nt_lines *region, nt_line_phase *sweep) {
  bool has_single = false;
  int offset;
  NT_EACH (const nt_placed, placed, sweep->statements)
    has_single = has_single || is_single(region, placed);
  NT_EACH (const nt_placed, placed, sweep->statements)
    for (int a = 0; has_single && a < placed->statement->accesses.count && !is_single(region, placed); a++)
      window_for(region, sweep, placed->statement->accesses.at[a], NULL, &offset);
  NT_EACH (const nt_placed, placed, sweep->statements) {
    isl_set *only_at = has_single && is_single(region, placed) ? placed->points : NULL;
    NT_EACH (nt_access *const, access, placed->statement->accesses) {
      nt_window *window = window_for(region, sweep, *access, only_at, &offset);
      if (window)
        NT_PUSH(region->scop->job, window->taps, (nt_tap){*access, offset});
    }
  }
}

// The taps are in the order in which a step makes them.
static bool complete_window(const nt_lines *region, const nt_line_phase *sweep, nt_window *window) {
  nt_job *job = region->scop->job;
  bool is_written = false, looks_back = false;
  NT_EACH (const nt_tap, tap, window->taps) {
    window->behind = tap->offset < window->behind ? tap->offset : window->behind;
    nt_raise(&window->ahead, tap->offset);
    if (tap->access->is_write && (!is_written || tap->offset < window->written))
      window->written = tap->offset;
    is_written |= tap->access->is_write;
  }
  isl_set *last_writes = NULL;
  NT_EACH (const nt_tap, tap, window->taps) {
    isl_set *uses = nt_placed_uses(job, nt_placement_of(region->statements, tap->access->statement), tap->access);
    uses = nt_steps_later(job, uses, tap->offset);
    if (tap->access->is_write) {
      window->writes = nt_united(job, window->writes, uses);
      last_writes = tap->offset == window->written ? nt_united(job, last_writes, uses) : last_writes;
      window->writes_ahead |= tap->offset > window->written;
    } else if (tap->offset != window->written || !is_subset(uses, last_writes)) {
      window->reads = nt_united(job, window->reads, uses);
      window->streams_in |= tap->offset >= window->written;
      looks_back |= tap->offset < window->written;
    }
  }
  window->streams_in |= looks_back && !is_subset(nt_steps_later(job, sweep->points, window->written), last_writes);
  window->streams_in &= window->slides;
  return !window->writes || !window->slides || nt_fills_box(job, window->writes, (nt_interval[NT_MAX_DEPTH]){0});
}

const char *nt_find_windows(const nt_lines *region, nt_line_phase *sweep) {
  nt_job *job = region->scop->job;
  add_taps(region, sweep);
  NT_EACH (nt_window, window, sweep->windows)
    if (!complete_window(region, sweep, window))
      return nt_format(job, "a sweep leaves gaps among the elements of %s that it writes", window->array->source_name);
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, nt_placed_statements(job, sweep->statements));
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    int offset;
    if (nt_window_of(sweep, access[0], &offset) != nt_window_of(sweep, access[1], &offset))
      return nt_format(job, "a step uses an element of %s that is not within %d steps of the one that it writes",
                       access[0]->variable->source_name, NT_MAX_WINDOW_REACH);
  }
  return NULL;
}
