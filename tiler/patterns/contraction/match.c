// Recognises `result += left * right + ...`, and gives each of its loops a role.
#include "tiler/analysis/dependences.h"
#include "tiler/patterns/contraction/contraction.h"
#include "tiler/patterns/contraction/schedule.h"

enum { MAX_TERMS = 16 };

const nt_loop_role nt_matrix_axes[NT_MATRIX_COUNT][2] = {
    [NT_LEFT] = {NT_ROW, NT_DEPTH}, [NT_RIGHT] = {NT_DEPTH, NT_COLUMN}, [NT_RESULT] = {NT_ROW, NT_COLUMN}};

nt_loops nt_loops_of_levels(nt_levels levels) {
  nt_loops loops = 0;
  for (int i = 0; i < levels.count; i++)
    loops |= 1U << levels.at[i];
  return loops;
}

// The subscript that a loop steps through one by one, if the loop moves no other; otherwise -1.
static int subscript_of(const nt_access *access, int level) {
  int found = -1;
  for (int s = 0; s < access->variable->extents.count; s++) {
    const long step = nt_subscript_step(access, s, level);
    if (step && (step != 1 || found >= 0))
      return -1;
    found = step ? s : found;
  }
  return found;
}

bool nt_level_is_contiguous(const nt_access *access, int level) {
  return access->variable->extents.count && subscript_of(access, level) == access->variable->extents.count - 1;
}

// Whether a trip of `outer` goes on where all the trips of `inner` end.
static bool continues(const nt_contraction *c, const nt_access *access, int outer, int inner) {
  const int subscript = subscript_of(access, inner);
  if (subscript < 1 || subscript_of(access, outer) != subscript - 1)
    return false;
  isl_set *unequal =
      isl_pw_aff_ne_set(isl_pw_aff_copy(c->trips[inner]), isl_pw_aff_copy(access->variable->extents.at[subscript]));
  unequal = isl_set_intersect(unequal, isl_pw_aff_pos_set(isl_pw_aff_copy(c->trips[inner])));
  return isl_set_is_empty(nt_keep(c->job, unequal)) == isl_bool_true;
}

bool nt_levels_are_even(const nt_contraction *c, nt_levels levels, const nt_access *access) {
  bool even = true;
  for (int i = 1; i < levels.count; i++)
    even &= continues(c, access, levels.at[i - 1], levels.at[i]);
  return even || !(nt_loops_of_access(access) & nt_loops_of_levels(levels));
}

nt_levels nt_levels_in_order_of(nt_job *job, const nt_access *access, nt_loops loops) {
  const int rank = access && nt_access_is_linear(access) ? access->variable->extents.count : 0;
  nt_levels levels = {0};
  for (int place = -1; place < rank; place++)
    for (int level = 0; loops >> level; level++) {
      int last = rank - 1;
      while (last >= 0 && !(loops >> level & 1 && nt_subscript_step(access, last, level)))
        last--;
      if (loops >> level & 1 && last == place)
        NT_PUSH(job, levels, level);
    }
  return levels;
}

// The innermost of some of the result's loops, with as many of the others as continue it.
static nt_levels take_role(const nt_contraction *c, nt_loops candidates, nt_loops *unused) {
  const nt_access *result = c->statement->write;
  const nt_levels all = nt_levels_in_order_of(c->job, result, candidates & *unused);
  int first = all.count ? all.count - 1 : 0;
  while (first > 0 && continues(c, result, all.at[first - 1], all.at[first]))
    first--;
  const nt_levels levels = {all.count ? all.at + first : NULL, all.count - first};
  *unused &= ~nt_loops_of_levels(levels);
  return levels;
}

// The loop along the result's rows in memory, or -1. No subscript may mix two loops, so that each element belongs to
// one trip of them, and a box of trips stays inside the array if its sides do.
static int column_level(const nt_access *result) {
  int column = -1;
  for (int s = 0; nt_access_is_linear(result) && s < result->variable->extents.count; s++)
    for (int level = 0, moving = 0; level < result->statement->depth; level++) {
      if (nt_subscript_step(result, s, level) && moving++)
        return -1;
      column = nt_level_is_contiguous(result, level) ? level : column;
    }
  return column;
}

// Whether the source has a double in the term, or its operands are not the two that the source multiplies. Products of
// floats in another grouping have another range, but none leaves a double's.
static bool needs_double(const nt_term *term) {
  bool needs = term->factors.count > 2;
  NT_EACH (const nt_factor, factor, term->factors)
    needs |= factor->divides || factor->expr->type == nt_type_named("double");
  NT_EACH (const nt_factor, scalar, term->scalars)
    needs |= scalar->expr->type == nt_type_named("double");
  return needs;
}

static const char *split_terms(nt_contraction *c, nt_terms terms, int column) {
  int own = 0;
  NT_EACH (const nt_term, term, terms) {
    if (nt_term_is_own_element(term) && !term->negative && !term->scalars.count) {
      own++;
      continue;
    }
    if (c->type->floating && needs_double(term))
      c->type = nt_type_named("double");
    nt_product_term product = {.negative = term->negative, .scalars = term->scalars};
    NT_EACH (nt_factor, factor, term->factors) {
      const int side = nt_loops_of_factors((nt_factors){factor, 1}) >> column & 1 ? NT_RIGHT : NT_LEFT;
      NT_PUSH(c->job, product.operand[side], *factor);
    }
    NT_PUSH(c->job, c->terms, product);
  }
  if (own != 1 || !c->terms.count)
    return "does not add to its own result";
  return c->terms.count > MAX_TERMS ? "has too many terms" : NULL;
}

static const char *assign_roles(nt_contraction *c) {
  nt_loops unused = nt_loops_of_access(c->statement->write), of_side[2] = {0};
  const nt_loops summed = ((1U << c->statement->depth) - 1) & ~unused;
  for (int t = 0; t < c->terms.count; t++)
    for (int side = 0; side < 2; side++) {
      const nt_loops loops = nt_loops_of_factors(c->terms.at[t].operand[side]);
      if (!(loops & summed) || !(loops & unused))
        return "has a term that is no product of two matrices";
      of_side[side] |= loops;
    }
  c->levels[NT_COLUMN] = take_role(c, ~of_side[NT_LEFT], &unused);
  c->levels[NT_ROW] = take_role(c, of_side[NT_LEFT] & ~of_side[NT_RIGHT], &unused);
  if (!c->levels[NT_ROW].count)
    return "has no loop that only one of its operands depends on";
  c->levels[NT_BATCH] = take_role(c, unused, &unused);
  c->outer = nt_levels_in_order_of(c->job, c->statement->write, unused);
  const nt_accesses reads = nt_reads_of_factors(c->job, c->terms.at[0].operand[NT_LEFT]);
  c->levels[NT_DEPTH] = nt_levels_in_order_of(c->job, reads.count ? reads.at[0] : NULL, summed);
  return NULL;
}

// An operand may lie in the result's array if the statement itself writes none of the values read: it is copied first.
static const char *check_operand(const nt_scop *scop, nt_contraction *c, nt_factors operand) {
  nt_job *job = c->job;
  const nt_variable *result = c->statement->write->variable;
  const nt_statements itself = {&c->statement, 1};
  const nt_accesses reads = nt_reads_of_factors(job, operand);
  for (int r = 0; r < reads.count; r++) {
    if (reads.at[r]->variable->type->bytes > c->type->bytes)
      return "has an operand that is wider than its result";
    if (reads.at[r]->variable != result)
      continue;
    c->reads_result_array = true;
    isl_union_map *read = nt_keep(job, isl_union_map_from_map(isl_map_copy(reads.at[r]->relation)));
    isl_union_map *flow = nt_flow_between(scop, nt_scop_accesses(scop, result, true), read, NULL);
    if (c->outer.count || isl_union_map_is_empty(nt_dependences_between(job, flow, itself, itself)) != isl_bool_true)
      return "multiplies values that it has written itself";
  }
  return NULL;
}

static const char *match_terms(nt_job *job, nt_statement *statement, nt_terms terms, int column,
                               nt_contraction *found) {
  *found = (nt_contraction){.job = job, .statement = statement, .type = statement->write->variable->type};
  const char *objection = split_terms(found, terms, column);
  if (objection)
    return objection;
  nt_contraction_measure(found);
  return assign_roles(found);
}

// Whether the statement's arithmetic and subscripts are those of a contraction, whatever its dependences and bounds.
// Factors are regrouped only where the source's own grouping is no product of a left and a right operand.
static const char *match_form(const nt_scop *scop, nt_statement *statement, nt_contraction *found) {
  nt_job *job = scop->job;
  const nt_type *type = statement->write->variable->type;
  const int column = column_level(statement->write);
  if (column < 0)
    return "has no loop that steps along a row of its result";
  if (type->bytes != 4 && type != nt_type_named("double"))
    return "has a result that is not double, float or a 32-bit integer";
  if (!match_terms(job, statement, nt_grouped_terms_of(job, statement), column, found))
    return NULL;
  return match_terms(job, statement, nt_terms_of(job, statement), column, found);
}

const char *nt_contraction_match(const nt_scop *scop, nt_statement *statement, nt_contraction *found) {
  const char *objection = match_form(scop, statement, found);
  for (int i = 0; !objection && i < 2 * found->terms.count; i++)
    objection = check_operand(scop, found, found->terms.at[i / 2].operand[i % 2]);
  if (!objection && !nt_contraction_bound(found))
    return "has loops that run through neither a box nor a triangle";
  return objection;
}

int nt_count_matrix_products(const nt_scop *scop, nt_statement *statement) {
  nt_contraction found;
  return match_form(scop, statement, &found) ? 0 : found.terms.count;
}
