// A recurrence pattern works in coordinates of its own, such as (line, step) or (row, column, pivot), whatever loops
// the source has. These functions carry statements, accesses and conflicts over to them.
#pragma once

#include "tiler/analysis/box.h"
#include "tiler/patterns/pattern.h"
#include "tiler/targets/walk.h"

typedef struct nt_placed {
  nt_statement *statement;
  isl_multi_aff *place, *back; // from its counters to the coordinates, and the inverse
  isl_set *points;             // the coordinates of its instances
} nt_placed;

typedef NT_LIST(nt_placed) nt_placements;

// The first `count` functions become the statement's coordinates. False unless they are one to one, with no gaps.
bool nt_place(nt_job *job, nt_statement *statement, __isl_take isl_aff *const *coordinates, int count,
              nt_placed *placed);

__isl_give isl_aff *nt_counter_of(const nt_statement *statement, int level);

// NULL if the statement is not among them.
const nt_placed *nt_placement_of(nt_placements placements, const nt_statement *statement);
nt_statements nt_placed_statements(nt_job *job, nt_placements placements);

// From the coordinates to the access's subscripts; NULL unless that is linear.
isl_multi_aff *nt_placed_subscripts(nt_job *job, const nt_placed *placed, const nt_access *access);

// The coordinates at which the access may happen.
isl_set *nt_placed_uses(nt_job *job, const nt_placed *placed, const nt_access *access);

// The union; `sum` may be NULL.
isl_set *nt_united(nt_job *job, isl_set *sum, isl_set *part);

// The first `count` coordinates of the points.
isl_set *nt_leading(nt_job *job, isl_set *points, int count);

// Pairs of instances, as pairs of coordinates.
isl_map *nt_placed_pairs(nt_job *job, isl_map *pairs, const nt_placed *from, const nt_placed *to);

// Whether all pairs are within a relation in isl's notation.
bool nt_pairs_obey(isl_map *pairs, const char *relation);

// Those of the pairs whose first instance the source runs before the second.
isl_map *nt_in_source_order(const nt_scop *scop, isl_map *pairs);

// The points at which two functions give the same subscripts. Under a condition such as `j == 0` the reader has
// simplified an access's, so their forms may differ.
isl_set *nt_where_equal(nt_job *job, isl_multi_aff *a, isl_multi_aff *b, isl_set *points);

long nt_coefficient(isl_multi_aff *subscripts, int dimension, int coordinate);
bool nt_moves_with(isl_multi_aff *subscripts, int coordinate);

// Whether a step of the coordinate leads to a neighbour in memory.
bool nt_is_contiguous(isl_multi_aff *subscripts, int coordinate);

// A loop of a plan, over one coordinate.
nt_plan *nt_plan_along(nt_job *job, nt_placements placements, int coordinate, bool parallel, nt_plan *body);

// The statements, one after another.
nt_plan *nt_plan_in_turn(nt_job *job, nt_placements placements);

__isl_give isl_multi_id *nt_named_space(nt_job *job, __isl_take isl_space *space, const char *const *names);

// A set of coordinates, as a condition on their names.
isl_set *nt_named_set(nt_job *job, isl_set *points, const char *const *names);

// Where the instance runs whose coordinates have these names.
nt_site nt_site_at(nt_program *program, isl_map *coordinates, const char *const *names, isl_set *known,
                   nt_storage storage);

// Those instances of the statements in turn, each under its condition.
nt_code *nt_placed_code(nt_program *program, nt_placements placements, const char *const *names, isl_set *known,
                        nt_storage storage);

// In elements: where the subscripts lead at some coordinates, and how far one step of a coordinate moves them.
const char *nt_text_of_offset(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, const char *const *at);
const char *nt_text_of_stride(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, int coordinate);

// The values of one coordinate as an nm_span, which is empty at sizes with no points.
const char *nt_text_of_span(nt_job *job, isl_set *points, int coordinate, isl_set *known);
