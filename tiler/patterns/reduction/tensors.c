// A map whose inner loops all have a few iterations, on runtime/nestmark/reduction/tensors.cuh.
#include "tiler/patterns/reduction/writer.h"

#include <stdlib.h>

enum { MOST_POINTS = 512, MOST_PREFETCHED = 4096 };

// A pass's sides: those that number the tensors, and those of one tensor.
typedef struct split {
  nt_grid outer, inner;
  nt_loops outer_levels;
  int points;
} split;

// 0 unless the text is a number.
static long literal(const char *text) {
  char *end;
  const long value = strtol(text, &end, 10);
  return *end ? 0 : value;
}

static split split_sides(const nt_rows_writer *w) {
  const nt_grid *grid = nt_grid_of(w, w->region->phases.at);
  split s = {.outer = {.sides = grid->sides, .lines = "1"}, .inner = {.sides = grid->sides}, .points = 1};
  for (long count = 0; s.outer.sides.count; s.outer.sides.count--) {
    count = literal(grid->sides.at[s.outer.sides.count - 1].count);
    if (count < 1 || count > MOST_POINTS / s.points)
      break;
    s.points *= (int)count;
  }
  s.inner.sides.at += s.outer.sides.count;
  s.inner.sides.count -= s.outer.sides.count;
  NT_EACH (const nt_side, side, s.outer.sides) {
    s.outer.lines = nt_text_times(w->job, s.outer.lines, side->count);
    for (int level = 0; level < NT_MAX_DEPTH; level++)
      s.outer_levels |= (nt_loops)(w->name[level] == side->name) << level;
  }
  return s;
}

// Of the whole tensor that the access reads from; NULL unless its last subscripts stay within a small one.
static const char *prefetch_text(const nt_rows_writer *w, const split *s, const nt_access *access) {
  nt_job *job = w->job;
  nt_access corner = *access;
  long length = 1;
  for (int d = access->variable->extents.count - 1; d > 0 && !nt_element_at(job, &corner, s->outer_levels); d--) {
    length *= nt_largest_value(access->variable->extents.at[d], MOST_PREFETCHED);
    if (length > MOST_PREFETCHED)
      return NULL;
    isl_local_space *space = isl_local_space_from_space(isl_pw_multi_aff_get_domain_space(corner.index));
    corner.index = nt_keep(
        job, isl_pw_multi_aff_set_pw_aff(isl_pw_multi_aff_copy(corner.index), d, isl_pw_aff_zero_on_domain(space)));
  }
  if (!nt_element_at(job, &corner, s->outer_levels) || nt_element_at(job, &corner, 0))
    return NULL;
  return nt_format(job, "nm_own.prefetch(&%s, %ld);", nt_memory_text(w, &corner, s->outer_levels, NULL), length);
}

static nt_code *prefetches(const nt_rows_writer *w, const split *s) {
  nt_job *job = w->job;
  nt_code *lines = nt_code_block(job, false);
  NT_EACH (nt_statement *const, statement, w->region->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const bool is_input = s->points > 1 && !(*access)->is_write && (*access)->variable->role == NT_ARRAY;
      const char *text = is_input ? prefetch_text(w, s, *access) : NULL;
      if (text && !nt_code_mentions(lines, (*access)->variable->name))
        NT_ADD_LINE(job, lines, "%s", text);
    }
  if (nt_code_is_empty(lines))
    return lines;
  nt_code *code = nt_code_block(job, true);
  nt_code_add(job, code, nt_code_constant(job, "const int64_t", "nm_ahead", "nm_tensor + 2 * nm_own.step()"));
  nt_code_add(job, code, nt_grid_counters(job, &s->outer, s->outer.sides.count, "nm_ahead"));
  nt_code_add(job, code, lines);
  return code;
}

static nt_code *tensors_code(const nt_rows_writer *w, const nt_phase *pass) {
  nt_job *job = w->job;
  const split s = split_sides(w);
  nt_code *tensor = nt_code_block(job, false);
  nt_code_add(job, tensor, prefetches(w, &s));
  nt_code_add(job, tensor, nt_grid_counters(job, &s.outer, s.outer.sides.count, "nm_tensor"));
  nt_code_add(job, tensor, nt_grid_counters(job, &s.inner, s.inner.sides.count, "nm_own.point()"));
  nt_code_add(job, tensor, nt_point_code(w, pass, false));
  const char *head = nt_format(job, "int64_t nm_tensor = nm_own.first(); nm_tensor < %s; nm_tensor += nm_own.step()",
                               nt_text_operand(job, s.outer.lines));
  return nt_code_for(job, (nt_code){.text = head, .pragma = "unroll 1"}, tensor);
}

static nt_code *launch_code(const nt_rows_writer *w, nt_code *tensors) {
  nt_job *job = w->job;
  const split s = split_sides(w);
  const char *team = nt_format(job, "nm_tensor_team<%d>", s.points);
  nt_code *body = nt_code_block(job, false);
  NT_ADD_LINE(job, body, "const %s nm_own = {};", team);
  nt_code_add(job, body, tensors);
  nt_texts parameters = {0}, arguments = {0};
  nt_rows_pass_variables(w, body, NULL, &parameters, &arguments);
  const char *kernel =
      nt_program_define(w->program, nt_format(job, "static __global__ void __launch_bounds__(%s::threads, 1)", team),
                        "tensors", nt_format(job, "(%s)", nt_join(job, parameters, ", ")), body);
  return nt_code_line(job,
                      nt_format(job, "NM_TRY(nm_launch(nm_env, %s, %s::grid(nm_env, %s), nm_dim(%s::threads), %s));",
                                kernel, team, s.outer.lines, team, nt_join(job, arguments, ", ")));
}

// Without loops within a point there are no coefficients to keep, and numbering the points would cost more than they
// do. With them, a tensor of one point still spares the lanes that a line's ragged end would leave idle.
static const char *condition(const nt_rows_writer *w) {
  const nt_phase *pass = w->region->phases.at;
  const nt_grid *grid = nt_grid_of(w, pass);
  if (nt_is_flat(w->region, pass) || grid->begin || grid->end || grid->exists)
    return NULL;
  if (split_sides(w).points > 1)
    return "";
  return grid->sides.count > 1 ? nt_format(w->job, "nm_leaves_lanes_idle(%s)", grid->length) : NULL;
}

const nt_rows_target nt_tensor_map = {"reduction/tensors.cuh", .pass = tensors_code, .launch = launch_code,
                                      .condition = condition};
