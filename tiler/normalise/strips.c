// Strip-mines outer loops, so that temporaries can have a copy for each iteration of a strip.
#include "tiler/analysis/conflicts.h"
#include "tiler/analysis/footprint.h"
#include "tiler/normalise/body.h"
#include "tiler/read/affine.h"
#include "tiler/schedule/plan.h"

static bool is_own(const nt_scop *scop, nt_statements statements, const nt_variable *temporary) {
  return nt_statements_write(statements, temporary) && nt_is_local_to(scop, statements, temporary);
}

// Whether it is a long sum for each iteration of two or more loops, of which a statement combines the innermost's;
// and it has no copies for all of them yet.
static bool is_combined_sum(const nt_scop *scop, nt_statements statements, const nt_variable *temporary) {
  const int depth = temporary->private_depth;
  if (depth < 2 || temporary->dimensions.count || temporary->extents.count == depth ||
      !is_own(scop, statements, temporary))
    return false;
  const nt_statements users = nt_statements_using(scop->job, statements, temporary);
  bool is_sum = false, is_combined = false;
  NT_EACH (nt_statement *const, user, users) {
    const nt_access *write = (*user)->write;
    is_sum |= write->variable == temporary && (*user)->long_loops >> depth;
    is_combined |= write->variable->private_depth < depth &&
                   isl_pw_multi_aff_involves_dims(write->index, isl_dim_in, depth - 1, 1) == isl_bool_false;
  }
  return is_sum && is_combined;
}

bool nt_strips_may_help(const nt_scop *scop, nt_statements statements) {
  NT_EACH (nt_variable *const, temporary, scop->temporaries)
    if (((*temporary)->oversized && nt_statements_write(statements, *temporary)) ||
        is_combined_sum(scop, statements, *temporary))
      return true;
  return false;
}

// Whether it gets a copy for each iteration of its private loops, which include the `depth` outer ones.
static bool becomes_buffer(const nt_scop *scop, nt_statements statements, const nt_variable *temporary, int depth) {
  const bool has_copies = temporary->extents.count - temporary->dimensions.count == temporary->private_depth;
  return temporary->private_depth >= depth &&
         ((has_copies && is_own(scop, statements, temporary)) || is_combined_sum(scop, statements, temporary));
}

// Strips of one loop run in the source's order; of several, only if those are parallel. 0: no strips would do.
static int depth_to_strip(const nt_scop *scop, nt_statements statements, nt_loops parallel) {
  int depth = parallel & 1 ? __builtin_ctz(~parallel) : !(statements.at[0]->descending & 1);
  NT_EACH (nt_statement *const, statement, statements) {
    const nt_variable *written = (*statement)->write->variable;
    if (!(*statement)->depth || (*statement)->loop[0] != statements.at[0]->loop[0])
      return 0;
    if (written->oversized && !becomes_buffer(scop, statements, written, depth))
      depth = becomes_buffer(scop, statements, written, 1) ? written->private_depth : 0;
  }
  return depth;
}

static nt_interval interval_at(nt_job *job, nt_statements statements, int level) {
  return nt_interval_of(job, nt_loop_values(job, statements, level), 0);
}

static isl_set *with_interval(nt_job *job, isl_set *instances, int level, nt_interval interval) {
  return nt_keep(job, nt_clip(isl_set_eliminate(isl_set_copy(instances), isl_dim_set, level, 1), level, interval));
}

// Whether each statement runs alike in every iteration of the interval.
static bool run_alike(nt_job *job, nt_statements statements, int level, nt_interval whole) {
  NT_EACH (nt_statement *const, statement, statements)
    if (isl_set_is_equal(with_interval(job, (*statement)->domain, level, whole), (*statement)->domain) != isl_bool_true)
      return false;
  return true;
}

// Returns the strip's iterations.
static nt_interval add_strip(nt_body *body, const char *counter, nt_strip *strip) {
  nt_job *job = body->job;
  const nt_type *type = nt_type_named("long");
  strip->first = nt_free_name(body->outer, nt_format(job, "%s_first%d", counter, body->sizes.count / 2));
  strip->count = nt_free_name(body->outer, nt_format(job, "%s_count%d", counter, body->sizes.count / 2));
  isl_pw_aff *first = nt_body_add_size(body, strip->first, strip->first, type);
  const nt_interval own = nt_interval_from(job, first, nt_body_add_size(body, strip->count, strip->count, type));
  isl_set *inside =
      isl_set_intersect(isl_pw_aff_ge_set(isl_pw_aff_copy(own.first), isl_pw_aff_copy(strip->whole.first)),
                        isl_pw_aff_le_set(isl_pw_aff_copy(own.last), isl_pw_aff_copy(strip->whole.last)));
  inside = isl_set_intersect(inside, isl_pw_aff_pos_set(isl_pw_aff_copy(own.count)));
  body->iterations =
      nt_keep(job, body->iterations ? isl_set_intersect(isl_set_copy(body->iterations), inside) : inside);
  return own;
}

// Its subscripts become the places in `sides`, and then those that the source has.
static void address_buffer(nt_job *job, nt_access *access, const nt_interval *sides) {
  isl_set *domain = access->statement->domain;
  const int copied = isl_pw_multi_aff_dim(access->index, isl_dim_out) - access->variable->dimensions.count;
  isl_pw_multi_aff *index = isl_pw_multi_aff_drop_dims(isl_pw_multi_aff_copy(access->index), isl_dim_out, 0, copied);
  for (int level = access->variable->private_depth - 1; level >= 0; level--) {
    isl_pw_aff *place = isl_pw_aff_sub(nt_dimension_of(domain, level), nt_on_space_of(domain, sides[level].first));
    index = isl_pw_multi_aff_flat_range_product(isl_pw_multi_aff_from_pw_aff(place), index);
  }
  index = isl_pw_multi_aff_set_tuple_id(index, isl_dim_out, isl_pw_multi_aff_get_tuple_id(access->index, isl_dim_out));
  access->index = nt_keep(job, index);
  isl_set *performers = isl_map_domain(isl_map_copy(access->relation));
  access->relation =
      nt_keep(job, isl_map_intersect_domain(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(index)), performers));
}

// `sides` holds the strips; this adds the buffer's further private loops.
static void make_buffer(const nt_body *body, nt_variable *buffer, nt_interval *sides, int depth) {
  nt_job *job = body->job;
  const nt_statements users = nt_statements_using(job, body->scop->statements, buffer);
  const nt_variable old = *buffer;
  buffer->name = nt_free_name(body->outer, nt_format(job, "%s_strip", old.name));
  buffer->oversized = false;
  buffer->extents.count = 0;
  for (int level = 0; level < old.private_depth; level++) {
    if (level >= depth) {
      sides[level] = interval_at(job, users, level);
      sides[level].first = nt_made_total(job, isl_pw_aff_copy(sides[level].first));
      sides[level].count = nt_made_total(job, isl_pw_aff_copy(sides[level].count));
    }
    NT_PUSH(job, buffer->extents, sides[level].count);
  }
  for (int d = old.extents.count - old.dimensions.count; d < old.extents.count; d++)
    NT_PUSH(job, buffer->extents, old.extents.at[d]);
  NT_EACH (nt_statement *const, user, users)
    NT_EACH (nt_access *const, access, (*user)->accesses)
      if ((*access)->variable == buffer)
        address_buffer(job, *access, sides);
}

nt_peeled_loop nt_strip_loops(const nt_scop *scop, nt_statements statements, nt_loops parallel) {
  nt_job *job = scop->job;
  const int depth = depth_to_strip(scop, statements, parallel);
  nt_body body = nt_body_begin(scop, NT_MAX_DEPTH);
  nt_peeled_loop loop = {.body = depth ? body.scop : NULL};
  nt_interval sides[NT_MAX_DEPTH];
  for (int level = 0; level < depth; level++) {
    nt_strip strip = {.whole = interval_at(job, statements, level)};
    if (!run_alike(job, statements, level, strip.whole))
      return (nt_peeled_loop){0};
    sides[level] = add_strip(&body, nt_counter_name(statements.at[0], level), &strip);
    NT_PUSH(job, loop.strips, strip);
  }
  if (!depth)
    return loop;
  nt_body_add_variables(&body, statements);
  NT_EACH (nt_statement *const, statement, statements) {
    isl_set *instances = (*statement)->domain;
    for (int level = 0; level < depth; level++)
      instances = with_interval(job, instances, level, sides[level]);
    nt_body_add_statement(&body, *statement, instances);
  }
  for (int t = 0; t < scop->temporaries.count; t++)
    if (becomes_buffer(scop, statements, scop->temporaries.at[t], depth)) {
      make_buffer(&body, body.scop->temporaries.at[t], sides, depth);
      NT_PUSH(job, loop.buffers, body.scop->temporaries.at[t]);
    }
  nt_body_end(&body);
  return loop;
}
