// Finds the coordinates of a recurrence over intervals, and proves from the conflicts that a cell needs only those
// within it.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/recurrence/intervals.h"

#include <isl/ilp.h>
#include <stdlib.h>

enum { FIRST, LAST, SPLIT, MOST_STATEMENTS = 24, MOST_OFFSET = 8 };

// How a table may be indexed: by its ends in either order, or by one end and the length.
static const char *const layouts[] = {"{ [a, b] -> [a, b] }", "{ [a, b] -> [b, a] }", "{ [a, b] -> [a, a + b] }",
                                      "{ [a, b] -> [b, a + b] }"};

// One loop over splits, which holds one update and scalars of its own; and two loops around everything.
static bool read_statements(nt_intervals *v, nt_statements statements) {
  nt_job *job = v->scop->job;
  const nt_statement *inner = nt_deepest_statements(job, statements).at[0];
  if (inner->depth != 3 || inner->long_loops != nt_outer_loops(3) || statements.count > MOST_STATEMENTS)
    return false;
  NT_EACH (nt_statement *const, statement, statements) {
    nt_variable *written = (*statement)->write->variable;
    const bool is_inner = (*statement)->depth == 3;
    if ((*statement)->depth < 2 || (*statement)->loop[1] != inner->loop[1] ||
        (is_inner && (*statement)->loop[2] != inner->loop[2]))
      return false;
    const bool is_private =
        !written->dimensions.count && written->private_depth >= 2 && nt_is_local_to(v->scop, statements, written);
    if (is_private && !nt_variables_hold(v->privates, written))
      NT_PUSH(job, v->privates, written);
    if (!is_inner || (is_private && written->private_depth == 3))
      continue;
    if (v->update.op)
      return false;
    v->update = nt_update_of(job, *statement, (*statement)->write);
    v->totals = v->update.running;
    NT_PUSH(job, v->totals, (*statement)->write);
    if (!v->update.op || written->type->bytes < 4)
      return false;
  }
  return v->update.op;
}

// For accesses in the same loops.
static bool same_access(const nt_access *a, const nt_access *b) {
  isl_map *first = isl_map_reset_tuple_id(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(a->index)), isl_dim_in);
  isl_map *second = isl_map_reset_tuple_id(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(b->index)), isl_dim_in);
  const bool same = a->variable == b->variable && isl_map_is_equal(first, second) == isl_bool_true;
  isl_map_free(first);
  isl_map_free(second);
  return same;
}

// The terms may read just two things that the statements change.
static bool find_operands(nt_intervals *v, nt_statements statements) {
  const nt_conflicts conflicts = nt_conflicts_among(v->scop, statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      const nt_access *access = (*conflict)->access[side];
      const bool is_private = nt_variables_hold(v->privates, access->variable);
      if (access->statement->depth < 3 || nt_accesses_hold(v->totals, access) ||
          (is_private && access->variable->private_depth == 3))
        continue;
      const nt_access **operand = !v->left || same_access(v->left, access) ? &v->left : &v->right;
      if (is_private || (*operand && !same_access(*operand, access)) || !nt_linear_subscripts(v->scop->job, access) ||
          access->variable->extents.count != 2)
        return false;
      *operand = *operand ? *operand : access;
    }
  if (!v->right || v->left->variable != v->right->variable)
    return false;
  NT_EACH (nt_statement *const, statement, statements) {
    const nt_access *write = (*statement)->write;
    isl_multi_aff *subscripts = write->variable == v->left->variable ? nt_linear_subscripts(v->scop->job, write) : NULL;
    if (subscripts && nt_moves_with(subscripts, 0) && nt_moves_with(subscripts, 1))
      v->cell = write;
  }
  return v->cell;
}

// From the access's counters to the ends of the cell that it touches.
static isl_multi_aff *ends_of(nt_job *job, const nt_access *access, const char *layout) {
  isl_multi_aff *subscripts =
      isl_multi_aff_reset_tuple_id(isl_multi_aff_copy(nt_linear_subscripts(job, access)), isl_dim_out);
  return nt_keep(job, isl_multi_aff_pullback_multi_aff(isl_multi_aff_read_from_str(job->isl, layout), subscripts));
}

// A function of one statement's outer counters, as a function of another's.
static isl_aff *in_statement(__isl_take isl_aff *function, const nt_statement *other) {
  isl_multi_aff *same = isl_multi_aff_zero(isl_space_map_from_domain_and_range(
      isl_space_align_params(isl_set_get_space(other->domain), isl_aff_get_domain_space(function)),
      isl_space_align_params(isl_aff_get_domain_space(function), isl_set_get_space(other->domain))));
  isl_multi_aff *counters = isl_multi_aff_identity_on_domain_space(isl_multi_aff_get_domain_space(same));
  for (int level = 0; level < other->depth && level < isl_aff_dim(function, isl_dim_in); level++)
    same = isl_multi_aff_set_at(same, level, isl_multi_aff_get_at(counters, level));
  isl_multi_aff_free(counters);
  return isl_aff_pullback_multi_aff(function, same);
}

static bool differ_by(nt_job *job, __isl_take isl_aff *from, __isl_take isl_aff *to, int *offset) {
  return nt_constant_offset(job, nt_keep(job, isl_pw_aff_from_aff(from)), nt_keep(job, isl_pw_aff_from_aff(to)),
                            MOST_OFFSET, offset);
}

static bool place_all(nt_intervals *v, nt_statements statements, const char *layout) {
  nt_job *job = v->scop->job;
  isl_multi_aff *cell = ends_of(job, v->cell, layout), *left = ends_of(job, v->left, layout),
                *right = ends_of(job, v->right, layout);
  const nt_statement *at = v->left->statement;
  int first, last;
  if (nt_moves_with(cell, 2) ||
      !differ_by(job, in_statement(isl_multi_aff_get_at(cell, FIRST), at), isl_multi_aff_get_at(left, FIRST), &first) ||
      first ||
      !differ_by(job, in_statement(isl_multi_aff_get_at(cell, LAST), at),
                 in_statement(isl_multi_aff_get_at(right, LAST), at), &last) ||
      last ||
      !differ_by(job, isl_multi_aff_get_at(left, LAST), in_statement(isl_multi_aff_get_at(right, FIRST), at),
                 &v->shift))
    return false;
  v->all = v->before = v->terms = v->after = (nt_placements){0};
  v->cells = nt_keep(job, isl_set_empty(isl_space_set_alloc(job->isl, 0, 2)));
  NT_EACH (nt_statement *const, statement, statements) {
    const int depth = (*statement)->depth;
    isl_aff *coordinates[] = {in_statement(isl_multi_aff_get_at(cell, FIRST), *statement),
                              in_statement(isl_multi_aff_get_at(cell, LAST), *statement),
                              depth == 3 ? in_statement(isl_multi_aff_get_at(left, LAST), *statement) : NULL};
    nt_placed placed;
    if (!nt_place(job, *statement, coordinates, depth, &placed))
      return false;
    nt_placements *part = depth == 3 ? &v->terms : v->terms.count ? &v->after : &v->before;
    NT_PUSH(job, *part, placed);
    NT_PUSH(job, v->all, placed);
    isl_set *own = isl_set_project_out(isl_set_copy(placed.points), isl_dim_set, SPLIT, depth - 2);
    v->cells = nt_keep(job, isl_set_coalesce(isl_set_union(isl_set_copy(v->cells), own)));
  }
  return true;
}

// The least value that a function of the coordinates has at any size.
static bool least_of(nt_job *job, isl_set *points, const char *function, int *least) {
  isl_set *values = isl_set_apply(isl_set_copy(points), isl_map_read_from_str(job->isl, function));
  isl_val *value = isl_set_dim_min_val(isl_set_project_out_all_params(values), 0);
  const bool is_small = isl_val_is_int(value) == isl_bool_true && labs(isl_val_get_num_si(value)) <= MOST_OFFSET;
  *least = is_small ? (int)isl_val_get_num_si(value) : 0;
  isl_val_free(value);
  return is_small;
}

static bool has_all_splits(nt_intervals *v) {
  nt_job *job = v->scop->job;
  isl_set *points = v->terms.at[0].points;
  int below, any_gap;
  if (!least_of(job, points, "{ [i, j, s] -> [s - i] }", &v->lowest) ||
      !least_of(job, points, "{ [i, j, s] -> [j - s] }", &below) ||
      !least_of(job, points, "{ [i, j, s] -> [j - i] }", &v->gap) ||
      !least_of(job, v->cells, "{ [i, j] -> [j - i] }", &any_gap) || any_gap < 0)
    return false;
  v->highest = -below;
  isl_set *all = isl_set_read_from_str(
      job->isl, nt_format(job, "{ [i, j, s] : i + %d <= s <= j - %d and j - i >= %d }", v->lowest, below, v->gap));
  for (int end = FIRST; end <= LAST; end++)
    all = nt_clip(all, end, nt_interval_of(job, v->cells, end));
  bool has = isl_set_is_equal(nt_keep(job, all), points) == isl_bool_true;
  NT_EACH (const nt_placed, placed, v->terms)
    has = has && isl_set_is_equal(placed->points, points) == isl_bool_true;
  return has;
}

// From the access's instances to their cells.
static isl_map *cells_of(const nt_intervals *v, const nt_access *access) {
  isl_map *place = isl_map_from_multi_aff(isl_multi_aff_copy(nt_placement_of(v->all, access->statement)->place));
  return isl_map_project_out(place, isl_dim_out, SPLIT, access->statement->depth - 2);
}

// Cells that meet lie one within the other, and the source runs the inner one first. The operands are finished by then.
static bool runs_outwards(const nt_intervals *v, const nt_conflict *conflict) {
  nt_job *job = v->scop->job;
  const nt_access *const *access = conflict->access;
  if (nt_variables_hold(v->privates, access[0]->variable))
    return true;
  for (int side = 0; side < 2; side++) {
    isl_map *pairs = side ? isl_map_reverse(isl_map_copy(conflict->pairs)) : isl_map_copy(conflict->pairs);
    isl_map *ordered = nt_in_source_order(v->scop, nt_keep(job, pairs));
    isl_map *cells = isl_map_apply_range(isl_map_apply_domain(isl_map_copy(ordered), cells_of(v, access[side])),
                                         cells_of(v, access[!side]));
    const bool is_operand[] = {nt_operand_of(v, access[side]), nt_operand_of(v, access[!side])};
    const char *allowed = is_operand[0]   ? "{ [i, j] -> [a, b] : false }"
                          : is_operand[1] ? "{ [i, j] -> [a, b] : a <= i and b >= j and b - a > j - i }"
                                          : "{ [i, j] -> [a, b] : a <= i and b >= j }";
    if (!nt_pairs_obey(nt_keep(job, cells), allowed))
      return false;
  }
  return true;
}

const nt_access *nt_operand_of(const nt_intervals *v, const nt_access *access) {
  if (access->statement->depth < 3 || access->is_write)
    return NULL;
  return same_access(v->left, access) ? v->left : same_access(v->right, access) ? v->right : NULL;
}

// The points at which an access to the table touches the element of its own cell.
static isl_set *own_touches(const nt_intervals *v, const nt_access *access, isl_set **all) {
  nt_job *job = v->scop->job;
  const nt_placed *placed = nt_placement_of(v->all, access->statement);
  isl_multi_aff *own =
      isl_multi_aff_copy(nt_placed_subscripts(job, nt_placement_of(v->all, v->cell->statement), v->cell));
  own = isl_multi_aff_drop_dims(own, isl_dim_in, SPLIT, v->cell->statement->depth - 2);
  own = nt_keep(job, isl_multi_aff_add_dims(own, isl_dim_in, access->statement->depth - 2));
  *all = nt_placed_uses(job, placed, access);
  return nt_where_equal(job, own, nt_placed_subscripts(job, placed, access), *all);
}

bool nt_touches_own_cell(const nt_intervals *v, const nt_access *access) {
  isl_set *all;
  return access->variable == v->cell->variable && isl_set_is_empty(own_touches(v, access, &all)) == isl_bool_false;
}

// An operand is read early, so it must be finished with the cell that its subscripts name. That cell keeps its element
// in a register, so an access touches it always or never.
static bool writes_only_own_cells(const nt_intervals *v) {
  nt_job *job = v->scop->job;
  bool only = v->left->is_certain && v->right->is_certain;
  NT_EACH (const nt_placed, placed, v->all)
    NT_EACH (nt_access *const, access, placed->statement->accesses) {
      const bool is_total =
          nt_accesses_hold(v->totals, *access) && !nt_variables_hold(v->privates, (*access)->variable);
      isl_multi_aff *subscripts = nt_placed_subscripts(job, placed, *access);
      only = only && (!is_total || (subscripts && !nt_moves_with(subscripts, SPLIT)));
      if (!only || (*access)->variable != v->cell->variable)
        continue;
      isl_set *all, *own = subscripts ? own_touches(v, *access, &all) : NULL;
      only = own && (isl_set_is_equal(own, all) == isl_bool_true ||
                     (!(*access)->is_write && isl_set_is_empty(own) == isl_bool_true));
    }
  return only;
}

// By length, which any order from the inside outwards is equivalent to.
static nt_order order_of(const nt_intervals *v) {
  nt_job *job = v->scop->job;
  nt_placements by_length = {0};
  NT_EACH (const nt_placed, placed, v->all) {
    nt_placed other = *placed;
    isl_aff *length = isl_aff_sub(isl_multi_aff_get_at(other.place, LAST), isl_multi_aff_get_at(other.place, FIRST));
    other.place = nt_keep(job, isl_multi_aff_set_at(isl_multi_aff_copy(other.place), LAST, length));
    NT_PUSH(job, by_length, other);
  }
  nt_plan *cell = nt_plan_within(v->scop, nt_placed_statements(job, v->all), nt_outer_loops(2));
  nt_order order = {nt_plan_along(job, by_length, LAST, false, nt_plan_along(job, by_length, FIRST, true, cell)),
                    .copied = v->privates};
  NT_PUSH(job, order.totals, v->totals);
  return order;
}

const char *nt_match_intervals(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0];
  nt_intervals *v = NT_NEW(job, nt_intervals, .scop = offer.scop);
  if (!read_statements(v, statements) || !find_operands(v, statements))
    return "";
  for (size_t choice = 0; choice < 2 * sizeof layouts / sizeof *layouts; choice++) {
    const nt_access *other = v->left;
    v->left = v->right;
    v->right = other;
    bool fits = place_all(v, statements, layouts[choice / 2]) && has_all_splits(v) && writes_only_own_cells(v);
    const nt_conflicts conflicts = nt_conflicts_among(offer.scop, statements);
    NT_EACH (const nt_conflict *const, conflict, conflicts)
      fits = fits && runs_outwards(v, *conflict);
    if (fits) {
      *region = (nt_region){"recurrence", statements, order_of(v), v};
      return NULL;
    }
  }
  return "its cells do not each combine all the ways of splitting an interval";
}
