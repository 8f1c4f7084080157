// A sweep whose value is only read at the same point, and is not wanted in memory, becomes a name in those that read
// it. That turns the scalars of a loop's body, and the terms of an unrolled sum, into one sweep.
#include "tiler/patterns/stencil/lowering.h"

// So many operations may be repeated to save a sweep.
enum { MOST_REPEATED = 16, SLOW_OPERATION = 10 };

static int operations_in(const nt_expr *expr) {
  const bool slow = expr->kind == NT_CALL || (expr->kind == NT_BINARY && nt_is_one_of(expr->text, "/ %"));
  int count = slow ? SLOW_OPERATION : expr->operands.count > 1;
  NT_EACH (nt_expr *const, operand, expr->operands)
    count += operations_in(*operand);
  return count;
}

typedef enum { NOT_READ, READ_AT_POINT, READ_AROUND } use;

static use use_of(const nt_sweep *sweep, int field) {
  use found = NOT_READ;
  NT_EACH (const nt_tap, tap, sweep->taps)
    if (field >= 0 && tap->field == field && found != READ_AROUND)
      found = nt_tap_is_off_centre(tap) ? READ_AROUND : READ_AT_POINT;
  return found;
}

static bool covers(const nt_sweep *a, const nt_sweep *b) {
  return a->place == b->place || isl_set_is_subset(b->place->points, a->place->points) == isl_bool_true;
}

typedef NT_LIST(nt_sweep *) sweeps;

// Finds the sweeps that read the producer's value. False unless each can compute it instead, and nothing else wants it.
// One that only sets a boundary would cost its readers a test at every point near it.
static bool find_consumers(const nt_stencil *stencil, nt_sweep *producer, sweeps *consumers) {
  const nt_field *field = &stencil->fields.at[producer->field];
  bool inputs_stand = true;
  for (nt_sweep *later = producer + 1; later < stencil->sweeps.at + stencil->sweeps.count; later++) {
    const use read = use_of(later, producer->field), overwritten = use_of(producer, later->field);
    if (read == READ_AROUND ||
        (read && (!inputs_stand || overwritten == READ_AROUND || (producer->place->thin && !later->place->thin))))
      return false;
    if (read)
      NT_PUSH(stencil->job, *consumers, later);
    if (later->field == producer->field)
      return covers(later, producer) && later->phase == producer->phase;
    inputs_stand &= !overwritten;
  }
  return field->local;
}

static nt_expr *replaced(nt_job *job, nt_expr *expr, int field, nt_expr *value) {
  const nt_tap *tap = nt_tap_of(expr);
  if (tap || !expr->operands.count)
    return tap && tap->field == field ? value : expr;
  nt_expr *copy = nt_duplicate(job, expr, sizeof *expr);
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(job, copy->operands, replaced(job, *operand, field, value));
  return copy;
}

static void replace_field(nt_job *job, nt_sweep *sweep, int field, nt_expr *value) {
  NT_EACH (nt_name, name, sweep->names)
    name->value = replaced(job, name->value, field, value);
  sweep->value = replaced(job, sweep->value, field, value);
}

// The instances, of any sweep, at the place's points.
static isl_set *instances_at(const nt_stencil *stencil, const nt_place *place) {
  isl_set *points = isl_set_copy(place->points);
  for (int d = 0; d < stencil->rank; d++)
    points = isl_set_set_dim_id(points, isl_dim_set, d,
                                isl_id_alloc(stencil->job->isl, stencil->counter[nt_stencil_axis(stencil, d)], NULL));
  return nt_keep(stencil->job,
                 isl_set_params(isl_set_move_dims(points, isl_dim_param, 0, isl_dim_set, 0, stencil->rank)));
}

// The consumer's interior must lie within the producer's.
static void inherit_margins(const nt_sweep *producer, nt_sweep *consumer, const int *distance) {
  for (int axis = 0; axis < NT_AXES; axis++)
    nt_raise(&consumer->margin[axis], distance[axis] + producer->margin[axis]);
}

// Where the producer does not run, the field keeps its earlier value.
static void absorb(const nt_stencil *stencil, const nt_sweep *producer, nt_sweep *consumer) {
  nt_job *job = stencil->job;
  const nt_field *field = &stencil->fields.at[producer->field];
  const nt_type *type = field->array->type;
  nt_name name = {nt_format(job, "nm_%s_value%d", field->array->source_name, consumer->names.count),
                  nt_expr_convert(job, producer->value, type)};
  nt_sweep tester = {.place = consumer->place};
  if (!covers(producer, consumer)) {
    nt_expr *earlier = nt_leaf(job, type, (nt_tap){.kind = NT_FIELD_TAP, .field = producer->field});
    nt_expr *test = nt_test(stencil, &tester, instances_at(stencil, producer->place));
    name.value = nt_expr_convert(job, nt_choice(job, test, name.value, earlier), type);
  }
  inherit_margins(producer, consumer, tester.margin);
  replace_field(job, consumer, producer->field, nt_leaf(job, type, (nt_tap){.kind = NT_NAME_TAP, .text = name.text}));
  NT_PUSH(job, consumer->names, name);
  memmove(consumer->names.at + 1, consumer->names.at, (consumer->names.count - 1) * sizeof name);
  consumer->names.at[0] = name;
  nt_sweep_list_taps(job, consumer);
}

// The margins of a producer with edges only carry over to a consumer that it covers.
static bool try_to_inline(const nt_stencil *stencil, nt_sweep *producer) {
  sweeps consumers = {0};
  if (producer->field < 0 || !find_consumers(stencil, producer, &consumers) ||
      (consumers.count - 1) * operations_in(producer->value) > MOST_REPEATED)
    return false;
  NT_EACH (nt_sweep *const, consumer, consumers)
    if (nt_sweep_has_edges(producer) && !covers(producer, *consumer))
      return false;
  NT_EACH (nt_sweep *const, consumer, consumers)
    absorb(stencil, producer, *consumer);
  return true;
}

// A local that no sweep has written holds nothing that the source may use.
static void clear_unwritten(const nt_stencil *stencil) {
  bool *written = nt_allocate(stencil->job, stencil->fields.count);
  NT_EACH (nt_sweep, sweep, stencil->sweeps) {
    for (int f = 0; f < stencil->fields.count; f++)
      if (stencil->fields.at[f].local && !written[f] && use_of(sweep, f))
        replace_field(stencil->job, sweep, f, nt_number(stencil->job, stencil->fields.at[f].array->type, "0"));
    nt_sweep_list_taps(stencil->job, sweep);
    if (sweep->field >= 0)
      written[sweep->field] = true;
  }
}

// From the last sweep to the first, so that a producer has no names of its own yet.
void nt_stencil_inline(nt_stencil *stencil) {
  for (int s = stencil->sweeps.count - 1; s >= 0; s--) {
    nt_sweep *sweep = &stencil->sweeps.at[s];
    if (try_to_inline(stencil, sweep))
      memmove(sweep, sweep + 1, (--stencil->sweeps.count - s) * sizeof *sweep);
  }
  clear_unwritten(stencil);
}
