#include "tiler/normalise/unroll.h"

#include "tiler/analysis/footprint.h"
#include "tiler/read/affine.h"

#include <isl/ilp.h>

static const nt_short_loop *short_loop_at(const nt_unrolling *unrolling, const nt_statement *statement, int level) {
  NT_EACH (const nt_short_loop, known, unrolling->short_loops)
    if (known->loop == statement->loop[level])
      return known;
  return NULL;
}

// How many statements, from the first on, are in its loop at this level.
static int count_in_loop(nt_statements statements, int level) {
  const nt_statement *first = statements.at[0];
  int count = 1;
  while (first->depth > level && count < statements.count && statements.at[count]->loop[level] == first->loop[level])
    count++;
  return count;
}

// The counter at `level`, less that at `base`.
static isl_pw_aff *iteration_of(const nt_statement *statement, int level, int base) {
  isl_pw_aff *counter = nt_dimension_of(statement->domain, level);
  return base < 0 ? counter : isl_pw_aff_sub(counter, nt_dimension_of(statement->domain, base));
}

// False if it is infinite, or far from 0.
static bool take_number(__isl_take isl_val *value, int *number) {
  enum { FAR = 1 << 20 };
  const bool near =
      isl_val_is_int(value) == isl_bool_true && isl_val_cmp_si(value, -FAR) > 0 && isl_val_cmp_si(value, FAR) < 0;
  *number = near ? (int)isl_val_get_num_si(value) : 0;
  isl_val_free(value);
  return near;
}

static bool is_short(nt_job *job, nt_statements inside, int level, nt_short_loop *loop) {
  if (nt_long_loops(inside) >> level & 1)
    return false;
  isl_set *values = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  NT_EACH (nt_statement *const, statement, inside)
    values = isl_set_union(values, isl_set_apply(isl_set_copy((*statement)->domain),
                                                 isl_map_from_pw_aff(iteration_of(*statement, level, loop->base))));
  values = nt_keep(job, isl_set_project_out_all_params(values));
  return take_number(isl_set_dim_min_val(isl_set_copy(values), 0), &loop->first) &&
         take_number(isl_set_dim_max_val(isl_set_copy(values), 0), &loop->last) &&
         loop->last - loop->first < NT_SHORT_LOOP;
}

static void find_short_loops(nt_unrolling *unrolling, nt_statements statements, int level) {
  nt_job *job = unrolling->scop->job;
  for (int begin = 0, count; begin < statements.count; begin += count) {
    count = count_in_loop((nt_statements){statements.at + begin, statements.count - begin}, level);
    const nt_statements inside = {statements.at + begin, count};
    if (inside.at[0]->depth == level)
      continue;
    nt_short_loop loop = {.loop = inside.at[0]->loop[level], .base = -1};
    if (level == unrolling->outer_level)
      loop.base = level;
    while (loop.base < level && !is_short(job, inside, level, &loop))
      loop.base++;
    if (loop.base < level)
      NT_PUSH(job, unrolling->short_loops, loop);
    find_short_loops(unrolling, inside, level + 1);
  }
}

nt_unrolling nt_unrolling_of(const nt_scop *scop, nt_statements statements, int outer_level) {
  nt_unrolling unrolling = {scop, statements, outer_level, .outer = outer_level >= 0};
  find_short_loops(&unrolling, statements, 0);
  return unrolling;
}

nt_loops nt_levels_left(const nt_unrolling *unrolling, const nt_statement *statement) {
  nt_loops left = 0;
  for (int level = 0; level < statement->depth; level++)
    left |= (nt_loops)(level != unrolling->outer_level && !short_loop_at(unrolling, statement, level)) << level;
  return left;
}

bool nt_loops_left_enclose(const nt_unrolling *unrolling, const nt_statement *a, const nt_statement *b) {
  const nt_loops left = nt_levels_left(unrolling, a);
  for (int level = 0; level < a->depth; level++)
    if (left >> level & 1 && a->loop[level] != b->loop[level])
      return false;
  return true;
}

static void add_copy(nt_unrolling *unrolling, const nt_statement *statement, const int *iterations) {
  nt_job *job = unrolling->scop->job;
  isl_space *space = isl_space_params(isl_set_get_space(statement->domain));
  space = isl_space_add_unnamed_tuple_ui(space,
                                         unrolling->outer + __builtin_popcount(nt_levels_left(unrolling, statement)));
  isl_multi_aff *counters = isl_multi_aff_zero(
      isl_space_map_from_domain_and_range(isl_space_copy(space), isl_set_get_space(statement->domain)));
  for (int level = 0, kept = unrolling->outer; level < statement->depth; level++) {
    const nt_short_loop *loop = short_loop_at(unrolling, statement, level);
    isl_aff *counter = isl_multi_aff_get_at(counters, loop && loop->base >= 0 ? loop->base : level);
    counter = loop ? isl_aff_add_constant_si(counter, iterations[level])
                   : isl_aff_set_coefficient_si(counter, isl_dim_in, level == unrolling->outer_level ? 0 : kept++, 1);
    counters = isl_multi_aff_set_at(counters, level, counter);
  }
  isl_space_free(space);
  isl_set *domain = isl_set_preimage_multi_aff(isl_set_copy(statement->domain), isl_multi_aff_copy(counters));
  const nt_copy copy = {statement, nt_keep(job, counters), nt_keep(job, isl_set_coalesce(domain))};
  if (isl_set_is_empty(copy.domain) == isl_bool_false)
    NT_PUSH(job, unrolling->copies, copy);
}

// `room` counts down the copies that may still be made.
static void add_copies(nt_unrolling *unrolling, nt_statements statements, int level, int *iterations, int *room) {
  for (int begin = 0, count; begin < statements.count && *room >= 0; begin += count) {
    count = count_in_loop((nt_statements){statements.at + begin, statements.count - begin}, level);
    const nt_statement *first = statements.at[begin];
    if (first->depth == level) {
      add_copy(unrolling, first, iterations);
      --*room;
      continue;
    }
    const nt_short_loop *loop = short_loop_at(unrolling, first, level);
    for (int i = 0; i <= (loop ? loop->last - loop->first : 0); i++) {
      iterations[level] = !loop ? 0 : first->descending >> level & 1 ? loop->last - i : loop->first + i;
      add_copies(unrolling, (nt_statements){statements.at + begin, count}, level + 1, iterations, room);
    }
  }
}

bool nt_unroll(nt_unrolling *unrolling, int most) {
  add_copies(unrolling, unrolling->statements, 0, (int[NT_MAX_DEPTH]){0}, &most);
  return most >= 0;
}

// S[counters] -> [the iterations of the outer and short loops among its first `depth`, in the order in which they run]
static isl_map *place_of(const nt_unrolling *unrolling, const nt_statement *statement, int depth) {
  isl_map *place = isl_map_from_domain(isl_set_universe(isl_set_get_space(statement->domain)));
  for (int turn = -unrolling->outer; turn < depth; turn++) {
    const int level = turn < 0 ? unrolling->outer_level : turn;
    const nt_short_loop *loop = short_loop_at(unrolling, statement, level);
    if (!loop && turn >= 0)
      continue;
    isl_pw_aff *iteration = iteration_of(statement, level, loop ? loop->base : -1);
    iteration = statement->descending >> level & 1 ? isl_pw_aff_neg(iteration) : iteration;
    place = isl_map_flat_range_product(place, isl_map_from_pw_aff(iteration));
  }
  return place;
}

// Whether, of the pairs from `a` to `b`, those that the source runs in this order still do. The statements share
// `shared` loops.
static bool stay_ahead(const nt_unrolling *unrolling, const nt_statement *a, const nt_statement *b, isl_map *pairs,
                       int shared) {
  nt_job *job = unrolling->scop->job;
  isl_map *ahead = a->number < b->number ? nt_pairs_within(isl_map_copy(pairs), nt_outer_loops(shared))
                                         : isl_map_empty(isl_map_get_space(pairs));
  for (int level = unrolling->outer_level == 0; level < shared; level++) {
    isl_map *level_with = nt_pairs_within(isl_map_copy(pairs), nt_outer_loops(level));
    ahead = isl_map_union(ahead, (a->descending >> level & 1 ? isl_map_order_gt : isl_map_order_lt)(
                                     level_with, isl_dim_in, level, isl_dim_out, level));
  }
  ahead = isl_map_apply_domain(ahead, place_of(unrolling, a, shared));
  ahead = nt_keep(job, isl_map_apply_range(ahead, place_of(unrolling, b, shared)));
  isl_map *in_order =
      (a->number < b->number ? isl_map_lex_le : isl_map_lex_lt)(isl_space_domain(isl_map_get_space(ahead)));
  return isl_map_is_subset(ahead, nt_keep(job, in_order)) == isl_bool_true;
}

// Only the order of a loop that the two share can be lost: a long one, or one around the outer loop.
bool nt_unrolling_keeps(const nt_unrolling *unrolling, const nt_conflict *conflict) {
  const nt_statement *a = conflict->access[0]->statement, *b = conflict->access[1]->statement;
  int shared = 0;
  while (shared < a->depth && shared < b->depth && a->loop[shared] == b->loop[shared])
    shared++;
  const nt_loops moved = nt_levels_left(unrolling, a) | nt_outer_loops(unrolling->outer_level);
  if (!(moved & nt_outer_loops(shared) & conflict->apart))
    return true;
  isl_map *reversed = nt_keep(unrolling->scop->job, isl_map_reverse(isl_map_copy(conflict->pairs)));
  return stay_ahead(unrolling, a, b, conflict->pairs, shared) && stay_ahead(unrolling, b, a, reversed, shared);
}
