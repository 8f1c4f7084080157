// The leaves of a sweep's value.
#include "tiler/patterns/stencil/lowering.h"

nt_expr *nt_leaf(nt_job *job, const nt_type *type, nt_tap tap) {
  tap.field = tap.kind == NT_FIELD_TAP ? tap.field : -1;
  nt_tap *kept = nt_duplicate(job, &tap, sizeof tap);
  return nt_expr_create(job, (nt_expr){.kind = NT_ACCESS, .type = type, .access = &kept->access});
}

const nt_tap *nt_tap_of(const nt_expr *leaf) {
  return leaf->kind == NT_ACCESS ? (const nt_tap *)leaf->access : NULL;
}

nt_expr *nt_choice(nt_job *job, nt_expr *test, nt_expr *then, nt_expr *otherwise) {
  nt_expr choice = {.kind = NT_CHOICE, .type = nt_common_type(then->type, otherwise->type), .size = 1};
  nt_expr *const operands[] = {test, then, otherwise};
  for (int i = 0; i < 3; i++) {
    NT_PUSH(job, choice.operands, operands[i]);
    choice.size += operands[i]->size;
  }
  return nt_duplicate(job, &choice, sizeof choice);
}

nt_expr *nt_number(nt_job *job, const nt_type *type, const char *text) {
  return nt_expr_convert(
      job, nt_expr_create(job, (nt_expr){.kind = NT_NUMBER, .type = nt_type_named("int"), .text = text}), type);
}

static void add_taps(nt_job *job, nt_sweep *sweep, const nt_expr *expr) {
  NT_EACH (nt_expr *const, operand, expr->operands)
    add_taps(job, sweep, *operand);
  const nt_tap *tap = nt_tap_of(expr);
  if (!tap || (tap->kind != NT_FIELD_TAP && tap->kind != NT_TABLE_TAP))
    return;
  NT_EACH (const nt_tap, known, sweep->taps)
    if (tap->field >= 0 && known->field == tap->field && memcmp(known->offset, tap->offset, sizeof tap->offset) == 0)
      return;
  NT_PUSH(job, sweep->taps, *tap);
}

void nt_sweep_list_taps(nt_job *job, nt_sweep *sweep) {
  sweep->taps.at = NULL;
  sweep->taps.count = 0;
  NT_EACH (const nt_name, name, sweep->names)
    add_taps(job, sweep, name->value);
  add_taps(job, sweep, sweep->value);
}

// The instances that are at least `margin` inside the box, along the given dimensions.
static isl_set *shrunk(const nt_stencil *stencil, const nt_place *place, unsigned dimensions, int margin) {
  nt_job *job = stencil->job;
  isl_set *inside = isl_set_copy(place->instances);
  for (int d = 0; d < stencil->rank; d++) {
    if (!(dimensions >> d & 1))
      continue;
    isl_pw_aff *after_first = isl_pw_aff_sub(nt_coordinate(stencil, d), isl_pw_aff_copy(place->sides[d].first));
    isl_pw_aff *before_last = isl_pw_aff_sub(isl_pw_aff_copy(place->sides[d].last), nt_coordinate(stencil, d));
    isl_pw_aff *const distances[] = {after_first, before_last};
    for (int side = 0; side < 2; side++)
      inside = isl_set_intersect(inside, isl_pw_aff_nonneg_set(isl_pw_aff_add_constant_val(
                                             distances[side], isl_val_int_from_si(job->isl, -margin))));
  }
  return nt_keep(job, inside);
}

static unsigned dimensions_in(const nt_stencil *stencil, isl_set *condition) {
  unsigned dimensions = 0;
  for (int d = 0; d < stencil->rank; d++) {
    const int position =
        isl_set_find_dim_by_name(condition, isl_dim_param, stencil->counter[nt_stencil_axis(stencil, d)]);
    if (position >= 0 && isl_set_involves_dims(condition, isl_dim_param, position, 1) == isl_bool_true)
      dimensions |= 1U << d;
  }
  return dimensions;
}

nt_expr *nt_test(const nt_stencil *stencil, nt_sweep *sweep, isl_set *condition) {
  nt_job *job = stencil->job;
  const nt_place *place = sweep->place;
  const nt_type *type = nt_type_named("int");
  if (isl_set_is_disjoint(place->instances, condition) == isl_bool_true)
    return nt_number(job, type, "0");
  condition = nt_keep(job, isl_set_coalesce(isl_set_gist(isl_set_copy(condition), isl_set_copy(place->instances))));
  nt_tap tap = {.kind = NT_INDEX_TAP, .text = nt_text_of_condition(job, condition, place->instances)};
  if (!tap.text)
    return nt_number(job, type, "1");
  const unsigned dimensions = dimensions_in(stencil, condition);
  for (int margin = 1; dimensions && !place->thin && margin <= NT_MAX_OFFSET && tap.kind != NT_EDGE_TAP; margin++) {
    isl_set *interior = shrunk(stencil, place, dimensions, margin);
    tap.in_interior = isl_set_is_subset(interior, condition) == isl_bool_true;
    if (!tap.in_interior && isl_set_is_disjoint(interior, condition) != isl_bool_true)
      continue;
    tap.kind = NT_EDGE_TAP;
    for (int d = 0; d < stencil->rank; d++)
      nt_raise(&sweep->margin[nt_stencil_axis(stencil, d)], dimensions >> d & 1 ? margin : 0);
  }
  return nt_leaf(job, type, tap);
}
