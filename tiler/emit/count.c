// Code that counts the points of a set. isl has no closed form for that, so its loops are turned into sums.
#include "tiler/emit/file.h"
#include "tiler/targets/walk.h"

enum { TRIP_BITS = 24 }; // one count runs at most 2^24 trips

typedef struct counter {
  nt_job *job;
  int samples; // per loop
} counter;

static const char *weight_name(nt_job *job, int level) {
  return nt_format(job, "nm_weight%d", level);
}

static nt_code *weighed(const counter *c, int level, const char *factor, nt_code *body) {
  nt_job *job = c->job;
  nt_code *block = nt_code_block(job, true);
  nt_code_add(job, block,
              nt_code_constant(job, "const double", weight_name(job, level + 1),
                               nt_format(job, "%s * %s", weight_name(job, level), factor)));
  nt_code_add(job, block, body);
  return block;
}

static nt_code *sum_loop(const counter *c, int level, const nt_code *loop, nt_code *body) {
  nt_job *job = c->job;
  const char *trips =
      nt_format(job, "nm_trips(%s, %s%s, %ld)", loop->first, loop->limit, loop->inclusive ? "" : " - 1", loop->step);
  if (!nt_code_mentions(body, loop->name))
    return weighed(c, level, nt_format(job, "(double)%s", trips), body);
  const char *sample = nt_format(job, "nm_sample%d", level),
             *samples = nt_format(job, "nm_min(%s, %d)", trips, c->samples);
  nt_code *trip = nt_code_block(job, true);
  nt_code_add(job, trip,
              nt_code_constant(job, "const int64_t", loop->name,
                               nt_format(job, "%s + %ld * nm_sampled_trip(%s, %s, %s)",
                                         nt_text_operand(job, loop->first), loop->step, sample, samples, trips)));
  nt_code_add(job, trip, body);
  const nt_code header = {.type = "int64_t", .name = sample, .first = "0", .limit = samples, .step = 1};
  return weighed(c, level, nt_format(job, "((double)%s / (double)nm_max(%s, 1))", trips, samples),
                 nt_code_for(job, header, trip));
}

// Rewrites the scan of one dimension, in which `marker` stands for the body.
static nt_code *sum_scan(const counter *c, int level, nt_code *scan, const nt_code *marker, nt_code *body,
                         bool in_loop) {
  if (scan == marker)
    return in_loop ? body : weighed(c, level, "1", body);
  for (int i = 0; i < scan->children.count; i++)
    scan->children.at[i] = sum_scan(c, level, scan->children.at[i], marker, body, in_loop || scan->kind == NT_CODE_FOR);
  return scan->kind == NT_CODE_FOR ? sum_loop(c, level, scan, scan->children.at[0]) : scan;
}

static isl_set *first_as_parameter(nt_job *job, isl_set *set, const char *name) {
  isl_set *named = isl_set_set_dim_id(isl_set_copy(set), isl_dim_set, 0, nt_parameter(job, name));
  return nt_keep(job, isl_set_move_dims(named, isl_dim_param, isl_set_dim(set, isl_dim_param), isl_dim_set, 0, 1));
}

static nt_code *count_points(const counter *c, int level, isl_set *points, isl_set *known) {
  nt_job *job = c->job;
  const int dimensions = isl_set_dim(points, isl_dim_set);
  if (dimensions <= 0)
    return nt_code_if(job, nt_text_of_condition(job, nt_keep(job, isl_set_params(isl_set_copy(points))), known),
                      nt_code_line(job, nt_format(job, "nm_points += %s;", weight_name(job, level))), NULL);
  const char *name = nt_format(job, "nm_index%d", level);
  isl_set *values =
      nt_keep(job, isl_set_compute_divs(isl_set_project_out(isl_set_copy(points), isl_dim_set, 1, dimensions - 1)));
  isl_set *inside =
      isl_set_intersect(isl_set_copy(known), isl_set_params(isl_set_copy(first_as_parameter(job, values, name))));
  nt_code *body = count_points(c, level + 1, first_as_parameter(job, points, name), nt_keep(job, inside));
  nt_code *marker = nt_code_line(job, name);
  return sum_scan(c, level, nt_code_scan(job, values, known, name, marker), marker, body, false);
}

nt_code *nt_code_count(nt_job *job, isl_set *points) {
  const int dimensions = isl_set_dim(points, isl_dim_set);
  const counter c = {job, 1 << TRIP_BITS / (dimensions > 1 ? dimensions - 1 : 1)};
  nt_code *code = nt_code_block(job, true);
  nt_code_add(job, code, nt_code_constant(job, "const double", weight_name(job, 0), "1"));
  nt_code_add(job, code, nt_code_line(job, "nm_points = 0;"));
  isl_set *disjoint = nt_keep(job, isl_set_make_disjoint(isl_set_compute_divs(isl_set_coalesce(isl_set_copy(points)))));
  isl_set *anywhere = nt_keep(job, isl_set_universe(isl_space_params_alloc(job->isl, 0)));
  isl_basic_set_list *parts = isl_set_get_basic_set_list(disjoint);
  for (int i = 0; i < isl_basic_set_list_size(parts); i++)
    nt_code_add(
        job, code,
        count_points(&c, 0, nt_keep(job, isl_set_from_basic_set(isl_basic_set_list_get_at(parts, i))), anywhere));
  isl_basic_set_list_free(parts);
  return code;
}
