// The loops form a box, one matrix is written, at the point, and it is read at constant offsets from there. Every
// dependence is then one of those offsets or its reverse, within a step or from one to the next, and `radius` and
// `skew` bound them all.
#include "tiler/patterns/recurrence/relaxation.h"

#include "tiler/analysis/box.h"
#include "tiler/analysis/subscripts.h"
#include "tiler/read/affine.h"

#include <stdlib.h>

static const char *find_loops(const nt_scop *scop, nt_relaxation *nest) {
  nt_job *job = scop->job;
  const nt_statement *first = nest->statements.at[0];
  isl_set *domain = nt_keep(job, isl_set_reset_tuple_id(isl_set_copy(first->domain)));
  for (int s = 1; s < nest->statements.count; s++)
    if (isl_set_is_equal(domain, nt_keep(job, isl_set_reset_tuple_id(isl_set_copy(nest->statements.at[s]->domain)))) !=
        isl_bool_true)
      return "a condition separates the statements of a loop";
  nt_interval sides[3];
  if (!nt_fills_box(job, domain, sides))
    return "its loops do not fill a box";
  for (int level = 0; level < first->depth; level++) {
    const bool down = first->descending >> level & 1;
    nest->loops[level] =
        (nt_loop_range){down ? sides[level].last : sides[level].first, sides[level].count, down ? -1 : 1};
  }
  return NULL;
}

// Whether a subscript is the counter of loop `level`, or its negative, plus an expression in the sizes.
static bool follows_loop(nt_job *job, const nt_relaxation *nest, const nt_access *access, int level,
                         nt_placement *found) {
  const nt_loop_range *loop = &nest->loops[level];
  for (int dimension = 0; dimension < 2; dimension++)
    for (int sign = -1; sign <= 1; sign += 2) {
      isl_pw_aff *(*const remove)(isl_pw_aff *, isl_pw_aff *) = sign > 0 ? isl_pw_aff_sub : isl_pw_aff_add;
      isl_pw_aff *rest = nt_keep(job, remove(isl_pw_multi_aff_get_pw_aff(access->index, dimension),
                                             nt_dimension_of(access->statement->domain, level)));
      if (isl_pw_aff_involves_dims(rest, isl_dim_in, 0, access->statement->depth) != isl_bool_false)
        continue;
      isl_pw_aff *first = remove(isl_pw_aff_project_domain_on_params(isl_pw_aff_copy(rest)),
                                 isl_pw_aff_neg(isl_pw_aff_copy(loop->first)));
      *found = (nt_placement){dimension, sign * loop->direction, nt_keep(job, first)};
      return true;
    }
  return false;
}

static bool moves_with_point(nt_job *job, const nt_relaxation *nest, const nt_access *access, nt_tile_field *found) {
  found->array = access->variable;
  return access->variable->extents.count == 2 &&
         follows_loop(job, nest, access, nest->row_level, &found->along[NT_ROWS]) &&
         follows_loop(job, nest, access, nest->row_level + 1, &found->along[NT_COLUMNS]);
}

// Whether `to` is always the same number of iterations from `from`, and no more than `most`.
static bool find_offset(nt_job *job, nt_placement from, nt_placement to, int most, int *offset) {
  int iterations = 0;
  const bool near = from.dimension == to.dimension && from.direction == to.direction &&
                    nt_constant_offset(job, from.first, to.first, most, &iterations);
  *offset = iterations * from.direction;
  return near;
}

static bool add_neighbour(nt_job *job, nt_relaxation *nest, const nt_access *access, int field, int most) {
  const nt_tile_field *centre = &nest->fields.at[field];
  nt_neighbour neighbour = {access, field, {0}};
  nt_tile_field own;
  if (access->variable != centre->array || !moves_with_point(job, nest, access, &own))
    return false;
  for (int axis = 0; axis < NT_PLANE_AXES; axis++)
    if (!find_offset(job, centre->along[axis], own.along[axis], most, &neighbour.offset[axis]))
      return false;
  NT_PUSH(job, nest->neighbours, neighbour);
  return true;
}

// Sorts what is written into the one matrix and the scalars.
static const char *find_writes(const nt_scop *scop, nt_relaxation *nest) {
  nt_job *job = scop->job;
  for (int s = 0; s < nest->statements.count; s++) {
    const nt_statement *statement = nest->statements.at[s];
    for (int a = 0; a < statement->accesses.count - 1; a++) {
      const nt_variable *read = statement->accesses.at[a]->variable;
      if (!read->extents.count && nt_statements_write(nest->statements, read) &&
          !nt_variables_hold(nest->scalars, read))
        return nt_format(job, "%s carries a value from one point to the next", read->source_name);
    }
    nt_variable *written = statement->write->variable;
    nt_tile_field field;
    if (!written->extents.count && nt_is_local_to(scop, nest->statements, written)) {
      if (!nt_variables_hold(nest->scalars, written))
        NT_PUSH(job, nest->scalars, written);
    } else if (!moves_with_point(job, nest, statement->write, &field) || written->type->bytes < 4) {
      return nt_format(job, "%s is not a matrix of 4- or 8-byte elements that the two inner loops walk",
                       written->source_name);
    } else if (!nest->fields.count) {
      NT_PUSH(job, nest->fields, field);
    } else if (!add_neighbour(job, nest, statement->write, 0, 0)) {
      return "a point writes more than one element";
    }
  }
  return nest->fields.count ? NULL : "it updates no matrix";
}

static const char *find_stencil(nt_job *job, nt_relaxation *nest) {
  const nt_variable *matrix = nest->fields.at[0].array;
  for (int s = 0; s < nest->statements.count; s++)
    for (int a = 0; a < nest->statements.at[s]->accesses.count; a++) {
      const nt_access *access = nest->statements.at[s]->accesses.at[a];
      if (access->variable == matrix && !add_neighbour(job, nest, access, 0, NT_MAX_RELAXATION_RADIUS))
        return nt_format(job, "%s is read elsewhere than within %d rows and columns of where it is written",
                         matrix->source_name, NT_MAX_RELAXATION_RADIUS);
    }
  bool across_rows = false, along_row = false;
  nest->skew = 1;
  for (int n = 0; n < nest->neighbours.count; n++) {
    const int down = nest->neighbours.at[n].offset[NT_ROWS], right = nest->neighbours.at[n].offset[NT_COLUMNS];
    const int reach = abs(down) > abs(right) ? abs(down) : abs(right);
    across_rows |= down != 0;
    along_row |= down == 0 && right != 0;
    nest->radius = reach > nest->radius ? reach : nest->radius;
    // A neighbour above must be on an earlier front, and one below on a later one.
    while (down && (right + nest->skew * down) * down <= 0)
      nest->skew++;
  }
  return across_rows && along_row ? NULL : "one of its two inner loops is parallel as it stands";
}

// Any other read is of something that the nest does not write, so it is right to leave it where it is.
static void find_other_fields(nt_job *job, nt_relaxation *nest) {
  const nt_variable *matrix = nest->fields.at[0].array;
  for (int s = 0; s < nest->statements.count; s++)
    for (int a = 0; a < nest->statements.at[s]->accesses.count; a++) {
      const nt_access *access = nest->statements.at[s]->accesses.at[a];
      nt_tile_field field;
      if (access->variable == matrix || access->variable->type != matrix->type ||
          !moves_with_point(job, nest, access, &field))
        continue;
      int known = 1;
      while (known < nest->fields.count && !add_neighbour(job, nest, access, known, nest->radius))
        known++;
      if (known == nest->fields.count && known < NT_MAX_RELAXATION_FIELDS) {
        NT_PUSH(job, nest->fields, field);
        add_neighbour(job, nest, access, known, 0);
      }
    }
}

static const char *match_body(const nt_scop *scop, nt_relaxation *nest) {
  const char *objection = find_writes(scop, nest);
  if (!objection)
    objection = find_stencil(scop->job, nest);
  if (!objection)
    find_other_fields(scop->job, nest);
  return objection;
}

static bool share_steps(const nt_relaxation *a, const nt_relaxation *b) {
  return a->row_level && b->row_level && a->statements.at[0]->loop[0] == b->statements.at[0]->loop[0] &&
         a->statements.at[0]->loop[1] != b->statements.at[0]->loop[1] &&
         isl_pw_aff_is_equal(a->loops[0].first, b->loops[0].first) == isl_bool_true &&
         isl_pw_aff_is_equal(a->loops[0].count, b->loops[0].count) == isl_bool_true;
}

const char *nt_match_relaxations(const nt_scop *scop, nt_statements statements, const void **match) {
  nt_job *job = scop->job;
  nt_relaxations all = {0};
  for (int s = 0; s < statements.count; s++) {
    nt_statement *statement = statements.at[s];
    const int depth = statement->depth;
    if (depth != 2 && depth != 3)
      return nt_format(job, "the statement on line %d is not inside two or three loops", statement->position.line);
    if (!s || statements.at[s - 1]->depth != depth ||
        statements.at[s - 1]->loop[depth - 1] != statement->loop[depth - 1])
      NT_PUSH(job, all, (nt_relaxation){.row_level = depth - 2});
    NT_PUSH(job, all.at[all.count - 1].statements, statement);
  }
  for (int n = 0; n < all.count; n++) {
    const char *objection = find_loops(scop, &all.at[n]);
    if (!objection && n && !share_steps(&all.at[n - 1], &all.at[n]))
      objection = "its inner loops are not whole sweeps that follow each other in every step";
    if (objection || (objection = match_body(scop, &all.at[n])))
      return objection;
  }
  *match = nt_duplicate(job, &all, sizeof all);
  return NULL;
}
