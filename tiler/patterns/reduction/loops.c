// The points of some loops, and how those loops move through memory.
#include "tiler/patterns/contraction/contraction.h"
#include "tiler/patterns/reduction/reduction.h"

#include <stdlib.h>

// S[counters] -> [those at the levels]
static isl_map *projection(isl_set *instances, nt_loops levels) {
  isl_map *kept = isl_map_identity(isl_space_map_from_set(isl_set_get_space(instances)));
  for (int level = isl_set_dim(instances, isl_dim_set) - 1; level >= 0; level--)
    if (!(levels >> level & 1))
      kept = isl_map_project_out(kept, isl_dim_out, level, 1);
  return isl_map_reset_tuple_id(kept, isl_dim_out);
}

isl_set *nt_project_on(nt_job *job, isl_set *instances, nt_loops levels) {
  return nt_keep(job, isl_set_apply(isl_set_copy(instances), projection(instances, levels)));
}

isl_set *nt_points_of(nt_job *job, nt_statements statements, nt_loops levels) {
  isl_set *points = isl_set_empty(isl_space_set_alloc(job->isl, 0, __builtin_popcount(levels)));
  NT_EACH (nt_statement *const, statement, statements)
    points = isl_set_union(points, isl_set_copy(nt_project_on(job, (*statement)->domain, levels)));
  return nt_keep(job, isl_set_coalesce(points));
}

bool nt_fills_one_box(nt_job *job, nt_statements statements, nt_loops levels, nt_interval *sides) {
  isl_set *points = nt_points_of(job, statements, levels);
  bool fills = nt_fills_box(job, points, sides);
  NT_EACH (nt_statement *, statement, statements)
    fills =
        fills && isl_set_is_equal(points, nt_points_of(job, (nt_statements){statement, 1}, levels)) == isl_bool_true;
  return fills;
}

isl_map *nt_element_at(nt_job *job, const nt_access *access, nt_loops levels) {
  for (int level = 0; level < access->statement->depth; level++)
    if (!(levels >> level & 1) && isl_pw_multi_aff_involves_dims(access->index, isl_dim_in, level, 1) != isl_bool_false)
      return NULL;
  isl_map *index = isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index));
  return nt_keep(job, isl_map_apply_domain(index, projection(access->statement->domain, levels)));
}

bool nt_same_element_at(nt_job *job, const nt_access *a, const nt_access *b, nt_loops levels) {
  isl_map *first = a->variable == b->variable ? nt_element_at(job, a, levels) : NULL;
  isl_map *second = first ? nt_element_at(job, b, levels) : NULL;
  return second && isl_map_is_equal(first, second) == isl_bool_true;
}

// A step in a subscript before the last stays close if the extents after it are short, as in x[i][3].
nt_motion nt_motion_of(const nt_access *access, int level) {
  nt_motion motion = NT_STAYS;
  long pitch = 1;
  for (int d = access->variable->extents.count - 1; d >= 0 && level < access->statement->depth; d--) {
    isl_pw_aff *subscript = isl_pw_multi_aff_get_pw_aff(access->index, d);
    if (isl_pw_aff_involves_dims(subscript, isl_dim_in, level, 1) == isl_bool_true)
      motion = pitch <= NT_SHORT_LOOP ? NT_ALONG_MEMORY : NT_ACROSS_MEMORY;
    isl_pw_aff_free(subscript);
    if (d && pitch <= NT_SHORT_LOOP)
      pitch *= nt_largest_value(access->variable->extents.at[d], NT_SHORT_LOOP);
  }
  return motion;
}

int nt_contiguous_level(nt_statements statements, nt_loops levels) {
  int best = -1, best_score = 0;
  for (int level = 0; levels >> level; level++) {
    int score = 0;
    NT_EACH (nt_statement *const, statement, statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses) {
        const nt_motion motion = nt_motion_of(*access, level);
        const int rank = (*access)->variable->dimensions.count;
        score += motion == NT_ALONG_MEMORY ? rank * rank : motion == NT_ACROSS_MEMORY ? -rank * rank : 0;
      }
    if (levels >> level & 1 && (best < 0 || score >= best_score)) {
      best = level;
      best_score = score;
    }
  }
  return best;
}

// Whether it is a window along memory that is long beside its step, as a filter's is.
static bool overlaps(const nt_access *access) {
  const int last = access->variable->extents.count - 1;
  int sliding = 0;
  for (int level = 0; nt_access_is_window(access) && level < access->statement->depth; level++) {
    const long step = labs(nt_subscript_step(access, last, level));
    sliding += step && step <= NT_SHORT_LOOP && access->statement->long_loops >> level & 1;
  }
  return sliding > 1;
}

bool nt_streams(nt_statements statements, nt_loops levels) {
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      bool everywhere = (*access)->variable->dimensions.count && !overlaps(*access);
      for (int level = 0; levels >> level; level++)
        everywhere &= !(levels >> level & 1) || nt_motion_of(*access, level) != NT_STAYS;
      if (everywhere)
        return true;
    }
  return false;
}

bool nt_fills_lanes(nt_job *job, nt_statements statements, int level) {
  NT_EACH (nt_statement *const, statement, statements)
    if ((*statement)->write->variable->role == NT_ARRAY &&
        nt_motion_of((*statement)->write, level) == NT_ALONG_MEMORY &&
        nt_loop_length(job, *statement, level) >= NT_FEWEST_LANES)
      return true;
  return false;
}
