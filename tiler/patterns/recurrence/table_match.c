// Proves from the conflicts that a table's cells need only those above and to the left. The same conflicts give the
// order within a cell, and how far back a term reaches.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/recurrence/table.h"
#include "tiler/read/affine.h"

#include <isl/ilp.h>

enum { MOST_STATEMENTS = 24, MOST_OFFSET = 8 };

// A matrix holds its cells in any direction; or by an interval's length and its first index, in either order.
static const char *const layouts[] = {"[a, b]", "[-a, b]", "[a, -b]", "[-a, -b]", "[-b, a + b]", "[-a, a + b]"};

// Accesses that meet, with the instances that the source runs first as the domain.
typedef struct meeting {
  const nt_access *first, *second;
  isl_map *instances;
} meeting;

typedef NT_LIST(meeting) meetings;

static meetings find_meetings(const nt_table *table, nt_statements statements) {
  nt_job *job = table->scop->job;
  const nt_conflicts conflicts = nt_conflicts_among(table->scop, statements);
  meetings found = {0};
  NT_EACH (const nt_conflict *const, conflict, conflicts) {
    const nt_access *const *access = (*conflict)->access;
    const int life = nt_variables_hold(table->privates, access[0]->variable) ? access[0]->variable->private_depth : 0;
    for (int side = 0; side < (access[0] == access[1] ? 1 : 2) && life < 3; side++) {
      isl_map *pairs = side ? isl_map_reverse(isl_map_copy((*conflict)->pairs)) : isl_map_copy((*conflict)->pairs);
      pairs = nt_in_source_order(table->scop, nt_keep(job, nt_pairs_within(pairs, nt_outer_loops(life))));
      if (isl_map_is_empty(pairs) == isl_bool_false)
        NT_PUSH(job, found, (meeting){access[side], access[!side], pairs});
    }
  }
  return found;
}

static int part_of(const nt_table *table, const nt_statement *statement) {
  int part = 0;
  while (!nt_placement_of(table->parts.at[part].statements, statement))
    part++;
  return part;
}

// The loop whose terms the access is an operand of, or NULL.
static nt_terms *operand_in(const nt_table *table, const nt_access *access) {
  nt_terms *terms = table->parts.at[part_of(table, access->statement)].terms;
  return terms && !nt_accesses_hold(terms->total.accesses, access) ? terms : NULL;
}

// `sources` leads from the cells that are read to the coordinates of the terms that read them.
static bool add_reach(nt_job *job, nt_terms *terms, isl_map *sources) {
  for (int choice = 0; choice < 4; choice++) {
    nt_reach reach = {.axis = choice % 2 ? NT_ROW : NT_COLUMN, .sign = choice / 2 ? -1 : 1};
    const char *beyond =
        nt_format(job, "{ [[row, column] -> [i, j, s]] -> [%s - %d s] }", choice % 2 ? "row" : "column", reach.sign);
    isl_set *offsets = isl_set_apply(isl_map_wrap(isl_map_copy(sources)), isl_map_read_from_str(job->isl, beyond));
    offsets = nt_keep(job, isl_set_project_out_all_params(offsets));
    isl_set *small = nt_keep(
        job, isl_set_read_from_str(job->isl, nt_format(job, "{ [d] : -%d <= d <= %d }", MOST_OFFSET, MOST_OFFSET)));
    if (isl_set_is_subset(offsets, small) != isl_bool_true)
      continue;
    isl_val *most = isl_set_dim_max_val(isl_set_copy(offsets), 0);
    reach.offset = (int)isl_val_get_num_si(most);
    isl_val_free(most);
    NT_EACH (nt_reach, known, terms->reaches)
      if (known->axis == reach.axis && known->sign == reach.sign) {
        nt_raise(&known->offset, reach.offset);
        return true;
      }
    NT_PUSH(job, terms->reaches, reach);
    return true;
  }
  return false;
}

static bool spread(nt_table *table, const nt_variable *scalar) {
  nt_job *job = table->scop->job;
  NT_EACH (const nt_spread_scalar, known, table->spread)
    if (known->scalar == scalar)
      return true;
  isl_set *lives = NULL;
  NT_EACH (const nt_placed, placed, table->all)
    if (placed->statement->write->variable == scalar)
      lives = nt_united(job, lives,
                        nt_leading(job, nt_keep(job, isl_set_reset_tuple_id(isl_set_copy(placed->statement->domain))),
                                   scalar->private_depth));
  nt_spread_scalar added = {
      scalar, {.name = nt_format(job, "nm_lives_of_%s", scalar->name), .type = scalar->type}, NULL};
  isl_pw_multi_aff *element =
      isl_pw_multi_aff_from_multi_aff(isl_multi_aff_identity_on_domain_space(isl_set_get_space(lives)));
  nt_shape shape = {0};
  for (int level = 0; level < scalar->private_depth; level++) {
    const nt_interval side = nt_interval_of(job, lives, level);
    element = isl_pw_multi_aff_set_pw_aff(
        element, level, isl_pw_aff_sub(nt_dimension_of(lives, level), nt_on_space_of(lives, side.first)));
    NT_PUSH(job, added.array.extents, side.count);
    NT_PUSH(job, shape, side.count);
  }
  added.element = nt_only_piece(job, nt_keep(job, element));
  NT_PUSH(job, table->spread, added);
  return added.element && isl_multi_aff_involves_locals(added.element) == isl_bool_false &&
         nt_shape_is_affordable(table->scop, shape);
}

isl_multi_aff *nt_table_element(const nt_table *table, const nt_access *access, const nt_variable **array) {
  nt_job *job = table->scop->job;
  const nt_placed *placed = nt_placement_of(table->all, access->statement);
  *array = access->variable;
  NT_EACH (const nt_spread_scalar, scalar, table->spread)
    if (scalar->scalar == access->variable) {
      const int depth = scalar->scalar->private_depth;
      isl_multi_aff *life = isl_multi_aff_drop_dims(isl_multi_aff_copy(placed->back), isl_dim_out, depth,
                                                    access->statement->depth - depth);
      *array = &scalar->array;
      return nt_keep(job, isl_multi_aff_pullback_multi_aff(isl_multi_aff_copy(scalar->element),
                                                           isl_multi_aff_reset_tuple_id(life, isl_dim_out)));
    }
  return nt_variables_hold(table->privates, *array) ? NULL : nt_placed_subscripts(job, placed, access);
}

// `follows` receives, by their numbers, the pairs of parts that meet within a cell.
static bool runs_forwards(nt_table *table, const meeting *m, bool *follows) {
  nt_job *job = table->scop->job;
  const nt_placed *first = nt_placement_of(table->all, m->first->statement),
                  *second = nt_placement_of(table->all, m->second->statement);
  isl_map *sources = nt_placed_pairs(job, m->instances, first, second);
  sources = nt_keep(
      job, isl_map_project_out(isl_map_copy(sources), isl_dim_in, NT_SPLIT, isl_map_dim(sources, isl_dim_in) - 2));
  isl_map *cells = nt_keep(
      job, isl_map_project_out(isl_map_copy(sources), isl_dim_out, NT_SPLIT, isl_map_dim(sources, isl_dim_out) - 2));
  if (!nt_pairs_obey(cells, "{ [i, j] -> [a, b] : i <= a and j <= b }"))
    return false;
  nt_terms *reader = operand_in(table, m->second);
  const int from = part_of(table, first->statement), to = part_of(table, second->statement);
  const bool in_one_cell = !nt_pairs_obey(cells, "{ [i, j] -> [a, b] : i + j < a + b }");
  follows[to * table->parts.count + from] |= in_one_cell && from != to;
  if (nt_variables_hold(table->privates, m->first->variable) && isl_map_is_identity(cells) != isl_bool_true &&
      !spread(table, m->first->variable))
    return false;
  return reader ? !in_one_cell && add_reach(job, reader, sources)
                : !(in_one_cell && from == to && operand_in(table, m->first));
}

static bool sort_parts(nt_table *table, const bool *follows) {
  nt_job *job = table->scop->job;
  const int count = table->parts.count;
  const nt_table_part *unsorted = nt_duplicate(job, table->parts.at, count * sizeof *unsorted);
  bool *placed = nt_allocate(job, count);
  int done = 0;
  for (int part = 0; part < count; part++) {
    bool ready = !placed[part];
    for (int other = 0; other < count; other++)
      ready &= placed[other] || !follows[part * count + other];
    if (ready) {
      placed[part] = true;
      table->parts.at[done++] = unsorted[part];
      part = -1;
    }
  }
  return done == count;
}

static void choose_operands(nt_table *table, nt_terms *terms) {
  NT_EACH (const nt_placed, placed, terms->statements)
    NT_EACH (nt_access *const, access, placed->statement->accesses) {
      const nt_variable *array;
      isl_multi_aff *element =
          (*access)->is_certain && operand_in(table, *access) ? nt_table_element(table, *access, &array) : NULL;
      if (!element || !nt_moves_with(element, NT_SPLIT) ||
          nt_moves_with(element, NT_ROW) == nt_moves_with(element, NT_COLUMN) ||
          (table->operand_type && array->type != table->operand_type))
        continue;
      const nt_access **operand = nt_moves_with(element, NT_ROW) ? &terms->left : &terms->right;
      *operand = *operand ? *operand : *access;
      table->operand_type = array->type;
    }
}

static bool is_table(nt_table *table, meetings all) {
  nt_job *job = table->scop->job;
  const nt_terms *first = NULL;
  int loops = 0, reaches = 0;
  NT_EACH (const nt_table_part, part, table->parts) {
    if (!part->terms)
      continue;
    first = first ? first : part->terms;
    isl_set *points = nt_keep(job, isl_set_coalesce(isl_set_copy(part->statements.at[0].points)));
    if (++loops > NT_MAX_TERM_LOOPS || !nt_read_terms(table, part->terms) ||
        (loops > 1 && (first->candidate || part->terms->candidate)) ||
        part->terms->total.element->variable->type != first->total.element->variable->type ||
        part->terms->total.op != first->total.op || isl_set_is_subset(nt_hull(job, points), points) != isl_bool_true)
      return false;
  }
  bool *follows = nt_allocate(job, (size_t)table->parts.count * table->parts.count);
  table->spread.count = 0;
  NT_EACH (const meeting, m, all)
    if (!runs_forwards(table, m, follows))
      return false;
  table->operand_type = NULL;
  NT_EACH (const nt_table_part, part, table->parts)
    if (part->terms) {
      choose_operands(table, part->terms);
      reaches += part->terms->reaches.count;
    }
  return reaches && table->operand_type && sort_parts(table, follows);
}

// Row by row.
static nt_order order_of(const nt_table *table) {
  nt_job *job = table->scop->job;
  nt_plans parts = {0};
  NT_EACH (const nt_table_part, part, table->parts) {
    nt_plan *plan = nt_plan_in_turn(job, part->statements);
    NT_PUSH(job, parts, part->terms ? nt_plan_along(job, part->statements, NT_SPLIT, false, plan) : plan);
  }
  nt_plan *row = nt_plan_along(job, table->all, NT_COLUMN, false, nt_plan_sequence(job, parts));
  return (nt_order){nt_plan_along(job, table->all, NT_ROW, false, row), .copied = table->privates};
}

const char *nt_match_table(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const nt_statements statements = offer.components.at[0];
  const nt_statement *deepest = nt_deepest_statements(job, statements).at[0];
  nt_table *table = NT_NEW(job, nt_table, .scop = offer.scop);
  if (deepest->depth != 3 || deepest->long_loops != nt_outer_loops(3) || statements.count > MOST_STATEMENTS ||
      !nt_least_depth(statements))
    return "";
  NT_EACH (nt_statement *const, statement, statements) {
    nt_variable *written = (*statement)->write->variable;
    const bool is_private =
        !written->dimensions.count && written->private_depth > 0 && nt_is_local_to(offer.scop, statements, written);
    if (!is_private && (written->oversized || !written->extents.count))
      return "";
    if (is_private && !nt_variables_hold(table->privates, written))
      NT_PUSH(job, table->privates, written);
  }
  meetings all = {0};
  for (size_t l = 0; l < sizeof layouts / sizeof *layouts; l++) {
    if (!nt_place_in_table(table, statements, nt_format(job, "{ [a, b] -> %s }", layouts[l])))
      return "";
    all = l ? all : find_meetings(table, statements);
    if (is_table(table, all)) {
      *region = (nt_region){"recurrence", statements, order_of(table), table};
      return NULL;
    }
  }
  return "its cells do not each take a total over cells on two sides of them";
}
