// Finds the points of a contraction, what each holds, and the side of each operand.
#include "tiler/patterns/pairs/pairs.h"

// More would not fit in a GPU's registers and shared memory.
enum { MOST_HELD_BYTES = 48, MOST_OPERAND_BYTES = 32, MOST_OPERANDS = 8 };

int nt_elements_bytes(nt_elements elements) {
  int bytes = 0;
  NT_EACH (const nt_element, element, elements)
    bytes += nt_element_variable(element)->type->bytes;
  return bytes;
}

static nt_statements inside(const nt_scop *scop, const nt_statement *model, int depth) {
  nt_statements found = {0};
  NT_EACH (nt_statement *const, statement, scop->statements)
    if ((*statement)->depth >= depth && (*statement)->loop[depth - 1] == model->loop[depth - 1])
      NT_PUSH(scop->job, found, *statement);
  return found;
}

static int count_among(nt_statements some, nt_statements all) {
  int count = 0;
  NT_EACH (nt_statement *const, statement, some)
    count += nt_statements_find(all, *statement) >= 0;
  return count;
}

// Whether the statements are whole components that can all run in the place of the first on offer.
static bool can_gather(nt_offer offer, nt_statements statements) {
  const nt_scop *scop = offer.scop;
  nt_statements early = {0}, passed = {0}, settled = nt_statements_in(scop, offer.components);
  int found = 0;
  for (int e = 0; e < offer.earlier.count; e++) {
    const nt_statements component = offer.earlier.at[e];
    if (count_among(component, statements) == component.count && !offer.taken[e])
      early = nt_statements_of_both(scop, early, component);
    if (!early.count || count_among(component, early))
      settled = nt_statements_of_both(scop, settled, component);
  }
  NT_EACH (nt_statement *, other, scop->statements)
    if (nt_statements_find(settled, *other) < 0 && nt_statements_conflict(scop, early, (nt_statements){other, 1}))
      return false;
  NT_EACH (const nt_statements, component, offer.components)
    if (count_among(*component, statements) < component->count)
      passed = nt_statements_of_both(scop, passed, *component);
    else if (!nt_statements_conflict(scop, passed, *component))
      found += component->count;
  return found + early.count == statements.count;
}

static bool is_local_scalar(const nt_pairs *p, const nt_variable *variable, int depth) {
  return !variable->dimensions.count && variable->private_depth >= depth &&
         nt_statements_write(p->statements, variable) && nt_is_local_to(p->scop, p->statements, variable);
}

// The loops of a point are those in which the steps write different things. A few steps are better unrolled in a map.
static bool find_point_loops(nt_pairs *p) {
  assert(p->step.at);
  const int depth = p->step.at[0]->depth;
  NT_EACH (nt_statement *const, statement, p->step) {
    nt_variable *written = (*statement)->write->variable;
    if (!is_local_scalar(p, written, depth))
      p->point_loops |= nt_loops_of_write(*statement);
    else if (!nt_variables_hold(p->step_locals, written))
      NT_PUSH(p->scop->job, p->step_locals, written);
  }
  long steps = 1;
  for (int level = 0; level < depth && steps <= NT_SHORT_LOOP; level++)
    steps *= p->point_loops >> level & 1 ? 1 : nt_loop_length(p->scop->job, p->step.at[0], level);
  return __builtin_popcount(p->point_loops) >= 2 && steps > NT_SHORT_LOOP;
}

// Takes the other statements of a point, if they stand directly around the steps. A sum over the points is left out.
static void add_ends(nt_offer offer, nt_pairs *p) {
  const int depth = nt_depth_of_loops(p->point_loops);
  const nt_statements around = inside(p->scop, p->step.at[0], depth);
  nt_statements all = {0};
  NT_EACH (nt_statement *const, statement, around)
    if ((nt_loops_of_write(*statement) & p->point_loops) == p->point_loops)
      NT_PUSH(p->scop->job, all, *statement);
  nt_pairs whole = *p;
  whole.statements = all;
  isl_set *points = NULL;
  NT_EACH (nt_statement *, statement, all) {
    if (nt_statements_find(p->step, *statement) >= 0)
      continue;
    isl_set *own = nt_points_of(p->scop->job, (nt_statements){statement, 1}, p->point_loops);
    if ((*statement)->depth != depth || (points && isl_set_is_equal(points, own) != isl_bool_true))
      return;
    points = own;
    if ((*statement)->number < p->step.at[0]->number)
      NT_PUSH(p->scop->job, whole.prologue, *statement);
    else
      NT_PUSH(p->scop->job, whole.epilogue, *statement);
  }
  whole.points = points;
  if (points && count_among(p->step, all) == p->step.count && p->point_loops == nt_outer_loops(depth) &&
      can_gather(offer, all))
    *p = whole;
}

// A loop that is short at all sizes keeps its whole range, though padding may leave less of it at the smallest.
static nt_interval depth_side(nt_job *job, const nt_statement *step, int level) {
  isl_set *values = nt_loop_values(job, (nt_statements){(nt_statement **)&step, 1}, level);
  isl_set *at_any_size = nt_keep(job, isl_set_project_out_all_params(isl_set_copy(values)));
  const bool is_literal = !(step->long_loops >> level & 1) && isl_set_is_bounded(at_any_size) == isl_bool_true;
  return nt_interval_of(job, is_literal ? at_any_size : values, 0);
}

// Returns every step of the box at each point; NULL unless the statements of a step always run together.
static isl_set *find_sides(nt_pairs *p) {
  nt_job *job = p->scop->job;
  const nt_statement *first = p->step.at[0];
  p->points = p->points ? p->points : nt_project_on(job, first->domain, p->point_loops);
  isl_set *steps = isl_set_copy(p->points), *box = isl_set_universe(isl_set_get_space(first->domain));
  for (int level = 0, side = 0; level < first->depth; level++) {
    const bool of_point = p->point_loops >> level & 1;
    p->sides[level] = of_point ? nt_interval_of(job, p->points, side++) : depth_side(job, first, level);
    box = nt_clip(box, level, p->sides[level]);
    if (!of_point)
      steps = nt_clip(isl_set_insert_dims(steps, isl_dim_set, level, 1), level, p->sides[level]);
  }
  p->box = nt_keep(job, box);
  nt_keep(job, steps);
  isl_set *taken = nt_keep(job, isl_set_reset_tuple_id(isl_set_copy(first->domain)));
  bool alike = isl_set_is_subset(taken, steps) == isl_bool_true;
  NT_EACH (nt_statement *const, statement, p->step)
    alike &= isl_set_is_equal(nt_keep(job, isl_set_reset_tuple_id(isl_set_copy((*statement)->domain))), taken) ==
             isl_bool_true;
  return alike ? steps : NULL;
}

static nt_element *find_element(const nt_pairs *p, nt_elements elements, const nt_access *access, nt_loops levels) {
  NT_EACH (nt_element, element, elements)
    if (nt_element_variable(element) == access->variable &&
        (!element->in_memory || nt_same_element_at(p->scop->job, element->accesses.at[0], access, levels)))
      return element;
  return NULL;
}

static void add_access(const nt_pairs *p, nt_elements *elements, nt_access *access, nt_loops levels, bool in_memory) {
  if (find_element(p, *elements, access, levels))
    return;
  nt_element element = {.in_memory = in_memory};
  NT_PUSH(p->scop->job, element.accesses, access);
  NT_PUSH(p->scop->job, *elements, element);
}

static void gather_accesses(const nt_pairs *p, nt_elements elements, nt_statements statements, nt_loops levels) {
  NT_EACH (nt_element, element, elements) {
    nt_accesses all = {0};
    NT_EACH (nt_statement *const, statement, statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses)
        if (find_element(p, elements, *access, levels) == element)
          NT_PUSH(p->scop->job, all, *access);
    assert(all.at); // the access that made the element
    element->accesses = all;
  }
}

// A step's access is held if it is the same at every step, and is an operand otherwise.
static void find_elements(nt_pairs *p) {
  const nt_loops all = nt_outer_loops(p->step.at[0]->depth);
  NT_EACH (nt_statement *const, statement, p->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      const nt_variable *variable = (*access)->variable;
      const nt_loops loops = nt_loops_of_access(*access);
      if (nt_variables_hold(p->step_locals, variable))
        continue;
      if (is_local_scalar(p, variable, nt_depth_of_loops(p->point_loops)))
        add_access(p, &p->held, *access, p->point_loops, false);
      else if (nt_statements_find(p->step, *statement) < 0)
        continue;
      else if (loops & ~p->point_loops)
        add_access(p, &p->operands, *access, all, true);
      else
        add_access(p, &p->held, *access, p->point_loops, true);
    }
  gather_accesses(p, p->held, p->statements, p->point_loops);
  gather_accesses(p, p->operands, p->step, all);
}

static bool points_are_independent(const nt_pairs *p) {
  const nt_conflicts conflicts = nt_conflicts_among(p->scop, p->statements);
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    const nt_element *held = find_element(p, p->held, access[0], p->point_loops);
    if (nt_variables_hold(p->step_locals, access[0]->variable) || (held && !held->in_memory))
      continue;
    const bool in_step = nt_statements_find(p->step, access[0]->statement) >= 0 ||
                         nt_statements_find(p->step, access[1]->statement) >= 0;
    if ((*conflict)->apart & p->point_loops || held != find_element(p, p->held, access[1], p->point_loops) ||
        (in_step && !held))
      return false;
  }
  return true;
}

// The loop along which the results lie in memory.
static int column_level(const nt_pairs *p) {
  int column = nt_depth_of_loops(p->point_loops) - 1;
  NT_EACH (nt_statement *const, statement, p->statements)
    for (int level = 0; p->point_loops >> level; level++)
      if ((*statement)->write->variable->dimensions.count && p->point_loops >> level & 1 &&
          nt_access_is_linear((*statement)->write) && nt_level_is_contiguous((*statement)->write, level))
        column = level;
  return column;
}

static bool assign_roles(nt_pairs *p) {
  nt_job *job = p->scop->job;
  const int column = column_level(p);
  nt_loops used[NT_ROLE_COUNT] = {0};
  NT_EACH (nt_element, operand, p->operands) {
    const nt_loops loops = nt_loops_of_access(operand->accesses.at[0]);
    operand->side = loops >> column & 1 ? NT_COLUMN : NT_ROW;
    used[operand->side] |= loops;
  }
  const nt_loops columns = p->point_loops & ~used[NT_ROW], rows = p->point_loops & ~columns & ~used[NT_COLUMN];
  for (int level = 0; level < p->step.at[0]->depth; level++) {
    const nt_loop_role role = columns >> level & 1          ? NT_COLUMN
                              : rows >> level & 1           ? NT_ROW
                              : p->point_loops >> level & 1 ? NT_BATCH
                                                            : NT_DEPTH;
    if (level != column)
      NT_PUSH(job, p->levels[role], level);
  }
  NT_PUSH(job, p->levels[NT_COLUMN], column);
  return rows && used[NT_COLUMN];
}

// Lanes beyond the edge compute on other values than the source has, and must not trap.
static bool divides_integers(const nt_expr *expr) {
  bool divides = expr->kind == NT_BINARY && !expr->type->floating && nt_is_one_of(expr->text, "/ %") &&
                 expr->operands.at[1]->kind != NT_NUMBER;
  NT_EACH (nt_expr *const, operand, expr->operands)
    divides |= divides_integers(*operand);
  return divides;
}

// It is loaded at every point, whether or not the source touches it there.
static bool holds_only_what_exists(const nt_pairs *p, isl_set *all_steps) {
  NT_EACH (const nt_element, held, p->held)
    NT_EACH (nt_access *const, access, held->accesses)
      if (held->in_memory && nt_statements_find(p->step, (*access)->statement) >= 0 &&
          !nt_stays_inside(p, *access, all_steps))
        return false;
  return true;
}

static const char *analyse(nt_offer offer, nt_pairs *p) {
  const nt_statement *deepest = nt_deepest_statements(offer.scop->job, offer.components.at[0]).at[0];
  if (deepest->depth < 3)
    return "";
  const nt_statements step = inside(offer.scop, deepest, deepest->depth);
  *p = (nt_pairs){offer.scop, step, .step = step};
  if (nt_deepest_statements(offer.scop->job, step).at[0]->depth != deepest->depth || !find_point_loops(p))
    return "";
  add_ends(offer, p);
  if (count_among(offer.components.at[0], p->statements) < offer.components.at[0].count ||
      !can_gather(offer, p->statements))
    return "its statements are in a cycle of dependences with others";
  NT_EACH (nt_statement *const, statement, step)
    if (divides_integers((*statement)->value))
      return "it divides integers";
  isl_set *all_steps = find_sides(p);
  if (!all_steps)
    return "its statements differ in their steps";
  find_elements(p);
  if (!holds_only_what_exists(p, all_steps))
    return "it guards a subscript of its result";
  if (!assign_roles(p) || !nt_find_computed_operands(p, all_steps))
    return "its operands and bounds do not each belong to the rows or to the columns";
  if (!points_are_independent(p))
    return "its points depend on each other";
  if (nt_elements_bytes(p->held) > MOST_HELD_BYTES || nt_elements_bytes(p->operands) > MOST_OPERAND_BYTES ||
      p->operands.count > MOST_OPERANDS)
    return "it has too many results or operands";
  return NULL;
}

static const char *match_pairs(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  nt_pairs *p = NT_NEW(job, nt_pairs, 0);
  const char *objection = analyse(offer, p);
  if (objection)
    return objection;
  nt_plan *point = nt_plan_within(p->scop, p->statements, p->point_loops);
  *region = (nt_region){
      "contraction", p->statements, {.plan = nt_plan_parallel_loops(job, p->statements, p->point_loops, point)}, p};
  NT_EACH (nt_variable *const, local, p->step_locals)
    NT_PUSH(job, region->order.copied, *local);
  NT_EACH (const nt_element, held, p->held)
    if (!held->in_memory)
      NT_PUSH(job, region->order.copied, held->accesses.at[0]->variable);
  return NULL;
}

static bool has_window(const nt_statement *statement) {
  NT_EACH (nt_access *const, access, statement->accesses)
    if (nt_access_is_window(*access))
      return true;
  return false;
}

// Where the image must be computed anyway, doubles do better as a matrix product on copies.
static const char *match_window(nt_offer offer, nt_region *region) {
  nt_statement *deepest = nt_deepest_statements(offer.scop->job, offer.components.at[0]).at[0];
  if (deepest->depth < 3 || !has_window(deepest) || match_pairs(offer, region))
    return "";
  const nt_pairs *p = region->match;
  NT_EACH (const nt_element, operand, p->operands)
    if (nt_is_computed(operand) && deepest->value->type == nt_type_named("double") &&
        offer.components.at[0].count == 1 && !nt_contraction_match(offer.scop, deepest, &(nt_contraction){0}))
      return "";
  return NULL;
}

const nt_pattern nt_window_pattern = {"convolution", match_window, nt_write_pairs};
const nt_pattern nt_pairs_pattern = {"general contraction", match_pairs, nt_write_pairs};
