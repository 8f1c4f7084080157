// Suggests the cell that each statement belongs to: the element of a matrix that it writes; else the cell of a
// statement in the same loops; else an element that it reads; else the diagonal. The matcher proves the suggestion, or
// drops it.
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/recurrence/table.h"

#include <stdlib.h>

static isl_multi_aff *cell_at(nt_job *job, const nt_access *access, const char *layout) {
  isl_multi_aff *subscripts = nt_linear_subscripts(job, access);
  if (!subscripts || access->variable->dimensions.count != 2 || access->variable->extents.count != 2)
    return NULL;
  subscripts = isl_multi_aff_reset_tuple_id(isl_multi_aff_copy(subscripts), isl_dim_out);
  return nt_keep(job, isl_multi_aff_pullback_multi_aff(isl_multi_aff_read_from_str(job->isl, layout), subscripts));
}

// A function of one statement's counters, as the same function of another's.
static isl_multi_aff *in_statement(nt_job *job, isl_multi_aff *function, const nt_statement *other) {
  const int extra = isl_multi_aff_dim(function, isl_dim_in) - other->depth;
  function = isl_multi_aff_copy(function);
  function = extra > 0 ? isl_multi_aff_drop_dims(function, isl_dim_in, other->depth, extra)
                       : isl_multi_aff_add_dims(function, isl_dim_in, -extra);
  return nt_keep(job, isl_multi_aff_set_tuple_id(function, isl_dim_in, isl_set_get_tuple_id(other->domain)));
}

// `place` may leave out points, as a diagonal does, but two instances may not share one.
static bool embed(nt_job *job, nt_statement *statement, isl_multi_aff *place, nt_placed *placed) {
  isl_map *forth = nt_keep(job, isl_map_from_multi_aff(isl_multi_aff_copy(place)));
  isl_map *back = nt_keep(job, isl_map_reverse(isl_map_copy(forth)));
  if (isl_map_is_single_valued(back) != isl_bool_true)
    back = nt_keep(job, isl_map_intersect_range(isl_map_copy(back), isl_set_copy(statement->domain)));
  if (isl_map_is_single_valued(back) != isl_bool_true)
    return false;
  *placed =
      (nt_placed){statement, place, nt_only_piece(job, nt_keep(job, isl_pw_multi_aff_from_map(isl_map_copy(back)))),
                  nt_keep(job, isl_set_apply(isl_set_copy(statement->domain), isl_map_copy(forth)))};
  return placed->back && isl_multi_aff_involves_locals(placed->back) == isl_bool_false;
}

static bool share_loops(const nt_statement *a, const nt_statement *b, int depth) {
  return depth > 0 && b->depth == depth && a->loop[depth - 1] == b->loop[depth - 1];
}

// One that has all cells of its loops is a better guide than one on a diagonal.
static isl_multi_aff *cell_of_neighbour(nt_job *job, nt_placements placed, const nt_statement *statement, int depth) {
  isl_multi_aff *found = NULL;
  NT_EACH (const nt_placed, other, placed)
    if (other->statement && share_loops(statement, other->statement, depth) &&
        (!found || (nt_moves_with(other->place, 0) && nt_moves_with(other->place, depth - 1))))
      found = in_statement(job, other->place, statement);
  return found;
}

typedef enum { BY_WRITE, BY_NEIGHBOUR, BY_READ, ON_DIAGONAL } rule;

static bool place_by(nt_job *job, rule how, nt_statement *statement, nt_placements all, const char *layout,
                     nt_placed *placed) {
  for (int a = 0; a < (how == BY_READ ? statement->accesses.count : 1); a++) {
    isl_multi_aff *cell = NULL;
    if (how == BY_NEIGHBOUR) {
      cell = cell_of_neighbour(job, all, statement, statement->depth);
    } else if (how != ON_DIAGONAL) {
      cell = cell_at(job, how == BY_WRITE ? statement->write : statement->accesses.at[a], layout);
    } else if (statement->depth == 1) {
      cell = isl_multi_aff_pullback_multi_aff(isl_multi_aff_read_from_str(job->isl, layout),
                                              isl_multi_aff_read_from_str(job->isl, "{ [i] -> [i, i] }"));
      cell = in_statement(job, nt_keep(job, cell), statement);
    }
    nt_placed found;
    if (cell && embed(job, statement, cell, &found)) {
      *placed = found;
      return true;
    }
  }
  return false;
}

// The neighbours of a statement that a late rule has placed follow it.
static void place_cell_statements(nt_job *job, nt_statements statements, nt_placements all, const char *layout) {
  for (rule how = BY_WRITE; how <= ON_DIAGONAL; how++)
    for (int s = 0; s < statements.count; s++)
      if (statements.at[s]->depth < 3 && !all.at[s].statement &&
          place_by(job, how, statements.at[s], all, layout, &all.at[s]) && how > BY_NEIGHBOUR) {
        how = BY_WRITE;
        break;
      }
}

// The split is the row or the column of something that the terms read, since far cells share their operands by those.
static bool place_terms(nt_job *job, nt_statements loop, isl_multi_aff *cell, const char *layout, nt_placed *placed) {
  const nt_statement *first = loop.at[0];
  int level = 2;
  while (level >= 0 && nt_moves_with(cell, level))
    level--;
  NT_EACH (nt_statement *const, statement, loop)
    NT_EACH (nt_access *const, access, (*statement)->accesses) {
      isl_multi_aff *subscripts = level >= 0 ? cell_at(job, *access, layout) : NULL;
      for (int d = subscripts ? isl_multi_aff_dim(subscripts, isl_dim_out) - 1 : -1; d >= 0; d--) {
        isl_multi_aff *split = nt_keep(job, isl_multi_aff_from_aff(isl_multi_aff_get_at(subscripts, d)));
        const long step = nt_coefficient(split, 0, level) * (first->descending >> level & 1 ? -1 : 1);
        bool fits = labs(step) == 1;
        split = step < 0 ? nt_keep(job, isl_multi_aff_neg(isl_multi_aff_copy(split))) : split;
        for (int s = 0; fits && s < loop.count; s++) {
          isl_multi_aff *place =
              isl_multi_aff_flat_range_product(isl_multi_aff_copy(in_statement(job, cell, loop.at[s])),
                                               isl_multi_aff_copy(in_statement(job, split, loop.at[s])));
          fits = embed(job, loop.at[s], nt_keep(job, place), &placed[s]) &&
                 isl_set_is_equal(placed[s].points, placed[0].points) == isl_bool_true;
        }
        if (fits)
          return true;
      }
    }
  return false;
}

bool nt_place_in_table(nt_table *table, nt_statements statements, const char *layout) {
  nt_job *job = table->scop->job;
  table->all = (nt_placements){nt_allocate(job, statements.count * sizeof(nt_placed)), statements.count};
  table->parts.count = 0;
  table->cells = NULL;
  place_cell_statements(job, statements, table->all, layout);
  for (int begin = 0, end = 1; begin < statements.count; begin = end++) {
    const nt_statement *first = statements.at[begin];
    nt_table_part part = {.statements = {table->all.at + begin, 1}};
    if (first->depth == 3) {
      while (end < statements.count && share_loops(first, statements.at[end], 3))
        end++;
      isl_multi_aff *cell = NULL;
      for (int s = begin; s < end && !cell; s++)
        cell = cell_at(job, statements.at[s]->write, layout);
      cell = cell ? cell : cell_of_neighbour(job, table->all, first, 2);
      part.statements.count = end - begin;
      part.terms = NT_NEW(job, nt_terms, .statements = part.statements);
      if (!cell ||
          !place_terms(job, (nt_statements){statements.at + begin, end - begin}, cell, layout, table->all.at + begin))
        return false;
    }
    if (!table->all.at[begin].statement)
      return false;
    table->cells = nt_united(job, table->cells, nt_leading(job, table->all.at[begin].points, 2));
    NT_PUSH(job, table->parts, part);
  }
  return true;
}
