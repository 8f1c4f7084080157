// Finds the coordinates of a substitution, and proves from the conflicts that each row's updates come before its
// finish, and that before all uses of its value.
#include "tiler/analysis/reductions.h"
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/recurrence/substitution.h"

enum { ROW, PIVOT, MOST_FINISHING_STATEMENTS = 8 };

// Its sign, if the expression is the product of two accesses; otherwise 0.
static int sign_of_product(const nt_expr *expr, int *accesses) {
  *accesses += expr->kind == NT_ACCESS;
  if (expr->kind == NT_UNARY && strcmp(expr->text, "-") == 0)
    return -sign_of_product(expr->operands.at[0], accesses);
  if (expr->kind == NT_BINARY && strcmp(expr->text, "*") == 0)
    return sign_of_product(expr->operands.at[0], accesses) * sign_of_product(expr->operands.at[1], accesses);
  return expr->kind == NT_ACCESS;
}

static int sign_of_term(const nt_substitution *s) {
  const nt_expr *value = s->update.statement->value;
  if (value->kind != NT_BINARY || !nt_is_one_of(value->text, "+ -") || !value->type->floating)
    return 0;
  const nt_expr *first = value->operands.at[0];
  const bool sum_is_first = first->kind == NT_ACCESS && nt_accesses_hold(s->sums, first->access);
  int accesses = 0;
  const int sign = sign_of_product(value->operands.at[sum_is_first], &accesses);
  return accesses != 2 || value->operands.at[!sum_is_first]->kind != NT_ACCESS ? 0 : *value->text == '-' ? -sign : sign;
}

static bool is_written_by(const nt_scop *scop, nt_statements statements, const nt_access *read) {
  const nt_conflicts conflicts = nt_conflicts_among(scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if ((*conflict)->access[0] == read || (*conflict)->access[1] == read)
      return true;
  return false;
}

static bool read_update(nt_substitution *s, nt_statements statements) {
  nt_job *job = s->scop->job;
  const nt_statement *update = s->update.statement;
  const nt_update sum = nt_update_of(job, update, update->write);
  if (sum.op != NT_SUM || nt_counters_used(update->value) || update->write->variable->type->bytes < 4)
    return false;
  s->sums = sum.running;
  NT_PUSH(job, s->sums, update->write);
  NT_EACH (nt_access *const, access, update->accesses) {
    if ((*access)->variable->type != update->write->variable->type || !(*access)->is_certain ||
        !nt_linear_subscripts(job, *access))
      return false;
    if (nt_accesses_hold(s->sums, *access))
      continue;
    const nt_access **role = is_written_by(s->scop, statements, *access) ? &s->solved : &s->weight;
    if (*role)
      return false;
    *role = *access;
  }
  s->sign = sign_of_term(s);
  return s->solved && s->weight && s->weight->variable->extents.count;
}

static isl_map *index_of(const nt_access *access) {
  return isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index));
}

// From the update's counters to the coordinates of the finish that touches the same element, or NULL.
static isl_multi_aff *finish_touching(const nt_substitution *s, const nt_access *access) {
  nt_job *job = s->scop->job;
  NT_EACH (const nt_placed, placed, s->finish)
    NT_EACH (nt_access *const, other, placed->statement->accesses) {
      if ((*other)->variable != access->variable || (access == s->solved && !(*other)->is_write))
        continue;
      isl_map *pairs = isl_map_apply_range(index_of(access), isl_map_reverse(index_of(*other)));
      if (nt_variables_hold(s->privates, access->variable))
        pairs = nt_pairs_within(pairs, nt_outer_loops(placed->statement->depth));
      pairs = nt_keep(job, isl_map_apply_range(pairs, isl_map_from_multi_aff(isl_multi_aff_copy(placed->place))));
      if (isl_map_is_single_valued(pairs) == isl_bool_true && isl_map_is_empty(pairs) == isl_bool_false)
        return nt_only_piece(job, nt_keep(job, isl_pw_multi_aff_from_map(isl_map_copy(pairs))));
    }
  return NULL;
}

// The rows are the loops at `level`.
static bool place_by_finish(nt_substitution *s, nt_statements statements, int level) {
  nt_job *job = s->scop->job;
  s->finish = (nt_placements){0};
  NT_EACH (nt_statement *const, statement, statements) {
    if (*statement == s->update.statement)
      continue;
    if ((*statement)->depth != 1 + s->has_systems)
      return false;
    isl_aff *row = nt_counter_of(*statement, level);
    isl_aff *coordinates[] = {(*statement)->descending >> level & 1 ? isl_aff_neg(row) : row,
                              s->has_systems ? nt_counter_of(*statement, !level) : NULL};
    nt_placed placed;
    nt_place(job, *statement, coordinates, 1 + s->has_systems, &placed);
    NT_PUSH(job, s->finish, placed);
    if (isl_set_is_equal(placed.points, s->finish.at[0].points) != isl_bool_true)
      return false;
  }
  isl_multi_aff *row = finish_touching(s, s->update.statement->write), *pivot = finish_touching(s, s->solved);
  if (!row || !pivot || !s->finish.count)
    return false;
  isl_aff *coordinates[] = {isl_multi_aff_get_at(row, 0), isl_multi_aff_get_at(pivot, 0),
                            s->has_systems ? isl_multi_aff_get_at(row, 1) : NULL};
  s->unknowns = s->finish.at[0].points;
  return nt_place(job, s->update.statement, coordinates, 2 + s->has_systems, &s->update);
}

// With nothing to finish, as under a diagonal of ones, the rows are one subscript of the sum.
static bool place_by_subscripts(nt_substitution *s, int dimension, bool falls) {
  nt_job *job = s->scop->job;
  nt_statement *update = s->update.statement;
  isl_multi_aff *sum = nt_linear_subscripts(job, update->write), *solved = nt_linear_subscripts(job, s->solved);
  const int rank = update->write->variable->extents.count;
  if (dimension >= rank || rank < 1 + s->has_systems)
    return false;
  isl_aff *coordinates[] = {isl_multi_aff_get_at(sum, dimension), isl_multi_aff_get_at(solved, dimension),
                            s->has_systems ? isl_multi_aff_get_at(sum, !dimension) : NULL};
  for (int c = ROW; falls && c <= PIVOT; c++)
    coordinates[c] = isl_aff_neg(coordinates[c]);
  if (!nt_place(job, update, coordinates, 2 + s->has_systems, &s->update))
    return false;
  isl_set *rows = isl_set_project_out(isl_set_copy(s->update.points), isl_dim_set, PIVOT, 1);
  isl_set *pivots = isl_set_project_out(isl_set_copy(s->update.points), isl_dim_set, ROW, 1);
  s->unknowns = nt_keep(job, isl_set_coalesce(isl_set_union(rows, pivots)));
  return true;
}

static const char *for_systems(const nt_substitution *s, const char *one, const char *many) {
  return s->has_systems ? many : one;
}

static bool fills_triangle(const nt_substitution *s) {
  nt_job *job = s->scop->job;
  isl_map *pairs = isl_map_from_domain_and_range(isl_set_copy(s->unknowns), isl_set_copy(s->unknowns));
  const char *earlier =
      for_systems(s, "{ [[i] -> [k]] -> [i, k] : k < i }", "{ [[i, r] -> [k, r]] -> [i, k, r] : k < i }");
  isl_set *triangle = nt_keep(job, isl_set_apply(isl_map_wrap(pairs), isl_map_read_from_str(job->isl, earlier)));
  return isl_set_is_equal(triangle, s->update.points) == isl_bool_true &&
         nt_fills_box(job, s->unknowns, (nt_interval[2]){0});
}

isl_multi_aff *nt_element_of_row(const nt_substitution *s, const nt_access *access) {
  nt_job *job = s->scop->job;
  isl_multi_aff *both =
      isl_multi_aff_read_from_str(job->isl, for_systems(s, "{ [i] -> [i, i] }", "{ [i, r] -> [i, i, r] }"));
  return nt_keep(
      job, isl_multi_aff_pullback_multi_aff(isl_multi_aff_copy(nt_placed_subscripts(job, &s->update, access)), both));
}

// What an access does to its row's element, in the order in which that must happen.
typedef enum { SUMS, FINISHES, USES } role;

static role role_of(const nt_substitution *s, const nt_access *access) {
  return access->statement != s->update.statement ? FINISHES : access == s->solved ? USES : SUMS;
}

static isl_multi_aff *element_of(const nt_substitution *s, const nt_access *access) {
  return role_of(s, access) == FINISHES
             ? nt_placed_subscripts(s->scop->job, nt_placement_of(s->finish, access->statement), access)
             : nt_element_of_row(s, access);
}

// From the access's instances to the (row, system) whose element it touches.
static isl_map *owner_of(const nt_substitution *s, const nt_access *access) {
  const role own = role_of(s, access);
  const nt_placed *placed = own == FINISHES ? nt_placement_of(s->finish, access->statement) : &s->update;
  isl_map *place = isl_map_from_multi_aff(isl_multi_aff_copy(placed->place));
  return own == FINISHES ? place : isl_map_project_out(place, isl_dim_out, own == SUMS ? PIVOT : ROW, 1);
}

static bool keeps_to_its_row(const nt_substitution *s, const nt_conflict *conflict) {
  nt_job *job = s->scop->job;
  const nt_access *const *access = conflict->access;
  const nt_variable *variable = access[0]->variable;
  const bool is_private = nt_variables_hold(s->privates, variable);
  isl_map *pairs = nt_keep(
      job, nt_pairs_within(isl_map_copy(conflict->pairs), is_private ? nt_outer_loops(variable->private_depth) : 0));
  isl_map *owners =
      isl_map_apply_range(isl_map_apply_domain(isl_map_copy(pairs), owner_of(s, access[0])), owner_of(s, access[1]));
  if (isl_map_is_identity(nt_keep(job, owners)) != isl_bool_true)
    return false;
  isl_multi_aff *first = element_of(s, access[0]), *second = element_of(s, access[1]);
  if (!is_private && (!first || !second || isl_multi_aff_plain_is_equal(first, second) != isl_bool_true))
    return false;
  const role a = role_of(s, access[0]), b = role_of(s, access[1]);
  isl_map *backwards = a < b ? nt_keep(job, isl_map_reverse(isl_map_copy(pairs))) : pairs;
  return a == b || isl_map_is_empty(nt_in_source_order(s->scop, backwards)) == isl_bool_true;
}

static bool is_substitution(const nt_substitution *s, nt_statements statements) {
  nt_job *job = s->scop->job;
  bool is = fills_triangle(s) &&
            !nt_moves_with(nt_placed_subscripts(job, &s->update, s->update.statement->write), PIVOT) &&
            !nt_moves_with(nt_placed_subscripts(job, &s->update, s->solved), ROW);
  NT_EACH (const nt_placed, placed, s->finish)
    NT_EACH (nt_access *const, access, placed->statement->accesses)
      is &= (*access)->is_certain && element_of(s, *access);
  const nt_conflicts conflicts = nt_conflicts_among(s->scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    is = is && keeps_to_its_row(s, *conflict);
  return is;
}

// Column by column: a row is finished, and then acts on all later ones.
static nt_order order_of(const nt_substitution *s) {
  nt_job *job = s->scop->job;
  nt_placed update = s->update;
  const nt_placements alone = {&update, 1};
  nt_plans steps = {0};
  if (s->finish.count)
    NT_PUSH(job, steps, nt_plan_in_turn(job, s->finish));
  NT_PUSH(job, steps, nt_plan_along(job, alone, ROW, true, nt_plan_in_turn(job, alone)));
  update.place = nt_keep(job, isl_multi_aff_drop_dims(isl_multi_aff_copy(update.place), isl_dim_out, ROW, 1));
  nt_placements all = {0};
  NT_EACH (const nt_placed, placed, s->finish)
    NT_PUSH(job, all, *placed);
  NT_PUSH(job, all, update);
  nt_order order = {nt_plan_along(job, all, 0, false, nt_plan_sequence(job, steps)), .copied = s->privates};
  order.plan = s->has_systems ? nt_plan_along(job, all, 1, true, order.plan) : order.plan;
  NT_PUSH(job, order.totals, s->sums);
  return order;
}

const char *nt_match_substitution(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0], deepest = nt_deepest_statements(job, statements);
  const int depth = deepest.at[0]->depth;
  nt_substitution *s = NT_NEW(job, nt_substitution, offer.scop, depth == 3, .update.statement = deepest.at[0]);
  if (deepest.count > 1 || depth < 2 || depth > 3 || deepest.at[0]->long_loops != nt_outer_loops(depth) ||
      statements.count > 1 + MOST_FINISHING_STATEMENTS || !read_update(s, statements))
    return "";
  NT_EACH (nt_variable *const, temporary, offer.scop->temporaries)
    if (!(*temporary)->dimensions.count && (*temporary)->private_depth == depth - 1 &&
        *temporary != deepest.at[0]->write->variable && nt_statements_write(statements, *temporary) &&
        nt_is_local_to(offer.scop, statements, *temporary))
      NT_PUSH(job, s->privates, *temporary);
  for (int choice = 0; choice < (statements.count > 1 ? depth - 1 : 4); choice++)
    if ((statements.count > 1 ? place_by_finish(s, statements, choice)
                              : place_by_subscripts(s, choice / 2, choice % 2)) &&
        is_substitution(s, statements)) {
      *region = (nt_region){"recurrence", statements, order_of(s), s};
      return NULL;
    }
  return "it does not solve each unknown from a sum over all earlier ones";
}
